"""Small screens on top of another: a question, a line to type, the help."""

from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar, TypeVar

from textual import getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input

from ...config.text import one_line
from ..base_app import BaseApp
from ..jobs import explained
from ..keys import GROUPS, KEYS, bind, first_key, spelled
from ..widgets.base import entitle
from ..widgets.styled_text import StyledText
from ..widgets.table import Column, Row, Table
from ..wording import Piece, key_hint

T = TypeVar("T")


def _keys(*hints: tuple[str, str]) -> StyledText:
    return StyledText(*(piece for hint in hints for piece in (*key_hint(*hint), "   ")), classes="keys")


class Dialog(ModalScreen[T]):
    app = getters.app(BaseApp)
    BINDINGS: ClassVar[list[BindingType]] = [bind("back", "answer(None)")]

    def __init__(self, title: str) -> None:
        super().__init__()
        self._box = Container(classes="dialog")
        entitle(self._box, title)

    def action_answer(self, answer: T | None) -> None:
        if self.app.screen is self:
            self.dismiss(answer)


class Confirm(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [bind("yes", "answer(True)")]

    def __init__(self, title: str, question: str, yes: str) -> None:
        super().__init__(title)
        self._question, self._yes = question, yes

    def compose(self) -> ComposeResult:
        with self._box:
            yield StyledText(self._question)
            yield _keys(("y", self._yes), ("escape", "Cancel"))


class Ask(Dialog[bool]):
    """A line to type or pick. It stays open, with the text, for as long as `submit` fails.

    Its suggestions narrow with the text, and enter takes the marked row. The text as typed is always one of the rows.
    """

    BINDINGS: ClassVar[list[BindingType]] = [bind("down", "pick(1)"), bind("up", "pick(-1)")]

    def __init__(
        self,
        title: str,
        question: str,
        submit: Callable[[str], Awaitable[object]],
        *,
        value: str = "",
        secret: bool = False,
        suggest: Callable[[], Awaitable[Sequence[tuple[str, str]]]] | None = None,
    ) -> None:
        super().__init__(title)
        self._question, self._submit, self._suggest = question, submit, suggest
        self._offers: Sequence[tuple[str, str]] = ()
        self._first = one_line(value)
        self._input = Input(one_line(value), password=secret)
        self._table, self._status = Table(Column("", 20), Column("", 10)), StyledText()
        self._table.can_focus = self._table.display = False

    def compose(self) -> ComposeResult:
        with self._box:
            yield from (StyledText(self._question), self._input, self._table, self._status)
            yield _keys(("enter", "OK"), *([("down", "Pick")] if self._suggest else []), ("escape", "Cancel"))

    def on_mount(self) -> None:
        self.run_worker(self._offer)

    async def _offer(self) -> None:
        try:
            self._offers = await self._suggest() if self._suggest else ()
        except Exception as error:
            self._status.show((f"No suggestions: {explained(error).problem}", "dim"))
            return
        self.on_input_changed()

    def on_input_changed(self) -> None:
        typed = self._input.value.strip()
        is_untouched = typed == self._first
        words = [] if is_untouched else typed.casefold().split()
        rows = {text: why for text, why in self._offers if all(word in text.casefold() for word in words)}
        if typed and (is_untouched or typed in rows):
            rows = {typed: "as it is"} | rows
        elif typed:
            rows[typed] = "as typed"
        self._table.fill([Row(text, (text, (why, "dim"))) for text, why in rows.items()], at=next(iter(rows), None))
        self._table.display = bool(self._offers)

    def action_pick(self, step: int) -> None:
        self._table.move(self._table.cursor + step)

    def on_table_chosen(self) -> None:
        self.on_input_submitted()

    def on_input_submitted(self) -> None:
        if text := self._table.current if self._offers else self._input.value.strip():
            self.app.start(self._send, text)

    async def _send(self, text: str) -> None:
        self._status.show(("Working…", "warn"))
        try:
            await self._submit(text)
        except Exception as error:
            if self.app.screen is not self:
                raise
            failure = explained(error)
            self._status.show((f"✗ {failure.problem}", "bad"), f"\nFix: {failure.fix}")
        else:
            self.action_answer(True)


class Choose(Dialog[str]):
    """A list. It returns the key of the chosen row."""

    def __init__(
        self, title: str, columns: Sequence[Column], rows: Sequence[Row], at: str | None = None, *, go: str = "Go there"
    ) -> None:
        super().__init__(title)
        self._table, self._rows, self._at, self._go = Table(*columns), rows, at, go

    def compose(self) -> ComposeResult:
        with self._box:
            yield self._table
            yield _keys(("enter", self._go), ("escape", "Close"))

    def on_mount(self) -> None:
        self._table.fill(self._rows, at=self._at)

    def on_table_chosen(self) -> None:
        self.action_answer(self._table.current)


class TextDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("help", "answer(None)"),
        bind("go", "answer(None)"),
        bind("down", "scroll(1)"),
        bind("up", "scroll(-1)"),
    ]

    def __init__(self, title: str, pieces: Sequence[Piece]) -> None:
        super().__init__(title)
        self._text = VerticalScroll(StyledText(*pieces))

    def compose(self) -> ComposeResult:
        with self._box:
            yield self._text
            yield _keys(("escape", "Close"), ("j", "Down"), ("k", "Up"))

    def action_scroll(self, step: int) -> None:
        self._text.scroll_relative(y=step, animate=False)


class Help(TextDialog):
    def __init__(self, about: str, bindings: Sequence[Binding]) -> None:
        everywhere = {"down": "Down", "up": "Up", "pane": "Next pane", "palette": "Find a command, file or setting"}
        rows = {meaning: (KEYS[meaning], label, "") for meaning, label in (everywhere | {"quit": "Quit"}).items()}
        rows |= {binding.id: (binding.key, binding.description, binding.tooltip) for binding in bindings if binding.id}
        pieces: list[Piece] = [f"{about}\n\n" if about else "", (f"{'Key':<7}{'Does':<33}Command", "dim")]
        for heading, meanings in GROUPS.items():
            found = [rows[meaning] for meaning in meanings if meaning in rows]
            pieces += [(f"\n\n{heading}", "strong")] if found else []
            for keys, does, command in found:
                pieces += [(f"\n{spelled(first_key(keys)):<7}", "key"), f"{does:<33}", (command, "dim")]
        super().__init__("Help", pieces)


def show_details(app: BaseApp) -> None:
    pieces: list[Piece] = []
    for note, failed in app.notices:
        pieces += [("✗ ", "bad") if failed else ("! ", "warn"), f"{note.message}\n"]
        pieces += [("  Fix: ", "dim"), (f"{note.fix}\n", "code")] if note.fix else []
    for source in app.report.sources if app.report else ():
        pieces += [(source.name, "strong"), (f"  {source.kind} at {source.url}\n", "dim")]
    app.push_screen(TextDialog("Sources and notes", pieces or ["There are no sources and no notes."]))
