"""What the agent has written down, tab by tab, and search: a list beside a preview."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.widgets import Input

from ...agent import notes
from ...agent.search.corpus import TEAM
from ...agent.share import consent
from ...agent.share.delivery import deliver
from ...config.errors import WikimemError
from ...config.text import count
from ...memory.disk import inside
from ...mirror.offline.store import searched
from ..base_app import BaseApp
from ..editing import edit_file
from ..flows import tasks
from ..flows.copying import refresh_copies
from ..keys import bind
from ..sheets.record import record
from ..sheets.rows import message
from ..tabs import TABS, TabContent, TabQuery, TabRow, preview, projects
from ..widgets.base import entitle
from ..widgets.styled_text import KeyBar, StyledText
from ..widgets.table import Row, Table
from ..widgets.viewer import Viewer
from ..wording import Piece
from .base import WIDE
from .dialogs import Confirm
from .list_screen import SORTING, ListScreen
from .page import open_page

_SEARCH = len(TABS) - 1


class NotesScreen(ListScreen):
    HELP = "The keys 1 to 9 open a tab. Dim entries are closed or superseded. D and > also act on marked tasks."
    AUTO_FOCUS = "Table"
    DEFAULT_CSS = """
    NotesScreen .heading { text-wrap: nowrap; }
    NotesScreen #preview { padding-left: 1; }
    NotesScreen #about { max-height: 4; padding-right: 1; }
    NotesScreen.-wide #about { margin-bottom: 1; max-height: 8; }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("right", "step(1)", "Next tab", show=True),
        bind("left", "step(-1)", "Previous tab"),
        bind("search", "search", "Search", "wikimem search QUERY", show=True),
        bind(f"tab-{_SEARCH + 1}", "search"),
        bind("find", "search"),
        bind("filter", "project", "Next project", "wikimem records --project P"),
        *SORTING,
        bind("go", "accept", "Read a page, archive a finding", "wikimem show PAGE, wikimem tidy"),
        bind("pull", "copy", "Refresh the wiki's offline copy", "wikimem pull"),
        bind("done", "done", "Close a task", "wikimem mark ID done"),
        bind("put-off", "put_off", "Put a task off", "wikimem mark ID --due DATE"),
        bind("push", "send", "Send the outbox", "wikimem share"),
        bind("edit", "edit", "Edit", "$EDITOR PATH", show=True),
        bind("reload", "reload", "Read the notes again"),
        bind("back", "leave", "Back", show=True),
        *(bind(f"tab-{n + 1}", f"tab({n})") for n in range(_SEARCH)),
    ]

    def __init__(self, query: str | None = None) -> None:
        """With a `query`, even an empty one, it opens at the search."""
        super().__init__()
        self._tab, self._words = 0 if query is None else _SEARCH, query or ""
        self._project: str | None = None
        self._found, self._items = TabContent(), dict[str, TabRow]()
        self._asking = 0
        """Counts the loads, so that a slow one cannot overwrite a later one."""
        self._tables = [Table(*tab.columns).add_class("panel") for tab in TABS]
        self._table = self._tables[0]
        self._tabs, self._remark = StyledText(classes="heading"), StyledText(classes="lead")
        self._search = Input(
            self._words, placeholder="Search the memory, the notes and the wiki", compact=True, id="search"
        )
        self._about, self._viewer = StyledText(id="about"), Viewer(delay=0.05, anchored=True)
        self._preview = Container(self._about, self._viewer, id="preview", classes="panel")
        self._keybar = KeyBar(self.hints)

    @property
    def _item(self) -> TabRow | None:
        return self._items.get(self._table.current or "")

    def compose(self) -> ComposeResult:
        yield self._tabs
        yield self._search
        yield self._remark
        yield Container(*self._tables, self._preview, classes="split")
        yield self._keybar

    def on_mount(self) -> None:
        self.action_tab(self._tab, to_input=not self._words)

    def on_resize(self) -> None:
        pieces: list[Piece] = []
        for n, tab in enumerate(TABS):
            key = str(n + 1)
            label = f"{key} {tab.name}" if self.app.size.width >= WIDE else tab.name
            pieces.append((f"[{label}]", "key", key) if n == self._tab else (f" {label} ", "dim", key))
        self._tabs.show(*pieces)

    def hints(self) -> Sequence[tuple[str, str]]:
        if self._search.has_focus:
            return [("enter", "Search"), ("escape", "To the list")]
        tab = TABS[self._tab]
        own = {"Tidy": [("enter", "Archive"), ("space", "Mark")], "Outbox": [("P", "Send")]}.get(tab.name, [])
        own += [("D", "Done"), ("greater_than_sign", "Put off")] if self._item and self._item.task else []
        own += [("enter", "Read the page")] if self._item and self._item.page else []
        own += [("p", "Refresh the copy")] if self._tab == _SEARCH and searched(self.app.workspace) else []
        return [*own, *([("f", "Project")] if tab.by_project else []), *super().hints()]

    def action_step(self, by: int) -> None:
        self.action_tab((self._tab + by) % len(TABS), to_input=False)

    def action_search(self) -> None:
        self.action_tab(_SEARCH)

    def action_tab(self, tab: int, *, to_input: bool = True) -> None:
        self._tab, self._table = tab, self._tables[tab]
        for table in self._tables:
            table.display = table is self._table
        self._search.display = tab == _SEARCH
        self.set_focus(self._search if tab == _SEARCH and to_input else self._table)
        self.on_resize()
        self._fill(TabContent(), empty="Reading…")
        self.action_reload()

    def action_reload(self) -> None:
        self._asking += 1
        self.app.start(partial(self._load, self._asking))

    async def _load(self, asking: int) -> None:
        tab, found = TABS[self._tab], TabContent()
        try:
            request = TabQuery(self.app.workspace, self._project, self._words)
            found = await self.app.jobs.run(partial(tab.load, request), "Reading")
        except WikimemError as error:
            self._project = None  # The project may no longer exist.
            found = TabContent(remark=f"{error.problem} Fix: {error.fix}")
        finally:
            if asking == self._asking and self.is_attached:
                self._fill(found, empty="" if found.remark else tab.empty)

    def _fill(self, found: TabContent, *, empty: str) -> None:
        self._found, self._items = found, {item.key: item for item in found.items}
        tab, table = TABS[self._tab], self._table
        table.empty = empty
        table.marked &= self._items.keys()
        table.fill([Row(item.key, item.cells) for item in self._items.values()])
        entitle(table, " · ".join(filter(None, (tab.name, found.project, str(len(self._items) or "")))))
        self._remark.show(*([(found.remark, "warn")] if found.remark else []))
        self.on_table_moved()

    def on_table_moved(self) -> None:
        item = self._item or TabRow("", ())
        entitle(self._preview, item.path or "")
        about, *advice = item.about.split("\n")
        self._about.show(*([(about, "strong")] if about else []), *((f"\n{line}", "dim") for line in advice))
        load = partial(preview, self.app.workspace, item.path, item.lines) if item.path else partial(message, "")
        load = partial(record, item.entry) if item.entry else load
        self._keybar.refresh()
        self._viewer.show(load, (item.path, item.lines))

    def on_table_chosen(self) -> None:
        self.action_accept()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        event.stop()
        self._words = event.value.strip()
        self.action_tab(_SEARCH, to_input=False)

    def action_leave(self) -> None:
        if self._search.has_focus:
            self.set_focus(self._table)
        else:
            self.close()

    def action_project(self) -> None:
        if TABS[self._tab].by_project:
            self.app.start(self._next_project)

    async def _next_project(self) -> None:
        """Select the next project. After the last comes None: all projects, or for a timeline the first."""
        names = [None, *await self.app.jobs.run(partial(projects, self.app.workspace), "Reading"), None]
        shown = self._found.project
        self._project = names[names.index(shown) + 1] if shown in names else None
        self.action_tab(self._tab)

    def action_done(self) -> None:
        self.app.start(self._change_tasks, tasks.close)

    def action_put_off(self) -> None:
        self.app.start(self._change_tasks, tasks.put_off)

    async def _change_tasks(self, flow: Callable[[BaseApp, Sequence[notes.Entry]], Awaitable[None]]) -> None:
        """Run a flow on the marked tasks, or else on the selected one."""
        keys = self._table.marked or {self._table.current}
        chosen = {row.task.id: row.task for key, row in self._items.items() if key in keys and row.task}
        if not chosen:
            self.app.tell("Select an open task, a reminder or a question first.")
            return
        try:
            await flow(self.app, list(chosen.values()))
        finally:
            self.action_reload()

    def action_accept(self) -> None:
        if self._found.tidying and self._item:
            self.app.start(self._archive, self._found.tidying, self._table.marked or {self._item.key})
        elif self._item and self._item.page:
            self.app.start(open_page, self.app, self._item.page, self._item.passage)
        elif self._item:
            self.set_focus(self._viewer)

    def action_copy(self) -> None:
        if self._tab == _SEARCH:
            self.app.start(self._copy)

    async def _copy(self) -> None:
        try:
            await refresh_copies(self.app)
        finally:
            if self.is_attached:
                self.action_reload()

    async def _archive(self, tidying: notes.Tidying, chosen: set[str]) -> None:
        app = self.app
        accepted = [finding for finding in tidying.findings if finding.id in chosen and finding.entry]
        if not accepted:
            app.tell("This is mended by hand. Press e to edit the file.")
            return
        what = accepted[0].message if len(accepted) == 1 else count(len(accepted), "finding")
        question = f"{what}\n\nWhat is archived moves to archive/ in the notes folder, and can still be searched."
        if await app.push_screen_wait(Confirm("Archive", question, "Archive")):
            try:
                ids = [finding.id for finding in accepted]
                moved = await app.jobs.run(partial(notes.archive, app.workspace, tidying, ids))
                app.tell(f"Moved to {', '.join(dict.fromkeys(moved))}.")
            finally:
                self.action_reload()

    def action_send(self) -> None:
        if TABS[self._tab].name == "Outbox":
            self.app.start(self._send)

    async def _send(self) -> None:
        app = self.app
        to = await app.jobs.run(partial(consent.destination, app.workspace))
        if not await app.jobs.run(partial(consent.is_given, to)):
            question = (
                f"This machine's summaries, diaries and records go to {to} from now on. "
                "Everyone who can read that repository can read them."
            )
            if not await app.push_screen_wait(Confirm("Share the notes", question, "Agree")):
                return
            await app.jobs.run(partial(consent.give, to))
        try:
            done = await app.jobs.run(partial(deliver, app.workspace), "Sharing")
        finally:
            self.action_reload()
        if done.held:
            app.tell_failure(*done.held[0])
        else:
            app.tell(f"Sent {count(len(done.sent), 'file')}, received {len(done.received)}.")
        await app.reload()

    def action_edit(self) -> None:
        if self._item and self._item.path:
            self.app.start(self._edit, self._item.path)

    async def _edit(self, path: str) -> None:
        root = self.app.workspace.root
        if path.startswith(TEAM) or not (root / path).is_file():
            self.app.tell("This is a copy of a wiki page or of a teammate's notes. It is edited where it comes from.")
            return
        edit_file(self.app, inside(root, root / path))
        self.action_reload()
