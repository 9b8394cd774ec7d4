"""A file's versions: compare any two, and bring one back."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ...memory.history import Version
from ...mirror.actions import revert
from ...mirror.actions.history import text_of
from ..keys import bind
from ..sheets import Sheet
from ..sheets.diff import Diff, Pair
from ..widgets.base import entitle
from ..widgets.styled_text import KeyBar, StyledText
from ..widgets.table import Column, Row, Table
from ..widgets.viewer import Viewer
from ..wording import local_time
from .base import BaseScreen
from .reading import Decision


def _when(version: Version) -> str:
    return local_time(datetime.fromtimestamp(version.at, UTC))


class HistoryScreen(BaseScreen[None]):
    HELP = "A version is compared with the one before it, or with the marked one. `found` is somebody else's edit."
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("go", "restore", "Restore", "wikimem undo FILE --to V", show=True),
        bind("mark", "mark", "Compare with this", "wikimem diff FILE --between A B", show=True),
        bind("next", "jump(1)", "Next change", show=True),
        bind("previous", "jump(-1)", "Previous change"),
        bind("back", "back", "Back", show=True),
    ]

    def __init__(self, name: str, versions: Sequence[Version]) -> None:
        super().__init__()
        self._file, self._versions = name, versions
        self._table = Table(Column("When"), Column("Version"), Column("What", 10), id="versions")
        self._viewer = Viewer()

    def compose(self) -> ComposeResult:
        yield StyledText((f"History of {self._file}", "strong"), classes="heading")
        yield self._table.add_class("panel")
        yield self._viewer.add_class("panel")
        yield KeyBar(self.hints)

    def on_mount(self) -> None:
        rows = [Row(str(n), (_when(v), (v.hash[:7], "dim"), f"{v.why} {v.note}")) for n, v in enumerate(self._versions)]
        entitle(self._table, f"Versions · {len(rows)}")
        self._table.fill(rows[::-1])

    def on_table_moved(self) -> None:
        at = int(self._table.current or 0)
        other = next((int(key) for key in self._table.marked if int(key) != at), at - 1)
        self._viewer.show(partial(self._between, *sorted((other, at))))

    def _between(self, old: int, new: int) -> Sheet:
        after = self._versions[new]
        text = text_of(self.app.workspace, after)
        if old < 0:
            return Diff(Pair(f"{after.hash[:7]} is the first version", "", text))
        before = self._versions[old]
        return Diff(Pair(f"From {before.hash[:7]} to {after.hash[:7]}", text_of(self.app.workspace, before), text))

    def action_mark(self) -> None:
        self._table.marked &= {self._table.current}
        self._table.toggle_mark()
        self.on_table_moved()

    def action_jump(self, step: int) -> None:
        self._viewer.action_jump(step)

    def on_table_chosen(self) -> None:
        self.action_restore()

    def action_restore(self) -> None:
        self.app.start(self._restore, self._versions[int(self._table.current or 0)])

    async def _restore(self, version: Version) -> None:
        app = self.app
        text = await app.jobs.run(partial(text_of, app.workspace, version))
        present = next((file.body for file in app.files if file.name == self._file), "")
        if text == present:
            app.tell(f"{self._file} has this text now. Pick an earlier version.")
            return
        question = "This is how the file would change. Its present text stays in the history."
        title, load = f"Restore {self._file} of {_when(version)}", partial(Diff, Pair("", present, text))
        if await app.push_screen_wait(Decision(title, question, load, {"yes": "Restore"})):
            await app.jobs.run(partial(revert.undo, app.workspace, self._file, version))
            self.close()
            app.tell(f"{self._file} has its text of {_when(version)} again.")
            await app.reload()
