"""Small screens on top of another: a question, a line to type, the help."""

from collections.abc import Awaitable, Callable, Sequence
from typing import ClassVar, TypeVar

from textual import events, getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, VerticalScroll
from textual.screen import ModalScreen
from textual.widgets import Input

from ...config.text import one_line
from ..base_app import BaseApp
from ..jobs import explained
from ..widgets.base import entitle
from ..widgets.styled_text import StyledText
from ..widgets.table import Column, Row, Table
from ..wording import Piece, key_hint

T = TypeVar("T")


def _keys(*hints: tuple[str, str]) -> StyledText:
    return StyledText(*(piece for hint in hints for piece in (*key_hint(*hint), "   ")), classes="keys")


class Dialog(ModalScreen[T]):
    app = getters.app(BaseApp)
    BINDINGS: ClassVar[list[BindingType]] = [Binding("escape", "answer(None)", show=False)]

    def __init__(self, title: str) -> None:
        super().__init__()
        self._box = Container(classes="dialog")
        entitle(self._box, title)

    def action_answer(self, answer: T | None) -> None:
        if self.app.screen is self:
            self.dismiss(answer)


class Confirm(Dialog[bool]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("y", "answer(True)", show=False),
        Binding("n", "answer(False)", show=False),
    ]

    def __init__(self, title: str, question: str, yes: str) -> None:
        super().__init__(title)
        self._question, self._yes = question, yes

    def compose(self) -> ComposeResult:
        with self._box:
            yield StyledText(self._question)
            yield _keys(("y", self._yes), ("escape", "Cancel"))


class Ask(Dialog[bool]):
    """A line to type or pick. It stays open, with the text, for as long as `submit` fails."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "pick(1)", show=False),
        Binding("up", "pick(-1)", show=False),
    ]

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
            offers = await self._suggest() if self._suggest else ()
        except Exception as error:
            self._status.show((f"No suggestions: {explained(error).problem}", "dim"))
            return
        with self._table.prevent(Table.Moved):
            self._table.fill([Row(text, (text, (why, "dim"))) for text, why in offers])
        self._table.display = bool(offers)

    def action_pick(self, step: int) -> None:
        if self._input.value == one_line(self._table.current or ""):
            self._table.move(self._table.cursor + step)
        self.on_table_moved()

    def on_table_moved(self) -> None:
        if self._table.current:
            self._input.value = one_line(self._table.current)
            self._input.action_end()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self._table:
            self.on_table_moved()

    def on_table_chosen(self) -> None:
        self.on_table_moved()
        self.on_input_submitted()

    def on_input_submitted(self) -> None:
        if self._input.value.strip():
            self.app.start(self._send)
        else:
            self.on_table_moved()

    async def _send(self) -> None:
        self._status.show(("Working…", "warn"))
        try:
            await self._submit(self._input.value.strip())
        except Exception as error:
            if self.app.screen is not self:
                raise
            failure = explained(error)
            self._status.show((f"✗ {failure.problem}", "bad"), f"\nFix: {failure.fix}")
        else:
            self.action_answer(True)


class TextDialog(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("q,question_mark,f1,enter", "answer(None)", show=False),
        Binding("j", "scroll(1)", show=False),
        Binding("k", "scroll(-1)", show=False),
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
        rows = [(key_hint(b.key.partition(",")[0], "")[0][0], b.description, b.tooltip) for b in bindings]
        rows += [("↑↓ j k", "Move or scroll", ""), ("tab", "Next pane", ""), ("^p", "Command palette", "")]
        pieces: list[Piece] = [f"{about}\n\n" if about else "", (f"{'Key':<8}{'Does':<31}Command", "dim")]
        for key, does, command in rows:
            pieces += [(f"\n{key:<8}", "key"), f"{does:<31}", (command, "dim")]
        super().__init__("Help", pieces)


def show_details(app: BaseApp) -> None:
    pieces: list[Piece] = []
    for note, failed in app.notices:
        pieces += [("✗ ", "bad") if failed else ("! ", "warn"), f"{note.message}\n"]
        pieces += [("  Fix: ", "dim"), (f"{note.fix}\n", "code")] if note.fix else []
    for source in app.report.sources if app.report else ():
        pieces += [(source.name, "strong"), f"  {source.kind}  ", (f"{source.url}\n", "dim")]
    app.push_screen(TextDialog("Sources and notes", pieces or ["There are no sources and no notes."]))
