"""What a file should become. Pure: `pull`, `--dry-run`, `status` and the TUI all use this one answer."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ...config.presets import is_starter
from ...config.settings import FileSpec
from ...config.text import text_hash
from ...memory.header import BaseRef, Document
from ..state.model import Part
from .base import Evidence, hashes, joined, joined_hash, target_revisions
from .covered import latest_covered, texts_since
from .disk_file import DiskFile
from .find_base import digest_base, find_base, has_text
from .model import FileState, Plan
from .owners import find_owner

if TYPE_CHECKING:
    from ..merge import Merge


def plan_file(
    spec: FileSpec, found: DiskFile, parts: tuple[Part, ...], evidence: Evidence, default_owner: str | None = None
) -> FileState:
    """Merge the sides of any git conflict in the file, plan its body, and find its owner."""
    document, git_merge = found.document, None
    is_pointer = spec.mode == "pointer"
    if found.sides and is_pointer:
        document = found.sides.ours
    elif found.sides:
        from .git_conflict import merge_git_conflict

        document, git_merge = merge_git_conflict(found.sides, parts, evidence, spec.mode)
    planner = {"mirror": _plan_mirror, "digest": _plan_digest, "pointer": _plan_pointer, "local": _plan_local}
    plan = Plan("") if found.error else planner[spec.mode](spec, document, parts, evidence)
    recorded = [part.mark.hash for part in parts if part.mark]
    informed = bool(found.error) or (all(part.record.page for part in parts) and hashes(plan.wiki) == recorded)
    owner = find_owner(spec, document.header, () if is_pointer else parts, default_owner, informed=informed)
    return FileState(spec, found, document, parts, evidence, plan, owner, git_merge)


def _plan_mirror(spec: FileSpec, document: Document, parts: Sequence[Part], evidence: Evidence) -> Plan:
    metadata, body = document.header.stamp, document.body
    if metadata.mode == "pointer" or document.is_outline or (not metadata.parts and is_starter(body)):
        body = ""  # Nobody wrote that body, so the wiki's text may replace it.
    if metadata.proposed and not metadata.parts:
        from .proposal import page_name

        if page_name(str(spec.refs[0]), body) in metadata.proposed:
            body = ""  # It was proposed as this page, so the page is what became of it.
    base = (
        () if metadata.mode or document.is_outline else find_base(document, parts, evidence)
    )  # A digest edits no page.
    have = (metadata.parts or evidence.bases[-1].marks) if base else ()  # Only what the file has not had can be held.
    wiki, doubted = target_revisions(parts, have, evidence)
    marks, held = _unheld(spec, wiki, have, evidence)
    plan = Plan(document.body, base, base, wiki, held=held, doubted=doubted)
    plan = plan._replace(edited=bool(body and base) and not has_text(body, base, evidence))
    merge_with = None
    if plan.edited and metadata.proposed:
        from .proposal import merge_proposed, proposal_in

        if proposal := proposal_in(metadata):
            outcome = proposal.outcome(parts)
            merge_with = partial(merge_proposed, proposal=proposal, outcome=outcome)
            plan = plan._replace(ends_proposal=outcome != "open" and hashes(marks) != hashes(base))
    if plan.edited and evidence.steps and (text := joined(base, evidence)) and hashes(base) == hashes(metadata.parts):
        from .undone import restore_changes

        if merge := restore_changes(body, text, evidence):
            plan = plan._replace(undone=True, merge=merge, notes=("wiki changes that were lost in git are back",))
            if merge.conflicts:
                return plan._replace(next_marks=marks)
            plan = _caught_up(plan._replace(body=merge.text), merge.text, marks, evidence, merge_with)
            return plan._replace(body=body) if plan.conflict else plan
    return _caught_up(plan, body, marks, evidence, merge_with)


def _caught_up(
    plan: Plan,
    body: str,
    marks: tuple[BaseRef, ...],
    evidence: Evidence,
    merge_with: "Callable[[str, str, str], Merge] | None",
) -> Plan:
    """Return the plan that takes `body` from the plan's base to `marks`."""
    base = plan.base
    if not marks:
        return plan
    if body and hashes(marks) == hashes(base):
        return plan._replace(marks=marks)
    if body and text_hash(body) == joined_hash(marks, evidence):
        return plan._replace(marks=marks, edited=False)
    theirs = joined(marks, evidence)
    if theirs is None and plan.held:
        return plan  # The held part's old text is unknown, so the whole file waits for a person.
    if theirs is None:
        return plan._replace(doubted=tuple(mark.ref for mark in marks if evidence.text(mark) is None))
    if not body or (base and not plan.edited):
        return plan._replace(body=theirs, marks=marks)
    from ..respell import merge_formatted
    from .undone import ask_about_copies

    old = joined(base, evidence) if base else None
    merge = merge_with(old, body, theirs) if merge_with and old else merge_formatted(old, body, theirs)
    if old and not merge.conflicts:
        merge = ask_about_copies(old, body, theirs, merge)
    return plan._replace(body=body if merge.conflicts else merge.text, marks=marks, merge=merge)


