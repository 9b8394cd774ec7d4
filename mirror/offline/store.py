"""Where the offline copies are, and reading them. Nothing here asks a wiki or opens the keyring.

A copy is one SQLite file in the user's own folder, for one source and account. Workspaces share it, and each sees
only the pages of its own `search`. Texts are as the wiki gave them: whoever shows one to an agent applies the guards.
"""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from ...config import stored
from ...config.credentials import user_folder
from ...config.refs import SourceSpec
from ...config.text import bytes_hash
from ...memory.disk import Busy, drop_drafts, locked, write_whole
from ..workspace import Workspace

DATABASE = "pages-1.db"
"""Raise the number whenever `SCHEMA` changes."""

SCHEMA = """
    CREATE TABLE IF NOT EXISTS scopes (scope TEXT PRIMARY KEY, cursor TEXT, listed_at REAL, checked_at REAL);
    CREATE TABLE IF NOT EXISTS members (scope TEXT, name TEXT, PRIMARY KEY (scope, name)) WITHOUT ROWID;
    CREATE INDEX IF NOT EXISTS members_by_name ON members (name);
    CREATE TABLE IF NOT EXISTS pages (
        name TEXT PRIMARY KEY, id TEXT, stamp TEXT,
        due INTEGER DEFAULT 1,      -- It has to be asked for. Until then it is only as fresh as its own checked_at.
        checked_at REAL DEFAULT 0, read_at REAL DEFAULT 0, converter INTEGER DEFAULT 0, error TEXT,
        hash TEXT,                  -- NULL for a page without a text: not read yet, empty or forbidden.
        title TEXT, url TEXT, owner TEXT, withdrawn TEXT, as_of REAL
    ) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS bodies (name TEXT PRIMARY KEY, page TEXT, text TEXT);
    CREATE TABLE IF NOT EXISTS generation (one INTEGER PRIMARY KEY, token TEXT);
"""
IN_SCOPE = "scope IN (SELECT value FROM json_each(:scopes))"
_ENTRIES = f"""
    SELECT name, title, url, id, hash, owner, withdrawn, as_of,
           max(pages.checked_at, CASE WHEN due THEN 0 ELSE max(scopes.checked_at) END)
    FROM pages JOIN members USING (name) JOIN scopes USING (scope) WHERE hash IS NOT NULL AND {IN_SCOPE}
"""


class Entry(NamedTuple):
    """A page of a copy, without its text. Times are seconds since the epoch."""

    name: str
    """What follows `SOURCE:` in a reference."""
    title: str
    url: str | None
    id: str
    hash: str
    """Of its text."""
    owner: str | None
    withdrawn: str | None
    """Why the page says that it no longer applies."""
    as_of: float | None
    checked_at: float
    """When the wiki last showed that this text is current."""


class Copy(NamedTuple):
    """One workspace's view of a copy. A missing or damaged file reads as empty."""

    source: SourceSpec
    path: Path

    @property
    def stamp(self) -> str:
        """A value that changes whenever `entries` does, apart from their `checked_at`."""
        return bytes_hash(repr((self.source, str(self.path), self._rows("SELECT token FROM generation"))).encode())

    @property
    def checked_at(self) -> float | None:
        """When the wiki's changes were last listed for all of `search`, or None if they never were."""
        times = [time for (time,) in self._rows(f"SELECT checked_at FROM scopes WHERE {IN_SCOPE}")]
        return min(times) if len(times) == len(self.source.search) else None

    def entries(self) -> list[Entry]:
        """Return all pages by name. `Linked` tells which of them memory files stand for."""
        return [Entry(*row) for row in self._rows(f"{_ENTRIES} GROUP BY name ORDER BY name")]

    def entry(self, name: str) -> Entry | None:
        return next(iter(self.named([name])), None)

    def named(self, names: Sequence[str]) -> list[Entry]:
        """Return those of the pages that it has."""
        query = f"{_ENTRIES} AND name IN (SELECT value FROM json_each(:names)) GROUP BY name"
        return [Entry(*row) for row in self._rows(query, names=json.dumps(names))] if names else []

    def text(self, name: str) -> str | None:
        query = f"SELECT text FROM bodies JOIN members USING (name) WHERE name = :name AND {IN_SCOPE} LIMIT 1"
        return next((text for (text,) in self._rows(query, name=name)), None)

    def unread(self) -> dict[str, str | None]:
        """Return the pages that are still to be read, each with the reason if an attempt has failed."""
        return dict(self._rows(f"SELECT name, error FROM pages JOIN members USING (name) WHERE due AND {IN_SCOPE}"))

    def _rows(self, query: str, **values: str) -> list[Any]:
        try:
            with closing(sqlite3.connect(f"{self.path.absolute().as_uri()}?mode=rw", uri=True)) as database:
                return database.execute(query, {"scopes": json.dumps(self.source.search), **values}).fetchall()
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise Busy("Another wikimem process is writing the offline copy.", fix="Try again.") from None
            return []


class Use(NamedTuple):
    """Which copy a workspace uses for one source, and how its last refresh went."""

    site: str
    account: str = ""
    """Empty while there is no copy that it may read."""
    scopes: tuple[str, ...] = ()
    tried_at: float = 0
    error: tuple[str, str] | None = None
    """The problem and its fix."""


def copies(workspace: Workspace) -> list[Copy]:
    """Return the copy of each source that has `search`, once a refresh in this workspace has opened it."""
    known, sources = uses(workspace), workspace.settings.sources
    return [Copy(sources[name], folder_of(use) / DATABASE) for name, use in known.items() if use.account]


def searched(workspace: Workspace) -> list[SourceSpec]:
    return [source for source in workspace.settings.sources.values() if source.search]


def home() -> Path:
    return user_folder() / "copies"


def folder_of(use: Use) -> Path:
    return home() / f"{use.site}-{use.account}"


def site_key(workspace: Workspace, source: SourceSpec) -> str:
    """Return a hash of all that the pages' text depends on. Links between files depend on the settings too."""
    parts: list[object] = [source.kind, source.url, source.ref]
    if source.kind in ("folder", "git"):
        is_relative = ":" not in source.url and not source.url.startswith(("/", "~"))
        parts += [source.name, is_relative and (str(workspace.root), workspace.settings.memory)]
    return bytes_hash(json.dumps(parts).encode())


def uses(workspace: Workspace) -> dict[str, Use]:
    """Return what is recorded for the sources that have `search` and still have the same address."""
    sources = searched(workspace)
    if not sources:
        return {}
    found = _read_uses(workspace.state) or (workspace.borrowed_state and _read_uses(workspace.borrowed_state)) or {}
    return {s.name: use for s in sources if (use := found.get(s.name)) and use.site == site_key(workspace, s)}


def record_use(workspace: Workspace, source: SourceSpec, use: Use) -> None:
    with locked(workspace.make_state() / "copies.lock"):
        rows = {name: stored.COPY_USE.dump(each) for name, each in (uses(workspace) | {source.name: use}).items()}
        drop_drafts(workspace.state / "copies.json")
        write_whole(workspace.state / "copies.json", json.dumps(rows).encode())


def _read_uses(state: Path) -> dict[str, Use] | None:
    def use(row: Any) -> Use:
        return stored.COPY_USE.load(Use, row, scopes=tuple, tried_at=float, error=lambda pair: pair and tuple(pair))

    return stored.read_json(state / "copies.json", lambda rows: {name: use(row) for name, row in rows.items()})
