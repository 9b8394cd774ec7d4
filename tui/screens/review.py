"""The queue of findings that need a person, worst first. At the gate, only those that block."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import partial
from typing import ClassVar, cast

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container

from ...config.durations import ago
from ...config.errors import command, shell_line
from ...config.settings import CODES, Code
from ...mirror.report import FileReport, Finding, Report
from .. import wording
from ..keys import bind
from ..remedies import Remedy, remedy_for
from ..sheets import files as sheets
from ..widgets.base import entitle
from ..widgets.styled_text import KeyBar, StyledText
from ..widgets.table import Column, Row, Table
from ..widgets.verdict import Notices, VerdictBar, told
from ..widgets.viewer import Viewer
from ..wording import Item
from .file_screen import FileScreen

_OUTLINE = cast("Code", "outline")
"""A row of this queue only: no report has such a finding."""


def queue(report: Report, *, only_blocking: bool) -> dict[str, Item]:
    """Return the findings to review, by key. A digest that is still a generated outline gets one too."""
    items = [(file, finding) for file in report.files for finding in file.findings]
    items.sort(key=lambda item: (not item[1].blocking, CODES.index(item[1].code)))
    for file in report.files:
        if file.is_outline and not (file.has("behind") or file.is_kept_in_base):
            fix = command("digest", file.name)
            items.append((file, Finding(_OUTLINE, "Nobody has written this digest yet.", fix)))
    grouped = wording.together(item for item in items if item[1].blocking or not only_blocking)
    return {f"{item.finding.code} {item.files[0].name}": item for item in grouped}


def _remedy(item: Item) -> Remedy:
    return remedy_for(item.files[0], item.finding)


class Review(FileScreen):
    HELP = "Enter deals with the selected item, which then leaves the queue. Moving on skips it."
    AUTO_FOCUS = "#queue"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("go", "fix", "Deal with this item"),
        bind("next", "skip", "Skip", show=True),
        bind("details", "details", "Sources and notes in full", "wikimem status"),
        bind("back", "back", "Overview", show=True),
        bind("quit", "app.quit", "Quit", show=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._items: dict[str, Item] = {}
        self._table = Table(Column(""), Column("", 10), id="queue", empty="Nothing needs a person.")
        self._finding, self._viewer = StyledText(id="findings"), Viewer(delay=0.05)
        self._detail = Container(self._finding, self._viewer, id="detail", classes="panel")
        self._verdict, self._notices, self._keybar = VerdictBar(), Notices(), KeyBar(self.hints)

    def compose(self) -> ComposeResult:
        yield from (self._verdict, self._notices)
        if self.app.command:
            started = (shell_line(self.app.command), "code")
            yield StyledText("This starts as soon as nothing blocks: ", started, id="gate", classes="lead")
        yield Container(self._table.add_class("panel"), self._detail, id="body")
        yield self._keybar

    def on_mount(self) -> None:
        self.redraw()

    @property
    def _item(self) -> Item | None:
        return self._items.get(self._table.current or "")

    def selected(self, remedy: str) -> list[FileReport]:
        marked = [item for key, item in self._items.items() if key in self._table.marked]
        if marked and remedy in ("own", "push"):
            self._table.marked = set()
            return list({file.name: file for item in marked for file in item.files}.values())
        return self._item.files if self._item else []

    def hints(self) -> Sequence[tuple[str, str]]:
        if not self._item:
            return super().hints()[1:]
        anyway = [("a", "Start anyway")] if self.app.command else []
        more = [("d", "Diff"), ("h", "History"), ("B", "Browser"), ("space", "Mark")]
        return [("enter", _remedy(self._item).label), *anyway, *super().hints(), *more]

    def redraw(self) -> None:
        self._verdict.redraw()
        self._notices.redraw()
        if not self.app.report:
            return
        self._items = queue(self.app.report, only_blocking=bool(self.app.command))
        self._table.fill(
            [Row(key, (wording.badge(item.finding), (item.name, "strong"))) for key, item in self._items.items()]
        )
        self.on_table_moved()

    def on_table_moved(self) -> None:
        self._keybar.refresh()
        self._viewer.display = bool(self._item)
        if not self._item:
            entitle(self._table, "Review")
            entitle(self._detail, "")
            self._finding.show(("✓ All done. ", "good"), *wording.key_hint("escape", "goes back to the overview."))
            return
        finding, (file, *others) = self._item
        entitle(self._table, f"Review · {self._table.cursor + 1} of {len(self._items)}")
        if others:
            self._show_source(self._item)
            return
        entitle(self._detail, file.path, f"owner: {file.owner}" if file.owner else "")
        self._finding.show(*told(file, finding))
        if finding.code in ("conflict", "behind", "held", "edited"):
            self._viewer.show(partial(sheets.changes, self.app.workspace, file, True), self._table.current)
        elif finding.code == "code-drift":
            self._viewer.show(partial(sheets.lost, file), self._table.current)
        else:
            self._viewer.show(partial(sheets.content, file.body), self._table.current)

    def _show_source(self, item: Item) -> None:
        now = self.app.report.at if self.app.report else datetime.now(UTC)
        entitle(self._detail, item.name)
        self._finding.show(*told(item.files[0], item.finding._replace(message=item.finding.cause or "")))
        rows = [(file.name, f"last confirmed {ago(file.checked_at, now, 'never')}") for file in item.files]
        self._viewer.show(partial(sheets.fields, rows), self._table.current)

    def on_table_chosen(self) -> None:
        self.action_fix()

    def action_fix(self) -> None:
        if self._item:
            self.action_remedy(_remedy(self._item).name)
        else:
            self.close()

    def action_skip(self) -> None:
        self._table.move((self._table.cursor + 1) % max(1, len(self._items)))
