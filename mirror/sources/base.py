"""The seam between the sync engine and a wiki. A source reports what the wiki says and decides nothing.

An extra ability is another protocol. Every method returns by its deadline or raises `SourceError`.
"""

import threading
import time
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias, runtime_checkable

from ...config.errors import Fix, WikimemError
from ...config.stored import BAD_SHAPE
from ..pages import Gone, Outcome, Page, Proposed


class SourceError(WikimemError):
    """The wiki gave no trustworthy answer. Nothing is confirmed and nothing is gone."""


class PageFault(SourceError):
    """One page cannot be used. That says nothing about the wiki's other pages."""


class EmptyPage(PageFault):
    """The page has no text. That fails a mirror, while an offline copy just leaves the page out."""


class TooLarge(SourceError):
    """A reply went past its limit."""


class Denied(SourceError):
    """The wiki answered, and does not give this reader the text. A stored text must not stand in for it."""


class PageDenied(PageFault, Denied):
    """Only this one page is withheld."""


class SignInError(Denied):
    """The wiki wants a sign-in, or refused the one that it got."""


class PageChanged(SourceError):
    """The page was changed after it was read. Nothing was written."""


@contextmanager
def on_bad_shape(error: Callable[[], SourceError]) -> Generator[None]:
    """Raise `error()` in place of the exceptions that reading unexpected JSON causes."""
    try:
        yield
    except BAD_SHAPE as cause:
        raise error() from cause


class TooLate(SourceError):
    """The deadline has passed."""


class Deadline:
    """One limit for a whole job, however many requests it takes."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._end = time.monotonic() + seconds
        self.is_waiting = threading.Event()
        """Set once the job has sent a request or started a program, which leaves the interpreter free."""

    @property
    def left(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def renew(self) -> None:
        """Start the time again, for a long job that may go on for as long as it makes progress."""
        self._end = time.monotonic() + self.seconds

    def require(self) -> float:
        """Return the seconds that are left, or raise `SourceError` if there are none."""
        left = self.left
        if not left:
            raise self.missed()
        return left

    def missed(self) -> TooLate:
        return TooLate(
            f"no answer within {self.seconds:.3g} s.",
            fix=Fix(f"Check the network, or wait longer: {self.longer()}", "pull"),
        )

    def longer(self) -> str:
        """Return the commands that wait longer, for a fix."""
        if self.seconds < 30:
            return "wikimem pull, or wikimem check --timeout 60"
        return f"wikimem check --timeout {600 if self.seconds < 300 else 3600}"


class Site(NamedTuple):
    """One entry under `sources:`, and the folders that it may use."""

    name: str
    kind: str
    url: str
    root: Path
    """The workspace. A relative `url` starts here."""
    cache: Path
    """A folder of this source's own under `.wikimem/`. It may not exist yet, and may be deleted at any time."""
    ref: str | None = None
    interactive: bool = False
    """Whether a person is there to answer git's own prompts."""
    memory: str = "memory"
    """The folder of the memory files, from `root`. A link to a local page starts there."""
    folder: str = ""
    """For an inherited source, the folder of its repository that holds the pages."""


class PageRequest(NamedTuple):
    name: str
    """The page as the settings name it: a path, a title or an id. A glob never gets here."""
    known: Page | None = None
    """What the last fetch returned for this name."""
    reread: bool = False
    """Read the body again even if the probe shows no change."""
    id: str = ""
    """`Page.id` from an earlier fetch, maybe on another machine. It finds the page after a rename."""
    people: tuple[str, ...] = ()
    """Owners named outside the page. Report the disabled ones in `Page.disabled`, where that is cheap."""
    dated: bool = False
    """A digest's grace depends on the page, so `Page.arrived` is worth its cost."""

    @property
    def earlier_id(self) -> str:
        """The id that the page had at an earlier fetch, or an empty string."""
        return self.id or (self.known.id if self.known else "")


Answer: TypeAlias = Page | Gone | SourceError


class Source(Protocol):
    def fetch(self, wanted: Sequence[PageRequest], deadline: Deadline) -> Iterator[tuple[str, Answer]]:
        """Yield `(PageRequest.name, answer)` for each page as soon as it is certain, in as few requests as possible.

        Yielding `known` confirms it, so only do that when the wiki showed that neither the page nor anything that
        it includes has changed. Yield a `SourceError` for one bad page and raise one for a bad source; what was
        yielded before still counts. `wanted` is ordered by need, should time run out. Silence never means `Gone`.
        """
        ...


class Listed(NamedTuple):
    name: str
    """What to put after `source:` in a reference."""
    title: str
    links: int = 0
    """How many pages link here, where that is cheap to learn."""
    edits: int = 0
    size: int | None = None


