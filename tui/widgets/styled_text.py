"""Short texts: a line or a paragraph whose keys can be clicked, and the footer."""

import time
from collections.abc import Callable, Iterable, Sequence

from rich.cells import cell_len
from rich.style import Style
from rich.text import Text
from textual import events, getters
from textual.widget import Widget

from ...config.text import printable
from ..base_app import BaseApp
from ..wording import Piece, key_hint

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"


class StyledText(Widget):
    """Text made of styled pieces. It takes no room while it is empty."""

    app = getters.app(BaseApp)

    def __init__(self, *pieces: Piece, id: str | None = None, classes: str | None = None) -> None:
        super().__init__(id=id, classes=f"{classes or ''} {'' if pieces else '-empty'}")
        self._pieces = pieces

    def show(self, *pieces: Piece) -> None:
        if pieces != self._pieces:
            self._pieces = pieces
            self.set_class(not pieces, "-empty")
            self.refresh(layout=True)

    def render(self) -> Text:
        return self._text(self._pieces)

    def _text(self, pieces: Iterable[Piece]) -> Text:
        palette, text = self.app.palette, Text()
        for piece in pieces:
            words, tone, key = (*((piece,) if isinstance(piece, str) else piece), "", "")[:3]
            text.append(printable(words), palette[tone] + Style.from_meta({"key": key}) if key else palette[tone])
        return text

    def on_click(self, event: events.Click) -> None:
        if key := event.style.meta.get("key"):
            self.app.simulate_key(key)


class KeyBar(StyledText):
    """The footer: as many of the screen's keys as fit, and the running job."""

    ALLOW_SELECT = False

    def __init__(self, hints: Callable[[], Sequence[tuple[str, str]]], help_key: str = "question_mark") -> None:
        super().__init__("")
        self._hints, self._help_key, self._doing = hints, help_key, ""

    def on_mount(self) -> None:
        self.set_interval(0.12, self._spin)

    def _spin(self) -> None:
        if self._doing or self.app.jobs.doing:
            self.refresh()

    def render(self) -> Text:
        doing = self._doing = self.app.jobs.doing
        spinner = _SPINNER[int(time.monotonic() * 8) % len(_SPINNER)]
        right = self._text([(f"{spinner} {doing}  " if doing else "", "warn"), *key_hint(self._help_key, "Help")])
        left = Text()
        for key, label in self._hints():
            hint = self._text([*key_hint(key, label), "  "])
            if left.cell_len + hint.cell_len + right.cell_len <= self.size.width:
                left += hint
        return left + " " * (self.size.width - cell_len(left.plain) - right.cell_len) + right
