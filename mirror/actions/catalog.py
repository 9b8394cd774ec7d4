"""The pages that a person can pick from: finding, reading and addressing them. Nothing here is recorded."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from ...config.errors import WikimemError
from ...config.refs import Ref, SourceSpec, is_url
from ...config.text import count
from .. import sources
from ..choose.fitting import Section, sections_of
from ..convert.anchors import section_at
from ..convert.sections import find_heading
from ..pages import Gone, Page
from ..sources.base import Answer, Browsable, Deadline, Listed, PageRequest, Source, SourceError
from ..state.parts import cut
from ..sync.fetch import site_of
from ..workspace import Workspace
from .link import ref_for

_PATIENCE = 120


class Offer(NamedTuple):
    """A page or section that could be linked."""

    ref: Ref
    why: str = ""


def page_of(ref: Ref) -> Ref:
    return ref._replace(section=None)


class Catalog:
    """Methods that say so ask a wiki, and may be called from several threads. The others use what has been read."""

    def __init__(self, workspace: Workspace, known: Mapping[str, SourceSpec] | None = None) -> None:
        self.workspace = workspace
        own = {name: source for name, source in workspace.settings.sources.items() if source.kind != "base"}
        self.sources = dict(known or own)
        """It gains the source of a pasted address."""
        self._connected: dict[str, Source] = {}
        self._turn = Lock()
        self._listed: dict[Ref, Listed] = {}
        self._pages: dict[Ref, tuple[Page, list[Section]]] = {}

    def _source(self, name: str) -> Source:
        if name not in self._connected:
            self._connected[name] = sources.connect(site_of(self.workspace, self.sources[name]))
        return self._connected[name]

    def find(self, source: str, words: str) -> list[Offer]:
        """Ask the wiki for the pages with these words or, without any, for those most worth linking."""
        with self._turn:
            wiki, deadline = self._source(source), Deadline(_PATIENCE)
            if not isinstance(wiki, Browsable):
                return []
            found = wiki.search(words, deadline) if words else wiki.pages(deadline)
        pages = {Ref(source, page.name): page for page in found}
        self._listed = self._listed | {ref: page for ref, page in pages.items() if not words or ref not in self._listed}
        return [Offer(ref, _popularity(self._listed[ref])) for ref in pages]

    def titled(self, words: str) -> list[Offer]:
        """Return the pages seen so far that have all the words, even unfinished, in their title or name."""
        wanted = words.casefold().split()
        names = {ref: f"{self.title(ref)} {ref.page}".casefold() for ref in self._listed | self._pages}
        found = [ref for ref, name in names.items() if all(word in name for word in wanted)]
        found.sort(key=lambda ref: not all(word in self.title(ref).casefold() for word in wanted))
        return [Offer(ref, _popularity(self._listed[ref]) if ref in self._listed else "") for ref in found]

    def read(self, ref: Ref) -> Page:
        """Return the reference's whole page. The wiki is asked once."""
        answer = self.page(ref) or self.read_all([ref]).get(ref.page)
        if isinstance(answer, SourceError):
            raise answer
        if not isinstance(answer, Page):
            why = answer.reason if isinstance(answer, Gone) else "the wiki did not answer for it"
            raise WikimemError(f"{ref.page} cannot be read: {why.rstrip('.')}.", fix="Pick another page.")
        return answer

    def read_all(self, refs: Sequence[Ref]) -> dict[str, Answer]:
        """Ask one wiki for several pages at once, and return its answers by their names."""
        if not refs:
            return {}
        source, wanted = refs[0].source, [PageRequest(name) for name in dict.fromkeys(ref.page for ref in refs)]
        with self._turn:
            answers = dict(self._source(source).fetch(wanted, Deadline(_PATIENCE)))
            for name, answer in answers.items():
                if isinstance(answer, Page):
                    self.keep(Ref(source, name), answer)
        return answers

    def keep(self, ref: Ref, page: Page) -> None:
        self._pages = self._pages | {page_of(ref): (page, sections_of(page.text))}  # Others may be iterating over it.

    def is_address(self, text: str) -> bool:
        """Return whether typed text is a URL, a reference or a page's path, and not words to search for."""
        source, colon, _ = text.partition(":")
        is_reference = colon and source.strip().casefold() in map(str.casefold, self.sources)
        return bool(is_url(text) or is_reference or (Path(text).name != text and "." in text))

    def locate(self, address: str) -> Ref:
        """Ask the wiki for the page or section at an address."""
        known = dict(self.sources)
        ref = ref_for(self.workspace, address, known)
        self.sources = known
        page = self.read(ref)
        if not ref.section:
            return ref
        if not (heading := find_heading(page.text, section_at(ref.section, page))):
            raise WikimemError(f"{page_of(ref)} has no section {ref.section!r}.", fix="Leave out the # and the rest.")
        return ref._replace(section=heading.title)

    def page(self, ref: Ref) -> Page | None:
        return self._pages.get(page_of(ref), (None,))[0]

    def sections(self, ref: Ref) -> list[Section]:
        return self._pages.get(page_of(ref), (None, []))[1]

    def text(self, ref: Ref) -> str:
        page = self.page(ref)
        return (page and cut(page.text, ref.section)) or ""

    def title(self, ref: Ref) -> str:
        known = self.page(ref) or self._listed.get(page_of(ref))
        return (known and known.title) or ref.page

    def estimate(self, ref: Ref) -> int | None:
        """Return the tokens of an unread page's source, if the wiki lists its size."""
        size = ref in self._listed and self._listed[ref].size
        return size // 4 if size else None

    def overlap(self, one: Ref, other: Ref) -> bool:
        """Return whether linking both would repeat text. A page may have two names, so its text identifies it."""
        first, second = self.page(one), self.page(other)
        if page_of(one) != page_of(other) and not (first and second and first.text == second.text):
            return False
        if not (first and one.section and other.section):
            return True
        a, b = find_heading(first.text, one.section), find_heading(first.text, other.section)
        return bool(a and b and a.start < b.end and b.start < a.end)


def _popularity(page: Listed) -> str:
    return f"linked from {count(page.links, 'page')}" if page.links else ""
