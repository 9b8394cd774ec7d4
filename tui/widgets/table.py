"""A table whose columns shrink to fit, and which costs the same with seven rows as with seven hundred."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import ClassVar, NamedTuple

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from textual import events
from textual.binding import BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip

from ...config.text import one_line
from ..keys import bind
from .base import Lines


class Column(NamedTuple):
    title: str
    least: int | None = None
    """The least width. None never shrinks the column."""
    right: bool = False
    optional: bool = False
    """It shrinks first, and is dropped before any other has to."""


class Row(NamedTuple):
    key: str
    cells: Sequence[str | tuple[str, str]]
    order: Mapping[int, float] = {}
    """By a column's index, the value to sort by where the text would mislead."""


def _sort_key(row: Row, column: int) -> tuple[float, str]:
    cell = row.cells[column]
    text = cell if isinstance(cell, str) else cell[0]
    return row.order.get(column, int(text) if text.isdecimal() and len(text) < 20 else math.inf), text.casefold()


class Table(Lines):
    BINDINGS: ClassVar[list[BindingType]] = [bind("go", "choose")]

    class Moved(Message):
        """The cursor is on another row."""

    class Chosen(Message):
        """Enter, or a double click."""

    def __init__(self, *columns: Column, id: str | None = None, empty: str = "") -> None:
        super().__init__(id=id)
        self.empty, self.cursor = empty, 0
        self.marked: set[str] = set()
        self.sorted_by: int | None = None
        self._is_descending = False
        self._rows: Sequence[Row] = ()
        self._last_mark: str | None = None
        self._columns = columns
        self._head = int(any(column.title for column in columns))
        self._keys: list[str] = []
        self._cells: list[list[tuple[str, str]]] = []
        self._natural = [0] * len(columns)
        self._fit = (self._natural, 1)

    @property
    def current(self) -> str | None:
        return self._keys[self.cursor] if self._keys else None

    @property
    def _titles(self) -> list[str]:
        arrow = "▼" if self._is_descending else "▲"
        return [column.title + arrow * (n == self.sorted_by) for n, column in enumerate(self._columns)]

    def sort(self, column: int | None) -> None:
        """Sort by a column, or the other way round if it is sorted by already. None restores the given order."""
        self.sorted_by, self._is_descending = column, column == self.sorted_by and not self._is_descending
        self.fill(self._rows)

    def sort_by_next(self) -> None:
        following = 0 if self.sorted_by is None else self.sorted_by + 1
        self.sort(following if following < len(self._columns) else None)

    def fill(self, rows: Sequence[Row], *, at: str | None = None) -> None:
        """Replace the rows. The cursor goes to `at`, or follows its row, or else stays where it is."""
        was, place = self.current, self.cursor
        self._rows = rows
        if (by := self.sorted_by) is not None:
            rows = sorted(rows, key=lambda row: _sort_key(row, by), reverse=self._is_descending)
        self._keys = [row.key for row in rows]
        self._cells = [
            [(one_line(cell), "") if isinstance(cell, str) else (one_line(cell[0]), cell[1]) for cell in row.cells]
            for row in rows
        ]
        self._natural = [
            max([len(title), *(cell_len(cells[n][0]) for cells in self._cells)]) for n, title in enumerate(self._titles)
        ]
        wanted = at or was
        self.cursor = self._keys.index(wanted) if wanted in self._keys else max(0, min(place, len(rows) - 1))
        self.virtual_size = Size(0, max(1, len(rows)) + self._head)
        self.refresh(layout=True)
        if self.cursor != place:
            self.call_after_refresh(self._reveal)
        if self.current != was:
            self.post_message(self.Moved())

    def move(self, to: int) -> None:
        to = max(0, min(to, len(self._keys) - 1))
        if to != self.cursor:
            self.refresh_line(self.cursor + self._head)
            self.refresh_line(to + self._head)
            self.cursor = to
            self._reveal()
            self.post_message(self.Moved())

    def move_to(self, key: str) -> None:
        if key in self._keys:
            self.move(self._keys.index(key))

    def _reveal(self) -> None:
        top = min(self.cursor, max(self.scroll_offset.y, self.cursor - self._page + 1))
        self.scroll_to(y=top, animate=False, immediate=True)

    @property
    def _page(self) -> int:
        return max(1, self.size.height - self._head)

    def action_scroll_down(self) -> None:
        self.move(self.cursor + 1)

    def action_scroll_up(self) -> None:
        self.move(self.cursor - 1)

    def action_page_down(self) -> None:
        self.move(self.cursor + self._page)

    def action_page_up(self) -> None:
        self.move(self.cursor - self._page)

    def action_scroll_home(self) -> None:
        self.move(0)

    def action_scroll_end(self) -> None:
        self.move(len(self._keys))

    def action_choose(self) -> None:
        self.post_message(self.Chosen())

    def toggle_mark(self) -> None:
        if self.current:
            self.marked ^= {self.current}
            self._last_mark = self.current
            self.refresh()

    def mark_range(self) -> None:
        """Mark the rows from the one last marked to the cursor."""
        has_start = self._last_mark in self.marked and self._last_mark in self._keys
        first, last = sorted((self._keys.index(self._last_mark or "") if has_start else self.cursor, self.cursor))
        self.marked |= set(self._keys[first : last + 1])
        self._last_mark = self.current
        self.refresh()

    def mark_all(self) -> None:
        """Mark every row, or none if all are marked."""
        self.marked = set() if self.marked >= set(self._keys) else set(self._keys)
        self.refresh()

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset and offset.y < self._head:
            widths, gap = self._fit
            ends = list(accumulate(width and width + gap for width in widths))
            self.sort(min(bisect_right(ends, offset.x - 2), len(ends) - 1))
        elif offset and (row := offset.y - self._head + self.scroll_offset.y) < len(self._keys):
            self.move(row)
            if event.chain == 2:
                self.action_choose()

    def _widths(self, room: int) -> tuple[list[int], int]:
        """The columns' widths and the gap between them."""
        widths = list(self._natural)
        if sum(widths) + 2 * len(widths) - 2 <= room:
            return widths, 2
        widths = [min(width, room) for width in widths]
        for n, column in enumerate(self._columns):
            if column.optional and (excess := sum(width + 1 for width in widths if width) - 1 - room) > 0:
                least = min(widths[n], column.least or widths[n])
                fits = widths[n] - excess >= least
                widths[n] = widths[n] - excess if fits else least if n == self.sorted_by else 0
        for _ in range(sum(width + 1 for width in widths if width) - 1 - room):
            loose = [n for n, column in enumerate(self._columns) if column.least and widths[n] > column.least]
            if loose:
                widths[max(loose, key=widths.__getitem__)] -= 1
        return widths, 1

    def render_lines(self, crop: Region) -> list[Strip]:
        self._fit = self._widths(self.scrollable_content_region.width - 2)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        palette, style = self.app.palette, self.paper
        row = y - self._head + self.scroll_offset.y
        if y < self._head:
            segments = self._segments("  ", [(title, "dim") for title in self._titles])
        elif row < len(self._keys):
            sign = ("›" if row == self.cursor else " ") + ("●" if self._keys[row] in self.marked else " ")
            segments = self._segments(sign, self._cells[row])
            if row == self.cursor:
                style += palette["cursor" if self.has_focus else "resting"]
        else:
            segments = [Segment(f"  {self.empty}" if row == 0 else "", palette["dim"])]
        return Strip(segments).adjust_cell_length(self.size.width, palette[""]).apply_style(style)

    def _segments(self, sign: str, cells: Sequence[tuple[str, str]]) -> list[Segment]:
        palette, (widths, gap) = self.app.palette, self._fit
        segments = [Segment(sign, palette["key"])]
        for column, width, (text, tone) in zip(self._columns, widths, cells, strict=True):
            if width:
                text = set_cell_size(text, width - 1) + "…" if cell_len(text) > width else text
                padding = " " * (width - cell_len(text))
                segments.append(
                    Segment((padding + text if column.right else text + padding) + " " * gap, palette[tone])
                )
        return segments
