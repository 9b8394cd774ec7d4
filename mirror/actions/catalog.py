"""The pages that a person can pick from: finding, reading and addressing them. Nothing here is recorded."""

import os
from collections.abc import Sequence
from pathlib import Path
from threading import Lock

from ...config.errors import UsageError, WikimemError
from ...config.refs import EVERYTHING, Ref, SourceSpec, is_url
from ...config.text import count
from .. import sources
from ..choose.fitting import Section, sections_of
from ..convert.anchors import section_at
from ..convert.sections import find_heading
from ..pages import Gone, Page
from ..sources.base import Answer, Browsable, Copyable, Deadline, Listed, PageRequest, Source, SourceError
from ..state.parts import cut
from ..sync.fetch import site_of
from ..workspace import Workspace
from .link import ref_for

_PATIENCE = 120


def page_of(ref: Ref) -> Ref:
    return ref._replace(section=None)


class Catalog:
    """Methods that say so ask a wiki, and may be called from several threads. The others use what has been read."""

    def __init__(self, workspace: Workspace, only: SourceSpec | None = None) -> None:
        """A workspace that is still being planned has `only` one source."""
        self.workspace, self._only = workspace, only
        self.sources = {only.name: only} if only else dict(workspace.settings.sources)
        """It gains the source of a pasted address."""
        self._connected: dict[str, Source] = {}
        self._turn = Lock()
        self._listed: dict[Ref, Listed] = {}
        self._pages: dict[Ref, tuple[Page, list[Section]]] = {}
        self._lines: dict[Ref, range] = {}

    @property
    def wikis(self) -> list[SourceSpec]:
        return [source for source in self.sources.values() if source.kind != "base"]

    def _source(self, name: str) -> Source:
        if name not in self._connected:
            self._connected[name] = sources.connect(site_of(self.workspace, self.sources[name]))
        return self._connected[name]

    def find(self, source: str, words: str) -> list[Ref]:
        """Ask the wiki for the pages with these words or, without any, for those most worth linking."""
        with self._turn:
            wiki, deadline = self._source(source), Deadline(_PATIENCE)
            if not isinstance(wiki, Browsable):
                return []
            found = wiki.search(words, deadline) if words else wiki.pages(deadline)
        pages = {Ref(source, page.name): page for page in found}
        self._listed = pages | self._listed if words else self._listed | pages  # Only a listing counts links.
        return list(pages)

    def all_titles(self, source: str) -> dict[str, str]:
        """Ask the wiki for every page that its offline copy would have. One that `find` left out goes by its name."""
        with self._turn:
            wiki = self._source(source)
            pages = list(wiki.listing(EVERYTHING, Deadline(_PATIENCE))) if isinstance(wiki, Copyable) else []
        refs = (Ref(source, page.name) for page in pages)
        return {ref.page: self.title(ref) if ref in self._listed else Path(ref.page).stem for ref in refs}

    def titled(self, words: str, among: Sequence[Ref]) -> list[Ref]:
        """Return the pages that have all the words, even unfinished, in their title or else in their name."""
        wanted = words.casefold().split()
        found = [ref for ref in among if all(word in f"{self.title(ref)} {ref.page}".casefold() for word in wanted)]
        return sorted(found, key=lambda ref: not all(word in self.title(ref).casefold() for word in wanted))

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
        """Keep the first text that was read of a page, so that what is ticked in it stays there."""
        if page_of(ref) not in self._pages:
            self._pages[page_of(ref)] = page, sections_of(page.text)

    def is_address(self, text: str) -> bool:
        """Return whether typed text is a URL, a reference or a page's path, and not words to search for."""
        source, colon, _ = text.partition(":")
        is_reference = colon and source.strip().casefold() in map(str.casefold, self.sources)
        is_path = Path(text).name != text and os.path.isfile(text.partition("#")[0])
        return bool(is_url(text) or is_reference or is_path)

    def locate(self, address: str) -> Ref:
        """Ask the wiki for the page or section at an address."""
        known = dict(self.sources)
        ref = ref_for(self.workspace, address, known)
        if self._only and ref.source != self._only.name:
            raise UsageError("That is a page of another wiki.", fix="Finish with this one, then press A to add it.")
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
        return self._pages[page_of(ref)][1] if self.page(ref) else []

    def text(self, ref: Ref) -> str:
        page = self.page(ref)
        return (page and cut(page.text, ref.section)) or ""

    def title(self, ref: Ref) -> str:
        known = self.page(ref) or self._listed.get(page_of(ref))
        return (known and known.title) or ref.page

    def popularity(self, ref: Ref) -> str:
        links = ref in self._listed and self._listed[ref].links
        return count(links, "backlink") if links else ""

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
            return not (one.section and other.section) or one == other
        a, b = self.lines(one), self.lines(other)
        return a.start < b.stop and b.start < a.stop

    def lines(self, ref: Ref) -> range:
        """Return the lines of a section in its page. There are none for a whole page, or one that is unread."""
        if ref not in self._lines and ref.section and (page := self.page(ref)):
            heading = find_heading(page.text, ref.section)
            self._lines[ref] = range(heading.start, heading.end) if heading else range(0)
        return self._lines.get(ref, range(0))
