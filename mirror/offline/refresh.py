"""Bring a source's offline copy up to date: learn what has changed, then read only that."""

import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...config.credentials import user_folder
from ...config.errors import Fix, WikimemError, command
from ...config.refs import EVERYTHING, SourceSpec
from ...config.settings import FILE_NAME
from ...memory.disk import Busy, locked
from .. import sources
from ..report import Notice
from ..sources.base import Answer, ChangeFeed, Changes, Copyable, Deadline, PageFault, PageRequest, SourceError, Stamped
from ..sync.fetch import as_source_error, site_of
from ..workspace import Workspace
from . import consent
from .store import DATABASE, Copy, Use, folder_of, home, record_use, site_key, uses
from .writer import ScopeState, Update, Writer

MOST_PAGES = 50_000
PATIENCE = 120
"""Seconds for which a wiki may give no answer at all. A refresh as a whole may take much longer."""
REREAD_AT_ONCE = 100
"""How many pages that were last read more than `max_age` ago one refresh reads again."""
UNCHANGED_RUN = 500
"""A listing that has the newest pages first is left after this many unchanged ones in a row."""

_ASKED_AT_ONCE = 2000
_FAILURES_IN_A_ROW = 10
_KEPT_UNUSED = 30 * 86400


class Outcome(NamedTuple):
    """What one refresh did."""

    source: str
    pages: int = 0
    """How many the copy has now."""
    changed: int = 0
    removed: int = 0
    waiting: int = 0
    """How many the next refresh has yet to read."""
    skipped: tuple[str, ...] = ()
    """Why pages could not be read, for those that did not fail at the refresh before."""
    error: Notice | None = None
    postponed: Notice | None = None
    """Why nothing was tried: nobody has agreed, or another process is at it."""


def refresh_copy(
    workspace: Workspace,
    source: SourceSpec,
    *,
    agree: Callable[[SourceSpec], bool] = lambda _: False,
    progress: Callable[[int, int], None] = lambda _done, _total: None,
    seconds: float = float("inf"),
    wait: float = 0,
) -> Outcome:
    """Refresh the copy of one source. A failure is returned, and what was read before it is kept.

    `agree` is asked if the copy needs a person's consent. No page is started after `seconds`. `wait` is for another
    process that is refreshing the same copy.
    """
    use = Use(site_key(workspace, source), "", source.search, time.time())
    earlier = uses(workspace).get(source.name, use)
    try:
        account = consent.account_of(source)
        if consent.is_needed(source):
            if not agree(source):
                notice = _not_agreed(source)
                kept = earlier.account if earlier.account == account else ""
                record_use(workspace, source, use._replace(account=kept, error=notice))
                return Outcome(source.name, postponed=notice)
            consent.give(source)
        use = use._replace(account=account)
        record_use(workspace, source, use)
        for folder in (user_folder(), home(), folder_of(use)):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        with locked(folder_of(use) / "lock", wait=wait):
            outcome = _refresh(workspace, Copy(source, folder_of(use) / DATABASE), progress, seconds)
        record_use(workspace, source, use._replace(error=outcome.error))
        _drop_unused_copies()
    except Busy:
        notice = Notice(f"{source.name}: another process is updating its offline copy.", command("pull"))
        return Outcome(source.name, postponed=notice)
    except (OSError, WikimemError) as error:
        return Outcome(source.name, error=_failure(source, error))
    return outcome


def _not_agreed(source: SourceSpec) -> Notice:
    return Notice(
        f"{source.name}: nobody on this machine has agreed to an offline copy of {consent.extent(source)}.",
        Fix(f"If you do: {command('pull', '--yes')}", "pull"),
    )


def _failure(source: SourceSpec, error: Exception) -> Notice:
    if isinstance(error, sqlite3.Error):
        error = SourceError(f"{error}.", fix=f"Check the permissions and the free disk space of {home()}.")
    known = as_source_error(error)
    return Notice(f"{source.name}: its offline copy was not updated: {known.problem}", known.fix)


def _refresh(workspace: Workspace, copy: Copy, progress: Callable[[int, int], None], seconds: float) -> Outcome:
    def attempt() -> None:
        with closing(sqlite3.connect(copy.path, timeout=30)) as database:
            job = _Job(workspace, copy.source, Writer(database, copy.source.search), seconds)
            job.list_changes()
            job.read_pages(progress)

    before, failed_before = {entry.name: entry.hash for entry in copy.entries()}, copy.unread()
    failure = None
    try:
        try:
            attempt()
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            for damaged in copy.path.parent.glob(f"{DATABASE}*"):
                damaged.unlink()
            attempt()
    except Exception as error:  # Whatever a wiki sends, one bad source never stops the others.
        failure = _failure(copy.source, error)
    after, unread = {entry.name: entry.hash for entry in copy.entries()}, copy.unread()
    return Outcome(
        copy.source.name,
        pages=len(after),
        changed=len(after.items() - before.items()),
        removed=len(before.keys() - after.keys()),
        waiting=sum(not reason for reason in unread.values()),
        skipped=tuple(reason for name, reason in unread.items() if reason and not failed_before.get(name)),
        error=failure,
    )


