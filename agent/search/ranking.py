"""Ranking by words: BM25 of a passage, of its section and of its whole text, mixed.

FTS5 only finds the candidate sections. They are scored here, since FTS5 can weigh neither a query's words nor a
section's page. The prompt hook uses this module, so it imports little.
"""

import json
import math
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from .terms import FILLER, stems

NEIGHBOURS = 0.5
"""How much a passage's headings, link addresses and neighbours count, against its own text."""

_SECTION_TITLE, _SECTION_HEAD, _PAGE_TITLE, _PAGE_HEAD = 4, 2, 8, 2
"""How many occurrences in the body one in the title or a heading is worth."""
_PHRASE = 0.5
"""The bonus for two words that stand together as in the query, as a share of the commoner one's weight."""
_FILLER = 0.1
_OWN_SHARE_OF_WIKI, _OWN_SHARE_OF_NOTE = 0.1, 0.8
"""The share of a passage's score that is its own. A wiki page is about one subject; a diary is not."""
_MOST_MATCHES = 4000
"""Candidates come from the query's rarest words, until these are in so many sections."""
_PRIOR = 20
"""Sections that are assumed beyond those in the index, so that rarity means something in a small one."""


class Section(NamedTuple):
    """A row of the index's `sections` table."""

    id: int
    title: str
    head: str
    body: str
    links: str
    name: str
    first_passage: int
    length: int


class Candidate(NamedTuple):
    score: float
    """The section's BM25 plus its page's."""
    section: Section
    is_wiki: bool
    before: str
    after: str
    """The terms of the passages just outside the section."""


