"""Ask all sources at once, against one deadline. Nothing here writes to the workspace."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...config import credentials
from ...config.errors import WikimemError, command, from_os_error
from ...config.refs import SourceSpec, is_url
from ...config.text import text_hash
from ...memory.header import BaseRef
from .. import sources
from ..pages import Gone, Outcome, Page, Proposed
from ..sources.base import (
    Answer,
    Branchable,
    Browsable,
    Deadline,
    Listed,
    Movable,
    PageRequest,
    Site,
    Source,
    SourceError,
    TooLate,
    Versioned,
)
from ..state.parts import cut
from ..workspace import Workspace
from .connection import Connection, identity

_GRACE = 0.15
"""For a source to notice the deadline itself, and end the programs that it started."""
_LONGEST_START = 0.5
"""For a source to send its first request. After that, progress is shown in any case."""


class SectionRequest(NamedTuple):
    """A reference whose heading may have been renamed."""

    page: str
    section: str | None
    """None if the page's name may stand for a section, as a pasted URL can."""
    titles: Sequence[str]
    """What the heading is known to have been renamed to."""
    settled: str
    """The hash of the page text in which it was last found, or last traced in vain."""


class FetchRequest(NamedTuple):
    """All that one source is asked."""

    source: SourceSpec
    wanted: Sequence[PageRequest]
    """Where a name is a pasted URL, `names` may hold what it was found to mean."""
    names: dict[str, str]
    globs: Sequence[str]
    member: Callable[[str], PageRequest]
    """How to ask for a page that a glob turns up."""
    lost_bases: Sequence[tuple[str, BaseRef]]
    """By page name, the bases that only the wiki's history can still supply."""
    sections: Sequence[SectionRequest] = ()
    last_listings: Mapping[str, Page] = {}
    """By glob."""
    proposals: Sequence[tuple[str, BaseRef, Proposed]] = ()
    """By page name, the base of a file that has proposed edits, and where they are."""


class FetchResult:
    """What one source answered. Its thread only ever adds to it."""

    def __init__(self, request: FetchRequest) -> None:
        self.request = request
        self.asked_at = self.ended_at = time.time()
        self.wanted = {wanted.name: wanted for wanted in request.wanted}
        self.names = dict(request.names)
        self.answers: dict[str, tuple[Answer, float]] = {}
        self.listings: dict[str, list[Listed]] = {}
        self.moved: dict[str, str] = {}
        """The glob that was listed in place of one whose folder has moved."""
        self.titles: dict[SectionRequest, str] = {}
        """The present title of each section whose heading the page lacks. Empty if there is none."""
        self.old_texts: list[tuple[str, str]] = []
        self.outcomes: list[tuple[str, str, Outcome]] = []
        self.error: SourceError | None = None

    def snapshot(self) -> "FetchResult":
        """A copy that a thread which outlives the deadline cannot change."""
        copy = FetchResult(self.request)
        vars(copy).update({key: value.copy() if hasattr(value, "copy") else value for key, value in vars(self).items()})
        copy.ended_at = time.time()
        return copy


def site_of(workspace: Workspace, source: SourceSpec, *, interactive: bool = False) -> Site:
    cache = workspace.state / "sources" / source.name
    memory = workspace.settings.memory
    root = workspace.state.parent if source.kind == "base" else workspace.root  # A base is read from the state.
    site = Site(source.name, source.kind, source.url, root, cache, source.ref, interactive, memory)
    return site._replace(folder=source.folder)


def as_source_error(error: Exception) -> SourceError:
    if isinstance(error, OSError):
        error = from_os_error(error)
    if isinstance(error, WikimemError):
        return error if isinstance(error, SourceError) else SourceError(error.problem, fix=error.fix)
    return SourceError(f"its answer was not understood ({type(error).__name__}).", fix=command("doctor"))


def ask(
    workspace: Workspace,
    requests: Sequence[FetchRequest],
    seconds: float,
    progress: Callable[[int, int], None] | None = None,
    meanwhile: Callable[[], None] | None = None,
) -> list[FetchResult]:
    """Ask each source in a thread. They are daemons, since a name lookup or a slow server may outlast a timeout.

    `meanwhile` is called once a source waits for its wiki. Any sooner, it would only hold up the request.
    """
    deadline = Deadline(seconds)
    for request in requests:
        sources.module_of(request.source.kind)  # Importing is slower in a new thread, whose heap grows page by page.
    results = [FetchResult(request) for request in requests]
    threads = [threading.Thread(target=_run, args=(workspace, result, deadline), daemon=True) for result in results]
    for thread in threads:
        thread.start()
    give_up = time.monotonic() + seconds + _GRACE
    if meanwhile and threads and deadline.is_waiting.wait(min(seconds, _LONGEST_START)):
        meanwhile()
    for thread in threads:
        while thread.is_alive() and (left := give_up - time.monotonic()) > 0:
            thread.join(min(left, 0.25))
            if progress and thread.is_alive():
                progress(sum(len(result.answers) for result in results), sum(len(result.wanted) for result in results))
    late = [thread.is_alive() for thread in threads]
    results = [result.snapshot() for result in results]
    for result, is_late in zip(results, late, strict=True):
        if isinstance(result.error, TooLate) or (is_late and not result.error):
            result.error = _waiting_keyring(result.request.source) or result.error or deadline.missed()
    return results


