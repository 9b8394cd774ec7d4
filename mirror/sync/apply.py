"""Write plans to the disk. The caller holds the workspace's lock."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ...config.errors import WikimemError, command
from ...config.settings import FILE_NAME
from ...config.text import MAX_BYTES, bytes_hash, encode_like, normalize, text_hash
from ...memory.header import BaseRef, Header
from ...memory.sameness import same_text
from ..plan.base import hashes, joined_hash
from ..plan.model import FileState
from ..plan.owners import TYPED
from ..report import Change
from ..state.maps import DrawnMap, read_maps
from ..state.model import Base
from ..state.records import KEPT
from .snapshot import Snapshot

if TYPE_CHECKING:
    from ..plan.index import IndexEntry

_ATTEMPTS = 8


class FileChanged(WikimemError):
    """Somebody wrote the file after it was read. Their text is still there."""

    def __init__(self, shown: str) -> None:
        super().__init__(f"{shown} was changed meanwhile, so it was left as it is.", fix="Run the command again.")


def header_for(state: FileState, body: str, marks: Sequence[BaseRef]) -> Header:
    """The header that goes with this body and base. Equal inputs give equal bytes on every machine."""
    spec, old = state.spec, state.document.header
    header = _with_owner(old, state)
    if spec.mode == "local":
        return header
    moved = body != state.document.body
    if hashes(marks) != hashes(old.stamp.parts):  # Whichever revisions this machine skipped, all parts name the last.
        latest = {(part.mark.ref, part.mark.hash): part.mark for part in state.parts if part.mark}
        marks = [new if (new := latest.get((m.ref, m.hash), m)).at >= m.at else m for m in marks]
    metadata = header.stamp._replace(parts=tuple(marks), mode="" if spec.mode == "mirror" else spec.mode)
    metadata = metadata._replace(inherited="true" if spec.inherited else "")
    if spec.mode != "mirror":
        metadata = metadata._replace(chosen="", rejected="", proposed="")
    elif moved or state.behind or hashes(marks) != hashes(old.stamp.parts):
        is_wikis = text_hash(body) == joined_hash(marks, state.evidence)
        # After a merge in git, a new `chosen` tells every machine that later differences from the base are meant.
        was_merged = state.found.sides or any(len(step.parents) > 1 for step in state.evidence.steps)
        is_plain = is_wikis and not (was_merged or state.plan.undone)
        metadata = metadata._replace(
            chosen="" if is_plain else text_hash(body), rejected="" if is_wikis else metadata.rejected
        )
        if is_wikis or state.plan.ends_proposal:
            metadata = metadata._replace(proposed="")
    if spec.mode != "digest":
        metadata = metadata._replace(outline="", unverified="", saved="")
    elif marks and not old.stamp.parts and not moved:
        metadata = metadata._replace(unverified="true")
    elif metadata.saved and (moved or state.found.sides or hashes(marks) != hashes(old.stamp.parts)):
        metadata = metadata._replace(saved=text_hash(body))
    if moved and not (header.verified_at and same_text(body, state.document.body)):
        header, metadata = header._replace(verified_at=None), metadata._replace(verified="")
    return header._replace(as_of=max((mark.at for mark in marks), default="") or None, stamp=metadata)


def _with_owner(header: Header, state: FileState) -> Header:
    name, origin = state.owner.name, state.owner.origin
    if state.spec.mode in ("local", "pointer") and origin != FILE_NAME:
        name = None  # A default is no reason to touch a file that wikimem does not mirror.
    if name is None or origin == TYPED:
        return header._replace(owner=header.typed_owner, stamp=header.stamp._replace(owner="", typed=""))
    return header._replace(owner=name, stamp=header.stamp._replace(owner=name, typed=header.typed_owner or ""))


def planned(state: FileState) -> tuple[Header, str] | None:
    """The header and body that a pull would write, or None if it would leave the file alone."""
    plan, document = state.plan, state.document
    if state.found.error or state.contested or not plan.body or (state.spec.refs and not plan.marks):
        return None
    if state.spec.mode == "local" and document.header.stamp.parts and document.body:
        return None  # Its link may be missing by mistake; `unlink` is what removes the metadata.
    header = header_for(state, plan.body, plan.marks)
    if state.spec.mode in ("digest", "local") and plan.body != document.body:
        last = None if document.body else state.evidence.last
        if last and last.body == plan.body:
            header = header_for(state._replace(document=last), plan.body, plan.marks)
        else:
            header = header._replace(stamp=header.stamp._replace(outline=text_hash(plan.body), unverified=""))
    unchanged = (header, plan.body) == (document.header, document.body) and not state.found.sides
    return None if unchanged else (header, plan.body)


def write(snapshot: Snapshot, state: FileState, header: Header, body: str, why: str, *, note: str = "") -> FileState:
    """Replace the file, its old bytes going to the history first. Raises `FileChanged` rather than lose an edit."""
    from ...memory.swap import swap

    spec, found, shown = state.spec, state.found, snapshot.workspace.shown(state.spec.name)
    if found.error and found.raw is None:
        raise found.error
    document = (
        state.document
        if state.document.body
        else (state.spec.mode != "mirror" and state.evidence.last) or state.document
    )
    text = document.rewritten(document.carried_over(header, body), normalize(body))
    data = encode_like(found.raw, text) if found.raw and spec.mode == "local" else text.encode("utf-8", "replace")
    if len(data) > MAX_BYTES:
        raise WikimemError(f"{shown} would be larger than the limit of 5 MiB.", fix="Link sections instead of pages.")
    snapshot.blobs.flush()
    record_version(snapshot, state, replacing=True)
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


def _is_wikis(state: FileState) -> bool:
    """Return whether all of the file came from the wiki, with nothing typed by hand."""
    header, yaml = state.document.header, state.document.yaml
    if state.found.error or state.found.sides or state.spec.mode != "mirror" or header.typed_owner:
        return False
    ours = all(line.startswith(("owner: ", "as_of: ", "verified_at: ", "mirror: ")) for line in yaml.splitlines())
    return ours and text_hash(state.document.body) == joined_hash(header.stamp.parts, state.evidence)


def record_version(snapshot: Snapshot, state: FileState, *, replacing: bool = False) -> None:
    """Put a version that wikimem has not seen into the history, and note the file's base."""
    name, raw = state.spec.name, state.found.raw
    memo = snapshot.memo(name)
    if raw and (replacing or memo.raw != bytes_hash(raw)):
        snapshot.history.add(name, raw, "found", snapshot.now, from_wiki=_is_wikis(state))
        memo = memo._replace(raw=bytes_hash(raw))
    named = [  # Only bases that a header names. A guessed one would count as evidence the next time.
        Base(text, parts)
        for document in (state.found.sides[:2] if state.found.sides else [state.found.document])
        if (parts := document.header.stamp.parts) and (text := joined_hash(parts, state.evidence))
    ]
    known = {base.hash for base in memo.bases}
    bases = (*(base for base in state.evidence.bases if base.hash not in known), *memo.bases)
    for new in named if state.spec.mode in ("mirror", "digest") else ():
        if not state.found.sides:
            bases = (*(base for base in bases if base.hash != new.hash), new)
        elif all(base.hash != new.hash for base in bases):  # Or a sweep would drop its text before `resolve`.
            bases = (new, *bases)
    snapshot.records.files[name] = memo._replace(bases=tuple(dict.fromkeys(bases))[-KEPT:])