class Ranking:
    """One query against the index."""

    def __init__(
        self, database: sqlite3.Connection, wanted: Sequence[str], shares: Mapping[str, float] = {}, power: float = 1
    ) -> None:
        """`shares` lowers the weight of some terms. A `power` below 1 narrows the gap between rare and common ones."""
        self._database = database
        texts, sections, passages, length = database.execute("SELECT * FROM totals").fetchone()
        self._means = [max(1, length / max(1, number)) for number in (texts, sections, passages)]
        count = "SELECT count(*) FROM words(?)"
        self._counts = {term: database.execute(count, (quoted(term),)).fetchone()[0] for term in wanted}
        self.rarest = math.log(sections + _PRIOR)
        """About the weight of a word that only one section has."""
        self.weights: dict[str, float] = {}
        for term, count in self._counts.items():
            rarity = max(0.05, math.log((sections + _PRIOR - count + 0.5) / (count + 0.5)))
            share = shares.get(term, 1) * (_FILLER if term in stems(FILLER) else 1)
            self.weights[term] = share * rarity**power * self.rarest ** (1 - power)
        self._found = {f" {term} ": weight for term, weight in self.weights.items() if self._counts[term]}
        self._phrases = {f" {a} {b} ": min(self.weights[a], self.weights[b]) for a, b in pairwise(wanted)}

    def sections(self, limit: int) -> list[Candidate]:
        """Return up to `limit` sections that have a wanted word, the best first."""
        ids = self._candidates(limit)
        rows = self._database.execute(
            "SELECT sections.*, is_wiki FROM sections JOIN texts USING (name) WHERE name IN"
            " (SELECT name FROM sections WHERE id IN (SELECT value FROM json_each(?))) ORDER BY name, id",
            (json.dumps([*ids]),),
        )
        found: list[Candidate] = []
        for (_, is_wiki), group in groupby(rows, key=lambda row: (row[5], row[-1])):
            page = [Section(*row[:-1]) for row in group]
            of_page = self._page_score(page)
            for n, section in enumerate(page):
                if section.id in ids:
                    before = page[n - 1].body.rpartition("\n")[2] if n else ""
                    after = page[n + 1].body.partition("\n")[0] if n + 1 < len(page) else ""
                    found.append(Candidate(of_page + self._section_score(section), section, is_wiki, before, after))
        return sorted(found, key=lambda candidate: (-candidate.score, candidate.section.name, candidate.section.id))

    def passages(self, limit: int) -> dict[int, float]:
        """Return the scores of the passages in the best `limit` sections.

        A passage counts if it, its headings or its page's title has a wanted word. Its neighbours only rank it.
        """
        return {passage: score for found in self.sections(limit) for passage, score in self._passage_scores(found)}

    def coverage(self, section: Section) -> float:
        """Return the share of the query's weight that is in the section, its headings or its page's title."""
        text = section.title + section.head + section.body
        return sum(weight for term, weight in self._found.items() if term in text) / sum(self.weights.values())

    def _candidates(self, limit: int) -> set[int]:
        terms = sorted((term for term, count in self._counts.items() if count), key=lambda term: -self.weights[term])
        if not terms:
            return set()
        matches = accumulate(self._counts[term] for term in terms)
        rare = [term for term, total in zip(terms, matches, strict=True) if total <= max(_MOST_MATCHES, limit)]
        query = " OR ".join(map(quoted, terms))
        if rare != terms:
            query = f"({' OR '.join(map(quoted, rare or terms[:1]))}) AND ({query})"
        order = f"bm25(words, {_SECTION_TITLE}, {_SECTION_HEAD}, 1, {NEIGHBOURS}), rowid DESC"
        found = self._database.execute(f"SELECT rowid FROM words(?) ORDER BY {order} LIMIT ?", (query, limit))
        return {rowid for (rowid,) in found}

    def _page_score(self, page: Sequence[Section]) -> float:
        heads = " ".join(dict.fromkeys(line for section in page for line in section.head.split("\n")))
        fields = (page[0].title, _PAGE_TITLE), (heads, _PAGE_HEAD), ("".join(section.body for section in page), 1)
        return _bm25(self._found, fields, sum(section.length for section in page) / self._means[0])

    def _section_score(self, section: Section) -> float:
        fields = (section.title, _SECTION_TITLE), (section.head, _SECTION_HEAD), (section.body, 1)
        text = f"{section.title}\n{section.head}\n{section.body}"
        together = sum(weight for phrase, weight in self._phrases.items() if phrase in text)
        return _bm25(self._found, fields, section.length / self._means[1]) + _PHRASE * together

    def _passage_scores(self, found: Candidate) -> Iterator[tuple[int, float]]:
        section = found.section
        lines = [found.before, *section.body.split("\n"), found.after]
        everything = "".join([section.title, section.head, section.links, *lines])
        present = {term: weight for term, weight in self._found.items() if term in everything}
        share = _OWN_SHARE_OF_WIKI if found.is_wiki else _OWN_SHARE_OF_NOTE
        for n, links in enumerate(section.links.split("\n")):
            own, about, near = lines[n + 1], section.title + section.head + links, lines[n] + lines[n + 2]
            if any(term in own or term in about for term in present):
                length = (own.count(" ") + near.count(" ")) / (3 * self._means[2])
                score = _bm25(present, ((own, 1), (about + near, NEIGHBOURS)), length)
                yield section.first_passage + n, share * score + (1 - share) * found.score / 2


def _bm25(weights: Mapping[str, float], fields: Sequence[tuple[str, float]], relative_length: float) -> float:
    """Return BM25F with k1 = 1.2 and b = 0.75. Each field is a text and what an occurrence in it counts."""
    damping, score = 1.2 * (0.25 + 0.75 * relative_length), 0.0
    for term, weight in weights.items():
        count = 0.0
        for text, worth in fields:
            count += worth * text.count(term)
        score += weight * count * 2.2 / (count + damping)
    return score


def spaced(terms: Sequence[str]) -> str:
    """Return terms as the index stores them. With a space on both sides, `str.count` finds whole terms only."""
    return f" {' '.join(terms)} "


def quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'