class _Job:
    def __init__(self, workspace: Workspace, source: SourceSpec, writer: Writer, seconds: float) -> None:
        wiki = sources.connect(site_of(workspace, source))
        if not isinstance(wiki, Copyable):
            raise SourceError("it cannot list its pages.", fix=f"Remove its `search` from {FILE_NAME}.")
        self.wiki, self.scopes, self.writer = wiki, source.search, writer
        self.max_age = workspace.settings.defaults.max_age.total_seconds()
        self.began, self.end = time.time(), time.monotonic() + seconds
        self.deadline = Deadline(PATIENCE)
        self.changes_since = cache(self._changes_since)
        self.names: set[str] = set()
        self.empty: list[str] = []

    def list_changes(self) -> None:
        """Record all listings or none, so that a `search` that is too wide leaves nothing behind."""
        for scope, update in [(scope, self._update(scope)) for scope in self.scopes]:
            self.writer.update(scope, update, self.began)
        self.writer.drop_scopes(unused_since=self.began - _KEPT_UNUSED)

    def _changes_since(self, cursor: str | None) -> Changes:
        return self.wiki.changes(cursor, self.deadline) if isinstance(self.wiki, ChangeFeed) else Changes("")

    def _update(self, scope: str) -> Update:
        state, stamps = self.writer.state(scope), self.writer.stamps(scope)
        is_recent = bool(stamps) and 0 <= self.began - state.listed_at < self.max_age
        changes = self.changes_since(state.cursor if is_recent else None)
        listed: dict[str, Stamped] = {}
        is_whole = False
        if changes.needs_listing:
            may_leave = is_recent and self.wiki.lists_newest_first
            is_whole = self._list(scope, listed, stamps if may_leave else {})
            self.empty += [] if listed else [scope]
        if not is_whole:
            self.names |= stamps.keys()
        state = ScopeState(changes.cursor, state.listed_at if is_recent else self.began)
        return Update(state, listed, is_whole, changes.edited if is_recent else listed)

    def _list(self, scope: str, listed: dict[str, Stamped], stamps: dict[str, str]) -> bool:
        """Fill `listed`, and return whether it is complete. It is not after a long run of pages that have `stamps`."""
        unchanged = 0
        for page in self.wiki.listing(scope, self.deadline):
            self.deadline.renew()
            if not page.name.isprintable():
                continue
            listed[page.name] = page
            self.names.add(page.name)
            if len(self.names) > MOST_PAGES:
                raise SourceError(
                    f"`search` covers more than {MOST_PAGES:,} pages.",
                    fix=f"Narrow it in {FILE_NAME} to the folders, spaces or namespaces that matter: search: [A, B]",
                )
            unchanged = unchanged + 1 if page.stamp and stamps.get(page.name) == page.stamp else 0
            if unchanged >= UNCHANGED_RUN:
                return False
        return True

    def read_pages(self, progress: Callable[[int, int], None]) -> None:
        again = self.writer.read_longest_ago(before=self.began - self.max_age, limit=REREAD_AT_ONCE)
        names, done = list(dict.fromkeys([*self.writer.due(), *again])), 0

        def count() -> None:
            nonlocal done
            done += 1
            progress(done, len(names))

        for start in range(0, len(names), _ASKED_AT_ONCE):
            if time.monotonic() < self.end:
                some = names[start : start + _ASKED_AT_ONCE]
                self._read({name: self.writer.request(name, reread=name in again) for name in some}, count)
        if self.empty:
            what = "it" if self.empty == [EVERYTHING] else ", ".join(self.empty)
            raise SourceError(
                f"{what} has no page that you may read.", fix=f"Check `search` in {FILE_NAME}, and your sign-in."
            )

    def _read(self, requests: dict[str, PageRequest], count: Callable[[], None]) -> None:
        """Ask for the pages, and save the answers about once a second."""
        answers: list[tuple[PageRequest, Answer]] = []
        failures, saved_at = 0, time.monotonic()
        try:
            for name, answer in self.wiki.fetch(list(requests.values()), self.deadline):
                answers.append((requests[name], answer))
                count()
                if isinstance(answer, PageFault) or not isinstance(answer, SourceError):
                    failures = 0
                    self.deadline.renew()
                else:
                    failures += 1
                    if failures >= _FAILURES_IN_A_ROW:  # The wiki is down, or is limiting requests.
                        raise answer
                if time.monotonic() > self.end:
                    break
                if time.monotonic() > saved_at + 1:
                    self.writer.record(answers, self.began, max_age=self.max_age)
                    answers, saved_at = [], time.monotonic()
        finally:
            self.writer.record(answers, self.began, max_age=self.max_age)


def drop_copies(account: str) -> None:
    """Delete all that was copied with one account."""
    for folder in home().glob(f"*-{account}"):
        shutil.rmtree(folder, ignore_errors=True)


def _drop_unused_copies() -> None:
    """Delete the copies that no workspace has refreshed for a month, such as those of an earlier token."""
    for folder in home().iterdir():
        with suppress(OSError, Busy):
            if time.time() - _last_written(folder) > _KEPT_UNUSED:
                with locked(folder / "lock", wait=0):
                    shutil.rmtree(folder, ignore_errors=True)


def _last_written(folder: Path) -> float:
    return max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
