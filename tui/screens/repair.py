"""The references that a file names and the code has lost, above the edit that replaces them."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ...mirror.actions.drift import Repair, repaired, save_repair
from ...mirror.references import LostReference
from ...mirror.report import FileReport
from ..keys import bind
from ..sheets.diff import Diff, Pair
from ..sheets.lost import lost_in
from ..widgets.styled_text import KeyBar, StyledText
from ..widgets.table import Column, Row, Table
from ..widgets.viewer import Viewer
from .base import BaseScreen
from .dialogs import Ask

_COLUMNS = (
    Column("Lost", 12),
    Column("Becomes", 12),
    Column("Removed in", 7, optional=True),
)


class RepairScreen(BaseScreen[str]):
    """Returns `saved`, or the name of the remedy that the person wants instead."""

    HELP = "A successor is a guess from git's history. Saving changes only the file here; a push sends it on."
    AUTO_FOCUS = "Table"
    DEFAULT_CSS = "RepairScreen Table { height: auto; max-height: 35vh; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("yes", "save", "Save", "wikimem drift FILE --fix", show=True),
        bind("go", "choose", "Change", show=True),
        bind("verify", "instead('verify')", "Right as it is", "wikimem verify FILE", show=True),
        bind("edit", "instead('edit')", "Edit", "$EDITOR PATH", show=True),
        bind("back", "back", "Cancel", show=True),
    ]

    def __init__(self, file: FileReport) -> None:
        super().__init__()
        self._file = file
        self._references = list(file.lost)
        self._table, self._viewer = Table(*_COLUMNS), Viewer()

    @property
    def _repair(self) -> Repair:
        return repaired(self._file.body, self._references, self._file.body_line)

    def compose(self) -> ComposeResult:
        yield StyledText((f"Repair {self._file.name}", "strong"), classes="heading")
        if self._file.base:
            advice = "It is inherited, so a push changes it everywhere. If they are lost only here, press v."
            yield StyledText((advice, "warn"), classes="lead")
        yield self._table.add_class("panel")
        yield self._viewer.add_class("panel")
        yield KeyBar(self.hints)

    def on_mount(self) -> None:
        self._show()

    def _show(self) -> None:
        self._table.fill([_row(one) for one in {one.text: one for one in self._references}.values()])
        before, after = self._repair
        edit = partial(Diff, Pair("The edit", before, after))
        self._viewer.show(edit if before != after else partial(lost_in, self._file))

    def on_table_chosen(self) -> None:
        self.action_choose()

    def action_choose(self) -> None:
        self.app.start(self._choose)

    async def _choose(self) -> None:
        """Ask what replaces the selected reference, wherever the file names it."""
        lost = self._table.current or ""

        async def suggest() -> Sequence[tuple[str, str]]:
            likely = dict.fromkeys(one.now for one in self._file.lost if one.text == lost and one.now)
            return [*((now, "the likely successor") for now in likely), (lost, "leave it")]

        async def submit(text: str) -> None:
            now = None if text == lost else text
            self._references = [one._replace(now=now) if one.text == lost else one for one in self._references]

        question = Ask(f"Replace {lost}", "What does the code call it now?", submit, suggest=suggest)
        if await self.app.push_screen_wait(question):
            self._show()

    def action_instead(self, remedy: str) -> None:
        self.close(remedy)

    def action_save(self) -> None:
        self.app.start(self._save)

    async def _save(self) -> None:
        repair = self._repair
        if repair.after == repair.before:
            self.app.tell("Nothing is replaced yet. Enter asks what a reference is called now.")
            return
        await self.app.jobs.run(partial(save_repair, self.app.workspace, self._file.name, repair))
        self.close("saved")


def _row(one: LostReference) -> Row:
    becomes = (one.now, "good") if one.now else ("left as it is", "dim")
    return Row(one.text, ((one.text, "warn"), becomes, (one.commit or "not committed", "dim")))
