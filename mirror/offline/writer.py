"""Writing a copy. Each method is one short transaction, so a refresh can be killed at any moment and resumed."""

import json
import os
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from ...config.text import MAX_BYTES, one_line, text_hash
from ..convert.gaps import is_only_gaps
from ..pages import CONVERTER, Page
from ..plan.owners import people
from ..sources.base import Answer, Denied, EmptyPage, PageRequest, SourceError, Stamped
from ..state.records import page_from_json, page_to_json
from .store import IN_SCOPE, SCHEMA, Copy, Entry

_LAST_LISTED = "(SELECT max(scopes.checked_at) FROM scopes JOIN members USING (scope) WHERE members.name = pages.name)"
_MAKE_DUE = f"UPDATE pages SET due = 1, checked_at = max(checked_at, coalesce({_LAST_LISTED}, 0)) WHERE NOT due"
_IS_OURS = f"name IN (SELECT name FROM members WHERE {IN_SCOPE})"


class ScopeState(NamedTuple):
    cursor: str | None = None
    listed_at: float = 0
    """When all of its pages were last listed and asked for."""


class Update(NamedTuple):
    """What the wiki has said about one scope."""

    state: ScopeState
    listed: Mapping[str, Stamped]
    is_whole: bool
    """Whether a page that is not listed has left the scope."""
    doubtful: Iterable[str]
    """Pages to ask for even if their stamps are the same."""


def entry_of(name: str, page: Page, checked_at: float) -> Entry:
    owners = [person for person in people(page.declared.owner) if person not in page.disabled]
    owner, as_of = ", ".join(owners) or page.declared.inherited, page.as_of or page.mtime
    when, withdrawn = as_of.timestamp() if as_of else None, page.declared.withdrawn
    return Entry(name, page.title, page.url, page.id, text_hash(page.text), owner, withdrawn, when, checked_at)


def has_text(page: Page) -> bool:
    return bool(page.text.strip()) and len(page.text) <= MAX_BYTES and not is_only_gaps(page.text)


