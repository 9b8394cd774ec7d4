"""Put one text into the index's tables, or take it out."""

import re
import sqlite3
from collections.abc import Sequence

from ...config.text import bytes_hash
from .corpus import Text
from .ranking import spaced
from .terms import said_and_linked, terms

_WORDS = "title, head, body, links"
_SUMMARY = 700


def remove(database: sqlite3.Connection, name: str) -> None:
    if not database.execute("DELETE FROM texts WHERE name = ?", (name,)).rowcount:
        return
    its = "FROM sections WHERE name = :name"
    for statement in (
        f"UPDATE totals SET (texts, sections, terms) = (SELECT totals.texts - 1, totals.sections - count(*),"
        f" totals.terms - total(length) {its}),"
        " passages = passages - (SELECT count(*) FROM passages WHERE name = :name)",
        f"INSERT INTO words (words, rowid, {_WORDS}) SELECT 'delete', id, {_WORDS} {its}",
        f"DELETE FROM quotes WHERE section IN (SELECT id {its})",
        *(f"DELETE FROM {table} WHERE name = :name" for table in ("sections", "passages", "replaced", "summaries")),
    ):
        database.execute(statement, {"name": name})


def add(database: sqlite3.Connection, text: Text, stamp: str, digest: str) -> None:
    from ..brief.text import line_for_agent  # Like `units`, slow to import and needed only for new text.
    from .units import sections

    name, title = text.name, line_for_agent(text.title, 200)
    found, replaced = sections(text.content, text.note, has_header=not text.is_page)
    path = re.sub(r"(?:\.\w+)+$", "", name.partition(":")[2]) if text.is_page else ""
    title_terms = list(dict.fromkeys(terms(f"{title} {path}")))
    owner = text.owner and line_for_agent(text.owner, 80)
    remove(database, name)
    database.execute(
        "INSERT INTO texts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
        (name, stamp, digest, text.copy, text.is_wiki, title, owner, text.changed_at, text.withdrawn),
    )
    database.executemany("INSERT INTO replaced VALUES (?, ?)", [(name, entry) for entry in replaced])
    first = start = database.execute("SELECT coalesce(max(id), 0) + 1 FROM passages").fetchone()[0]
    total = 0
    for section in found:
        heads = [terms(head) for head in dict.fromkeys(h for u in section.units for h in u.heading.split(" > "))]
        said, linked = zip(*(said_and_linked(unit.text) for unit in section.units), strict=True)
        length = sum(map(len, (title_terms, *heads, *said)))
        words = spaced(title_terms), _lines(heads), _lines(said), _lines(linked)
        row = database.execute("INSERT INTO sections VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", (*words, name, first, length))
        database.execute(f"INSERT INTO words (rowid, {_WORDS}) VALUES (?, ?, ?, ?, ?)", (row.lastrowid, *words))
        if text.is_wiki:
            above = "".join(f"{heading}\n" for heading in section.headings)
            quote = row.lastrowid, above, line_for_agent(section.heading, 200), section.markdown
            database.execute("INSERT INTO quotes VALUES (?, ?, ?, ?)", quote)
        for number, unit in enumerate(section.units, first):
            gist = None if text.copy else bytes_hash(gist_of(unit.text, unit.heading).encode())
            database.execute("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", (number, name, *unit, gist))
        first, total = first + len(section.units), total + length
    if text.copy and found:
        outline = ". ".join(dict.fromkeys([title, *(section.heading for section in found)]))[: _SUMMARY // 2]
        opening = " ".join(unit.text for section in found[:3] for unit in section.units)
        summary = re.sub(r"\]\([^)]*\)", "]", f"{outline}. {opening[: _SUMMARY * 2]}")[:_SUMMARY]
        database.execute("INSERT INTO summaries VALUES (?, ?)", (name, summary))
        database.execute("UPDATE passages SET gist = ? WHERE id = ?", (bytes_hash(summary.encode()), start))
    database.execute(
        "UPDATE totals SET texts = texts + 1, sections = sections + ?, passages = passages + ?, terms = terms + ?",
        (len(found), first - start, total),
    )


def gist_of(text: str, heading: str) -> str:
    """Return the text to embed. A short passage gets its heading, for context."""
    text = without_bookkeeping(text)
    return f"{heading.rpartition(' > ')[2]}: {text}" if heading and len(text) < 60 else text


def without_bookkeeping(text: str) -> str:
    """A note's entry without its time, writer and id."""
    return re.sub(r"^(?:\d{4}-\d\d-\d\d )?\d\d:\d\d\S* | \| (?:by|id|added|since|carried|links): [^|]*[^| ]", "", text)


def _lines(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(map(spaced, rows))
