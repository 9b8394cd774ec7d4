"""Write plans to the disk. The caller holds the workspace's lock."""

from collections.abc import Iterable, Sequence

from ...config.errors import WikimemError
from ...config.settings import FILE_NAME
from ...config.text import MAX_BYTES, bytes_hash, encode_like, normalize, text_hash
from ...memory.header import BaseRef, Header
from ..plan.base import hashes, joined_hash
from ..plan.model import FileState
from ..plan.owners import TYPED
from ..report import Change
from ..state.records import KEPT, Base
from .snapshot import Snapshot

_ATTEMPTS = 8


class FileChanged(WikimemError):
    """Somebody wrote the file after it was read. Their text is still there."""

    def __init__(self, shown: str) -> None:
        super().__init__(f"{shown} was changed meanwhile, so it was left as it is.", fix="Run the command again.")


def header_for(case: FileState, body: str, marks: Sequence[BaseRef]) -> Header:
    """The header that goes with this body and base. Equal inputs give equal bytes on every machine."""
    spec, old = case.spec, case.document.header
    header = _with_owner(old, case)
    if spec.mode == "local":
        return header
    moved = body != case.document.body
    if hashes(marks) != hashes(old.stamp.parts):  # Whichever revisions this machine skipped, all parts name the last.
        latest = {(part.mark.ref, part.mark.hash): part.mark for part in case.parts if part.mark}
        marks = [new if (new := latest.get((m.ref, m.hash), m)).at >= m.at else m for m in marks]
    stamp = header.stamp._replace(parts=tuple(marks), mode="" if spec.mode == "mirror" else spec.mode)
    if spec.mode != "mirror":
        stamp = stamp._replace(chosen="")
    elif moved or case.behind or hashes(marks) != hashes(old.stamp.parts):
        stamp = stamp._replace(chosen="" if text_hash(body) == joined_hash(marks, case.evidence) else text_hash(body))
    if spec.mode != "digest":
        stamp = stamp._replace(outline="", unverified="")
    elif marks and not old.stamp.parts and not moved:
        stamp = stamp._replace(unverified="true")
    if moved:
        header, stamp = header._replace(verified_at=None), stamp._replace(verified="")
    return header._replace(as_of=max((mark.at for mark in marks), default="") or None, stamp=stamp)


def _with_owner(header: Header, case: FileState) -> Header:
    name, origin = case.owner.name, case.owner.origin
    if case.spec.mode in ("local", "pointer") and origin != FILE_NAME:
        name = None  # A default is no reason to touch a file that wikimem does not mirror.
    if name is None or origin == TYPED:
        return header._replace(owner=header.typed_owner, stamp=header.stamp._replace(owner="", typed=""))
    return header._replace(owner=name, stamp=header.stamp._replace(owner=name, typed=header.typed_owner or ""))


def planned(case: FileState) -> tuple[Header, str] | None:
    """The header and body that a pull would write, or None if it would leave the file alone."""
    plan, document = case.plan, case.document
    if case.found.error or case.contested or not plan.body or (case.spec.refs and not plan.marks):
        return None
    if case.spec.mode == "local" and document.header.stamp.parts and document.body:
        return None  # Its link may be missing by mistake; `unlink` is what removes the stamp.
    header = header_for(case, plan.body, plan.marks)
    if case.spec.mode in ("digest", "local") and plan.body != document.body:
        last = None if document.body else case.evidence.last
        if last and last.body == plan.body:
            header = header_for(case._replace(document=last), plan.body, plan.marks)
        else:
            header = header._replace(stamp=header.stamp._replace(outline=text_hash(plan.body), unverified=""))
    unchanged = (header, plan.body) == (document.header, document.body) and not case.found.sides
    return None if unchanged else (header, plan.body)


def write(snapshot: Snapshot, case: FileState, header: Header, body: str, why: str, *, note: str = "") -> FileState:
    """Replace the file, its old bytes going to the history first. Raises `FileChanged` rather than lose an edit."""
    from ...memory.swap import swap

    spec, found, shown = case.spec, case.found, snapshot.workspace.shown(case.spec.name)
    if found.error and found.raw is None:
        raise found.error
    document = (
        case.document if case.document.body else (case.spec.mode != "mirror" and case.evidence.last) or case.document
    )
    text = document.rewritten(header, normalize(body))
    data = encode_like(found.raw, text) if found.raw and spec.mode == "local" else text.encode("utf-8", "replace")
    if len(data) > MAX_BYTES:
        raise WikimemError(f"{shown} would be larger than the limit of 5 MiB.", fix="Link sections instead of pages.")
    snapshot.blobs.flush()
    record_version(snapshot, case, replacing=True)
    snapshot.blobs.store(data)  # A full disk then shows before the file is touched.

    def rescue(slipped_in: bytes) -> None:
        snapshot.history.add(spec.name, slipped_in, "found", snapshot.now)

    if not swap(found.path, found.raw, data, snapshot.workspace.scratch, rescue):
        raise FileChanged(shown)
    after = snapshot.case(spec)
    whole = after.found.raw == data and _is_wikis(after)
    snapshot.history.add(spec.name, data, why, snapshot.now, from_wiki=whole, note=note)
    snapshot.records.files[spec.name] = snapshot.memo(spec.name)._replace(raw=bytes_hash(data))
    record_version(snapshot, after)
    return after


