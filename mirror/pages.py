"""What a wiki says about a page. Light enough for the start-up path."""

from collections.abc import Mapping
from datetime import datetime
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from ..config.errors import WikimemError

CONVERTER = 2
"""Raise this whenever a release converts any page to other bytes than the last release did."""


Outcome = Literal["open", "merged", "closed"]
"""What became of a proposal. One whose branch is deleted or rewritten is `closed`: it may be merged, or declined."""


class Proposed(NamedTuple):
    """Where an edit waits for review."""

    branch: str
    commit: str


class Declared(NamedTuple):
    """The owner and review dates that a page, or its wiki, declares."""

    owner: str | None = None
    """The page's own declaration, or the wiki's owner field."""
    inherited: str | None = None
    inherited_from: str | None = None
    """Where `inherited` stands, such as `CODEOWNERS`."""
    suggestions: tuple[str, ...] = ()
    """Contacts and authors: offered, never assigned."""
    review_by: datetime | None = None
    """The page's own review date."""
    reviewed_at: datetime | None = None
    """When the page says that it was last reviewed."""
    withdrawn: str | None = None
    """Why the page says that it no longer applies, as a clause: `it redirects to https://...`."""


class Page(NamedTuple):
    """One revision of a whole page. Times are timezone-aware."""

    title: str
    text: str
    """Markdown, after `config.text.normalize`. The same revision gives the same bytes on every machine."""
    revision: str
    """The wiki's name for this revision, or else the hash of its source. The same on every machine."""
    id: str = ""
    """An id that survives a rename, if the wiki has one."""
    url: str | None = None
    """Where a person reads it."""
    as_of: datetime | None = None
    """The wiki's own time for the revision, never a file's mtime."""
    mtime: datetime | None = None
    """A hint for `review-due` where there is no `as_of`. Never written to a header."""
    author: str | None = None
    declared: Declared = Declared()
    disabled: tuple[str, ...] = ()
    """Which of the page's owner and `PageRequest.people` have a disabled account on the wiki."""
    sequence: int | None = None
    """A number that only rises for this `id`, where the wiki has one. A lower one is a lagging replica."""
    section: str | None = None
    """Set when the name redirects to one section of this page."""
    moved_to: str | None = None
    """The page's present name, if it is no longer the one asked for."""
    memo: Mapping[str, Any] = MappingProxyType({})
    """JSON that the source gets back at its next fetch: includes, ETags. Kept on this machine only."""
    arrived: datetime | None = None
    """When the revision reached the wiki's readers, where that can be later than `as_of`. See `PageRequest.dated`."""
    pinned: str | None = None
    """What it was read at, if that never follows the wiki: `tag v1`, `commit 1a2b3c4`."""


class Gone(NamedTuple):
    """The wiki answered, the sign-in is good, and the page is not there for this reader."""

    reason: str
    """A clause: `it was deleted`, `it is in the trash`."""


class Unpushable(WikimemError):
    """An edit cannot be written into the page's source so that it converts back correctly. Nothing was written."""

    def __init__(self, problem: str, *, fix: str, line: str | None = None) -> None:
        super().__init__(problem, fix=fix)
        self.line = line
        """The text of the Markdown line at fault; `push` finds its number in the memory file."""
