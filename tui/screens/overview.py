"""The first screen: the verdict, the files worst first, and the selected file."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container

from ...config.durations import ago
from ...mirror.report import FileReport, Finding, Report
from .. import deadlines, wording
from ..filters import FILTERS, identities, matches
from ..keys import bind
from ..remedies import remedy_for
from ..sheets import files as sheets
from ..widgets.base import entitle
from ..widgets.styled_text import KeyBar, StyledText
from ..widgets.table import Column, Row, Table
from ..widgets.verdict import Notices, VerdictBar, told
from ..widgets.viewer import Viewer
from ..wording import Piece
from .file_screen import FileScreen
from .list_screen import SORTING

if TYPE_CHECKING:
    from textual.widgets import Input

    from ..sheets import Sheet

_FACTS = 8
"""The details that stand beside the list. Their tab has all."""
_TABS = ("Content", "Changes", "History", "Details")
_COLUMNS = (
    Column("State"),
    Column("File", 12),
    Column("Owner", 8),
    Column("From", 12, optional=True),
    Column("Confirmed", right=True),
    Column("Changed", right=True),
    Column("Tokens", right=True),
    Column("Blocks in", right=True),
)


class Overview(FileScreen):
    HELP = (
        "✗ blocks a start, ! is a warning, ~ is allowed for now. Under Blocks in, ! means within 3 days, !! a day and "
        "!!! 6 hours; a time without one only counts if the source falls silent, or is further off. "
        "Tokens in brackets load only on demand. ↳ marks an inherited file."
    )
    AUTO_FOCUS = "#files"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("review", "app.review", "Review", "wikimem status", show=True),
        bind("go", "fix", "Fix the worst finding"),
        bind("filter", "filter", "Filter", show=True),
        bind("notes", "notes", "Notes, tasks and search", "wikimem search, tasks, tidy"),
        bind("search", "search", "Search", show=True),
        bind("find", "find", "Search the whole wiki", "wikimem search, wikimem show PAGE"),
        *SORTING,
        bind("tab-1", "tab(0)", "Show the content", "wikimem show FILE"),
        bind("tab-2", "tab(1)", "Show the changes", "wikimem diff FILE"),
        bind("tab-3", "tab(2)", "Show the history", "wikimem log FILE"),
        bind("tab-4", "tab(3)", "Show the details"),
        bind("zoom", "zoom", "Zoom", show=True),
        bind("details", "details", "Sources and notes in full", "wikimem status"),
        bind("reload", "app.ask_wiki", "Ask the wiki again", "wikimem check --no-pull"),
        bind("add", "add", "Add a file", "wikimem link FILE REF"),
        bind("connect", "connect", "Connect an agent", "wikimem connect HOST"),
        bind("theme", "app.toggle_dark", "Light or dark"),
        bind("quit", "app.quit", "Quit", show=True),
        bind("back", "clear"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._filter, self._words = next(iter(FILTERS)), ""
        self._me: Sequence[str] = ()
        self._tab: int | None = None
        """The chosen tab. Until there is one, a file with changes shows those."""
        self._files: dict[str, FileReport] = {}
        self._search: Input | None = None
        self._table = Table(*_COLUMNS, id="files")
        self._sources, self._findings = StyledText(id="sources"), StyledText(id="findings")
        self._facts = StyledText(id="facts")
        self._tabs, self._viewer = StyledText(id="tabs"), Viewer(delay=0.05)
        self._detail = Container(self._findings, self._tabs, self._viewer, id="detail", classes="panel")
        self._verdict, self._notices, self._keybar = VerdictBar(), Notices(), KeyBar(self.hints)

    def compose(self) -> ComposeResult:
        yield self._verdict
        yield self._notices
        yield Container(Container(self._table, self._sources, id="listed"), self._facts, id="list")
        yield self._detail
        yield self._keybar

    def on_mount(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        invites = self.app.report and not self.app.report.ok and self.app.size.width >= 110
        self._verdict.redraw(*(["   ", *wording.key_hint("r", "Review")] if invites else []))
        self._notices.redraw()

    @property
    def _file(self) -> FileReport | None:
        return self._files.get(self._table.current or "")

    def selected(self, remedy: str) -> list[FileReport]:
        marked = [file for name, file in self._files.items() if name in self._table.marked]
        if marked and remedy in ("own", "push"):
            self._table.marked = set()
            self._table.refresh()
            return marked
        return [self._file] if self._file else []

    def hints(self) -> Sequence[tuple[str, str]]:
        if self._search and self._search.has_focus:
            return [("enter", "Keep the search"), ("ctrl+f", "Search the whole wiki"), ("escape", "Clear")]
        first, *rest = super().hints()
        fix = [("enter", remedy_for(self._file, f).label) for f in self._worst()] if self._file else []
        return [
            first,
            *fix,
            ("p", "Pull"),
            ("d", "Diff"),
            rest[-1],
            *rest[:-1],
            ("o", "Owner"),
            ("h", "History"),
            ("m", "Notes"),
            ("ctrl+f", "Wiki"),
            ("comma", "Settings"),
            ("M", "Agent"),
        ]

    def _worst(self) -> list[Finding]:
        return wording.worst_first(self._file.findings)[:1] if self._file else []

    def redraw(self) -> None:
        self.on_resize()
        if not (report := self.app.report):
            return
        keep = FILTERS[self._filter]
        files = [file for file in report.files if keep(file, self._me) and matches(file, self._words)]
        self._files = {file.name: file for file in sorted(files, key=lambda file: file.severity)}
        self._table.empty = "No file matches. Esc shows all." if report.files else "No files yet. Press A to add one."
        self._table.fill([_row(file, report) for file in self._files.values()])
        title = f"Files · {len(files)}"
        if self._words or self._filter != "all":
            title += f" of {len(report.files)} · {self._filter}" + (f" · /{self._words}" if self._words else "")
        entitle(self._table, title, f"{report.tokens} of {report.budget} tokens at a start")
        self._sources.show(*_sources(report))
        self._show_file()

    def _show_file(self) -> None:
        self._keybar.refresh()
        file, report = self._file, self.app.report
        self._viewer.display = bool(file)
        if not (file and report):
            entitle(self._detail, "")
            self._findings.show()
            self._tabs.show()
            self._facts.show()
            return
        owner = f"owner from {file.owner_origin}" if file.owner else ""
        entitle(self._detail, file.path, " · ".join(filter(None, (file.mode, owner))))
        entitle(self._facts, f"About {file.name}")
        facts = wording.facts(file, report)
        pieces = [piece for label, text in facts[:_FACTS] for piece in ("\n", (f"{label:<10}", "dim"), text)]
        self._facts.show(*pieces[1:])
        findings = [piece for finding in wording.worst_first(file.findings) for piece in ("\n", *told(file, finding))]
        self._findings.show(*[*findings, *wording.remarks(file)][1:])
        differs = file.has("conflict", "behind", "held", "edited")
        tab = int(differs) if self._tab is None else self._tab
        self._tabs.show(*wording.tab_bar(_TABS, tab))
        loads: tuple[Callable[[], Sheet], ...] = (
            partial(sheets.content, file.body),
            partial(sheets.changes, self.app.workspace, file, True),
            partial(sheets.log, self.app.workspace, file.name),
            partial(sheets.fields, facts),
        )
        self._viewer.show(loads[tab], (file.name, tab))

    def on_table_moved(self) -> None:
        self._show_file()

    def on_table_chosen(self) -> None:
        self.action_fix()

    def action_fix(self) -> None:
        if self._file and (worst := self._worst()):
            self.action_remedy(remedy_for(self._file, worst[0]).name)
        elif self._file:
            self.action_zoom()

    def action_tab(self, tab: int) -> None:
        self._tab = tab
        self._show_file()

    def action_zoom(self) -> None:
        self.toggle_class("-zoomed")
        self.set_focus(self._viewer if self.has_class("-zoomed") else self._table)

    def go_to(self, name: str) -> None:
        self.remove_class("-zoomed")
        self.action_clear()
        self._table.move_to(name)

    def action_add(self) -> None:
        from ..flows.files import link

        self.app.start(link, self.app, [])

    def action_connect(self) -> None:
        from ..flows.connecting import connect

        self.app.start(connect, self.app)

    def action_notes(self) -> None:
        from .notes import NotesScreen

        self.app.push_screen(NotesScreen())

    def action_find(self) -> None:
        from .notes import NotesScreen

        self.app.push_screen(NotesScreen(query=self._words))

    def action_filter(self) -> None:
        names = list(FILTERS)
        self._filter = names[(names.index(self._filter) + 1) % len(names)]
        self.redraw()
        if self._filter == "mine" and not self._me:
            self.app.start(self._load_identities)

    async def _load_identities(self) -> None:
        self._me = await self.app.jobs.run(partial(identities, self.app.root))
        self.redraw()

    async def action_search(self) -> None:
        from textual.widgets import Input

        self.remove_class("-zoomed")
        if not self._search:
            self._search = Input(placeholder="Search names, owners, pages and text", compact=True, id="search")
            await self.query_one("#listed").mount(self._search, before=0)
        self._search.display = True
        self.set_focus(self._search)

    def on_input_changed(self, event: "Input.Changed") -> None:
        self._words = event.value.strip()
        self.redraw()

    def on_input_submitted(self, event: "Input.Submitted") -> None:
        self.set_focus(self._table)
        event.input.display = False

    def action_clear(self) -> None:
        if self.has_class("-zoomed"):
            self.action_zoom()
            return
        self._filter, self._words, self._table.marked = "all", "", set()
        self.set_focus(self._table)
        if self._search:
            self._search.value, self._search.display = "", False
        self.redraw()


def _row(file: FileReport, report: Report) -> Row:
    cells = (
        wording.state(file),
        (file.name + " ↳" * bool(file.base), "strong"),
        file.owner or ("-", "dim"),
        (wording.origin(file), "dim"),
        "pinned" if file.is_frozen else wording.age(file.checked_at, report.at, "never" if file.links else "-"),
        wording.age(file.changed_at, report.at),
        str(file.tokens) if file.load == "start" else (f"({file.tokens})", "dim"),
        deadlines.blocks_in(file, report),
    )
    deadline = deadlines.pressing(file, report) if cells[-1][1] != "dim" else None
    blocks_at = report.at if file.blocked else deadline.at if deadline else file.blocks_at
    checked, changed = (-at.timestamp() if at else math.inf for at in (file.checked_at, file.changed_at))
    severity = file.severity[0] * 100 + file.severity[1]
    order = {0: severity, 4: checked, 5: changed, 6: file.tokens, 7: blocks_at.timestamp() if blocks_at else math.inf}
    return Row(file.name, cells, order)


def _sources(report: Report) -> list[Piece]:
    pieces: list[Piece] = []
    for source in sorted(report.sources, key=lambda source: not source.error):
        sign = ("✗ ", "bad") if source.error else ("✓ ", "good") if source.reachable else ("? ", "dim")
        verb, when = "last reached" if source.error else "reached", wording.age(source.checked_at, report.at)
        when = ago(source.checked_at, report.at) if source.error else when
        reached = f"{verb} {when}" if source.checked_at else "never reached"
        reached += f", pinned to {source.pinned}" if source.pinned else ""
        pieces += ["\n", sign, (source.name, "strong"), f"  {reached}  "]
        pieces.append((source.error, "bad", "i") if source.error else (f"{source.kind} at {source.url}", "dim"))
    return pieces[1:]