def _unheld(
    spec: FileSpec, wiki: Sequence[BaseRef], have: Sequence[BaseRef], evidence: Evidence
) -> tuple[tuple[BaseRef, ...], tuple[str, ...]]:
    """Return the base to move to, in which each held part keeps its old text, and the reasons for holding."""
    by_ref = {mark.ref: mark for mark in have}
    marks: list[BaseRef] = []
    reasons: list[str] = []
    for new in wiki:
        old = by_ref.get(new.ref)
        why: list[str] = []
        if new.hash not in hashes(have) and evidence.text(new) is not None:
            from .holds import reasons_to_hold

            why += reasons_to_hold(evidence.text(old) if old else None, evidence.text(new) or "")
            why += ["review is on for this file"] if spec.review and old else []
        reasons += why
        if mark := old if why else new:
            marks.append(mark)
    if reasons and len(marks) < len(wiki) and by_ref.keys() - {mark.ref for mark in wiki}:
        return tuple(have), tuple(reasons)
    return tuple(marks), tuple(dict.fromkeys(reasons))


def _plan_digest(spec: FileSpec, document: Document, parts: Sequence[Part], evidence: Evidence) -> Plan:
    """A digest is never overwritten, and its base only moves when somebody saves it, or the page says the same."""
    metadata = document.header.stamp
    have = digest_base(document, evidence)
    body = document.body
    if not body and (last := evidence.last):
        metadata, body = last.header.stamp, last.body
        have = metadata.parts or have
    wiki, doubted = target_revisions(parts, have, evidence)
    generated = metadata.mode == "pointer" or (
        not metadata.mode and have and text_hash(body) == joined_hash(have, evidence)
    )
    generated = generated or (not metadata.parts and is_starter(body))
    if len(wiki) == len(parts) and (generated or not body) and (text := joined(wiki, evidence)):
        from ..convert.sections import outline
        from .holds import safe_to_show

        return Plan(safe_to_show(outline(text, max_lines=spec.max_lines)), wiki, wiki, wiki)
    if not have and len(wiki) == len(parts):
        have = wiki  # Somebody's own summary, linked just now.
    if hashes(wiki) == hashes(have):
        return Plan(body, wiki, have, wiki, doubted=doubted)
    later = [*(mark for part in parts for mark in texts_since(part, have)), *wiki]
    base = tuple(latest_covered(body, own, later, evidence) for own in have)
    # Only the wiki's present text goes into the header, since machines differ in the others that they have seen.
    marks = tuple(new if new in wiki else own for own, new in zip(have, base, strict=True))
    return Plan(body, marks, base, wiki, doubted=doubted)


def _plan_pointer(spec: FileSpec, document: Document, parts: Sequence[Part], evidence: Evidence) -> Plan:
    """Plan only a pointer's base. Its body also lists the other files, so it is generated once they are settled."""
    have = document.header.stamp.parts if document.header.stamp.mode == "pointer" else ()
    wiki, _ = target_revisions(parts, have, evidence)
    return Plan(document.body, wiki, have, wiki)


def _plan_local(spec: FileSpec, document: Document, parts: Sequence[Part], evidence: Evidence) -> Plan:
    return Plan(document.body or (evidence.last.body if evidence.last else ""))
