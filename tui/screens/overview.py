"""The first screen: the verdict, the files worst first, and the selected file."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.actions import SkipAction
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container

from ...mirror.report import FileReport, Finding, Report
from .. import wording
from ..filters import FILTERS, identities, matches
from ..remedies import remedy_for
from ..sheets import files as sheets
from ..widgets.base import entitle
from ..widgets.styled_text import KeyBar, StyledText
from ..widgets.table import Column, Row, Table
from ..widgets.verdict import Notices, VerdictBar, told
from ..widgets.viewer import Viewer
from ..wording import Piece
from .file_screen import FileScreen

if TYPE_CHECKING:
    from textual.widgets import Input

    from ..sheets import Sheet

_TABS = ("Content", "Changes", "History")
_COLUMNS = (
    Column("State"),
    Column("File", 12),
    Column("Owner", 8),
    Column("From", 8),
    Column("Confirmed", right=True),
    Column("Changed", right=True),
    Column("Tokens", right=True),
)


class Overview(FileScreen):
    HELP = "✗ blocks a start, ! is a warning, ~ is allowed for now. Tokens in brackets load only on demand."
    AUTO_FOCUS = "#files"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("r", "app.review", "Review", tooltip="wikimem status"),
        Binding("enter", "fix", "Fix the worst finding", show=False),
        Binding("f", "filter", "Filter"),
        Binding("m", "notes", "Notes, tasks and search", show=False, tooltip="wikimem search, tasks, tidy"),
        Binding("slash", "search", "Search", priority=True),  # Or text typed right after it would act as keys.
        Binding("space", "mark", "Mark, to own or push several", show=False),
        Binding("1", "tab(0)", "Show the content", show=False, tooltip="wikimem show FILE"),
        Binding("2", "tab(1)", "Show the changes", show=False, tooltip="wikimem diff FILE"),
        Binding("3", "tab(2)", "Show the history", show=False, tooltip="wikimem log FILE"),
        Binding("z", "zoom", "Zoom"),
        Binding("i", "details", "Sources and notes in full", show=False, tooltip="wikimem status"),
        Binding("R", "app.ask_wiki", "Ask the wiki again", show=False, tooltip="wikimem check --no-pull"),
        Binding("A", "add", "Add a file", show=False, tooltip="wikimem link FILE REF"),
        Binding("t", "app.toggle_dark", "Light or dark", show=False),
        Binding("q", "app.quit", "Quit"),
        Binding("escape", "clear", show=False),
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
        yield Container(Container(self._table, self._facts, self._sources, id="list"), self._detail, id="body")
        yield self._keybar

    def on_mount(self) -> None:
        self._sources.border_title = "Sources"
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
            return [("enter", "Keep the search"), ("escape", "Clear")]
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
        file = self._file
        self._viewer.display = bool(file)
        if not file:
            entitle(self._detail, "")
            self._findings.show()
            self._tabs.show()
            self._facts.show()
            return
        owner = f"owner from {file.owner_origin}" if file.owner else ""
        entitle(self._detail, file.path, " · ".join(filter(None, (file.mode, owner))))
        entitle(self._facts, f"About {file.name}")
        self._facts.show(*wording.facts(file, self.app.workspace.settings.budget))
        findings = [piece for finding in wording.worst_first(file.findings) for piece in ("\n", *told(file, finding))]
        self._findings.show(*findings[1:])
        differs = file.has("conflict", "behind", "held", "edited")
        tab = int(differs) if self._tab is None else self._tab
        self._tabs.show(*(piece for n, name in enumerate(_TABS) for piece in _tab(n, name, n == tab)))
        loads: tuple[Callable[[], Sheet], ...] = (
            partial(sheets.content, file.body),
            partial(sheets.changes, self.app.workspace, file, True),
            partial(sheets.log, self.app.workspace, file.name),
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

    def action_mark(self) -> None:
        self._table.toggle_mark()
        self._table.action_scroll_down()

    def action_add(self) -> None:
        from ..flows.files import link

        self.app.start(link, self.app, [])

    def action_notes(self) -> None:
        from .notes import NotesScreen

        self.app.push_screen(NotesScreen())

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

        if self._search and self.focused is self._search:
            raise SkipAction  # The slash is part of the text.
        self.remove_class("-zoomed")
        if not self._search:
            self._search = Input(placeholder="Search names, owners, pages and text", compact=True, id="search")
            await self.query_one("#list").mount(self._search, before=0)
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


def _tab(n: int, name: str, is_open: bool) -> list[Piece]:
    key = str(n + 1)
    return [(f"[{key} {name}]", "key", key) if is_open else (f" {key} {name} ", "dim", key), " "]


def _row(file: FileReport, report: Report) -> Row:
    cells = (
        wording.state(file),
        (file.name, "strong"),
        file.owner or ("-", "dim"),
        (wording.origin(file), "dim"),
        wording.age(file.checked_at, report.at, "never" if file.links else "-"),
        wording.age(file.touched_at, report.at),
        str(file.tokens) if file.load == "start" else (f"({file.tokens})", "dim"),
    )
    return Row(file.name, cells)


def _sources(report: Report) -> list[Piece]:
    pieces: list[Piece] = []
    for source in sorted(report.sources, key=lambda source: not source.error):
        sign = ("✗ ", "bad") if source.error else ("✓ ", "good") if source.reachable else ("? ", "dim")
        reached = f"reached {wording.age(source.checked_at, report.at)}" if source.checked_at else "never reached"
        pieces += ["\n", sign, (source.name, "strong"), f"  {reached}  "]
        pieces.append((source.error, "bad", "i") if source.error else (f"{source.kind} at {source.url}", "dim"))
    return pieces[1:]
