"""Scrolls through a sheet: a diff, a rendered page or plain lines."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

from textual.binding import BindingType
from textual.geometry import Size
from textual.strip import Strip

from ..jobs import explained
from ..keys import bind
from ..sheets import Layout, Sheet
from .base import Lines

_LEAD = 3
"""Lines shown above a change that was jumped to."""


class Viewer(Lines):
    BINDINGS: ClassVar[list[BindingType]] = [bind("next", "jump(1)"), bind("previous", "jump(-1)")]

    def __init__(self, *, id: str | None = None, delay: float = 0, anchored: bool = False) -> None:
        """`delay` postpones loading, so that a held arrow key does not load every row that it passes.

        An `anchored` viewer returns to its first changed word whenever its size changes.
        """
        super().__init__(id=id)
        self._delay, self._is_anchored = delay, anchored
        self._load: Callable[[], Sheet] | None = None
        self._sheet: Sheet | None = None
        self._subject: object = None
        self._drawn: tuple[object, ...] = ()
        self._lines = Layout()
        self._size_drawn: Size = Size()
        self._is_working = self._rewind = False

    def show(self, load: Callable[[], Sheet], subject: object = None) -> None:
        """`load` runs off the UI's thread. While the `subject` stays the same, so does the scroll position."""
        self._rewind |= subject is None or subject != self._subject
        self._load, self._sheet, self._subject = load, None, subject
        self._catch_up()

    def on_resize(self) -> None:
        if self._is_anchored and self.size != self._size_drawn:
            self._size_drawn = self.size
            self._rewind, self._drawn = True, ()
        self._catch_up()

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._catch_up()

    def _wanted(self) -> tuple[object, ...]:
        return self._load, self.size.width, self.app.theme

    def _catch_up(self) -> None:
        if self._load and self.is_attached and not self._is_working and self._drawn != self._wanted():
            self._is_working = True
            self.run_worker(self._work)

    async def _work(self) -> None:
        app = self.app
        while self._load and self.size.width and self._drawn != self._wanted():
            wanted, load, sheet, room = self._wanted(), self._load, self._sheet, max(8, self.size.width - 1)
            if self._delay and not sheet:
                await app.jobs.pause(self._delay)
            if wanted != self._wanted():
                continue
            try:
                sheet = sheet or await app.jobs.run(load)
                lines = await app.jobs.run(partial(sheet.layout, room, app.palette))
            except Exception as error:
                sheet = _failure(error)
                lines = sheet.layout(room, app.palette)
            if wanted == self._wanted():
                self._sheet, self._drawn = sheet, wanted
                self._adopt(lines)
        self._is_working = False

    def _adopt(self, lines: Layout) -> None:
        self._lines, self.virtual_size = lines, Size(0, lines.height)
        self.refresh(layout=True)
        if self._rewind:
            self._rewind = False
            first = lines.opening
            top = first - min(_LEAD, self.size.height // 4) if first > self.size.height // 2 else 0
            self.scroll_to(y=top, animate=False, force=True)

    def action_jump(self, step: int) -> None:
        tops = [max(0, stop - _LEAD) for stop in self._lines.stops][::step]
        top = next((top for top in tops if (top - self.scroll_offset.y) * step > 0), None)
        if top is not None:
            self.scroll_to(y=top, animate=False, immediate=True)

    def render_line(self, y: int) -> Strip:
        y += self.scroll_offset.y
        strip = self._lines.line(y) if y < self._lines.height else Strip([])
        return strip.adjust_cell_length(self.size.width, self.paper).apply_style(self.paper)


def _failure(error: Exception) -> Sheet:
    from ..sheets.rows import message

    failure = explained(error)
    return message(f"{failure.problem}\nFix: {failure.fix}")
