"""Read any page of a source: from the wiki, or from this machine if the wiki is silent."""

import re
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple
from urllib.parse import unquote

from ...config.errors import UsageError, WikimemError, bad_input_as, command
from ...config.refs import EVERYTHING, Ref, is_url, parse_ref, pinned_commit
from ...config.settings import FILE_NAME, FileSpec
from ...config.settings_file import nearest
from .. import sources
from ..convert.anchors import section_at
from ..convert.sections import headings
from ..offline.linked import Linked, spelling, spellings
from ..offline.store import Entry, copies
from ..offline.writer import entry_of, has_text, withhold
from ..pages import Gone, Page
from ..plan.holds import reasons_to_hold, safe_to_show
from ..sources.base import Answer, Deadline, Denied, PageRequest, SourceError
from ..state.parts import cut
from ..state.records import Records, page_key
from ..sync.fetch import FetchRequest, ask, site_of
from ..sync.run import status
from ..workspace import Workspace
from .searchable import searchable

_PATIENCE = 15
_WITH_LINE = re.compile(r"(.+):(\d{1,9})")


class PageText(NamedTuple):
    """A page or one of its sections. Times are seconds since the epoch."""

    ref: Ref
    text: str
    """Without secrets and hidden text."""
    owner: str | None
    url: str | None
    changed_at: float | None
    checked_at: float | None
    stale: bool
    withdrawn: str | None = None
    silence: str | None = None
    """Why the wiki gave no answer, if this is the text that this machine last saw."""
    file: str | None = None
    """The memory file whose text this is, because the page may hold text that no person has accepted."""
    line: int = 0
    """The line that the address named, as a search hit's does."""
    title: str = ""
    pinned: str | None = None


def names_a_page(workspace: Workspace, address: str) -> bool:
    """Return whether `address` is a reference, a URL or a mirror's link into a folder source, and not a file."""
    prefix, colon, rest = address.partition(":")
    if colon and prefix.casefold() in map(str.casefold, workspace.settings.sources):
        return True
    is_file = rest.isdecimal() or not re.fullmatch(r"[\w.-]{2,}", prefix)  # PATH:LINE, or a Windows drive.
    return bool(colon and not is_file) or _in_folder(workspace, address) is not None


def read_page(workspace: Workspace, address: str, *, confined: bool = False) -> PageText:
    """Return the page at `SOURCE:PAGE[#Heading]` or at a URL. No memory file and no record changes.

    If `confined`, as for an agent's tool, only the linked pages and those that `search` covers can be read.
    """
    with bad_input_as(UsageError):
        ref = _in_folder(workspace, address) or parse_ref(address, workspace.settings.sources)
    reader = _Reader(workspace, ref.source, confined, Deadline(_PATIENCE))
    line = 0
    if (found := _WITH_LINE.fullmatch(ref.page)) and reader.exactly(found[1]) and not reader.exactly(ref.page):
        ref, line = ref._replace(page=found[1]), int(found[2])
    page = reader.read(ref)._replace(line=line)
    return _section(page, is_anchor=is_url(ref.page))


def _in_folder(workspace: Workspace, link: str) -> Ref | None:
    """Return the page that a relative link in a mirror leads to."""
    path = workspace.memory / unquote(link)
    if not link.startswith("../") or "\0" in str(path) or path.resolve().is_relative_to(workspace.memory):
        return None
    for source in workspace.settings.sources.values():
        if source.kind == "folder":
            located = sources.module_of("folder").locate(str(path), site_of(workspace, source), Deadline(5))
            if located and located.page:
                return Ref(source.name, located.page, located.section)
    return None


def _section(page: PageText, *, is_anchor: bool) -> PageText:
    """Cut out the section that the reference names. An anchor need not be a heading, and a file need not have it."""
    heading = page.ref.section or ""
    if is_anchor and heading:
        heading = section_at(heading, Page(page.title, page.text, ""))
    if (text := cut(page.text, heading)) is not None:
        return page._replace(text=text)
    if (found := _WITH_LINE.fullmatch(heading)) and (text := cut(page.text, found[1])):
        return page._replace(ref=page.ref._replace(section=found[1]), text=text, line=int(found[2]))
    whole = page.ref._replace(section=None)
    if is_anchor or page.file:
        return page._replace(ref=whole)
    titles = [each.title for each in headings(page.text)][:40]
    fix = nearest(heading, titles) if titles else command("show", str(whole))
    raise WikimemError(f"{whole} has no section {heading!r}.", fix=fix)


