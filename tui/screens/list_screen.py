"""The base of the screens around a list: marking its rows, and sorting them."""

from typing import ClassVar

from textual.binding import BindingType

from ..keys import bind
from ..widgets.table import Table
from .base import BaseScreen

SORTING = [bind("sort", "sort", "Sort by the next column"), bind("reverse", "reverse", "Reverse the order")]
"""For a list whose columns have titles."""


class ListScreen(BaseScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("mark", "mark", "Mark"),
        bind("mark-range", "mark_range", "Mark from the last mark to here"),
        bind("mark-all", "mark_all", "Mark all that are shown"),
    ]
    _table: Table

    def action_mark(self) -> None:
        self._table.toggle_mark()
        self._table.action_scroll_down()

    def action_mark_range(self) -> None:
        self._table.mark_range()

    def action_mark_all(self) -> None:
        self._table.mark_all()

    def action_sort(self) -> None:
        self._table.sort_by_next()

    def action_reverse(self) -> None:
        self._table.sort(self._table.sorted_by or 0)
