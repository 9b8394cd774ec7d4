"""A text's sections and passages, with what the note formats say about each: who wrote it, and whether it holds."""

from itertools import pairwise
from typing import NamedTuple

from ...config.text import one_line
from ...memory.notes.model import Entry
from ...memory.notes.read import closed_lines, parse, role_of, section_named
from ...mirror.convert.sections import plain
from ...mirror.plan.holds import safe_to_show
from .passages import Passage, passages, readable

_SECTION = 1600
"""Characters of the passages in one section. A longer stretch under one heading makes several sections."""


class SearchUnit(NamedTuple):
    line: int
    text: str
    heading: str
    closed: bool = False
    owner: str | None = None
    entry: str = ""
    """The id by which an entry in another file can supersede it."""


class SearchSection(NamedTuple):
    """Passages that follow each other under the same headings."""

    headings: tuple[str, ...]
    units: list[SearchUnit]
    markdown: str

    @property
    def heading(self) -> str:
        """The nearest heading, as a reference spells it."""
        return plain(self.headings[-1]) if self.headings else ""


def sections(text: str, note: str | None, *, has_header: bool) -> tuple[list[SearchSection], set[str]]:
    """`note` is the path from the notes folder. Also returns the ids of the entries that this text supersedes."""
    source = readable(text, has_header=has_header)
    found = passages(source)
    units, replaced = [(each, SearchUnit(*each[:3], owner=source.owner)) for each in found], set[str]()
    if note is not None:
        units, replaced = _as_notes(units, text, note)
    groups: list[tuple[Passage, list[SearchUnit]]] = []
    size = 0
    for passage, unit in units:
        size += len(unit.text)
        if not groups or groups[-1][0].headings != passage.headings or size > _SECTION:
            groups.append((passage, []))
            size = len(unit.text)
        groups[-1][1].append(unit)
    starts = [*(first.start for first, _ in groups), len(source.lines)]
    texts = ("\n".join(source.lines[start:end]).strip("\n") for start, end in pairwise(starts))
    return [
        SearchSection(first.headings, members, markdown or members[0].text)
        for (first, members), markdown in zip(groups, texts, strict=True)
    ], replaced


def _as_notes(
    units: list[tuple[Passage, SearchUnit]], text: str, note: str
) -> tuple[list[tuple[Passage, SearchUnit]], set[str]]:
    entries, closed, (role, project) = parse(note, text).entries, closed_lines(note, text), role_of(note)
    at: dict[int, Entry] = {line: entry for entry in entries for line in range(entry.line, entry.end + 1)}
    found: list[tuple[Passage, SearchUnit]] = []
    for passage, (line, words, heading, _, owner, _) in units:
        if line not in at and role == "diary" and section_named(words):
            continue  # One of the fixed sections, still empty.
        if project and project.casefold() not in heading.casefold():
            heading = f"{project} > {heading}" if heading else project
        entry = at.get(line)
        if entry and entry.cites:
            continue  # The record that it refers to is the hit.
        if named := entry and (entry.fields.get("owner") or entry.fields.get("by")):
            owner = one_line(safe_to_show(named))
        found.append((passage, SearchUnit(line, words, heading, line in closed, owner, entry.id if entry else "")))
    return found, {link.target for entry in entries for link in entry.links if link.type == "supersedes"}
