"""A Confluence site as a source, whichever of the two APIs it has."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ....config.errors import command
from ....config.refs import EVERYTHING
from ...pages import Page, Unpushable
from ..base import Answer, Deadline, Draft, Listed, PageRequest, Site, SourceError, Stamped
from .api import ConfluenceApi, Record, changed
from .names import is_id, matches, name_of, readings, space_of
from .read import SiteReader, stamp_of

_MOST_PROPOSED = 500


class _Edit(NamedTuple):
    read: Record
    body: str
    text: str


class Confluence:
    def __init__(self, site: Site, make_api: Callable[[Site, str | None], ConfluenceApi]) -> None:
        self._site, self._make_api = site, make_api
        self._api = make_api(site, None)
        self.lists_newest_first = self._api.lists_newest_first

    def fetch(self, wanted: Sequence[PageRequest], deadline: Deadline) -> Iterator[tuple[str, Answer]]:
        return SiteReader(self._api, deadline).fetch(wanted)

    def login_help(self) -> str:
        return self._api.login_help

    def whoami(self, credential: str, deadline: Deadline) -> str:
        return self._make_api(self._site, credential).whoami(deadline)

    def pages(self, deadline: Deadline, *, matching: str | None = None) -> list[Listed]:
        SiteReader(self._api, deadline).prove()
        if matching is None:
            found = sorted(islice(self._api.listing(None, deadline), _MOST_PROPOSED), key=lambda page: -page.version)
        else:
            found = [page for page in self._api.listing(space_of(matching), deadline) if matches(matching, page)]
            found.sort(key=lambda page: (page.space, page.title))
        return [Listed(name_of(page.id, page.space, page.title), page.title, edits=page.version) for page in found]

    def search(self, words: str, deadline: Deadline) -> list[Listed]:
        SiteReader(self._api, deadline).prove()
        hits = self._api.search(words, deadline)
        with self._api.reading():
            return [Listed(name_of(str(hit["id"]), hit["space"]["key"], hit["title"]), hit["title"]) for hit in hits]

    def listing(self, scope: str, deadline: Deadline) -> Iterator[Stamped]:
        for page in self._in_scope(scope, deadline):
            if page.status == "current":
                yield Stamped(name_of(page.id, page.space, page.title), stamp_of(page), page.id)

    def _in_scope(self, scope: str, deadline: Deadline) -> Iterable[Record]:
        """Return the pages of a glob, of a space, or of a root page that is given by its id or as `SPACE/Title`."""
        reader, (space, title) = SiteReader(self._api, deadline), readings(scope)[0]
        reader.prove()
        if "*" in scope:
            return (page for page in self._api.listing(space, deadline) if scope == EVERYTHING or matches(scope, page))
        if not (space or is_id(scope)):
            return self._api.listing(scope, deadline)
        roots = [page.id for page in reader.titled(space, title) if page.status == "current"] if space else [scope]
        ids = [each for root in roots for each in (root, *self._api.below(root, deadline))]
        return sorted(self._api.by_ids(ids, deadline).values(), key=lambda page: page.when, reverse=True)

    def text_at(self, name: str, page: Page, revision: str, deadline: Deadline) -> str | None:
        """A revision is the page's version, then `+ID.VERSION` for each page that it includes."""
        parts = re.fullmatch(r"([0-9]{1,9})((?:\+[0-9]{1,18}\.[0-9]{1,9})*)(?:~\w+)?", revision)
        if not parts:
            return None
        reading = SiteReader(self._api, deadline)
        record = reading.fresh(page.id)
        body = self._api.version(record.id, int(parts[1]), deadline) if record else None
        if record is None or body is None:
            return None
        versions = {included: int(number) for included, number in re.findall(r"(\d+)\.(\d+)", parts[2])}
        return reading.convert(record, body, versions).text

    def earlier_texts(self, name: str, page: Page, deadline: Deadline) -> Iterator[str]:
        numbers = range(int(re.split(r"[+~]", page.revision)[0]) - 1, 0, -1)[:50]
        return filter(None, (self.text_at(name, page, str(number), deadline) for number in numbers))

    def draft(self, name: str, page: Page, text: str, deadline: Deadline) -> Draft:
        from .convert import Place
        from .edit import edit_storage

        reading = SiteReader(self._api, deadline)
        record = _current(reading, page)
        if record.kind == "live":
            raise Unpushable(
                f'"{record.title}" is a live doc, where a write could erase what someone is typing.',
                fix=f"Make the change at {page.url}",
            )
        source = reading.body(record)
        if reading.convert(record, source).text != page.text:
            raise changed()
        place = Place(self._api.base, record.space, record.id)
        body = edit_storage(source, page.text, text, place, lambda edited: reading.convert(record, edited).text)
        return Draft(name, page, _Edit(record, body, text))

    def save(self, draft: Draft, summary: str, deadline: Deadline) -> None:
        """Read again, then save: the version check misses an inline comment and a move to the trash."""
        edit: _Edit = draft.payload
        now = _current(SiteReader(self._api, deadline), draft.page)
        if (now.version, now.when) != (edit.read.version, edit.read.when):
            raise changed()
        if now != edit.read:
            edit = self.draft(draft.name, draft.page, edit.text, deadline).payload
        if edit.body != edit.read.body:
            self._api.update(edit.read, edit.body, summary, deadline)

    def create(self, name: str, text: str, summary: str, deadline: Deadline) -> str:
        from .convert import Place, convert_storage
        from .edit import new_storage

        space, title = readings(name)[0]
        if space is None:
            raise Unpushable("a new Confluence page needs a space.", fix=f"Name it as SPACEKEY/{name}")
        place = Place(self._api.base, space, "0")
        body = new_storage(text, place, lambda source: convert_storage(source, place).text)
        if not self._api.web.credential:
            raise self._api.web.refused()
        if any(page.status == "current" for page in SiteReader(self._api, deadline).titled(space, title)):
            raise Unpushable(f'{space} already has a page "{title}".', fix="Choose another title, or link that page.")
        made = self._api.create(space, title, body, deadline)
        return name_of(made.id, made.space, made.title)


def _current(reading: SiteReader, page: Page) -> Record:
    if not reading.api.web.credential:
        raise reading.api.web.refused()
    record = reading.fresh(page.id)
    if record is None or record.status != "current":
        raise SourceError(
            f'"{page.title}" was deleted or archived, or you may no longer read it.',
            fix=f"Restore it in Confluence, then run: {command('pull')}",
        )
    return record
