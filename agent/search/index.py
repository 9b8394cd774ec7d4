"""The SQLite index: a cache that is brought up to date before every search, and rebuilt when it is damaged."""

import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, TypeVar

from ...config.errors import InputError
from ...config.text import bytes_hash
from ...memory.disk import locked
from ...mirror.workspace import Workspace
from . import rows, schema
from .corpus import UNSETTLED, Corpus
from .ranking import Ranking, quoted

_ROWS = """
    SELECT id, name, line, text, heading, closed OR entry IN (SELECT entry FROM replaced), passages.owner, title
    FROM passages JOIN texts USING (name)
"""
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
    title: str


def ignore(*_: object) -> None:
    pass


def with_index(workspace: Workspace, work: Callable[["Index"], Result], *, wait: float) -> Result:
    """Run `work` alone on the index. If that is damaged, run it on a new one; if none can be written, in memory."""
    try:
        path = workspace.make_state() / schema.FILE_NAME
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
        version = schema.version()
        found = database.execute("PRAGMA user_version").fetchone()[0]
        if not found:
            database.executescript(f"BEGIN; {schema.SCHEMA} PRAGMA user_version = {version}; COMMIT;")
        elif found != version:
            raise sqlite3.DatabaseError("another release wrote the index")
        return work(Index(database, is_stored=path != ":memory:"))


class Index:
    def __init__(self, database: sqlite3.Connection, *, is_stored: bool) -> None:
        self.database, self.is_stored = database, is_stored

    def update(
        self,
        corpus: Corpus,
        *,
        seconds: float = float("inf"),
        tell: Callable[[str], None],
        progress: Callable[[str, int, int], None],
    ) -> bool:
        """Return False if it is not current after `seconds`. What is done by then is kept, and what is gone is out."""
        with self.database:
            known: dict[str, str] = dict(self.database.execute("SELECT source, stamp FROM copies"))
            moved = [pages for pages in corpus.copies if known.get(pages.source) != pages.stamp]
            groups: dict[str, Mapping[str, str]] = {"": corpus.stamps}
            groups |= {source: {} for source in known.keys() - {pages.source for pages in corpus.copies}}
            groups |= {pages.source: pages.stamps() for pages in moved}
            changed = [each for source, stamps in groups.items() for each in self._compare(source, stamps)]
            until = time.monotonic() + seconds
            for done, (name, stamp) in enumerate(changed):
                if time.monotonic() > until:
                    return False
                if done and not done % _BATCH:
                    self.database.commit()
                    progress("Indexing", done, len(changed))
                try:
                    self._refresh(corpus, name, stamp)
                except (OSError, InputError) as error:
                    rows.remove(self.database, name)
                    if not isinstance(error, FileNotFoundError):
                        why = error.problem if isinstance(error, InputError) else f"{error.strerror}."
                        tell(f"{name} was not searched: {why}")
            if len(groups) > 1:
                self.database.execute("DELETE FROM copies")
                self.database.executemany(
                    "INSERT INTO copies VALUES (?, ?)", [(p.source, p.stamp) for p in corpus.copies]
                )
        return True

    def set_quotable(self, quotable: set[tuple[str, float, str | None, float | None]]) -> None:
        if quotable != set(self.database.execute("SELECT * FROM quotable")):
            with self.database:
                self.database.execute("DELETE FROM quotable")
                self.database.executemany("INSERT INTO quotable VALUES (?, ?, ?, ?)", quotable)

    def ranked(self, wanted: Sequence[str], sections: int) -> dict[int, float]:
        """Return the scores of the matching passages in so many of the best sections."""
        return Ranking(self.database, wanted).passages(sections)

    def is_in_more_than(self, passages: int, term: str) -> bool:
        """Return whether the term is in the own text of more than so many passages."""
        found = self.database.execute("SELECT body FROM words(?) LIMIT ?", (f"body: {quoted(term)}", passages + 1))
        return sum(f" {term} " in line for (body,) in found for line in body.split("\n")) > passages

    def completions(self, start: str) -> list[str]:
        """Return the three commonest terms that begin with `start`."""
        query = "SELECT term FROM vocabulary WHERE term >= ? AND term < ? ORDER BY doc DESC LIMIT 3"
        return [term for (term,) in self.database.execute(query, (start, f"{start}\U0010ffff"))]

    def rows(self, ids: Iterable[int]) -> list[IndexRow]:
        found = self.database.execute(f"{_ROWS} WHERE id IN (SELECT value FROM json_each(?))", (json.dumps([*ids]),))
        return [IndexRow(*row) for row in found]

    def copy_of(self, row: IndexRow, names: Iterable[str]) -> IndexRow | None:
        """The same passage in one of those texts, preferably under the same heading."""
        query = f"{_ROWS} WHERE name = ? AND text = ? ORDER BY heading != ?"
        found = (self.database.execute(query, (name, row.text, row.heading)).fetchone() for name in names)
        return next((IndexRow(*copy) for copy in found if copy), None)

    def _compare(self, copy: str, stamps: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        """Remove the texts that `stamps` lacks, and yield those to read. `copy` is a source, or empty for the rest."""
        if copy:
            self.database.execute("REPLACE INTO copies VALUES (?, '')", (copy,))  # It is unfinished from here on.
        known: dict[str, str] = dict(self.database.execute("SELECT name, stamp FROM texts WHERE copy = ?", (copy,)))
        for name in known.keys() - stamps.keys():
            rows.remove(self.database, name)
        yield from sorted(item for item in stamps.items() if item[1] == UNSETTLED or known.get(item[0]) != item[1])

    def _refresh(self, corpus: Corpus, name: str, stamp: str) -> None:
        text = corpus.text(name)
        digest = bytes_hash(repr(text).encode())
        same = self.database.execute("SELECT stamp FROM texts WHERE name = ? AND hash = ?", (name, digest)).fetchone()
        if not same:
            rows.add(self.database, text, stamp, digest)
        elif same[0] != stamp:
            self.database.execute("UPDATE texts SET stamp = ? WHERE name = ?", (stamp, name))