def pull_file(snapshot: Snapshot, state: FileState) -> tuple[FileState, Change | None]:
    """Apply the plan, planning again whenever somebody edits the file meanwhile."""
    for _ in range(_ATTEMPTS):
        target = planned(state)
        if target is None:
            record_version(snapshot, state)
            return state, None
        change = change_of(state, target[1])
        try:
            return write(snapshot, state, *target, change.action), change
        except FileChanged:
            state = snapshot.case(state.spec)
    raise FileChanged(snapshot.workspace.shown(state.spec.name))


def change_of(state: FileState, body: str) -> Change:
    old, plan = state.document.body, state.plan
    if state.found.sides or (plan.merge and body != old):
        action = "merged"
    elif not old:
        action = "restored" if state.evidence.last else "created"
    else:
        action = "restamped" if body == old else "pulled"
    notes = [note for merge in (state.git_merge, plan.merge) if merge for note in merge.notes]
    notes += plan.notes
    had = {(mark.ref, mark.heading) for mark in plan.base}
    renamed = [mark for mark in plan.marks if mark.heading and (mark.ref, mark.heading) not in had]
    notes += [f"{mark.ref} is now headed {mark.heading!r}" for mark in renamed]
    if state.found.sides:
        notes.append("git's conflict is settled: stage the file")
    return Change(state.spec.name, action, old, body, tuple(notes))


