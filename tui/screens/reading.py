"""Screens that show one text: a diff to read, or the evidence for a decision."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from ..keys import KEYS, bind
from ..sheets import Sheet
from ..widgets.styled_text import KeyBar, StyledText
from ..widgets.viewer import Viewer
from .base import BaseScreen

_JUMPS = [bind("next", "jump(1)", "Next change", show=True), bind("previous", "jump(-1)", "Previous change", show=True)]


class DiffScreen(BaseScreen[None]):
    HELP = "- marks the old text and + the new. A wide terminal shows them side by side."
    BINDINGS: ClassVar[list[BindingType]] = [
        *_JUMPS,
        bind("unfold", "fold", "Unfold or fold", show=True),
        bind("back", "back", "Back", show=True),
    ]

    def __init__(self, title: str, load: Callable[[bool], Sheet]) -> None:
        """`load` is told whether to fold unchanged lines."""
        super().__init__()
        self._heading, self._load, self._folded = title, load, True
        self._viewer = Viewer()

    def compose(self) -> ComposeResult:
        yield StyledText((self._heading, "strong"), classes="heading")
        yield self._viewer.add_class("panel")
        yield KeyBar(self.hints)

    def on_mount(self) -> None:
        self.redraw()

    def redraw(self) -> None:
        self._viewer.show(partial(self._load, self._folded), (self._heading, self._folded))

    def action_jump(self, step: int) -> None:
        self._viewer.action_jump(step)

    def action_fold(self) -> None:
        self._folded = not self._folded
        self.redraw()


class Decision(BaseScreen[str]):
    """Shows a fixed text to decide on, and returns the answer. `answers` has a label for each meaning in `keys`."""

    BINDINGS: ClassVar[list[BindingType]] = [bind("back", "back", "Cancel", show=True)]

    def __init__(self, title: str, question: str, load: Callable[[], Sheet], answers: Mapping[str, str]) -> None:
        super().__init__()
        self._heading, self._question, self._load, self._answers = title, question, load, answers
        self._viewer = Viewer()

    def compose(self) -> ComposeResult:
        yield StyledText((self._heading, "strong"), classes="heading")
        yield StyledText(self._question, classes="lead")
        yield self._viewer.add_class("panel")
        yield KeyBar(self.hints)

    def on_mount(self) -> None:
        self._viewer.show(self._load)

    def keys(self) -> list[Binding]:
        answers = [bind(name, f"answer('{name}')", label, show=True) for name, label in self._answers.items()]
        return [*answers, *super().keys()]

    def hints(self) -> Sequence[tuple[str, str]]:
        return [*super().hints(), ("j", "Down"), ("k", "Up")]

    def on_key(self, event: events.Key) -> None:
        if answer := next((name for name in self._answers if KEYS[name] == event.key), None):
            event.stop()
            self.close(answer)

    def action_answer(self, answer: str) -> None:
        self.close(answer)
