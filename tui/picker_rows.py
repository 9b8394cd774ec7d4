"""What the picker lists, in which order, and how a row and the meter read."""

from collections import Counter
from collections.abc import Iterator

from ..config.refs import Ref
from ..config.text import count, listed, tokens
from ..mirror.actions.catalog import page_of
from ..mirror.actions.selection import Load, Selection
from .widgets.table import Column, Row
from .wording import Piece

COLUMNS = (
    Column(""),
    Column("Page", 30),
    Column("Tokens", right=True),
    Column("File", 12),
    Column("Why", 16),
)
_MOST_PAGES = 200
"""A search finds the others."""
_BAR = 20
_LONGEST_NAME = 16
"""A file is named after its page, whose title needs the room more."""


class Listing:
    """The pages that concern the selection, then the wiki's others. Ticking moves no row."""

    def __init__(self, selection: Selection) -> None:
        self._selection, self._catalog = selection, selection.catalog
        self.words = ""
        self.found: dict[str, list[Ref]] = {}
        """The wikis' pages for the words that they were asked for. Those for no words are their main pages."""
        self.opened: set[Ref] = set()
        """The pages whose headings are shown."""
        self.refs: dict[str, Ref] = {}
        """What the rows stand for, by their keys."""
        self._first: list[Ref] = []
        self._namesakes: set[Ref] = set()
        """The pages that their title does not tell apart."""
        if selection.one_file:
            self.opened = {page_of(ref) for ref in (*selection.ticked, *selection.lost) if ref.section}
        self.regroup()

    def regroup(self, *first: Ref) -> None:
        """Bring these to the top, and then what is ticked or proposed. For a lost text, the proposals lead."""
        selection = self._selection
        lost = [ref for ref in selection.lost if self._catalog.page(ref)]
        stand_ins = list(selection.offers) if selection.lost else []
        self._first = [page_of(ref) for ref in (*first, *stand_ins, *lost, *selection.ticked, *selection.offers)]
        self.opened |= {page_of(ref) for ref in (*first, *stand_ins) if ref.section}

    def _pages(self) -> list[Ref]:
        pages = [*self._first, *self.found.get("", [])]
        if self.words:
            pages = [*self._catalog.titled(self.words, pages), *self.found.get(self.words, [])]
        return list(dict.fromkeys(pages))

    def rows(self, load: Load) -> list[Row]:
        pages = self._pages()[:_MOST_PAGES]
        titles = Counter(map(self._catalog.title, pages))
        self._namesakes = {page for page in pages if titles[self._catalog.title(page)] > 1}
        shown = [each for page in pages for each in self._with_headings(page, load)]
        self.refs = {row.key: ref for ref, row in shown}
        return [row for _, row in shown]

    def headings(self, page: Ref) -> list[tuple[Ref, int, int]]:
        """Return each heading's reference, depth and tokens. A title over the whole page is no choice of its own."""
        sections = self._catalog.sections(page)
        if sections and sections[0].text.strip() == self._catalog.text(page).strip():
            sections = sections if page._replace(section=sections[0].title) in self._selection.ticked else sections[1:]
        depths = [sum(each.lines.start in above.lines for above in sections) for each in sections]
        return [(page._replace(section=s.title), n, tokens(s.text)) for s, n in zip(sections, depths, strict=True)]

    def _with_headings(self, page: Ref, load: Load) -> Iterator[tuple[Ref, Row]]:
        catalog, pick = self._catalog, self._selection.pick_of(page)
        ticked = [ref for ref in pick.refs if page_of(ref) == page] if pick else []
        read, headings = catalog.page(page), self.headings(page)
        sign = "·" if read and not headings else "▾" if page in self.opened else "▸"
        size = str(tokens(read.text)) if read else (f"~{guess}" if (guess := catalog.estimate(page)) else "", "dim")
        tick, file = ("[ ]", "dim"), ("", "")
        if pick:
            tick = ("[x]" if page in ticked else "[-]", "good")
            if read and page not in ticked:
                size = f"{tokens(self._selection.text(ticked))}/{size}"
            way = {"digest": "digest: ", "on-demand": "on demand: "}.get(pick.how, "")
            label = way + (pick.name if len(pick.name) <= _LONGEST_NAME else f"{pick.name[: _LONGEST_NAME - 1]}…")
            file = (f"! {label}", "warn") if pick.name in load.left_out else (label, "")
        name = f" ({page.page})" if page in self._namesakes else ""
        title = (f"{sign} {catalog.title(page)}{name}", "strong" if pick else "")
        yield page, Row(str(page), (tick, title, size, file, self._why(page)))
        for ref, depth, length in headings if page in self.opened else ():
            is_inside = any(not other.section or catalog.lines(ref).start in catalog.lines(other) for other in ticked)
            tick = ("[x]", "good") if ref in ticked else ("[·]", "good") if is_inside else ("[ ]", "dim")
            title = (f"{'│ ' * depth}{ref.section}", "strong" if ref in ticked else "")
            yield ref, Row(str(ref), (tick, title, str(length), "", self._why(ref)))

    def _why(self, ref: Ref) -> tuple[str, str]:
        selection = self._selection
        if files := selection.linked_in(ref):
            return f"already in {listed(files)}", "warn"
        if ref in selection.offers:
            return selection.offers[ref].reason, ""
        return self._catalog.popularity(ref), "dim"


def meter(load: Load) -> list[Piece]:
    """A bar of what a start would load, and a warning for each file that would not fit."""
    full = round(_BAR * load.tokens / max(1, load.budget))
    pieces: list[Piece] = [("█" * full, "warn" if load.left_out else "good"), ("░" * (_BAR - full), "dim"), " "]
    pieces += [(f"{load.tokens} of {load.budget} tokens", "strong"), " at a start"]
    pieces += [(f", {load.for_map} kept for a wiki map", "dim")] if load.for_map else []
    if load.left_out:
        files = listed([f"{name} ({count(size, 'token')})" for name, size in load.left_out.items()])
        pieces.append((f"\n! Past the budget, and not loaded: {files}", "warn"))
    return pieces