def _is_wikis(case: FileState) -> bool:
    """Whether the file holds nothing that anybody typed."""
    header, yaml = case.document.header, case.document.yaml
    if case.found.error or case.found.sides or case.spec.mode != "mirror" or header.typed_owner:
        return False
    ours = all(line.startswith(("owner: ", "as_of: ", "verified_at: ", "mirror: ")) for line in yaml.splitlines())
    return ours and text_hash(case.document.body) == joined_hash(header.stamp.parts, case.evidence)


def record_version(snapshot: Snapshot, case: FileState, *, replacing: bool = False) -> None:
    """Put a version that wikimem has not seen into the history, and note the file's base."""
    name, raw = case.spec.name, case.found.raw
    memo = snapshot.memo(name)
    if raw and (replacing or memo.raw != bytes_hash(raw)):
        snapshot.history.add(name, raw, "found", snapshot.now, from_wiki=_is_wikis(case))
        memo = memo._replace(raw=bytes_hash(raw))
    named = [  # Only bases that a header names. A guessed one would count as evidence the next time.
        Base(text, parts)
        for document in (case.found.sides[:2] if case.found.sides else [case.found.document])
        if (parts := document.header.stamp.parts) and (text := joined_hash(parts, case.evidence))
    ]
    known = {base.hash for base in memo.bases}
    bases = (*(base for base in case.evidence.bases if base.hash not in known), *memo.bases)
    for new in named if case.spec.mode in ("mirror", "digest") else ():
        if not case.found.sides:
            bases = (*(base for base in bases if base.hash != new.hash), new)
        elif all(base.hash != new.hash for base in bases):  # Or a sweep would drop its text before `resolve`.
            bases = (new, *bases)
    snapshot.records.files[name] = memo._replace(bases=tuple(dict.fromkeys(bases))[-KEPT:])


def pull_file(snapshot: Snapshot, case: FileState) -> tuple[FileState, Change | None]:
    """Apply the plan, planning again whenever somebody edits the file meanwhile."""
    for _ in range(_ATTEMPTS):
        target = planned(case)
        if target is None:
            record_version(snapshot, case)
            return case, None
        change = change_of(case, target[1])
        try:
            return write(snapshot, case, *target, change.action), change
        except FileChanged:
            case = snapshot.case(case.spec)
    raise FileChanged(snapshot.workspace.shown(case.spec.name))


def change_of(case: FileState, body: str) -> Change:
    old, plan = case.document.body, case.plan
    if case.found.sides or (plan.merge and body != old):
        action = "merged"
    elif not old:
        action = "restored" if case.evidence.last else "created"
    else:
        action = "restamped" if body == old else "pulled"
    notes = [note for merge in (case.git_merge, plan.merge) if merge for note in merge.notes]
    if case.found.sides:
        notes.append("git's conflict is settled: stage the file")
    return Change(case.spec.name, action, old, body, tuple(notes))


def with_index(snapshot: Snapshot, case: FileState, others: Iterable[FileState]) -> FileState:
    """A pointer's case with the generated body in its plan. Generating is skipped while its inputs are the same."""
    listed = [other for other in others if other.spec.mode != "pointer" and other.document.body]
    entries = [(o.spec.name, o.document.body, o.owner.name, o.spec.load == "on-demand") for o in listed]
    inputs = repr((entries, hashes(case.plan.marks)))
    memo = snapshot.memo(case.spec.name)
    if case.found.error or memo.inputs == text_hash(inputs + case.document.body):
        return case
    listings = [case.evidence.text(mark) for mark in case.plan.marks]
    if None in listings or (case.document.body and len(listings) < len(case.parts) and not case.plan.base):
        return case._replace(plan=case.plan._replace(marks=case.plan.base))
    from ..plan.index import IndexEntry, index

    body = index(case.spec.name, [IndexEntry(*entry) for entry in entries], [text for text in listings if text])
    snapshot.records.files[case.spec.name] = memo._replace(inputs=text_hash(inputs + body))
    return case._replace(plan=case.plan._replace(body=body))


def note_changes(snapshot: Snapshot, cases: Iterable[FileState]) -> None:
    """Note when each hand-written body was written. A fresh clone's mtimes say nothing, so git is asked first."""
    news = [
        case
        for case in cases
        if case.spec.mode == "local"
        and case.document.body
        and snapshot.memo(case.spec.name).body != text_hash(case.document.body)
    ]
    checkout = snapshot.workspace.checkout
    committed = checkout.commit_times([case.found.path for case in news]) if news and checkout else {}
    for case in news:
        try:
            at = committed.get(case.found.path) or case.found.path.stat().st_mtime
        except FileNotFoundError:  # An editor is saving it just now.
            continue
        memo = snapshot.memo(case.spec.name)
        snapshot.records.files[case.spec.name] = memo._replace(
            body=text_hash(case.document.body), changed_at=min(at, snapshot.now)
        )
