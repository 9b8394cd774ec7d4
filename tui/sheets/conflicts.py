"""The resolver's panes."""

from collections.abc import Sequence

from ...mirror.merge import Merge
from ..resolution import Choice
from .diff import changed_words
from .rows import Row, RowCell, Rows, message, shown_lines


def side(text: str, other: str, tone: str) -> Rows:
    """One side of a conflict, with the words marked that `other` lacks."""
    lines = shown_lines(text.strip("\n"))
    if not lines:
        return message("(nothing)")
    marks = changed_words(shown_lines(other.strip("\n")), lines)[1]
    return Rows([(RowCell(line, tone, "", marks[n]),) for n, line in enumerate(lines)])


def result(merge: Merge, choices: Sequence[Choice | None], at: int) -> Rows:
    """The file as it would be written, scrolled to the conflict `at`."""
    rows: list[Row] = []
    stops: list[int] = []
    numbered = iter(enumerate(choices))
    for chunk in merge.chunks:
        if isinstance(chunk, str):
            rows += [(RowCell(line, "", "   "),) for line in shown_lines(chunk)]
            continue
        n, choice = next(numbered)
        stops += [len(rows)] if n == at else []
        gutter = ("›" if n == at else " ") + ("✓ " if choice else "? ")
        lines = shown_lines(choice.text if choice else chunk.local) or ["(nothing)"]
        rows += [(RowCell(line, "added" if choice else "removed", gutter),) for line in lines]
    return Rows(rows, stops)
