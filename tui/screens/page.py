"""Any page of a wiki, to read. No memory file changes."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from ...agent.pages import facts_of, remarks_on
from ...agent.search.passages import readable
from ...config.refs import is_url, source_of
from ...mirror.actions.read_page import PageText, read_page
from ..base_app import BaseApp
from ..flows.origins import open_in_browser
from ..keys import bind
from ..sheets.page import MarkdownSheet, OpenedAt, links_in
from ..widgets.styled_text import KeyBar, StyledText
from ..widgets.table import Column, Row
from ..widgets.viewer import Viewer
from .base import BaseScreen
from .dialogs import Choose


async def open_page(app: BaseApp, address: str, passage: str = "") -> None:
    """Read a page as `wikimem show` does, and show it from `passage` on, unless the person has moved on meanwhile."""

    def read() -> PageText:
        page = read_page(app.workspace, address)
        return page._replace(text="\n".join(readable(page.text, has_header=False).lines))

    asked_from = app.screen
    page = await app.jobs.run(read, "Reading the page")
    if app.screen is asked_from:
        app.push_screen(PageScreen(page, passage))


class PageScreen(BaseScreen[None]):
    HELP = "The wiki's present text, or the offline copy if the wiki is silent. Secrets and hidden text are left out."
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("go", "links", "Follow a link", "wikimem show SOURCE:PAGE", show=True),
        bind("browse", "browse", "Browser", show=True),
        bind("back", "back", "Back", show=True),
    ]

    def __init__(self, page: PageText, passage: str = "") -> None:
        super().__init__()
        self._page, self._passage, self._viewer = page, passage, Viewer()

    def compose(self) -> ComposeResult:
        (name, *facts), remarks = facts_of(self._page), remarks_on(self._page)
        stale = [("STALE  ", "bad")] if self._page.stale else []
        yield StyledText(*stale, (name, "strong"), (f"  {' · '.join(facts)}", "dim"), classes="heading")
        yield StyledText(*([("\n".join(remarks), "warn")] if remarks else []), classes="lead")
        yield self._viewer.add_class("panel")
        yield KeyBar(self.hints)

    def on_mount(self) -> None:
        self._viewer.show(partial(OpenedAt, MarkdownSheet(self._page.text), self._passage))

    def hints(self) -> Sequence[tuple[str, str]]:
        return [*super().hints(), ("j", "Down"), ("k", "Up")]

    def action_browse(self) -> None:
        self.app.start(self._browse)

    async def _browse(self) -> None:
        open_in_browser(self.app, [self._page.url], "This page has no address.")

    def action_links(self) -> None:
        self.app.start(self._follow)

    async def _follow(self) -> None:
        links = await self.app.jobs.run(partial(links_in, self._page.text))
        if not links:
            self.app.tell("This page links to no other.")
            return
        rows = [Row(address, (text, (address, "dim"))) for address, text in links.items()]
        address = await self.app.push_screen_wait(Choose("Links", (Column("", 16), Column("", 16)), rows, go="Open"))
        if address and is_url(address) and not source_of(address, self.app.workspace.settings.sources.values()):
            open_in_browser(self.app, [address], "")
        elif address:
            await open_page(self.app, address)
