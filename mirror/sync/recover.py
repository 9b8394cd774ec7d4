"""Clear up after earlier runs, and drop what has expired. The caller holds the workspace's lock."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from ...config.errors import InputError, WikimemError, command
from ...config.settings import FileSpec
from ...config.text import bytes_hash, decode
from ...memory.disk import drop_drafts
from ...memory.header import Document, parse
from ..plan.model import FileState
from ..report import Notice
from ..state.records import page_key, ref_key
from .apply import FileChanged, header_for, write
from .snapshot import Snapshot

if TYPE_CHECKING:
    from ...memory.swap import Stray

_DAY = 86400


def recover(snapshot: Snapshot, specs: Mapping[str, FileSpec]) -> Iterator[Notice]:
    """Bring back text that was written to a file as it was being replaced. What cannot be merged is pointed out."""
    workspace = snapshot.workspace
    if not (workspace.scratch.is_dir() and os.listdir(workspace.scratch)):
        return
    from ...memory.swap import leftovers

    paths = {name: workspace.memory / f"{name}.md" for name in (*snapshot.records.files, *specs)}
    for name in specs:
        with suppress(WikimemError):
            paths[name] = workspace.path(name)
    for stray in leftovers(paths, workspace.scratch, snapshot.now):
        if _is_truncated(snapshot, stray):
            continue
        snapshot.history.add(stray.name, stray.data, "found", snapshot.now)
        if not (stray.name in specs and _put_back(snapshot, specs[stray.name], stray)):
            yield Notice(
                f"{workspace.shown(stray.name)} was written to while wikimem replaced it, and lacks that edit.",
                command("show", stray.name, "--version", bytes_hash(stray.data)[:7]),
            )


def _is_truncated(snapshot: Snapshot, stray: "Stray") -> bool:
    """Return whether it is only a known version cut short or zeroed, as after a power cut."""
    return any(
        (snapshot.blobs.get(n) or b"").startswith(stray.data.rstrip(b"\0")) for n in (stray.replaced, stray.written)
    )


def _put_back(snapshot: Snapshot, spec: FileSpec, stray: "Stray") -> bool:
    from ...memory.swap import swap

    def rescue(data: bytes) -> None:
        snapshot.history.add(spec.name, data, "found", snapshot.now)

    for _ in range(8):
        state = snapshot.case(spec)
        with suppress(FileChanged):
            if body := _merged(snapshot, state, stray):
                if body != state.document.body:
                    write(snapshot, state, header_for(state, body, state.document.header.stamp.parts), body, "merged")
                return True
            if bytes_hash(state.found.raw or b"") != stray.written or not _document(stray.data):
                return False
            if swap(state.found.path, state.found.raw, stray.data, snapshot.workspace.scratch, rescue):
                return True  # As if it had been saved a moment later.
    return False


def _merged(snapshot: Snapshot, state: FileState, stray: "Stray") -> str | None:
    """The file's body with the stray's edit. Only an unchanged header shows which version that edit was made to."""
    from ..merge import merge_text

    edited = _document(stray.data)
    bases = (_document(snapshot.blobs.get(name)) for name in (stray.replaced, stray.written))
    base = next((base for base in bases if base and edited and base.yaml == edited.yaml), None)
    if not (base and edited and state.document.body) or state.found.sides:
        return None
    merge = merge_text(base.body, edited.body, state.document.body)
    return None if merge.conflicts else merge.text


def _document(data: bytes | None) -> Document | None:
    try:
        return parse(decode(data)) if data else None
    except InputError:
        return None


def drop_expired(snapshot: Snapshot, specs: Mapping[str, FileSpec]) -> None:
    """Once a day, drop what has expired."""
    drop_drafts(snapshot.workspace.state / "records.json")
    if abs(snapshot.now - snapshot.records.swept_at) <= _DAY:
        return
    sources = snapshot.workspace.settings.sources
    linked = {ref_key(sources[ref.source], ref, spec.mode) for spec in specs.values() for ref in spec.refs}
    linked |= {page_key(sources[ref.source], ref.page) for spec in specs.values() for ref in spec.refs}
    origins = [spec.inherited for spec in specs.values() if spec.inherited]  # A base's digest has pages of its own.
    linked |= {page_key(sources[ref.source], ref.page) for origin in origins for ref in origin.refs}
    pages = snapshot.records.pages
    for key in [key for key in pages if key not in linked and snapshot.now - pages[key].asked_at > 90 * _DAY]:
        del pages[key]
    snapshot.records.swept_at = snapshot.now
    snapshot.save()
    if (needed := snapshot.history.expire(snapshot.now)) is not None:
        snapshot.blobs.sweep(needed | set(snapshot.records.texts()))