@runtime_checkable
class Browsable(Protocol):
    def pages(self, deadline: Deadline, *, matching: str | None = None) -> list[Listed]:
        """With `matching`, every page whose name fits that glob (`*` stays within a folder, `**` does not).

        Without, the pages worth proposing, best first, with `links` and `edits` where known. A large wiki may stop
        at a few hundred.
        """
        ...

    def search(self, words: str, deadline: Deadline) -> list[Listed]:
        """Pages for a person to pick from. An index may lag, so this confirms nothing."""
        ...


class Stamped(NamedTuple):
    """A page in the listing for an offline copy."""

    name: str
    stamp: str = ""
    """Changes whenever the page's own text does. Empty if only a fetch can tell."""
    id: str = ""
    """For `PageRequest.id`, where that saves a request."""


@runtime_checkable
class Copyable(Source, Protocol):
    lists_newest_first: bool
    """Whether `listing` starts with the latest edits, so that its reader may leave it early."""

    def listing(self, scope: str, deadline: Deadline) -> Iterator[Stamped]:
        """Yield every page of one scope of `search`, as cheaply as the wiki allows. `EVERYTHING` is the whole wiki.

        A page that is not yielded leaves the copy, so raise `SourceError` rather than end early.
        """
        ...


class Changes(NamedTuple):
    cursor: str
    """Where the next call goes on."""
    edited: tuple[str, ...] = ()
    """The pages whose text may have changed, in any scope."""
    needs_listing: bool = True
    """Whether there may be other changes, such as new, moved or deleted pages."""


@runtime_checkable
class ChangeFeed(Protocol):
    """A wiki that can tell what has changed for less than a listing costs."""

    def changes(self, since: str | None, deadline: Deadline) -> Changes:
        """Return what has happened after the cursor `since`. Without one, only the new cursor matters."""
        ...


@runtime_checkable
class Versioned(Protocol):
    def text_at(self, name: str, page: Page, revision: str, deadline: Deadline) -> str | None:
        """The Markdown of an earlier revision of `page`, if the wiki still has it. The caller checks its hash."""
        ...


@runtime_checkable
class Traceable(Protocol):
    def earlier_texts(self, name: str, page: Page, deadline: Deadline) -> Iterator[str]:
        """Yield the Markdown of the page's earlier revisions, newest first. The caller may stop at any one."""
        ...


@runtime_checkable
class Movable(Browsable, Protocol):
    def follow_glob(self, glob: str, members: Mapping[str, str], deadline: Deadline) -> str | None:
        """Return the glob for the place to which the folder of `glob` has moved, or None.

        `members` has the `Page.id` of each page that it last matched on this machine, by name.
        """
        ...


class Draft(NamedTuple):
    """An edit that is proved and ready to save."""

    name: str
    page: Page
    """The fresh read that the edit was made against."""
    payload: Any
    """Whatever `save` needs."""


@runtime_checkable
class Writable(Protocol):
    def draft(self, name: str, page: Page, text: str, deadline: Deadline) -> Draft:
        """Read the source of `page` afresh, splice in only what differs in `text` (the whole page's Markdown), and
        prove that the result converts to `text`. Writes nothing. Raises `Unpushable`, or `PageChanged` if the page
        no longer converts to `page.text`."""
        ...

    def save(self, draft: Draft, summary: str, deadline: Deadline) -> None:
        """Write against the revision that was read. Raises `PageChanged` rather than overwrite another edit."""
        ...

    def create(self, name: str, text: str, summary: str, deadline: Deadline) -> str:
        """Publish Markdown as a new page and return its name for a reference. Never replaces a page."""
        ...


DEFAULT_BRANCH = "wikimem-edits"


@runtime_checkable
class Branchable(Protocol):
    def draft_page(self, name: str, text: str, deadline: Deadline) -> Draft:
        """Draft a new page, for `propose`. The draft's name is the one for a reference."""
        ...

    def propose(
        self, drafts: Sequence[Draft], branch: str, summary: str, deadline: Deadline, *, earlier: Proposed | None = None
    ) -> Proposed:
        """Save on `branch`, or as an update of one's own `earlier` proposal, and leave the wiki's own branch alone.

        `DEFAULT_BRANCH` is never shared with another proposal: it gets a number if it is taken.
        """
        ...

    def outcome(self, proposed: Proposed, deadline: Deadline) -> Outcome: ...


@runtime_checkable
class Authenticating(Protocol):
    """A source that takes a credential from `wikimem login`."""

    def login_help(self) -> str:
        """Where to get a credential for this site, and its form (`TOKEN` or `USER:SECRET`)."""
        ...

    def whoami(self, credential: str, deadline: Deadline) -> str:
        """Prove `credential`, ignoring any stored one, and return the account's name. Raises `SignInError`."""
        ...


class Located(NamedTuple):
    """What a pasted URL or path names."""

    kind: str
    url: str
    """The `url` for the settings. It never holds a credential."""
    page: str | None = None
    section: str | None = None
    """An anchor or a heading. `convert.anchors.section_at` resolves it once the page is read."""
    ref: str | None = None
    instead: str | None = None
    """What the address is if it names something other than a page, such as `a whiteboard`."""
