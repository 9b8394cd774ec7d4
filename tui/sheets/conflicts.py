"""The resolver's panes. Each opens at the contested words."""

from collections.abc import Sequence

from rich.cells import cell_len

from ...config.text import one_line
from ...mirror.diffs import words
from ...mirror.merge.passages import Passage
from ..resolution import Choice
from .diff import changed_words
from .rows import Row, RowCell, Rows, message, shown, shown_lines

_LEAD = 16
"""The most characters that an excerpt shows before the contested words."""


def first_difference(text: str, other: str) -> int:
    """Return where in `text` the first word stands that `other` does not have in its place. Spacing does not count."""
    theirs, at, last = (word for word in words(other) if not word.isspace()), 0, 0
    for word in words(text):
        if not word.isspace():
            if word != next(theirs, None):
                return at
            last = at
        at += len(word)
    return last


def excerpt(text: str, other: str, room: int) -> str:
    """Return one line with the contested words, after as few others as let them end within `room` cells."""
    text, other = one_line(text), one_line(other)
    at, from_end = first_difference(text, other), first_difference(text[::-1], other[::-1])
    end = f"{text} ".index(" ", max(at, len(text) - from_end))
    lead = max(0, min(_LEAD, room - cell_len(text[at:end])))
    start = text.find(" ", max(0, at - lead), at) + 1 or at if cell_len(text[:at]) > lead else 0
    return "…" * bool(start) + text[start : start + 200] or "(nothing)"


def side(text: str, before: str, rival: str, tone: str) -> Rows:
    """One version, with the words marked that `before` lacks. It opens where it departs from `rival`."""
    text = shown(text.strip("\n"))
    if not text.strip():
        return message("(nothing)")
    lines = text.split("\n")
    marks = changed_words(shown_lines(before.strip("\n")), lines)[1]
    at = first_difference(text, shown(rival))
    row, column = text.count("\n", 0, at), at - text.rfind("\n", 0, at) - 1
    cells = (RowCell(line, tone, "", marks[n], column if n == row else None) for n, line in enumerate(lines))
    return Rows([(cell,) for cell in cells], [row])


def result(chunks: Sequence[str | Passage], choices: Sequence[Choice | None], at: int) -> Rows:
    """The file as it would be written, with the conflict `at` marked."""
    cells, stops = [RowCell(gutter="   ")], list[int]()
    numbered = iter(enumerate(choices))
    for chunk in chunks:
        n, choice = (None, None) if isinstance(chunk, str) else next(numbered)
        text = chunk if isinstance(chunk, str) else choice.text if choice else chunk.local
        if not isinstance(chunk, str) and not text.strip():
            text = chunk.fitted("(nothing)")
        text, focus = shown(text), -1
        if n == at and not isinstance(chunk, str):
            focus = first_difference(text, shown(chunk.local if choice and choice.how != "local" else chunk.wiki))
        for nth, line in enumerate(text.split("\n")):
            cells += [RowCell(gutter="   ")] * bool(nth)
            start = len(cells[-1].text)
            cell = cells[-1]._replace(text=cells[-1].text + line)
            if n is not None and line:
                is_open = not choice or cell.tone == "removed"
                gutter = ("›" if n == at else cell.gutter[0]) + ("? " if is_open else "✓ ")
                marks = [(start, start + len(line.rstrip()))] if n == at else cell.marks
                cell = cell._replace(tone="removed" if is_open else "added", gutter=gutter, marks=marks)
            if 0 <= focus <= len(line):
                cell, stops = cell._replace(focus=start + focus), [len(cells) - 1]
            cells[-1], focus = cell, focus - len(line) - 1
    rows: list[Row] = [(cell,) for cell in (cells if cells[-1].text else cells[:-1])]
    return Rows(rows, stops)
