"""A text's passages, with what the note formats say about each: who wrote it, and whether it still holds."""

from typing import NamedTuple

from ...config.text import one_line
from ...memory.notes.model import Entry
from ...memory.notes.read import closed_lines, parse, role_of, section_named
from ...mirror.plan.holds import safe_to_show
from .passages import passages, readable


class SearchUnit(NamedTuple):
    line: int
    text: str
    heading: str
    closed: bool = False
    owner: str | None = None
    entry: str = ""
    """The id by which an entry in another file can supersede it."""


def units(text: str, note: str | None, *, has_header: bool) -> tuple[list[SearchUnit], set[str]]:
    """`note` is the path from the notes folder. Also returns the ids of the entries that this text supersedes."""
    source = readable(text, has_header=has_header)
    if note is None:
        return [SearchUnit(*passage, owner=source.owner) for passage in passages(source)], set()
    entries, closed, (role, project) = parse(note, text).entries, closed_lines(note, text), role_of(note)
    at: dict[int, Entry] = {line: entry for entry in entries for line in range(entry.line, entry.end + 1)}
    found: list[SearchUnit] = []
    for line, words, heading in passages(source):
        if line not in at and role == "diary" and section_named(words):
            continue  # One of the fixed sections, still empty.
        if project and project.casefold() not in heading.casefold():
            heading = f"{project} > {heading}" if heading else project
        entry = at.get(line)
        named = entry and (entry.fields.get("owner") or entry.fields.get("by"))
        owner = one_line(safe_to_show(named)) if named else source.owner
        found.append(SearchUnit(line, words, heading, line in closed, owner, entry.id if entry else ""))
    return found, {link.target for entry in entries for link in entry.links if link.type == "supersedes"}
