"""Two texts compared: side by side where there is room, unified where there is not."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ...config.text import count
from ...mirror.diffs import opcodes, word_diff
from ..themes import Palette
from . import Layout
from .rows import Row, RowCell, RowGroup, Spans, laid_out, shown_lines, single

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
    """Return the changed ranges in each line of one side. A line that keeps none of its words gets none."""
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
    return [() if _is_rewritten(text, spans) else spans for spans, text in zip(lines, texts, strict=False)]


def _is_rewritten(text: str, spans: Spans) -> bool:
    changed = sum(sum(map(str.isalnum, text[start:end])) for start, end in spans)
    return spans == [(0, len(text))] or 0 < changed == sum(map(str.isalnum, text))


class _Stretch:
    """Lines of the old text (side 0) and of the new (side 1), which are equal or else replace each other."""

    def __init__(self, old: Sequence[str], new: Sequence[str], firsts: tuple[int, int], digits: int) -> None:
        self._sides, self._firsts, self._digits = (old, new), firsts, digits
        self._is_change = old != new
        self._marked: dict[int, tuple[list[Spans], list[Spans]]] = {}

    def blocks(self, is_wide: bool) -> Iterator[RowGroup]:
        groups = [(0, 1)] if is_wide else [(0,), (1,)] if self._is_change else [(1,)]
        for sides in groups:
            is_stop = self._is_change and (is_wide or sides[0] == (0 if self._sides[0] else 1))
            yield RowGroup([self._sides[side] for side in sides], self._digits + 3, partial(self._row, sides), is_stop)

    def _row(self, sides: Sequence[int], n: int) -> Row:
        return tuple(self._cell(side, n) if n < len(self._sides[side]) else RowCell() for side in sides)

    def _cell(self, side: int, n: int) -> RowCell:
        tone, sign = (("removed", "-"), ("added", "+"))[side] if self._is_change else ("", " ")
        gutter = f"{self._firsts[side] + n + 1:>{self._digits}} {sign} "
        return RowCell(self._sides[side][n], tone, gutter, self._changed_words(side, n))

    def _changed_words(self, side: int, n: int) -> Spans:
        old, new = self._sides
        if not (self._is_change and old and new):
            return ()
        start = n - n % _BLOCK
        if start not in self._marked:
            self._marked[start] = changed_words(old[start : start + _BLOCK], new[start : start + _BLOCK])
        return self._marked[start][side][n - start]


class Diff:
    def __init__(self, *pairs: Pair, folded: bool = True) -> None:
        self._parts: list[RowGroup | _Stretch] = []
        for pair in pairs:
            self._parts += [single((RowCell(),))] if self._parts else []
            self._parts += [single((RowCell(line, "key"),)) for line in shown_lines(pair.title)]
            self._parts += _compared(shown_lines(pair.old), shown_lines(pair.new), folded)

    def layout(self, width: int, palette: Palette) -> Layout:
        blocks: list[RowGroup] = []
        for part in self._parts:
            blocks += part.blocks(width >= SIDE_BY_SIDE) if isinstance(part, _Stretch) else [part]
        return laid_out(blocks, width, palette)


def _compared(old: Sequence[str], new: Sequence[str], folded: bool) -> Iterator[RowGroup | _Stretch]:
    if old == new:
        yield single((RowCell("No differences.", "dim"),))
        return
    digits = max(2, len(str(max(len(old), len(new)))))
    for tag, i, x, j, y in opcodes(old, new):
        lead, trail = _CONTEXT if i or j else 0, _CONTEXT if x < len(old) or y < len(new) else 0
        hidden = x - i - lead - trail
        if tag == "equal" and folded and hidden > 1:
            yield _Stretch(old[i : i + lead], new[j : j + lead], (i, j), digits)
            yield single((RowCell(count(hidden, "unchanged line"), "fold", f"{'⋯':>{digits}}   "),))
            i, j = x - trail, y - trail
        yield _Stretch(old[i:x], new[j:y], (i, j), digits)
