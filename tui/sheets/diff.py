"""Two texts compared: side by side where there is room, unified where there is not."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from ...mirror.diffs import opcodes, word_diff
from ..look import Palette
from ..wording import count
from . import Layout
from .rows import Cell, Row, Rows, Spans, shown_lines

SIDE_BY_SIDE = 110
_CONTEXT = 3
_BLOCK = 30
"""Changed lines are compared word by word in blocks of this many, as they come on screen."""


class Pair(NamedTuple):
    title: str
    old: str
    new: str


def changed_words(old: Sequence[str], new: Sequence[str]) -> tuple[list[Spans], list[Spans]]:
    """For each line of each side, the stretches that the other side lacks."""
    pieces = word_diff("".join(f"{line}\n" for line in old), "".join(f"{line}\n" for line in new))
    return _spans(pieces, -1, old), _spans(pieces, 1, new)


def _spans(pieces: Sequence[tuple[int, str]], side: int, texts: Sequence[str]) -> list[Spans]:
    """A line that is new from end to end needs no marks."""
    lines: list[list[tuple[int, int]]] = [[]]
    at = 0
    for sign, piece in pieces:
        for n, text in enumerate(piece.split("\n") if sign != -side else ()):
            if n:
                lines.append([])
                at = 0
            if sign and text:
                lines[-1].append((at, at + len(text)))
            at += len(text)
    return [() if spans == [(0, len(text))] else spans for spans, text in zip(lines, texts, strict=False)]


class _Change:
    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        self._old, self._new = old, new
        self._blocks: dict[int, tuple[list[Spans], list[Spans]]] = {}

    def marks(self, side: int, line: int) -> Spans:
        start = line - line % _BLOCK
        if start not in self._blocks:
            self._blocks[start] = changed_words(self._old[start : start + _BLOCK], self._new[start : start + _BLOCK])
        return self._blocks[start][side][line - start]

    def cells(self, side: int, first: int, digits: int) -> list[Cell]:
        lines, tone, sign = (self._new, "added", "+") if side else (self._old, "removed", "-")
        marks = self.marks if self._old and self._new else None
        return [
            Cell(text, tone, f"{first + n + 1:>{digits}} {sign} ", marks and partial(marks, side, n))
            for n, text in enumerate(lines)
        ]


class Diff:
    def __init__(self, *pairs: Pair, folded: bool = True) -> None:
        self._folded = folded
        texts = [(pair.title, shown_lines(pair.old), shown_lines(pair.new)) for pair in pairs]
        self._parts = [(title, old, new, opcodes(old, new)) for title, old, new in texts]

    def layout(self, width: int, palette: Palette) -> Layout:
        is_wide = width >= SIDE_BY_SIDE
        rows: list[Row] = []
        stops: list[int] = []
        for title, old, new, steps in self._parts:
            digits = max(2, len(str(max(len(old), len(new)))))
            rows += [(Cell(),)] if rows else []
            rows += [(Cell(line, "key"),) for line in shown_lines(title)]
            if old == new:
                rows.append((Cell("No differences.", "dim"),))
                continue
            for tag, i, x, j, y in steps:
                if tag == "equal":
                    lead, trail = _CONTEXT if i or j else 0, _CONTEXT if x < len(old) or y < len(new) else 0
                    for row in self._unchanged(old[i:x], i, j, (lead, trail), digits):
                        rows.append(row if is_wide else row[-1:])
                    continue
                stops.append(len(rows))
                change = _Change(old[i:x], new[j:y])
                removed, added = change.cells(0, i, digits), change.cells(1, j, digits)
                rows += zip_longest(removed, added, fillvalue=Cell()) if is_wide else zip(removed + added, strict=True)
        return Rows(rows, stops).layout(width, palette)

    def _unchanged(self, lines: Sequence[str], i: int, j: int, kept: tuple[int, int], digits: int) -> Iterator[Row]:
        def row(n: int) -> Row:
            return tuple(Cell(lines[n], "", f"{first + n + 1:>{digits}}   ") for first in (i, j))

        lead, trail = kept
        hidden = len(lines) - lead - trail
        if not self._folded or hidden < 2:
            yield from map(row, range(len(lines)))
            return
        yield from map(row, range(lead))
        yield (Cell(f"{'⋯':>{digits}}   {count(hidden, 'unchanged line')}", "fold"),)
        yield from map(row, range(len(lines) - trail, len(lines)))
