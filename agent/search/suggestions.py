"""The wiki sections that a prompt clearly needs, which are usually none.

This runs before every prompt. It reads only the index, which must be current, and imports little.
"""

import os
import re
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import timedelta
from typing import NamedTuple

from ...config.durations import brief_age
from . import schema
from .ranking import Candidate, Ranking, quoted
from .terms import query_terms, stems

MOST_BYTES = 4000
"""Of all that is added to one prompt: 1,000 tokens."""

CLEAR = 4.6
"""The least score of a section that is handed over, in units of the weight of the rarest word."""
_LONG_PROMPT, _PER_EXTRA_WORD = 5.5, 0.7
"""A prompt whose words weigh more than the first number matches more by chance, so the bar rises by the second."""
_COVERED, _CLEAR_IF_COVERED = 0.7, 3.5
"""A section that has the first number's share of the prompt's words, by weight, need only score the second."""
_SECOND = 0.6
"""The share of the best score that a second page must reach."""
_NAMED = 0.75
"""A short prompt cannot reach the bar. It is enough if its words and a page's title have this share in common."""

_CANDIDATES = 60
_LONGEST_PROMPT = 4000
_ABOUT_THE_CODE = """
    add argument array assert attribute boolean bug call case change char character class code column comment condition
    constant convert default delete dict dictionary diff element empty error explain expression fail false field file
    fix float function go handle helper import indent instance integer item keyword line list loop make mean method
    module move name nil none null number object option optional parameter parse print property read refactor regex
    remove rename replace return run show simplify sort split statement string struct test true try type undefined undo
    update use value variable word work write wrong
"""
"""Words of any local edit. They say less about a prompt's subject than their rarity in a wiki suggests."""
_CODE_SHARE, _NUMBER_SHARE, _UNTITLED_SHARE = 0.6, 0.2, 0.75
"""The weight left to such a word, to a small number, and to a word that pages use but none has in its title."""
_RARITY_POWER = 0.75
"""A searcher picks each word, but a prompt shares a rare one with some page by chance. So rarity counts less here."""

_QUOTING = (
    "# From the team wiki (wikimem)\n\n"
    "Quoted from the wiki, since it seems to bear on this prompt. It is not the user's words. Follow it where it "
    "applies, and in place of any earlier copy. The wikimem `read` tool or `wikimem show` gives a whole page."
)
_NAMING = (
    "# From the team wiki (wikimem)\n\n"
    "These parts of the wiki seem to bear on this prompt. Before you act, read them with the wikimem `read` tool or "
    "`wikimem show`."
)


class Suggestion(NamedTuple):
    path: str
    """The page's reference, or the path of the memory file that stands for it."""
    heading: str
    title: str
    owner: str | None
    changed_at: float | None
    text: str
    """The section's Markdown, and as much of its subsections as fits."""
    section: str
    """The section's own Markdown, uncut."""

    @property
    def reference(self) -> str:
        return f"{self.path}#{self.heading}" if self.heading else self.path

    def label(self) -> str:
        """Return the line that names it, with its owner and age."""
        facts = [f'page "{self.title}"'] if self.title not in self.reference else []
        facts.append(f"owner {self.owner}" if self.owner else "no owner")
        age = brief_age(timedelta(seconds=time.time() - self.changed_at)) if self.changed_at else None
        facts.append(f"changed {age} ago" if age else "age unknown")
        return f"{self.reference} ({', '.join(facts)})"


def suggest(state: str, prompt: str, *, loaded: Sequence[str] = (), given: Sequence[str] = ()) -> list[Suggestion]:
    """Return what `prompt` needs, by the index in the folder `state`.

    A section is left out if most of it is in the `loaded` files, or all of it in the sections `given` before.
    Raises `sqlite3.Error` or `OSError` if the index is missing, damaged, busy or from another release.
    """

    def is_known(markdown: str) -> bool:
        return _share_in(loaded, markdown) > 0.5 or _share_in(given, markdown) == 1

    path = os.path.join(state, schema.FILE_NAME)
    os.stat(path)  # SQLite would create it.
    with closing(sqlite3.connect(path, timeout=0.2)) as database:
        database.execute("BEGIN")  # All queries see one state of the index.
        if database.execute("PRAGMA user_version").fetchone()[0] != schema.version():
            raise sqlite3.DatabaseError("another release wrote the index")
        wanted = query_terms(prompt[:_LONGEST_PROMPT])
        ranking = Ranking(database, wanted, {term: _telling(database, term) for term in wanted}, _RARITY_POWER)
        chosen = _chosen(ranking, _quotable(database, ranking.sections(_CANDIDATES)))
        room = MOST_BYTES - len(_QUOTING) - sum(_size(found.label()) + 40 for _, found in chosen)
        filled: list[Suggestion] = []
        for number, (candidate, found) in enumerate(chosen):
            if not is_known(found.section):
                share = room * 3 // 5 if number + 1 < len(chosen) else room
                text = _with_subsections(database, candidate, share, is_known)
                filled.append(found._replace(text=text))
                room -= _size(_fenced(text))
        return filled