class _Stored(NamedTuple):
    """A page as this machine last saw it."""

    entry: Entry
    text: Callable[[], str | None]
    stale: bool
    gone: str | None = None


class _Reader:
    """Reads one page of one source."""

    def __init__(self, workspace: Workspace, source: str, confined: bool, deadline: Deadline) -> None:
        self.workspace, self.source = workspace, workspace.settings.sources[source]
        self.confined, self.deadline = confined, deadline
        self.records = Records.load(workspace.state, workspace.borrowed_state)
        self.linked, self.searchable = Linked(workspace, self.records), searchable(workspace)
        self.copy = next((copy for copy in copies(workspace) if copy.source.name == source), None)
        self.stored = [*self._recorded(), *self._copied()]

    def _recorded(self) -> list[_Stored]:
        """Return the linked pages, and those that pointers list. Only an accepted text can be read from them."""
        found: list[_Stored] = []
        linked = (ref for spec in self.workspace.settings.files.values() for ref in spec.refs)
        listed = (parse_ref(name, self.workspace.settings.sources) for name in self.searchable.pages)
        for ref in dict.fromkeys(ref._replace(section=None) for ref in (*linked, *listed)):
            record = self.records.pages.get(page_key(self.source, ref.page))
            if ref.source == self.source.name and record and record.page:
                standing = self.searchable.standing.get(str(ref))
                entry = entry_of(ref.page, record.page, record.checked_at or 0)._replace(hash=record.text)
                entry = entry._replace(owner=standing.owner if standing else entry.owner)
                text = partial(self.searchable.text, self.searchable.pages.get(str(ref), ""))
                found.append(_Stored(entry, text, not standing or standing.stale, record.gone))
        return found

    def _copied(self) -> list[_Stored]:
        if not self.copy:
            return []
        max_age, now = self.workspace.settings.defaults.max_age.total_seconds(), time.time()
        return [
            _Stored(entry, partial(self.copy.text, entry.name), abs(now - entry.checked_at) > max_age)
            for entry in self.copy.entries()
        ]

    def exactly(self, *marks: str | None) -> _Stored | None:
        """Return the stored page that has one of these as its name, URL or id. A linked page's record comes first."""
        wanted = set(filter(None, marks))
        found = next((each for each in self.stored if wanted & {each.entry.name, each.entry.url, each.entry.id}), None)
        same: set[str | None] = {found.entry.url, found.entry.id} - {"", None} if found else set()
        return next((each for each in self.stored if same & {each.entry.url, each.entry.id}), found)

    def _likely(self, name: str) -> _Stored | None:
        """Return the stored page that a name means, however it is spelt, unless it fits several."""
        if found := self.exactly(name, *re.findall(r"-([0-9a-f]{32})$", name)):  # Notion: any words, then the id.
            return found
        wanted = spelling(name)
        fitting = [each.entry for each in self.stored if wanted in spellings(each.entry)]
        fitting = [entry for entry in fitting if spelling(entry.name) == wanted] or fitting
        return self.exactly(fitting[0].name) if len({entry.url or entry.name for entry in fitting}) == 1 else None

    def read(self, ref: Ref) -> PageText:
        ref = self._located(ref) if is_url(ref.page) else ref
        stored = self._likely(ref.page)
        named = Entry(ref.page, "", None, "", "", None, None, None, 0)
        is_linked = bool(self.linked.to(ref.source, named))
        self._require_inside(ref, bool(stored) or is_linked)
        is_certain = stored and (self.exactly(ref.page) or stored.entry.title == ref.page)
        answer = self._ask(PageRequest(ref.page, id=stored.entry.id if stored and is_certain else ""))
        if isinstance(answer, Page):
            return self._from_wiki(ref, answer, is_linked)
        if isinstance(answer, Gone | Denied):
            if self.copy and stored:
                withhold(self.copy, stored.entry)
            raise _unreadable(ref, answer)
        if stored and (file := self._standing_in(ref, stored.entry, None)):
            return file
        text = stored.text() if stored and not stored.gone else None
        if not stored or text is None:
            raise _unreadable(ref, Gone(stored.gone) if stored and stored.gone else answer)
        page = _page_text(ref._replace(page=stored.entry.name), stored.entry, text)
        return page._replace(
            stale=page.stale or stored.stale, silence=answer.problem, pinned=pinned_commit(self.source.ref)
        )

    def _located(self, ref: Ref) -> Ref:
        address, _, anchor = ref.page.partition("#")
        stored, site = self.exactly(address), site_of(self.workspace, self.source)
        try:
            located = sources.module_of(site.kind).locate(ref.page, site, self.deadline)
        except SourceError:  # Some kinds ask the wiki what an address means.
            if not stored:
                raise
            located = None
        if located and located.page:
            return Ref(ref.source, stored.entry.name if stored else located.page, located.section)
        if stored:
            return Ref(ref.source, stored.entry.name, unquote(anchor) or None)
        raise WikimemError(f"{address} is not a page of {ref.source}.", fix="Copy the page's address from a browser.")

    def _require_inside(self, ref: Ref, is_known: bool) -> None:
        if self.confined and not is_known and not (self.copy and EVERYTHING in self.source.search):
            raise WikimemError(
                f"{ref._replace(section=None)} is neither linked nor among the pages that `search` covers.",
                fix=f"Find the page with `search`, or ask a person to link it or widen `search` in {FILE_NAME}.",
            )

    def _ask(self, page: PageRequest) -> Answer:
        request = FetchRequest(self.source, [page], {}, (), PageRequest, ())
        [result] = ask(self.workspace, [request], self.deadline.left)
        return result.answers[page.name][0] if result.answers else result.error or self.deadline.missed()

    def _from_wiki(self, ref: Ref, page: Page, is_linked: bool) -> PageText:
        """Return what may be shown of the wiki's answer. It is judged anew, since a redirect may lead anywhere."""
        entry = entry_of(page.moved_to or ref.page, page, time.time())
        stored = self.exactly(page.url, page.id)
        self._require_inside(ref, bool(stored) or is_linked or bool(self.linked.to(ref.source, entry)))
        if file := self._standing_in(ref, entry._replace(name=ref.page), page.text):
            return file
        if not page.declared.withdrawn and not has_text(page):
            raise WikimemError(f"{ref} has no readable text.", fix=f"Open {page.url or 'it'} in a browser.")
        entry = entry._replace(owner=entry.owner or (stored.entry.owner if stored and self._links(entry) else None))
        text = _page_text(Ref(ref.source, entry.name, ref.section or page.section), entry, page.text)
        return text._replace(pinned=page.pinned)

    def _links(self, entry: Entry) -> list[tuple[FileSpec, Ref]]:
        return self.linked.to(self.source.name, entry)

    def _standing_in(self, ref: Ref, entry: Entry, news: str | None) -> PageText | None:
        """Return the text of the file that stands in for the page, if there is one."""
        spec = next((spec for spec, link in self._links(entry) if self._is_kept_out(spec, link, news)), None)
        if spec is None:
            return None
        file = next(file for file in status(self.workspace).files if file.name == spec.name)
        changed, checked = (moment and moment.timestamp() for moment in (file.changed_at, file.checked_at))
        stale = any(finding.blocking or finding.waived for finding in file.findings)
        text = PageText(ref, safe_to_show(file.body), file.owner, entry.url, changed, checked, stale, file=file.path)
        return text._replace(pinned=file.pinned)

    def _is_kept_out(self, spec: FileSpec, link: Ref, news: str | None) -> bool:
        """Return whether the page is under review, has a held or rejected change, or has `news` that would be held."""
        if spec.review or spec.mode != "mirror":
            return spec.review
        record = self.records.pages.get(page_key(self.source, link.page))
        if record and record.text and str(link._replace(section=None)) not in self.searchable.pages:
            return True
        section = link.section or (record.page.section if record and record.page else None)
        known = self.searchable.text(record.text) if record else None
        old, new = (text and cut(text, section) for text in (known, news))
        old, new = (old, new) if new else (known, news)  # The file may follow the section to another heading.
        return bool(new and new != old and reasons_to_hold(old, new))


def _page_text(ref: Ref, entry: Entry, text: str) -> PageText:
    times = entry.as_of, entry.checked_at
    return PageText(
        ref,
        safe_to_show(text),
        entry.owner,
        entry.url,
        *times,
        bool(entry.withdrawn),
        entry.withdrawn,
        title=entry.title,
    )


def _unreadable(ref: Ref, answer: Gone | SourceError) -> WikimemError:
    name = ref._replace(section=None)
    if isinstance(answer, Gone):
        return WikimemError(f"{name} cannot be read: {answer.reason.rstrip('.')}.", fix=command("search", ref.page))
    return WikimemError(f"{name} cannot be read: {answer.problem}", fix=answer.fix)
