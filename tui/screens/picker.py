"""Search a wiki, read its pages, and tick pages or headings: for a new workspace, for new files, or to relink one."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.widgets import Input

from ...config.errors import WikimemError
from ...config.refs import Ref, without_password
from ...config.text import count, listed
from ...mirror.actions.catalog import page_of
from ...mirror.actions.selection import Selection
from ...mirror.choose.fitting import Pick
from ..jobs import explained
from ..keys import bind
from ..picker_rows import COLUMNS, Listing, meter
from ..sheets.files import content
from ..sheets.rows import message
from ..widgets.base import entitle
from ..widgets.styled_text import KeyBar, StyledText
from ..widgets.table import Table
from ..widgets.viewer import Viewer
from ..wording import Piece
from .base import BaseScreen
from .dialogs import Ask, Confirm

_TYPING, _MOVING = 0.25, 0.1
"""The seconds for which the words or the cursor must rest before the wiki is asked."""


class _Tree(Table):
    def sort(self, column: int | None) -> None:
        """Sorting would part the headings from their pages."""


class Picker(BaseScreen[None]):
    HELP = (
        "[x] is ticked, [-] has some headings ticked, and [·] comes with what is ticked above it. ~ marks an estimate. "
        "The search also takes a page's URL or path, or SOURCE:PAGE#HEADING. Nothing is written before you save."
    )
    AUTO_FOCUS = "#pages"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("mark", "tick", "Tick", show=True),
        bind("right", "open", "Headings", show=True),
        bind("left", "fold", "Hide the headings"),
        bind("search", "search", "Search", show=True),
        bind("save", "save", "Save", "wikimem link FILE REF...", show=True),
        bind("load", "load", "Load as", "wikimem link FILE --mode, --load", show=True),
        bind("edit", "rename", "Rename", show=True),
        bind("back", "leave", "Back", show=True),
        bind("down", "move(1)"),
        bind("up", "move(-1)"),
    ]

    def __init__(self, title: str, selection: Selection, save: Callable[[], Awaitable[object]]) -> None:
        """The screen closes once `save` has succeeded."""
        super().__init__()
        self._heading, self._selection, self._catalog, self._save = title, selection, selection.catalog, save
        self._listing, self._load = Listing(selection), selection.load()
        self._failures: dict[Ref | str, WikimemError] = {}
        """Why a page could not be read, or some words not be searched for."""
        self._turn = asyncio.Lock()
        """Keys do not wait for a wiki, so this keeps their effects in order: a save comes after the ticks before it."""
        self._is_changed = self._is_saved = False
        self._shown: object = None
        self._table, self._viewer = _Tree(*COLUMNS, id="pages"), Viewer(id="preview")
        self._meter, self._notes = StyledText(classes="lead"), StyledText(classes="lead")
        self._search = Input(placeholder="/ searches the wiki, or takes a page's address", compact=True, id="search")

    def compose(self) -> ComposeResult:
        where = ", ".join(f"{source.kind} at {without_password(source.url)}" for source in self._catalog.wikis)
        yield StyledText((self._heading, "strong"), (f"  {where}", "dim"), classes="heading")
        yield from (self._meter, self._notes, self._search)
        yield Container(self._table.add_class("panel"), self._viewer.add_class("panel"), classes="split")
        yield KeyBar(self.hints)

    def on_mount(self) -> None:
        self._draw(at=self._opening())
        self.app.start(self._look_around, in_background=True)
        if not self._catalog.wikis:
            self.action_search()

    def keys(self) -> list[Binding]:
        """How a file loads and what it is called are only chosen here for a new one."""
        bindings = super().keys()
        return [each for each in bindings if not (self._selection.one_file and each.id in ("load", "edit"))]

    def hints(self) -> Sequence[tuple[str, str]]:
        if not self._search.has_focus:
            return super().hints()
        go = "Tick that page" if self._catalog.is_address(self._listing.words) else "To the list"
        return [("enter", go), ("down", "Next"), ("ctrl+s", "Save"), ("escape", "Clear")]

    @property
    def _ref(self) -> Ref | None:
        return self._listing.refs.get(self._table.current or "")

    def _opening(self) -> Ref | None:
        selection = self._selection
        return next(iter((*selection.offers, *selection.ticked)), None) if selection.one_file else None

    def _draw(self, at: Ref | None = None, *, from_the_top: bool = False) -> None:
        if not self.is_attached:
            return
        selection, words = self._selection, self._listing.words
        rows = self._listing.rows(self._load)
        self._table.empty = self._nothing_listed()
        self._table.fill(rows, at=str(at) if at else rows[0].key if from_the_top and rows else None)
        ticked = count(len(selection.ticked), "part") if selection.one_file else count(len(selection.picks), "file")
        entitle(self._table, f"Pages with “{without_password(words)}”" if words else "Pages", f"{ticked} ticked")
        self._meter.show(*meter(self._load))
        notes: list[Piece] = []
        for ref in selection.lost:
            fate = "Tick what takes its place." if ref in selection.dropped else "What is ticked takes its place."
            notes += ["\n", (f"✗ {ref} is gone.", "bad"), f" {fate}"]
        if failure := self._failures.get(words):
            notes += ["\n", (f"✗ {failure.problem}", "bad"), f" Fix: {failure.fix}"]
        self._notes.show(*notes[1:])
        self.query(KeyBar).refresh()
        self._preview()

    def _nothing_listed(self) -> str:
        words = self._listing.words
        if self._catalog.is_address(words):
            return "Enter ticks the page at this address."
        if words not in self._listing.found and words not in self._failures:
            return "Searching…"
        return "No page has these words." if words else "No page is listed. Paste a page's address into the search."

    def _preview(self) -> None:
        ref = self._ref
        page, failure = (self._catalog.page(ref), self._failures.get(page_of(ref))) if ref else (None, None)
        offer = self._selection.offers.get(ref) if ref else None
        entitle(self._viewer, str(ref or ""), offer.reason if offer else "")
        if self._shown != (shown := (ref, bool(page), failure)):
            self._shown = shown
            waiting = f"{failure.problem}\nFix: {failure.fix}" if failure else "Reading the page…" * bool(ref)
            self._viewer.show(partial(content, self._catalog.text(ref)) if ref and page else partial(message, waiting))
        if self._unread():
            self.app.start(self._read_ahead, in_background=True)

    def _unread(self) -> Ref | None:
        ref = self._ref if self.is_attached else None
        return ref if ref and not self._catalog.page(ref) and page_of(ref) not in self._failures else None

    async def _read_ahead(self) -> None:
        while ref := self._unread():
            await self.app.jobs.pause(_MOVING)
            if ref == self._ref:
                try:
                    await self._read(ref)
                except Exception as error:
                    self._failures[page_of(ref)] = explained(error)
                self._draw()

    async def _read(self, ref: Ref) -> None:
        if not self._catalog.page(ref):
            await self.app.jobs.run(partial(self._catalog.read, ref), "Reading the page")

    async def _find(self, words: str) -> None:
        """Ask every wiki. One that fails is named, and does not hide what the others found."""
        found: list[Ref] = []
        for source in self._catalog.wikis:
            try:
                found += await self.app.jobs.run(partial(self._selection.find, source.name, words), "Searching")
            except Exception as error:
                self._failures[words] = explained(error)
        self._listing.found[words], self._load = found, self._selection.load()
        self._draw()

    async def _look_around(self) -> None:
        """On a large wiki each step takes seconds, so the search for a lost text goes first."""
        steps = (partial(self._find, ""), self._propose)
        for step in reversed(steps) if self._selection.lost else steps:
            if self.is_attached:
                await step()

    async def _propose(self) -> None:
        try:
            offers = await self.app.jobs.run(self._selection.look_for_offers, "Looking for pages to propose")
        except Exception as error:
            self._failures.setdefault("", explained(error))
            self._draw()
            return
        async with self._turn:
            if offers and not self._is_saved:
                self._selection.offer(offers)
                self._load = self._selection.load()
                self._listing.regroup()
                is_at_rest = not (self._is_changed or self._listing.words or self._table.cursor)
                self._draw(at=self._opening() if is_at_rest else None, from_the_top=is_at_rest)

    async def _follow_words(self) -> None:
        listing = self._listing
        while (words := listing.words) and words not in listing.found and not self._catalog.is_address(words):
            await self.app.jobs.pause(_TYPING)
            if words == listing.words:
                await self._find(words)

    def on_input_changed(self, event: Input.Changed) -> None:
        if (words := event.value.strip()) == self._listing.words:
            return
        if words and self._failures.pop(words, None):
            self._listing.found.pop(words, None)
        self._listing.words = words
        if not words:
            self._listing.regroup()
        self._draw(from_the_top=bool(words))
        self.app.start(self._follow_words, in_background=True)

    def on_input_submitted(self) -> None:
        if self._catalog.is_address(self._listing.words):
            self._in_turn(partial(self._tick_address, self._listing.words))
        else:
            self.set_focus(self._table)

    def on_table_moved(self) -> None:
        self._preview()

    def on_table_chosen(self) -> None:
        self.action_tick()

    def action_move(self, step: int) -> None:
        self._table.move(self._table.cursor + step)

    def action_search(self) -> None:
        self.set_focus(self._search)

    def action_leave(self) -> None:
        if self._search.has_focus or self._listing.words:
            self._search.value = ""
            self.set_focus(self._table)
        else:
            self.action_back()

    async def may_discard(self) -> bool:
        question = Confirm("Leave without saving", "What you have ticked is not saved.", "Leave")
        return self._is_saved or not self._is_changed or bool(await self.app.push_screen_wait(question))

    def _in_turn(self, step: Callable[[], Awaitable[object]]) -> None:
        async def flow() -> None:
            with self.app.jobs.waiting() if self._turn.locked() else nullcontext():
                await self._turn.acquire()
            try:
                if self.is_attached and not self._is_saved:
                    await step()
            finally:
                self._turn.release()

        self.app.start(flow)

    def _changed(self, at: Ref | None = None) -> None:
        self._is_changed, self._load = True, self._selection.load()
        self._draw(at)

    def action_tick(self) -> None:
        if ref := self._ref:
            self._in_turn(partial(self._tick, ref))

    async def _tick(self, ref: Ref) -> None:
        if ref not in self._selection.ticked:
            await self._read(ref)
        self._selection.toggle(ref)
        self._changed()

    async def _tick_address(self, address: str) -> None:
        ref = await self.app.jobs.run(partial(self._catalog.locate, address), "Reading the page")
        if not ref.section and ref not in self._selection.ticked and self._selection.pick_of(ref):
            self._selection.toggle(ref)  # This only unticks its headings.
        if ref not in self._selection.ticked:
            self._selection.toggle(ref)
        self._listing.words = self._search.value = ""
        self._listing.regroup(ref)
        self.set_focus(self._table)
        self._changed(at=ref)

    def action_open(self) -> None:
        if (ref := self._ref) and not ref.section:
            self._in_turn(partial(self._open, ref))

    async def _open(self, page: Ref) -> None:
        await self._read(page)
        self._listing.opened.add(page)
        self._draw()
        if not self._listing.headings(page):
            self.app.tell("This page has no headings to choose from.")

    def action_fold(self) -> None:
        if ref := self._ref:
            self._listing.opened.discard(page_of(ref))
            self._draw(at=page_of(ref))

    def _with_file(self, step: Callable[[Pick], Awaitable[None]]) -> None:
        async def on(ref: Ref) -> None:
            if pick := self._selection.pick_of(ref):
                await step(pick)
            else:
                self.app.tell("Tick the page first, with space.")

        if self._ref and not self._selection.one_file:
            self._in_turn(partial(on, self._ref))

    def action_load(self) -> None:
        async def step(pick: Pick) -> None:
            self._selection.load_differently(pick)
            self._changed()

        self._with_file(step)

    def action_rename(self) -> None:
        async def step(pick: Pick) -> None:
            async def rename(text: str) -> None:
                self._selection.rename(pick, text.removesuffix(".md"))
                self._changed()

            question = Ask(f"File for {pick.title}", "Its name, without .md:", rename, value=pick.name)
            await self.app.push_screen_wait(question)

        self._with_file(step)

    def action_save(self) -> None:
        self._in_turn(self._finish)

    async def _finish(self) -> None:
        selection = self._selection
        if not selection.picks:
            self.app.tell("Tick at least one page or heading, with space.")
            return
        if dropped := [str(ref) for ref in selection.dropped]:
            about = f"Nothing is ticked in place of {listed(dropped)}. Its text will only be in the history."
            if not await self.app.push_screen_wait(Confirm("Drop what is gone", about, "Drop it")):
                return
        await self._save()
        self._is_saved = True
        self.close()
