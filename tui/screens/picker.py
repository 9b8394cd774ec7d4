"""The wizard's second step: search and preview a wiki's pages, and pick them for the files."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.widgets import Input

from ...config.errors import UsageError
from ...config.refs import Ref, without_password
from ...config.settings_file import file_name
from ...config.text import count, tokens
from ...mirror import pages
from ...mirror.actions.init import SOURCE_NAME, Setup
from ...mirror.choose.fitting import Pick, fitted
from ...mirror.choose.names import name_for
from ...mirror.sources.base import Located
from ..flows.browsing import find_pages, read_page
from ..keys import bind
from ..sheets import Sheet
from ..sheets.files import content
from ..widgets.base import entitle
from ..widgets.styled_text import KeyBar, StyledText
from ..widgets.table import Column, Row, Table
from ..widgets.viewer import Viewer
from .base import BaseScreen
from .dialogs import Ask


class Picker(BaseScreen[None]):
    HELP = "A page loads whole, by its best sections, as a digest that somebody writes, or only on demand."
    AUTO_FOCUS = "#pages"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("mark", "pick", "Pick", show=True),
        bind("save", "create", "Create and pull", "wikimem init SOURCE --yes", show=True),
        bind("search", "search", "Search", show=True),
        bind("load", "mode", "Load as", "wikimem link FILE --mode, --load", show=True),
        bind("edit", "rename", "Rename", show=True),
        bind("back", "leave", "Back", show=True),
    ]

    def __init__(
        self, setup: Setup, located: Located, picks: Sequence[Pick], create: Callable[[Sequence[Pick]], Awaitable[None]]
    ) -> None:
        super().__init__()
        self._setup, self._site, self._create = setup, setup.site(located), create
        self._picks = {pick.refs[0].page: pick for pick in picks}
        self._titles = {page: pick.title for page, pick in self._picks.items()}
        self._listed, self._words = list(self._picks), ""
        self._pages: dict[str, pages.Page] = {}
        columns = (Column(" "), Column("Page", 12), Column("File", 10), Column("As"), Column("Tokens", right=True))
        self._table, self._viewer = Table(*columns, id="pages", empty="No page was found."), Viewer(delay=0.1)
        self._search = Input(placeholder="/ searches the wiki", compact=True, id="search")

    def compose(self) -> ComposeResult:
        where = f"  {self._site.kind} at {without_password(self._site.url)}"
        yield StyledText(("Pick the pages", "strong"), where, classes="heading")
        yield self._search
        yield Container(self._table.add_class("panel"), self._viewer.add_class("panel"), classes="split")
        yield KeyBar(self.hints)

    def on_mount(self) -> None:
        self._draw()
        self.app.start(self._find)

    def _draw(self, at: str | None = None) -> None:
        def row(page: str) -> Row:
            if pick := self._picks.get(page):
                return Row(page, (("✓", "good"), (self._titles[page], "strong"), pick.name, pick.how, str(pick.tokens)))
            return Row(page, (("·", "dim"), self._titles[page], "", "", ""))

        self._table.fill([row(page) for page in self._listed], at=at)
        whole = sum(pick.tokens for pick in self._picks.values() if pick.how == "whole")
        room = f"{whole} of {self._setup.workspace.settings.budget} tokens load whole"
        entitle(self._table, f"{count(len(self._picks), 'page')} picked", room)

    async def _find(self) -> None:
        asked = None
        while asked != self._words:
            asked = self._words
            found = await self.app.jobs.run(partial(find_pages, self._site, asked), "Searching")
            self._titles = {page.name: page.title for page in found} | self._titles
            names = [page.name for page in found]
            self._listed = list(dict.fromkeys([*names, *self._picks] if asked else [*self._picks, *names]))
            self._draw(at=names[0] if asked and names else None)
            if asked and not names:
                self.app.tell(f"The wiki found no page for “{asked}”.")

    def _page(self, name: str) -> pages.Page:
        if name not in self._pages:
            self._pages[name] = read_page(self._site, name)
        return self._pages[name]

    def _preview(self, name: str) -> Sheet:
        return content(self._page(name).text)

    def on_table_moved(self) -> None:
        if name := self._table.current:
            entitle(self._viewer, self._titles[name])
            self._viewer.show(partial(self._preview, name), doing="Reading the page")

    def on_table_chosen(self) -> None:
        self.action_pick()

    def action_search(self) -> None:
        self.set_focus(self._search)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._words = event.value.strip()
        self.set_focus(self._table)
        self.app.start(self._find)

    def action_leave(self) -> None:
        if self._search.has_focus:
            self.set_focus(self._table)
        else:
            self.close()

    def action_pick(self) -> None:
        name = self._table.current
        if name and self._picks.pop(name, None):
            self._draw()
        elif name:
            self.app.start(partial(self._add, name))

    def _taken(self) -> list[str]:
        return [*self._setup.adopted, *(pick.name for pick in self._picks.values())]

    async def _add(self, name: str) -> None:
        page = await self.app.jobs.run(partial(self._page, name), "Reading the page")
        pick = Pick(name_for(page.title, self._taken()), (Ref(SOURCE_NAME, name),), page.title, tokens(page.text))
        used = sum(other.tokens for other in self._picks.values() if other.how == "whole")
        self._picks[name] = fitted([pick], [page.text], self._setup.room - used, self._setup.stack)[0]
        self._draw()

    def _picked(self) -> Pick | None:
        if not (pick := self._picks.get(self._table.current or "")):
            self.app.tell("Pick the page first, with space.")
        return pick

    def action_mode(self) -> None:
        if pick := self._picked():
            ways = ["whole", *(["sections"] if pick.sections else []), "digest", "on-demand"]
            self._picks[pick.refs[0].page] = pick._replace(how=ways[(ways.index(pick.how) + 1) % len(ways)])
            self._draw()

    def action_rename(self) -> None:
        if not (pick := self._picked()):
            return

        async def rename(text: str) -> None:
            name = file_name(text.removesuffix(".md"))
            if name.casefold() in {other.casefold() for other in ("index", *self._taken()) if other != pick.name}:
                raise UsageError(f"There is a file named {name} already.", fix="Choose another name.")
            self._picks[pick.refs[0].page] = pick._replace(name=name)
            self._draw()

        self.app.push_screen(Ask(f"File for {pick.title}", "Its name, without .md:", rename, value=pick.name))

    def action_create(self) -> None:
        if self._picks:
            self.app.start(self._create, list(self._picks.values()))
        else:
            self.app.tell("Pick at least one page, with space.")
