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
from ..report import Note
from ..state.records import page_key, ref_key
from .apply import FileChanged, header_for, write
from .snapshot import Case, Survey

if TYPE_CHECKING:
    from ...memory.swap import Stray

_DAY = 86400


def recover(survey: Survey, specs: Mapping[str, FileSpec]) -> Iterator[Note]:
    """Bring back text that was written to a file as it was being replaced. What cannot be merged is pointed out."""
    workspace = survey.workspace
    if not (workspace.scratch.is_dir() and os.listdir(workspace.scratch)):
        return
    from ...memory.swap import leftovers

    paths = {name: workspace.memory / f"{name}.md" for name in (*survey.records.files, *specs)}
    for name in specs:
        with suppress(WikimemError):
            paths[name] = workspace.path(name)
    for stray in leftovers(paths, workspace.scratch, survey.now):
        if _is_wreck(survey, stray):
            continue
        survey.history.add(stray.name, stray.data, "found", survey.now)
        if not (stray.name in specs and _put_back(survey, specs[stray.name], stray)):
            yield Note(
                f"{workspace.shown(stray.name)} was written to while wikimem replaced it, and lacks that edit.",
                command("show", stray.name, "--version", bytes_hash(stray.data)[:7]),
            )


def _is_wreck(survey: Survey, stray: "Stray") -> bool:
    """Cut short or zeroed, as after a power cut, and so with nothing in it that is not known."""
    return any(
        (survey.blobs.get(n) or b"").startswith(stray.data.rstrip(b"\0")) for n in (stray.replaced, stray.written)
    )


def _put_back(survey: Survey, spec: FileSpec, stray: "Stray") -> bool:
    from ...memory.swap import swap

    def rescue(data: bytes) -> None:
        survey.history.add(spec.name, data, "found", survey.now)

    for _ in range(8):
        case = survey.case(spec)
        with suppress(FileChanged):
            if body := _merged(survey, case, stray):
                if body != case.document.body:
                    write(survey, case, header_for(case, body, case.document.header.stamp.parts), body, "merged")
                return True
            if bytes_hash(case.found.raw or b"") != stray.written or not _document(stray.data):
                return False
            if swap(case.found.path, case.found.raw, stray.data, survey.workspace.scratch, rescue):
                return True  # As if it had been saved a moment later.
    return False


def _merged(survey: Survey, case: Case, stray: "Stray") -> str | None:
    """The file's body with the stray's edit. Only an unchanged header shows which version that edit was made to."""
    from ..merge import merge_text

    edited = _document(stray.data)
    bases = (_document(survey.blobs.get(name)) for name in (stray.replaced, stray.written))
    base = next((base for base in bases if base and edited and base.yaml == edited.yaml), None)
    if not (base and edited and case.document.body) or case.found.sides:
        return None
    merge = merge_text(base.body, edited.body, case.document.body)
    return None if merge.conflicts else merge.text


def _document(data: bytes | None) -> Document | None:
    try:
        return parse(decode(data)) if data else None
    except InputError:
        return None


def tidy_up(survey: Survey, specs: Mapping[str, FileSpec]) -> None:
    """Once a day, drop what has expired."""
    drop_drafts(survey.workspace.state / "records.json")
    if abs(survey.now - survey.records.swept_at) <= _DAY:
        return
    sources = survey.workspace.settings.sources
    linked = {ref_key(sources[ref.source], ref, spec.mode) for spec in specs.values() for ref in spec.refs}
    linked |= {page_key(sources[ref.source], ref.page) for spec in specs.values() for ref in spec.refs}
    pages = survey.records.pages
    for key in [key for key in pages if key not in linked and survey.now - pages[key].asked_at > 90 * _DAY]:
        del pages[key]
    survey.records.swept_at = survey.now
    survey.save()
    if (needed := survey.history.expire(survey.now)) is not None:
        survey.blobs.sweep(needed | set(survey.records.texts()))
