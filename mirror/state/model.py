"""What this machine knows of pages and files, as plain values. `records` reads and writes them."""

from datetime import UTC, datetime
from typing import NamedTuple

from ...config.dates import iso
from ...config.refs import Ref
from ...memory.header import BaseRef
from ..pages import Outcome, Page


class Seen(NamedTuple):
    """One text that a part has had."""

    mark: BaseRef
    changed: float
    """When the page got this text, by the wiki's time or else by when this machine first saw it."""
    arrived: float | None = None
    """When readers got it, if the wiki tells that apart from when it was written."""


class PageRecord(NamedTuple):
    page: Page | None = None
    """The last good answer, without its text."""
    text: str = ""
    """The hash of that text."""
    converter: int = 0
    name: str = ""
    """The page's name, where the reference is a pasted URL."""
    asked_at: float = 0
    """When the fetch that gave the latest answer began. It puts overlapping fetches in order."""
    checked_at: float | None = None
    read_at: float = 0
    gone: str | None = None
    error: tuple[str, str] | None = None
    """The problem and fix of the last fetch, if it failed."""
    parts: tuple["PartRecord", ...] = ()
    superseded: tuple[str, ...] = ()
    """Bases that a header named before the wiki answered, and that are therefore no newer than this record."""
    publisher: str = ""
    """The branch that this record was taken from, if the wiki did not give it."""
    proposals: tuple[tuple[str, Outcome], ...] = ()
    """The commit and the outcome of each proposal for this page that was last asked about."""


class PartRecord(NamedTuple):
    section: str
    cut_from: str
    """The hash of the page text that the section was last looked for in."""
    found: bool
    seen: tuple[Seen, ...]
    """Oldest first."""
    traced: str = ""
    """The hash of the page text for which the wiki's history showed no trace of the section either."""


class Base(NamedTuple):
    """A base that a file has had."""

    hash: str
    marks: tuple[BaseRef, ...]


class FileMemo(NamedTuple):
    raw: str = ""
    """The hash of the file's bytes when they last went to the history."""
    body: str = ""
    changed_at: float = 0
    """When that body was written."""
    bases: tuple[Base, ...] = ()
    inputs: str = ""
    """For a pointer, the hash of all that it was generated from."""


class Part(NamedTuple):
    ref: Ref
    key: str
    record: PageRecord
    seen: tuple[Seen, ...]
    """The texts that it has had, oldest first."""
    gone: str | None
    instead: tuple[str, ...] = ()
    """For a lost section, some of the page's headings, likeliest first."""
    likely: str | None = None
    """The first of them, if it has much of the lost text."""

    @property
    def mark(self) -> BaseRef | None:
        """The reference to the last text that the wiki gave."""
        return self.seen[-1].mark if self.seen else None

    def at_heading(self, title: str) -> Ref:
        """Return the reference to another section of this page, also if this one is a pasted URL."""
        return Ref(self.ref.source, self.record.name.partition("\n")[0] or self.ref.page, title)

    def follows(self, have: BaseRef) -> bool | None:
        """Whether the wiki's last text is newer than `have`. None if nothing tells."""
        earlier = {*self.record.superseded, *(mark_id(seen.mark) for seen in self.seen)}
        if mark_id(have) in earlier:
            return True
        if self.mark and self.mark.at and have.at and self.mark.at != have.at:
            confirmed = datetime.fromtimestamp(self.record.checked_at or 0, UTC)
            # A text from before the publisher asked, and yet not the one that it saw, may have been taken back.
            is_unclear = self.record.publisher and self.mark.at < have.at < iso(confirmed)
            return None if is_unclear else self.mark.at > have.at
        return None


def mark_id(mark: BaseRef) -> str:
    return f"{mark.hash} {mark.revision}"
