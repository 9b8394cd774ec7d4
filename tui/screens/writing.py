"""An editor beside a reference text: a digest and its page, or one conflict and its sides."""

from collections.abc import Awaitable, Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.widgets import TextArea

from ...config.text import printable
from ..editing import edited
from ..keys import bind
from ..sheets import Sheet
from ..widgets.base import entitle
from ..widgets.styled_text import KeyBar, StyledText
from ..widgets.viewer import Viewer
from .base import BaseScreen
from .dialogs import Confirm


class Writing(BaseScreen[bool]):
    """It stays open, with the text, for as long as `save` fails."""

    AUTO_FOCUS = "TextArea"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("save", "save", "Save", show=True, typing=True),
        bind("editor", "editor", "Open in $EDITOR", show=True, typing=True),
        bind("pane", "app.focus_next", "Other pane", show=True),
        bind("back", "back", "Cancel", show=True),
    ]

    def __init__(
        self, title: str, name: str, text: str, beside: Callable[[], Sheet], save: Callable[[str], Awaitable[object]]
    ) -> None:
        super().__init__()
        self._heading, self._file, self._beside, self._save = title, name, beside, save
        self._first = self._text = text
        self._area, self._viewer = TextArea(printable(text), classes="panel"), Viewer()

    @property
    def _written(self) -> str:
        """Return the edited text, or the original if untouched, since the area replaces control characters."""
        return self._text if self._area.text == printable(self._text) else self._area.text

    def compose(self) -> ComposeResult:
        yield StyledText((self._heading, "strong"), classes="heading")
        yield Container(self._viewer.add_class("panel"), self._area, classes="split")
        yield KeyBar(self.hints, "f1")

    def on_mount(self) -> None:
        entitle(self._area, "Your text")
        self._viewer.show(self._beside)

    async def may_discard(self) -> bool:
        question = Confirm("Not saved", "What you wrote has not been saved.", "Discard it")
        return self._written == self._first or bool(await self.app.push_screen_wait(question))

    def action_save(self) -> None:
        self.app.start(self._finish)

    async def _finish(self) -> None:
        self._area.read_only = True
        try:
            await self._save(self._written)
        finally:
            self._area.read_only = False
        self.close(True)

    def action_editor(self) -> None:
        self.app.start(self._edit_outside)

    async def _edit_outside(self) -> None:
        self._text = edited(self.app, self._file, self._written)
        self._area.text = printable(self._text)
