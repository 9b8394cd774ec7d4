"""The SQLite index: a cache that is brought up to date before every search, and rebuilt when it is damaged."""

import json
import re
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, TypeVar

from ...config.errors import InputError
from ...config.text import bytes_hash
from ...memory.disk import locked
from ...mirror.workspace import Workspace
from .corpus import UNSETTLED, Corpus
from .terms import said_and_linked, stemmer_version, terms

FORMAT = 6
"""Raise this whenever the same text would be indexed differently."""

NEIGHBOURS = 0.5
"""How much the passages before and after count, against a passage's own text."""

_SCHEMA = """
    CREATE TABLE texts (name TEXT PRIMARY KEY, stamp TEXT, hash TEXT) WITHOUT ROWID;
    CREATE TABLE passages (
        id INTEGER PRIMARY KEY, name TEXT, line INTEGER, text TEXT, heading TEXT,
        closed INTEGER, owner TEXT, entry TEXT, gist TEXT
    );
    CREATE INDEX passages_by_name ON passages (name);
    CREATE TABLE replaced (name TEXT, entry TEXT, PRIMARY KEY (name, entry)) WITHOUT ROWID;
    CREATE INDEX replaced_by_entry ON replaced (entry);
    CREATE VIRTUAL TABLE words USING fts5 (own, heading, near, tokenize = ascii);
    CREATE TABLE vectors (model TEXT, gist TEXT, vector BLOB, PRIMARY KEY (model, gist));
"""
_ROWS = "SELECT id, name, line, text, heading, closed OR entry IN (SELECT entry FROM replaced), owner FROM passages"
_BATCH = 250

Result = TypeVar("Result")


class IndexRow(NamedTuple):
    id: int
    name: str
    line: int
    text: str
    heading: str
    closed: bool
    owner: str | None


def with_index(workspace: Workspace, work: Callable[["Index"], Result], *, wait: float) -> Result:
    """Run `work` alone on the index. If that is damaged, run it on a new one; if none can be written, in memory."""
    try:
        path = workspace.make_state() / "search.db"
        with locked(path.with_suffix(".lock"), wait=wait):
            try:
                return _run(path, work)
            except sqlite3.DatabaseError:
                for damaged in (path, path.with_suffix(".db-journal")):
                    damaged.unlink(missing_ok=True)
                return _run(path, work)
    except (OSError, sqlite3.DatabaseError):
        return _run(":memory:", work)


def _run(path: Path | str, work: Callable[["Index"], Result]) -> Result:
    with closing(sqlite3.connect(path)) as database:
        version = zlib.crc32(f"{FORMAT} {stemmer_version()}".encode()) >> 1
        found = database.execute("PRAGMA user_version").fetchone()[0]
        if not found:
            database.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {version}; COMMIT;")
        elif found != version:
            raise sqlite3.DatabaseError("another release wrote the index")
        database.execute("PRAGMA mmap_size = 268435456")
        return work(Index(database))