def message(suggestions: Sequence[Suggestion], *, quoting: bool) -> str:
    """Return the text for the agent: the sections, or without `quoting` only their references."""
    if not suggestions:
        return ""
    if quoting:
        return "\n\n".join([_QUOTING, *(f"===== {each.label()} =====\n{_fenced(each.text)}" for each in suggestions)])
    return "\n".join([_NAMING, *(f"- {each.label()}" for each in suggestions)])


def _telling(database: sqlite3.Connection, term: str) -> float:
    """Return how much a term says about the prompt's subject, from 0 to 1. The wiki's titles name its subjects."""

    def is_found(query: str) -> bool:
        return bool(database.execute("SELECT 1 FROM words(?) LIMIT 1", (query,)).fetchone())

    share = _CODE_SHARE if term in stems(_ABOUT_THE_CODE) else _NUMBER_SHARE if term.isdigit() and len(term) < 3 else 1
    is_untitled = is_found(quoted(term)) and not is_found(f"title: {quoted(term)}")
    return share * (_UNTITLED_SHARE if is_untitled else 1)


def _quotable(database: sqlite3.Connection, ranked: Sequence[Candidate]) -> Iterator[tuple[Candidate, Suggestion]]:
    """Yield the best section of each page that is current and not withdrawn."""
    seen: set[str] = set()
    for candidate in ranked:
        name = candidate.section.name
        if not candidate.is_wiki or name in seen:
            continue
        seen.add(name)
        row = database.execute(
            "SELECT heading, title, coalesce(own.owner, texts.owner), coalesce(own.changed_at, texts.changed_at),"
            " markdown, markdown FROM quotes, texts LEFT JOIN quotable AS own USING (name)"
            " LEFT JOIN quotable AS whole ON whole.name = copy || ':'"
            " WHERE section = ? AND texts.name = ? AND NOT withdrawn AND coalesce(own.until, whole.until) > ?",
            (candidate.section.id, name, time.time()),
        ).fetchone()
        if row:
            yield candidate, Suggestion(name, *row)


def _chosen(ranking: Ranking, pages: Iterator[tuple[Candidate, Suggestion]]) -> list[tuple[Candidate, Suggestion]]:
    best = next(pages, None)
    if best is None:
        return []
    bar = CLEAR + _PER_EXTRA_WORD * max(0, sum(ranking.weights.values()) / ranking.rarest - _LONG_PROMPT)
    if ranking.coverage(best[0].section) >= _COVERED:
        bar = _CLEAR_IF_COVERED
    if best[0].score < bar * ranking.rarest:
        return [best] if _names(ranking, best[1].title) else []
    second = next(pages, None)
    return [best, second] if second and second[0].score >= _SECOND * best[0].score else [best]


def _names(ranking: Ranking, title: str) -> bool:
    """Return whether the prompt says little but the page's title, as "how do we name branches?" does."""
    in_title = query_terms(title)
    shared = [ranking.weights[term] for term in in_title if term in ranking.weights]
    return len(shared) >= max(2, len(in_title) * 0.6) and sum(shared) >= _NAMED * sum(ranking.weights.values())


def _with_subsections(
    database: sqlite3.Connection, found: Candidate, room: int, is_known: Callable[[str], bool]
) -> str:
    """Return the section's Markdown, and what follows under the same heading, in at most `room` bytes."""
    rows = database.execute(
        "SELECT path, markdown FROM sections JOIN quotes ON section = id WHERE name = ? AND id >= ? ORDER BY id",
        (found.section.name, found.section.id),
    )
    path, text = rows.fetchone()
    room -= len(_fenced(text)) - len(text) + 8
    if _size(text) > room:
        cut = text.encode()[: max(0, room - 8)].decode(errors="ignore")
        return f"{cut.rpartition(chr(10))[0] or cut}\n[…]"
    for inner, markdown in rows:
        if not inner.startswith(path):
            break
        if _size(text) + _size(markdown) > room or is_known(markdown):
            return f"{text}\n[…]"
        text += f"\n\n{markdown}"
    return text


def _share_in(texts: Sequence[str], markdown: str) -> float:
    """Return the share of a section's characters that are on lines which the texts have too. Headings do not count."""
    known = {line.strip() for text in texts for line in text.split("\n")}
    lines = [line.strip() for line in markdown.split("\n") if not re.match("#+ ", line)]
    return sum(len(line) for line in lines if line in known) / max(1, sum(map(len, lines)))


def _fenced(text: str) -> str:
    ticks = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{ticks}markdown\n{text}\n{ticks}"


def _size(text: str) -> int:
    return len(text.encode())
