"""What search may know of the memory files and of the wiki pages behind them."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...config.refs import Ref
from ...config.settings import BLOCKING
from ...memory.header import Header
from ..plan.model import FileState
from ..plan.owners import find_owner
from ..state.parts import Part
from ..state.records import Records, is_listing
from ..sync import Examination
from ..sync.snapshot import Snapshot
from ..sync.verdict import verdict
from ..workspace import Workspace
from .agent_view import may_be_rejected


class Standing(NamedTuple):
    """The owner and freshness of a memory file or a page."""

    owner: str | None = None
    stale: bool = False
    url: str | None = None
    copies: tuple[str, ...] = ()
    """The files that may hold the same text, and then stand for it."""
    title: str = ""
    is_wiki: bool = False
    """It is a page, or a mirror or digest of one."""
    changed_at: float | None = None
    quotable_until: float = 0
    """Until when it may be handed to an agent unasked. A file may only in place of a page that is kept out."""


class Searchable(NamedTuple):
    standing: dict[str, Standing]
    """By a file's path or a page's reference."""
    pages: dict[str, str]
    """The hash of each page's text, by its reference."""
    text: Callable[[str], str | None]
    """Reads a page's text by that hash."""
    records: Records


def searchable(workspace: Workspace, examined: Examination | None = None) -> Searchable:
    """Return what may be searched. With `examined`, nothing is read again, and `code-drift` can make a file stale."""
    snapshot = examined.snapshot if examined else Snapshot(workspace)
    standing: dict[str, Standing] = {}
    pages: dict[str, str] = {}
    cases = examined.states if examined else [snapshot.case(spec) for spec in workspace.files().values()]
    # A page's record has its newest text, also while that waits for a person.
    kept_out = {part.key for case in cases for part in case.parts if _is_kept_out(case, part)}
    names: dict[str, str] = {}
    report = examined.report if examined else verdict(snapshot, cases)
    for case, file in zip(cases, report.files, strict=True):
        max_age, confirmed = case.spec.max_age.total_seconds(), file.checked_at and file.checked_at.timestamp()
        stands_in = file.mode == "mirror" and any(part.key in kept_out for part in case.parts)
        is_sound = not any(f.code in BLOCKING for f in file.findings) and not any(map(_is_withdrawn, case.parts))
        standing[file.path] = Standing(
            file.owner,
            any(f.blocking or f.waived for f in file.findings),
            is_wiki=file.mode in ("mirror", "digest"),
            changed_at=file.changed_at and file.changed_at.timestamp(),
            quotable_until=confirmed + max_age if confirmed and stands_in and is_sound else 0,
        )
        for part in _pages_of(snapshot, case):
            record = part.record
            if part.key in kept_out or not (record.page and record.text):
                continue
            name = names.setdefault(part.key, str(part.ref._replace(section=None)))
            age = abs(snapshot.now - (record.checked_at or 0))
            stale = bool(record.gone) or age > max_age
            declared = find_owner(case.spec._replace(owner=None), Header(), [part], None, informed=True)
            known = standing.get(name, Standing(quotable_until=float("inf")))
            changed = record.page.as_of or record.page.mtime
            until = 0 if stale or _is_withdrawn(part) else (record.checked_at or 0) + max_age
            standing[name] = Standing(
                declared.name or known.owner or file.owner,
                stale or known.stale,
                record.page.url,
                (*known.copies, file.path),
                record.page.title,
                is_wiki=True,
                changed_at=changed and changed.timestamp(),
                quotable_until=min(until, known.quotable_until),
            )
            pages[name] = record.text
    return Searchable(standing, pages, snapshot.blobs.text, snapshot.records)


def _is_withdrawn(part: Part) -> bool:
    return bool(part.record.page and part.record.page.declared.withdrawn)


def _pages_of(snapshot: Snapshot, case: FileState) -> Iterator[Part]:
    """Yield the file's parts or, for a pointer, the pages that its listing names."""
    for part in case.parts:
        if not is_listing(part.key):
            yield part
            continue
        from ..plan.index import is_listed

        source, site = part.ref.source, f"{part.key[:8]}:"
        listing = snapshot.blobs.text(part.record.text) or ""
        for key, record in snapshot.records.pages.items():
            name = key.removeprefix(site)
            if key.startswith(site) and record.page and is_listed(listing, source, name, record.page):
                yield Part(Ref(source, name), key, record, (), None)


def _is_kept_out(case: FileState, part: Part) -> bool:
    """Return whether the page may hold text that no person has accepted: under review, held or rejected."""
    if case.spec.mode != "mirror":
        return False
    if may_be_rejected(case):
        return True
    taken = {mark.hash for mark in case.plan.marks}
    unjudged = bool(case.found.error)
    return case.spec.review or unjudged or (bool(case.plan.held) and not (part.mark and part.mark.hash in taken))