class Index:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def update(
        self,
        corpus: Corpus,
        *,
        until: float = float("inf"),
        tell: Callable[[str], None],
        progress: Callable[[str, int, int], None],
    ) -> bool:
        """False if it is not current when the monotonic clock reaches `until`. What is done by then is kept."""
        known: dict[str, str] = dict(self.database.execute("SELECT name, stamp FROM texts"))
        changed = sorted(
            name for name, stamp in corpus.stamps.items() if stamp == UNSETTLED or known.get(name) != stamp
        )
        with self.database:
            for name in known.keys() - corpus.stamps.keys():
                self._forget(name)
            for done, name in enumerate(changed):
                if time.monotonic() > until:
                    return False
                if done and not done % _BATCH:
                    self.database.commit()
                    progress("Indexing files", done, len(changed))
                try:
                    self._refresh(corpus, name, known.get(name))
                except (OSError, InputError) as error:
                    self._forget(name)
                    if not isinstance(error, FileNotFoundError):
                        why = error.problem if isinstance(error, InputError) else f"{error.strerror}."
                        tell(f"{name} was not searched: {why}")
        return True

    def ranked(self, wanted: Sequence[str], limit: int) -> dict[int, float]:
        """The best passages by BM25, with their scores."""
        if not wanted:
            return {}
        found = self.database.execute(
            f"SELECT rowid, -bm25(words, 1, {NEIGHBOURS}, {NEIGHBOURS}) AS score FROM words WHERE words MATCH ?"
            " ORDER BY score DESC, rowid DESC LIMIT ?",
            (" OR ".join(map(_quoted, wanted)), limit),
        )
        return dict(found)

    def count(self, term: str) -> int:
        """Count the passages whose own text has the term."""
        return self.database.execute("SELECT count(*) FROM words(?)", (f"own: {_quoted(term)}",)).fetchone()[0]

    def rows(self, ids: Iterable[int]) -> list[IndexRow]:
        found = self.database.execute(f"{_ROWS} WHERE id IN (SELECT value FROM json_each(?))", (json.dumps([*ids]),))
        return [IndexRow(*row) for row in found]

    def copy_of(self, row: IndexRow, names: Iterable[str]) -> IndexRow | None:
        """The same passage in one of those texts, preferably under the same heading."""
        query = f"{_ROWS} WHERE name = ? AND text = ? ORDER BY heading != ?"
        found = (self.database.execute(query, (name, row.text, row.heading)).fetchone() for name in names)
        return next((IndexRow(*copy) for copy in found if copy), None)

    def _forget(self, name: str) -> None:
        ids = self.database.execute("SELECT id FROM passages WHERE name = ?", (name,)).fetchall()
        self.database.executemany("DELETE FROM words WHERE rowid = ?", ids)
        for table in ("passages", "replaced", "texts"):
            self.database.execute(f"DELETE FROM {table} WHERE name = ?", (name,))

    def _refresh(self, corpus: Corpus, name: str, old_stamp: str | None) -> None:
        text, stamp, note = corpus.read(name), corpus.stamps[name], corpus.note_path(name)
        digest = bytes_hash(text.encode())
        if self.database.execute("SELECT 1 FROM texts WHERE name = ? AND hash = ?", (name, digest)).fetchone():
            if stamp != old_stamp:
                self.database.execute("UPDATE texts SET stamp = ? WHERE name = ?", (stamp, name))
            return
        from .units import units

        found, replaced = units(text, note, has_header=not corpus.is_page(name))
        split = [said_and_linked(unit.text) for unit in found]
        words = ["", *(" ".join(said) for said, _ in split), ""]
        self._forget(name)
        self.database.execute("INSERT INTO texts VALUES (?, ?, ?)", (name, stamp, digest))
        self.database.executemany("INSERT INTO replaced VALUES (?, ?)", [(name, entry) for entry in replaced])
        for n, (unit, (_, linked)) in enumerate(zip(found, split, strict=True), 1):
            gist = bytes_hash(gist_of(unit.text, unit.heading).encode())
            added = self.database.execute(
                "INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", (name, *unit, gist)
            )
            about = " ".join(terms(unit.heading) + linked)
            self.database.execute(
                "INSERT INTO words (rowid, own, heading, near) VALUES (?, ?, ?, ?)",
                (added.lastrowid, words[n], about, f"{words[n - 1]} {words[n + 1]}"),
            )


def gist_of(text: str, heading: str) -> str:
    """Return the text to embed. A short passage gets its heading, for context."""
    text = without_bookkeeping(text)
    return f"{heading.rpartition(' > ')[2]}: {text}" if heading and len(text) < 60 else text


def without_bookkeeping(text: str) -> str:
    """A note's entry without its time, writer and id."""
    return re.sub(r"^(?:\d{4}-\d\d-\d\d )?\d\d:\d\d\S* | \| (?:by|id|added|since|carried|links): [^|]*[^| ]", "", text)


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'
