"""Lines of text in one or two columns, wrapped, with a gutter and marked words."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple, TypeAlias

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from textual.strip import Strip

from ...config.text import printable
from ..look import Palette
from . import Layout

Spans: TypeAlias = Sequence[tuple[int, int]]


class Cell(NamedTuple):
    text: str = ""
    tone: str = ""
    gutter: str = ""
    marks: Callable[[], Spans] | None = None
    """The changed words. Worked out only when the line comes on screen."""


Row: TypeAlias = tuple[Cell, ...]


class Rows(NamedTuple):
    rows: Sequence[Row]
    stops: Sequence[int] = ()
    """Indexes into `rows`."""

    def layout(self, width: int, palette: Palette) -> Layout:
        def room(row: Row) -> int:
            return (width - len(row) + 1) // len(row)

        def cuts(row: Row, cell: Cell) -> list[int]:
            return wrap(cell.text, max(2, room(row) - len(cell.gutter)))

        wrapped = [[cuts(row, cell) for cell in row] for row in self.rows]
        starts = [0, *accumulate(max(map(len, row)) - 1 for row in wrapped)]

        def line(y: int) -> Strip:
            n = bisect_right(starts, y) - 1
            row = self.rows[n]
            parts = [_strip(*pair, y - starts[n], room(row), palette) for pair in zip(row, wrapped[n], strict=True)]
            return parts[0] if len(parts) == 1 else Strip([*parts[0], Segment("│", palette["dim"]), *parts[1]])

        return Layout(starts[-1], line, [starts[stop] for stop in self.stops])


def _strip(cell: Cell, cuts: Sequence[int], nth: int, room: int, palette: Palette) -> Strip:
    style = palette[cell.tone]
    gutter = cell.gutter if nth == 0 else " " * len(cell.gutter)
    segments = [Segment(gutter, style + palette["dim"])]
    if nth + 1 < len(cuts):
        at, end = cuts[nth : nth + 2]
        for start, stop in cell.marks() if cell.marks else ():
            if stop > at and start < end:
                start, stop = max(start, at), min(stop, end)
                word = style + palette[f"{cell.tone}-word"]
                segments += [Segment(cell.text[at:start], style), Segment(cell.text[start:stop], word)]
                at = stop
        segments.append(Segment(cell.text[at:end], style))
    return Strip(segments).adjust_cell_length(room, style)


def wrap(text: str, width: int) -> list[int]:
    """Where each screen line starts, and the end. Breaks after a space where there is one, and drops nothing."""
    cuts, at = [0], 0
    is_narrow = text.isascii()
    while True:
        fits = width
        if not is_narrow:
            ahead = text[at : at + 4 * width]
            fits = len(ahead) if cell_len(ahead) <= width else len(chop_cells(ahead, width)[0]) or 1
        if at + fits >= len(text):
            return [*cuts, len(text)]
        at = text.rfind(" ", at + fits // 3, at + fits) + 1 or at + fits
        cuts.append(at)


def shown_lines(text: str) -> list[str]:
    """Safe to draw. A tab becomes a sign, so that a change from spaces to a tab can be seen."""
    return printable(text).replace("\t", "→   ").removesuffix("\n").split("\n") if text else []


def plain(text: str, tone: str = "") -> Rows:
    return Rows([(Cell(line, tone),) for line in shown_lines(text)])


def message(text: str) -> Rows:
    return plain(text, "dim")
