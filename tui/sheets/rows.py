"""Lines of text in one or two columns, wrapped, with a gutter and marked words."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate, zip_longest
from typing import NamedTuple, TypeAlias

from rich.cells import cell_len, chop_cells
from rich.segment import Segment
from textual.strip import Strip

from ...config.text import one_line, printable
from ..themes import Palette
from . import Layout

Spans: TypeAlias = Sequence[tuple[int, int]]


class RowCell(NamedTuple):
    text: str = ""
    tone: str = ""
    gutter: str = ""
    marks: Spans = ()
    """The changed words."""
    focus: int | None = None
    """The character to open at, if not the first changed one."""


Row: TypeAlias = tuple[RowCell, ...]


class RowGroup(NamedTuple):
    """Rows of one shape. They are measured by their texts, and built only when they come on screen."""

    columns: Sequence[Sequence[str]]
    gutter: int
    row: Callable[[int], Row]
    is_stop: bool = False


def single(row: Row, *, is_stop: bool = False) -> RowGroup:
    return RowGroup([[cell.text] for cell in row], len(row[0].gutter), [row].__getitem__, is_stop)


class Rows(NamedTuple):
    rows: Sequence[Row]
    stops: Sequence[int] = ()
    """Indexes into `rows`."""

    def layout(self, width: int, palette: Palette) -> Layout:
        return laid_out([single(row, is_stop=n in self.stops) for n, row in enumerate(self.rows)], width, palette)


def laid_out(blocks: Sequence[RowGroup], width: int, palette: Palette) -> Layout:
    rooms = [(width + 1) // len(block.columns) - 1 for block in blocks]
    tops = [_tops(block.columns, max(2, room - block.gutter)) for block, room in zip(blocks, rooms, strict=True)]
    starts = [0, *accumulate(block_tops[-1] for block_tops in tops)]

    @lru_cache(maxsize=256)
    def cuts(text: str, room: int) -> list[int]:
        return wrap(text, max(2, room))

    def line(y: int) -> Strip:
        at = bisect_right(starts, y) - 1
        n, room = bisect_right(tops[at], y - starts[at]) - 1, rooms[at]
        nth = y - starts[at] - tops[at][n]
        parts = [
            _strip(cell, cuts(cell.text, room - blocks[at].gutter), nth, room, palette) for cell in blocks[at].row(n)
        ]
        return parts[0] if len(parts) == 1 else Strip([*parts[0], Segment("│", palette["dim"]), *parts[1]])

    def opening(at: int) -> int:
        """A wrapped paragraph's changed words may lie many lines below its start."""
        for cell in blocks[at].row(0):
            focus = cell.marks[0][0] if cell.focus is None and cell.marks else cell.focus
            if focus is not None:
                return starts[at] + bisect_right(cuts(cell.text, rooms[at] - blocks[at].gutter)[1:-1], focus)
        return starts[at]

    stops = [at for at, block in enumerate(blocks) if block.is_stop and len(tops[at]) > 1]
    return Layout(starts[-1], line, [starts[at] for at in stops], opening(stops[0]) if stops else 0)


def _tops(columns: Sequence[Sequence[str]], room: int) -> Sequence[int]:
    """The screen line at which each row starts, and the end."""
    if all(len(text) <= (room if text.isascii() else room // 2) for texts in columns for text in texts):
        return range(max(map(len, columns)) + 1)
    heights = (max(len(wrap(text, room)) for text in row) - 1 for row in zip_longest(*columns, fillvalue=""))
    return [0, *accumulate(heights)]


def _strip(cell: RowCell, cuts: Sequence[int], nth: int, room: int, palette: Palette) -> Strip:
    style = palette[cell.tone]
    gutter = cell.gutter if nth == 0 else " " * len(cell.gutter)
    segments = [Segment(gutter, style + palette["dim"])]
    if nth + 1 < len(cuts):
        at, end = cuts[nth : nth + 2]
        for start, stop in cell.marks:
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


def shown(text: str) -> str:
    """Return text that is safe to draw. Tabs become arrows, so that they differ from spaces."""
    return printable(text).replace("\t", "→   ")


def shown_lines(text: str) -> list[str]:
    return shown(text).removesuffix("\n").split("\n") if text else []


def plain(text: str, tone: str = "") -> Rows:
    return Rows([(RowCell(line, tone),) for line in shown_lines(text)])


def labelled(fields: Sequence[tuple[str, str]]) -> Rows:
    """Each text beside its label. Empty ones are left out."""
    fields = [(one_line(label), one_line(text)) for label, text in fields if text]
    width = max((cell_len(label) for label, _ in fields), default=0) + 2
    return Rows([(RowCell(text, "", label + " " * (width - cell_len(label))),) for label, text in fields])


def message(text: str) -> Rows:
    return plain(text, "dim")