def with_index(snapshot: Snapshot, state: FileState, others: Iterable[FileState]) -> FileState:
    """Return a pointer's state with the generated body in its plan. It is generated only when its inputs change."""
    listed = [other for other in others if other.spec.mode != "pointer" and other.document.body]
    entries = [(o.spec.name, o.document.body, o.owner.name, o.spec.load == "on-demand") for o in listed]
    searched = [source.name for source in snapshot.workspace.settings.sources.values() if source.search]
    drawn = read_maps(snapshot.workspace.state) if searched else {}
    inputs = repr((entries, hashes(state.plan.marks), searched, drawn))
    memo = snapshot.memo(state.spec.name)
    if state.found.error or memo.inputs == text_hash(inputs + state.document.body):
        return state
    listings = [state.evidence.text(mark) for mark in state.plan.marks]
    if None in listings or (state.document.body and len(listings) < len(state.parts) and not state.plan.base):
        return state._replace(plan=state.plan._replace(marks=state.plan.base))
    from ..plan.index import IndexEntry, index, maps_in

    files = [IndexEntry(*entry) for entry in entries]
    if searched:  # Release 0.1 can open any other workspace, and must generate the same bytes there.
        files = described(files)
    found = maps_in(state.document.body)
    maps = {name: drawn.get(name, DrawnMap()).over(found.get(name, "")) for name in searched if not state.spec.refs}
    body = index(state.spec.name, files, [text for text in listings if text], maps)
    old, notes = state.document.body, ()
    if same_text(old, body):
        body = old
    elif state.found.raw and not state.found.sides and _is_typed(snapshot, state):
        kept = command("show", state.spec.name, "--version", bytes_hash(state.found.raw)[:7])
        notes = (f"it is generated, so your edit is replaced; to see it: {kept}",)
    snapshot.records.files[state.spec.name] = memo._replace(inputs=text_hash(inputs + body))
    return state._replace(plan=state.plan._replace(body=body, notes=notes))


def described(files: "Iterable[IndexEntry]") -> "list[IndexEntry]":
    """Return the entries for an index with a map, which only says when to read those that load on demand."""
    from ..choose.describe import when_to_read

    return [f._replace(about=f"Read it {when_to_read(f.name, f.body)}." if f.on_demand else "") for f in files]


def _is_typed(snapshot: Snapshot, state: FileState) -> bool:
    """Return whether a pointer's body is neither one that wikimem last wrote here nor the one that git has."""
    name, document, checkout = state.spec.name, state.document, snapshot.workspace.checkout
    if document.header.stamp.mode != "pointer" or not document.body:
        return False
    written = [version for version in snapshot.history.versions(name) if version.why != "found"]
    if any((old := snapshot.history.document(v)) and same_text(old.body, document.body) for v in written[-1:]):
        return False
    return not (checkout and checkout.commit_times([state.found.path]))


def note_changes(snapshot: Snapshot, states: Iterable[FileState]) -> None:
    """Note when each hand-written body was written. A fresh clone's mtimes say nothing, so git is asked first."""
    news = [
        state
        for state in states
        if state.spec.mode == "local"
        and state.document.body
        and snapshot.memo(state.spec.name).body != text_hash(state.document.body)
    ]
    checkout = snapshot.workspace.checkout
    committed = checkout.commit_times([state.found.path for state in news]) if news and checkout else {}
    for state in news:
        try:
            at = committed.get(state.found.path) or state.found.path.stat().st_mtime
        except FileNotFoundError:  # An editor is saving it just now.
            continue
        memo = snapshot.memo(state.spec.name)
        for old in map(snapshot.history.document, snapshot.history.versions(state.spec.name)[-3:]):
            if old and text_hash(old.body) == memo.body and same_text(old.body, state.document.body):
                at = memo.changed_at
        snapshot.records.files[state.spec.name] = memo._replace(
            body=text_hash(state.document.body), changed_at=min(at, snapshot.now)
        )