def withhold(copy: Copy, page: Entry) -> None:
    """Drop the text of a page that the wiki has just refused. The next refresh asks for it again."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(copy.path)) as database:
        Writer(database, copy.source.search).withhold(page)


class Writer:
    """The caller holds the copy's lock, unless it only withholds a page."""

    def __init__(self, database: sqlite3.Connection, scopes: Sequence[str]) -> None:
        self._database = database
        self._scopes = {"scopes": json.dumps(scopes)}
        database.executescript(f"PRAGMA secure_delete = ON; BEGIN; {SCHEMA} COMMIT;")

    def state(self, scope: str) -> ScopeState:
        row = self._database.execute("SELECT cursor, listed_at FROM scopes WHERE scope = ?", (scope,)).fetchone()
        return ScopeState(*row or ())

    def stamps(self, scope: str) -> dict[str, str]:
        query = "SELECT name, stamp FROM members JOIN pages USING (name) WHERE scope = ?"
        return dict(self._database.execute(query, (scope,)))

    def update(self, scope: str, update: Update, at: float) -> None:
        """Record a listing that began at `at`. The pages that may have changed become due."""
        members, stamps = self.stamps(scope), dict(self._database.execute("SELECT name, stamp FROM pages"))
        moved = [page for page in update.listed.values() if stamps.get(page.name) != page.stamp]
        due = {*update.doubtful, *(page.name for page in update.listed.values() if not page.stamp)}
        due |= {page.name for page in moved}
        joined = update.listed.keys() - members.keys()
        left = members.keys() - update.listed.keys() if update.is_whole else set[str]()
        with self._database as database:
            database.executemany(f"{_MAKE_DUE} AND name = ?", zip(due))
            database.executemany(
                "INSERT INTO pages (name, stamp, id) VALUES (?, ?, ?)"
                " ON CONFLICT (name) DO UPDATE SET stamp = excluded.stamp, id = excluded.id",
                moved,
            )
            database.executemany("INSERT INTO members VALUES (?, ?)", ((scope, name) for name in joined))
            database.executemany("DELETE FROM members WHERE scope = ? AND name = ?", ((scope, name) for name in left))
            database.execute("REPLACE INTO scopes VALUES (?, ?, ?, ?)", (scope, *update.state, at))
            if joined or left:
                self._drop_orphans()

    def drop_scopes(self, *, unused_since: float) -> None:
        with self._database as database:
            if database.execute("DELETE FROM scopes WHERE checked_at < ?", (unused_since,)).rowcount:
                database.execute("DELETE FROM members WHERE scope NOT IN (SELECT scope FROM scopes)")
                self._drop_orphans()

    def due(self) -> list[str]:
        """Return the pages to ask for. Those that failed before come last, so that they hold up no other."""
        query = f"SELECT name FROM pages WHERE (due OR converter < :converter) AND {_IS_OURS}"
        found = self._database.execute(f"{query} ORDER BY error NOTNULL, name", self._scopes | {"converter": CONVERTER})
        return [name for (name,) in found]

    def read_longest_ago(self, *, before: float, limit: int) -> list[str]:
        query = f"SELECT name FROM pages WHERE hash NOTNULL AND read_at < :before AND {_IS_OURS} ORDER BY read_at"
        found = self._database.execute(f"{query} LIMIT :limit", self._scopes | {"before": before, "limit": limit})
        return [name for (name,) in found]

    def request(self, name: str, *, reread: bool) -> PageRequest:
        query = "SELECT id, converter, page, text FROM pages LEFT JOIN bodies USING (name) WHERE name = ?"
        id, converter, page, text = self._database.execute(query, (name,)).fetchone()
        known = page_from_json(page)._replace(text=text) if page and converter == CONVERTER else None
        return PageRequest(name, known, reread, id)

    def record(self, answers: Iterable[tuple[PageRequest, Answer]], at: float, *, max_age: float) -> None:
        """Record the answers to requests that were made after `at`. A failure confirms nothing."""
        with self._database:
            changed = [self._record(request, answer, at, max_age) for request, answer in answers]
            if any(changed):
                self._new_generation()

    def withhold(self, page: Entry) -> None:
        with self._database as database:
            same = database.execute("SELECT name FROM pages WHERE name = ? OR url = ?", (page.name, page.url))
            for (name,) in same.fetchall():
                database.execute(f"{_MAKE_DUE} AND name = ?", (name,))
                self._drop_text(name)
            self._new_generation()

    def _record(self, request: PageRequest, answer: Answer, at: float, max_age: float) -> bool:
        """Return whether the page's entry has changed."""
        name, execute = request.name, self._database.execute
        if isinstance(answer, SourceError) and not isinstance(answer, EmptyPage):
            execute(f"{_MAKE_DUE} AND name = ?", (name,))
            execute("UPDATE pages SET error = ? WHERE name = ?", (_storable(one_line(answer.problem)), name))
            (checked_at,) = execute("SELECT checked_at FROM pages WHERE name = ?", (name,)).fetchone()
            return (isinstance(answer, Denied) or at - checked_at > max_age) and self._drop_text(name)
        execute(
            "UPDATE pages SET due = 0, error = NULL, checked_at = ?, converter = ? WHERE name = ?",
            (at, CONVERTER, name),
        )
        if not isinstance(answer, Page) or not has_text(answer):
            return self._drop_text(name)
        known = request.known
        if request.reread or not known or known.text != answer.text:
            execute("UPDATE pages SET read_at = ? WHERE name = ?", (at, name))
        if answer == known:
            return False
        execute("REPLACE INTO bodies VALUES (?, ?, ?)", (name, page_to_json(answer), _storable(answer.text)))
        entry = entry_of(name, answer, at)
        execute(
            "UPDATE pages SET title = :title, url = :url, id = :id, hash = :hash, owner = :owner,"
            " withdrawn = :withdrawn, as_of = :as_of WHERE name = :name",
            {key: _storable(value) if isinstance(value, str) else value for key, value in entry._asdict().items()},
        )
        return not known or entry != entry_of(name, known, at)

    def _drop_text(self, name: str) -> bool:
        self._database.execute("UPDATE pages SET hash = NULL, title = NULL, owner = NULL WHERE name = ?", (name,))
        return bool(self._database.execute("DELETE FROM bodies WHERE name = ?", (name,)).rowcount)

    def _drop_orphans(self) -> None:
        for table in ("pages", "bodies"):
            self._database.execute(f"DELETE FROM {table} WHERE name NOT IN (SELECT name FROM members)")
        self._new_generation()

    def _new_generation(self) -> None:
        self._database.execute("REPLACE INTO generation VALUES (1, ?)", (os.urandom(8).hex(),))


def _storable(text: str) -> str:
    """Replace lone surrogates, which JSON can carry and SQLite cannot."""
    return text.encode("utf-8", "replace").decode()
