"""Show a conflict or a held change to a person, and write what they decide. Neither uses the network."""

from typing import Literal, NamedTuple

from ...config.errors import WikimemError, command
from ...memory.header import BaseRef
from ..merge import Merge
from ..plan.base import joined
from ..plan.git_conflict import digested_as
from ..plan.model import FileState
from ..plan.rejection import rejected_lines, without_held
from ..plan.undone import restore_changes
from ..respell import merge_formatted
from ..state.publish_holds import load_holds
from ..sync.apply import FileChanged, header_for, pull_file, write
from ..sync.snapshot import Snapshot
from ..workspace import Workspace
from .transaction import body_of, readable, transaction

Side = Literal["wiki", "local", "both"]


class PendingMerge(NamedTuple):
    """A merge that waits for a person. `resolve` records the wiki text shown here, even if the page has moved on."""

    name: str
    kind: Literal["conflict", "git", "held"]
    """For `git`, the merge's wiki side is the branch that was merged in, or the one nearer to the wiki."""
    merge: Merge
    reasons: tuple[str, ...]
    base: str | None
    local: str
    wiki: str
    marks: tuple[BaseRef, ...]
    raw: bytes | None
    rejecting: str = ""
    """For a held change, the body that keeps out what is held and takes the rest."""

    def take(self, side: Side) -> str:
        """Return the body with that side taken. For a held change, `wiki` accepts it and `local` rejects it."""
        return self.rejecting if self.kind == "held" and side == "local" else self.merge.take(side)


def pending_merge(workspace: Workspace, name: str) -> PendingMerge | None:
    snapshot = Snapshot(workspace)
    case = readable(snapshot, name)
    plan, local = case.plan, case.document.body
    base = joined(plan.base, case.evidence) if plan.base else None
    rejecting = ""
    if case.git_merge and case.git_merge.conflicts:
        kind, merge, marks = "git", case.git_merge, case.document.header.stamp.parts
    elif plan.merge and plan.merge.conflicts:
        kind, merge, marks = "conflict", plan.merge, plan.marks
    elif plan.held and (wiki := joined(plan.wiki, case.evidence)):
        local = plan.body
        base = (joined(plan.marks, case.evidence) if plan.marks else None) if local else ""
        kind, merge, marks = "held", merge_formatted(base, local, wiki), plan.wiki
        rejecting = merge_formatted(base, local, _unheld_text(case)).text
    else:
        return _held_by_publish(snapshot, case)
    wiki = joined(marks, case.evidence) or ""
    return PendingMerge(case.spec.name, kind, merge, plan.held, base, local, wiki, marks, case.found.raw, rejecting)


def _held_by_publish(snapshot: Snapshot, case: FileState) -> PendingMerge | None:
    """Return a change that the `publish` branch holds back, although this machine's file already has it."""
    name, plan = case.spec.name, case.plan
    hold = load_holds(snapshot.workspace.state).get(name)
    wiki = joined(plan.wiki, case.evidence) if hold else None
    if not (hold and wiki) or any(v.why == "resolved" and v.at >= hold.at for v in snapshot.history.versions(name)):
        return None
    merge, rejecting = merge_formatted(wiki, plan.body, wiki), merge_formatted(wiki, plan.body, hold.published).text
    shown = hold.published, plan.body, wiki
    return PendingMerge(name, "held", merge, hold.reasons, *shown, plan.wiki, case.found.raw, rejecting)


def _unheld_text(case: FileState) -> str:
    """Return the wiki's text without what is held. Under review, that is the whole of a part's change."""
    accepted = {ref.ref: case.evidence.text(ref) or "" for ref in case.plan.marks}
    texts = [(accepted.get(ref.ref, ""), case.evidence.text(ref) or "") for ref in case.plan.wiki]
    return "\n".join(filter(None, (old if old and case.spec.review else without_held(old, new) for old, new in texts)))


def resolve(workspace: Workspace, shown: PendingMerge, text: str) -> None:
    """Write `text` as the body, with the wiki text that was shown as its base. Raise FileChanged if the file moved."""
    if not text.strip() and not shown.local:
        raise WikimemError(
            f"{shown.name} has no text of its own to keep.",
            fix=f"{command('resolve', shown.name, '--edit')}, or {command('unlink', shown.name)}",
        )
    body = body_of(text, quoting=shown.wiki)
    with transaction(workspace) as snapshot:
        case = snapshot.case(workspace.file(shown.name))
        if case.found.raw != shown.raw:
            raise FileChanged(workspace.shown(shown.name))
        marks = shown.marks
        if case.found.sides and case.spec.mode == "digest":
            marks = digested_as(case.found.sides, case.parts, body).header.stamp.parts
        header, is_first_of_two = header_for(case, body, marks), shown.kind == "git" or case.plan.undone
        if shown.kind == "held" and (text == shown.rejecting or text != shown.take("both")):  # Both rejects nothing.
            names = [*header.stamp.rejected.split(), *rejected_lines(shown.merge.take("wiki"), body)]
            header = header._replace(stamp=header.stamp._replace(rejected=" ".join(dict.fromkeys(names))))
        if shown.kind == "git" and case.spec.mode == "mirror" and restore_changes(body, shown.wiki, case.evidence):
            header = header._replace(stamp=header.stamp._replace(chosen=""))  # Nobody chose what an earlier merge lost.
        case = write(snapshot, case, header, body, "resolved")
        if is_first_of_two:
            pull_file(snapshot, case)