def _waiting_keyring(source: SourceSpec) -> SourceError | None:
    if source.kind != "git" and is_url(source.url):
        from ..sources.net import parse_url

        with suppress(SourceError):
            if fault := credentials.keyring_fault(parse_url(source.url).host, only_waiting=True):
                return as_source_error(fault)
    return None


def _run(workspace: Workspace, result: FetchResult, deadline: Deadline) -> None:
    connection = None
    try:
        site = site_of(workspace, result.request.source)
        connection = workspace.once(identity(site), lambda: Connection(site, shared=workspace.is_visited))
        source = connection.source
        _list(connection, result, deadline)
        _read(connection, result, deadline)
        _read_outcomes(source, result, deadline)
        _trace(source, result, deadline)
        _read_history(source, result, deadline)
    except Exception as error:  # Whatever a wiki sends, one bad source never stops the others.
        result.error = as_source_error(error)
        if connection:
            connection.failure = result.error
    finally:
        deadline.is_waiting.set()  # A folder never waits.


def _list(connection: Connection, result: FetchResult, deadline: Deadline) -> None:
    source = connection.source
    for glob in result.request.globs:
        if "*" not in glob or is_url(glob):
            listed = [Listed(glob, glob)]
        elif isinstance(source, Browsable):
            listed = sorted(connection.pages(source, glob, deadline) or _list_moved(source, glob, result, deadline))
        else:
            problem = SourceError("it cannot list its pages.", fix=f"Name the pages one by one instead of {glob}.")
            result.answers[glob] = problem, time.time()
            continue
        result.listings[glob] = listed
        result.wanted |= {
            item.name: result.request.member(item.name) for item in listed if item.name not in result.wanted
        }


def _list_moved(source: Browsable, glob: str, result: FetchResult, deadline: Deadline) -> list[Listed]:
    if not isinstance(source, Movable):
        return []
    last = result.request.last_listings.get(glob) or Page(glob, "", "")
    place = last.moved_to
    listed = source.pages(deadline, matching=place) if place else []
    if not listed and (place := source.follow_glob(place or glob, last.memo.get("members", {}), deadline)):
        listed = source.pages(deadline, matching=place)
    result.moved |= {glob: place} if place else {}
    return listed


def _trace(source: Source, result: FetchResult, deadline: Deadline) -> None:
    for want in result.request.sections:
        page = result.answers.get(want.page, (Gone(""), 0))[0]
        if not (isinstance(page, Page) and (section := want.section or page.section)):
            continue
        if text_hash(page.text) != want.settled and cut(page.text, section) is None:
            from .trace import traced_heading

            name = result.names.get(want.page, want.page).partition("\n")[0]
            with suppress(SourceError):  # The next fetch tries again.
                result.titles[want] = traced_heading(source, name, page, section, want.titles, deadline) or ""


def _read(connection: Connection, result: FetchResult, deadline: Deadline) -> None:
    site = connection.site
    asked_as: dict[str, list[str]] = {}
    sections: dict[str, str] = {}
    for name in result.wanted:
        if is_url(name) and name not in result.names:
            located = sources.module_of(site.kind).locate(name, site, deadline)
            if not (located and located.page):
                problem = SourceError(f"{name} is not one of its pages.", fix=command("link", "FILE", name))
                result.answers[name] = problem, time.time()
                continue
            result.names[name] = f"{located.page}\n{located.section or ''}"
        page, _, sections[name] = result.names.get(name, name).partition("\n")
        asked_as.setdefault(page, []).append(name)
    wanted = [_asked_once(page, [result.wanted[name] for name in names]) for page, names in asked_as.items()]
    for page, answer in connection.fetch(wanted, deadline):
        for name in asked_as[page]:
            own = _at_anchor(answer, sections[name]) if isinstance(answer, Page) and sections[name] else answer
            result.answers[name] = own, time.time()


def _at_anchor(page: Page, anchor: str) -> Page:
    from ..convert.anchors import section_at

    return page._replace(section=section_at(anchor, page))


def _asked_once(page: str, spellings: list[PageRequest]) -> PageRequest:
    if len(spellings) == 1:
        return spellings[0]._replace(name=page)
    first = next((wanted for wanted in spellings if wanted.name == page), spellings[0])
    return first._replace(
        name=page,
        known=first.known and (first.known if first.name == page else first.known._replace(section=None)),
        reread=any(wanted.reread for wanted in spellings),
        dated=any(wanted.dated for wanted in spellings),
        people=tuple({person: None for wanted in spellings for person in wanted.people}),
    )


def _read_outcomes(source: Source, result: FetchResult, deadline: Deadline) -> None:
    """Ask what became of each proposal whose page has changed."""
    for name, mark, proposed in result.request.proposals:
        answer = result.answers.get(name, (Gone(""), 0))
        if isinstance(answer[0], Page) and answer[0].revision != mark.revision and isinstance(source, Branchable):
            del result.answers[name]  # Without the outcome, the change could be merged wrongly.
            result.outcomes.append((name, proposed.commit, source.outcome(proposed, deadline)))
            result.answers[name] = answer


def _read_history(source: Source, result: FetchResult, deadline: Deadline) -> None:
    for name, mark in result.request.lost_bases:
        page = result.answers.get(name, (Gone(""), 0))[0]
        if isinstance(page, Page) and page.revision != mark.revision and isinstance(source, Versioned):
            try:
                text = source.text_at(result.names.get(name, name).partition("\n")[0], page, mark.revision, deadline)
            except SourceError:
                continue
            if text:
                result.old_texts.append((name, cut(text, mark.heading) or text))
