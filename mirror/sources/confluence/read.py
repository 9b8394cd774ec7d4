"""Fetching from a Confluence site: which pages changed, and their new text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ....config.errors import InputError, command
from ....config.text import bytes_hash
from ...pages import Declared, Gone, Page
from ..base import Answer, Deadline, PageFault, PageRequest, SignInError
from .api import BODIES_AT_ONCE, Account, ConfluenceApi, Record
from .names import fits, is_id, name_of, readings

_GONE = {"trashed": "it is in the trash", "archived": "it is archived", "draft": "it is an unpublished draft"}


class SiteReader:
    """Caches the wiki's replies, so it must be used for one job only."""

    def __init__(self, api: ConfluenceApi, deadline: Deadline) -> None:
        self.api, self.deadline = api, deadline
        self._proved = False
        self._accounts: dict[str, Account | None] = {}
        self._usernames: dict[str, Account | None] = {}
        self._by_id: dict[str, Record | None] = {}
        self._included: dict[tuple[str, str], Record | None] = {}

    def fetch(self, wanted: Sequence[PageRequest]) -> Iterator[tuple[str, Answer]]:
        probed = self._probe([each for want in wanted for each in _ids(want)])
        unread: list[tuple[PageRequest, Record]] = []
        for want in wanted:
            try:
                found = self._find(want, probed)
                if found is None or found.status != "current":
                    yield want.name, self._gone(want, found)
                elif want.known and not want.reread and self._unchanged(want.known, found, probed):
                    yield want.name, want.known
                else:
                    unread.append((want, found))
            except PageFault as error:
                yield want.name, error
            if len(unread) == BODIES_AT_ONCE:
                yield from self._read(unread)
                unread = []
        yield from self._read(unread)

    def prove(self, *, again: bool = False) -> None:
        """Check the sign-in, since pages hidden from a guest would look deleted."""
        if self.api.web.credential and (again or not self._proved):
            self.api.whoami(self.deadline)
        self._proved = True

    def fresh(self, page: str) -> Record | None:
        self.prove()
        return self.api.by_ids([page], self.deadline, bodies=True).get(page)

    def titled(self, space: str | None, title: str) -> list[Record]:
        self.prove()
        return self.api.by_title(space, title, self.deadline)

    def convert(self, record: Record, body: str, versions: Mapping[str, int] | None = None) -> "Conversion":
        """Convert a body. `versions` pins included pages to earlier versions."""
        return Conversion(self, record, body, versions or {})

    def accounts(self, ids: Sequence[str]) -> dict[str, Account]:
        if new := [each for each in dict.fromkeys(ids) if each not in self._accounts]:
            self._accounts |= dict.fromkeys(new) | self.api.accounts(new, self.deadline)
        return {each: found for each in ids if (found := self._accounts[each])}

    def included(self, space: str, title: str) -> Record | None:
        if (space, title) not in self._included:
            found = _shown(self.titled(space, title))
            record = self.fresh(found.id) if found else None
            if record is None:
                self.prove(again=True)
            self._included[space, title] = record
        return self._included[space, title]

    def original(self, page: str) -> Record | None:
        """Return the page that holds a synced block's original."""
        if page not in self._by_id:
            record = self.fresh(page)
            if record is None:
                self.prove(again=True)
            self._by_id[page] = _shown([record] if record else [])
        return self._by_id[page]

    def body(self, record: Record) -> str:
        if record.body is None or (record.kind == "live" and not record.body.strip()):
            raise PageFault(
                f'the text of "{record.title}" was not sent, as can happen with a live doc.',
                fix="Try again. If it lasts, convert the live doc to a page in Confluence.",
            )
        return record.body

    def _probe(self, ids: Sequence[str]) -> dict[str, Record]:
        """Read the pages' metadata. That is one request, unless the sign-in fails or a page is missing."""
        try:
            probed = self.api.by_ids(ids, self.deadline)
        except SignInError:
            probed = {}
        absent = [each for each in ids if each not in probed]
        if absent:
            self.prove()  # This may also find that the token works at another address.
            probed |= self.api.by_ids(absent, self.deadline)
        return probed

    def _find(self, want: PageRequest, probed: Mapping[str, Record]) -> Record | None:
        """The page that has the name now or, failing that, the one that had it."""
        earlier = want.earlier_id
        if want.name in probed or want.name == earlier:
            return probed.get(want.name)
        kept = probed.get(earlier)
        if kept and kept.status == "current" and fits(want.name, kept):
            return kept
        home = kept.space if kept else want.known.memo.get("space") if want.known else None
        named: list[Record] = []
        for space, title in readings(want.name):
            found = self.titled(space, title)
            # A bare title stays with the space where it was first found. The same title elsewhere is another page.
            named += [page for page in found if space or not earlier or page.space == home]
            if any(page.status == "current" for page in named):
                break
        current = [page for page in named if page.status == "current"]
        if len(current) > 1 and not kept:
            choices = ", ".join(sorted(name_of(page.id, page.space, page.title) for page in current)[:5])
            raise PageFault(f'several pages have the title "{want.name}".', fix=f"Name one of them: {choices}")
        return current[0] if len(current) == 1 else kept or next(iter(named), None)

    def _gone(self, want: PageRequest, found: Record | None) -> Answer:
        if found:
            return Gone(_GONE.get(found.status, "it was deleted"))
        if not self.api.web.credential and not (want.known and want.known.memo.get("guest")):
            return self.api.web.refused(f'shows no page "{want.name}" without a sign-in')
        self.prove(again=True)
        if want.known or want.id:
            return Gone("it was deleted, or you may no longer read it")
        return Gone("there is no such page, or you may not read it")

    def _unchanged(self, known: Page, found: Record, probed: Mapping[str, Record]) -> bool:
        seen: dict[str, Any] = known.memo.get("seen", {})
        now = {**probed, found.id: found}
        return (
            found.id == known.id
            and found.id in seen
            and not (known.memo.get("guest") and self.api.web.credential)
            and all(each in now and now[each].kind != "live" and _mark(now[each]) == seen[each] for each in seen)
            and not any(_shown(self.titled(space, title)) for space, title in known.memo.get("missing", ()))
            and not any(self.original(page) for page in known.memo.get("unsynced", ()))
        )

    def _read(self, unread: Sequence[tuple[PageRequest, Record]]) -> Iterator[tuple[str, Answer]]:
        if not unread:
            return
        self.prove()
        # What a page included last time is likely included still, and comes cheaper by id than by title.
        ids = [each for want, found in unread for each in (found.id, *_seen(want))]
        records = self.api.by_ids(ids, self.deadline, bodies=True)
        self._included |= {(each.space, each.title): each for each in records.values() if each.status == "current"}
        self._by_id |= {each.id: _shown([each]) for each in records.values()}
        for want, found in unread:
            record = records.get(found.id)
            try:
                if record is None or record.status != "current":
                    yield want.name, self._gone(want, record)
                else:
                    _require_no_older(record, _mark(found))
                    yield want.name, self._page(want, record)
            except PageFault as error:
                yield want.name, error

    def _page(self, want: PageRequest, record: Record) -> Answer:
        body = self.body(record)
        result = self.convert(record, body)
        # Release 0.1 does not know synced blocks, and must arrive at the same revision.
        counted = [record, *result.includes.values()]
        parts = [*counted, *result.originals.values()]
        memo: Mapping[str, Any] = want.known.memo if want.known else {}
        for part in parts:
            _require_no_older(part, _seen(want).get(part.id))
        guest = not self.api.web.credential
        if guest and memo and not memo.get("guest") and (result.missing or result.unsynced or result.strangers):
            return self.api.web.refused(f'shows only part of "{record.title}" without a sign-in')
        people = self.accounts([each for each in (record.owner_id, record.author_id) if each])
        owner, author = people.get(record.owner_id or ""), people.get(record.author_id or "")
        declared = result.declared._replace(owner=result.declared.owner or (owner.name if owner else None))
        revision = "+".join([str(record.version), *(f"{part.id}.{part.version}" for part in counted[1:])])
        if live := [self.body(part) for part in counted if part.kind == "live"]:  # A live doc changes between versions.
            revision += "~" + bytes_hash("".join(live).encode("utf-8", "replace"))[:8]
        return Page(
            title=record.title,
            text=result.text,
            revision=revision,
            id=record.id,
            url=f"{self.api.base}/pages/viewpage.action?pageId={record.id}",
            as_of=max(part.when for part in parts).replace(microsecond=0),
            author=author.name if author else record.author,
            declared=declared,
            disabled=self._disabled(want, declared, [*people.values(), *result.people.values()]),
            sequence=_time(record),  # Not the version's number: deleting an old version lowers those after it.
            moved_to=None if fits(want.name, record) else name_of(record.id, record.space, record.title),
            memo={
                "seen": {part.id: _mark(part) for part in parts},
                "missing": [list(each) for each in result.missing],
                "unsynced": sorted(result.unsynced),
                "space": record.space,
                "guest": guest,
            },
        )

    def _disabled(self, want: PageRequest, declared: Declared, shown: Sequence[Account]) -> tuple[str, ...]:
        """Return the owners whose accounts are disabled. A list of people counts once all of them are."""
        owners = list(dict.fromkeys(each for each in (declared.owner, *want.people) if each))
        names = {owner: [part.strip().lstrip("@") for part in owner.split(",")] for owner in owners}
        state: dict[str, bool] = {}
        for each in shown:
            state[each.name.casefold()] = each.disabled and state.get(each.name.casefold(), True)
        unknown = {name for parts in names.values() for name in parts if name.casefold() not in state}
        if new := sorted(name for name in unknown if name and " " not in name and name not in self._usernames):
            self._usernames |= dict.fromkeys(new) | self.api.accounts_named(new, self.deadline)
        state |= {name.casefold(): found.disabled for name in unknown if (found := self._usernames.get(name))}
        return tuple(owner for owner in owners if all(state.get(name.casefold()) for name in names[owner]))


class Conversion:
    """A body as Markdown, and what else that text depends on."""

    def __init__(self, reading: SiteReader, record: Record, body: str, versions: Mapping[str, int]) -> None:
        from .convert import Place, convert_storage

        self._reading, self._record, self._versions = reading, record, versions
        self.includes: dict[str, Record] = {}
        self.missing: list[tuple[str, str]] = []
        self.originals: dict[str, Record] = {}
        """The pages whose synced blocks this one shows."""
        self.unsynced: set[str] = set()
        """The ids of such pages that cannot be read."""
        self.people: dict[str, Account] = {}
        self.strangers = False
        """Whether someone is mentioned whose name this reader may not see."""
        place = Place(reading.api.base, record.space, record.id)
        try:
            _, self.text, self.declared = convert_storage(
                body, place, names=self._names, include=self._include, by_id=self._original
            )
        except InputError as error:
            raise PageFault(f'"{record.title}" cannot be read: {error.problem}', fix=error.fix) from None

    def _names(self, ids: Sequence[str]) -> dict[str, str]:
        found = self._reading.accounts(ids)
        self.people |= found
        self.strangers |= any(each not in found for each in ids)
        return {each: person.name for each, person in found.items()}

    def _original(self, page: str) -> tuple[str, str] | None:
        record = self._reading.original(page)
        if record is None:
            self.unsynced.add(page)
            return None
        self.originals[page] = record
        return record.space, self._reading.body(record)

    def _include(self, space: str, title: str) -> tuple[str, str] | None:
        reading = self._reading
        record = reading.included(space, title)
        if record is None:
            if (space, title) not in self.missing:
                self.missing.append((space, title))
            return None
        if record.id != self._record.id:
            self.includes[record.id] = record
        version = self._versions.get(record.id, record.version)
        if version == record.version:
            return record.id, reading.body(record)
        return record.id, reading.api.version(record.id, version, reading.deadline) or ""


def _seen(want: PageRequest) -> Mapping[str, Any]:
    """Return the `_mark` of the page and of its includes at the last fetch, by id."""
    return want.known.memo.get("seen", {}) if want.known else {}


def _ids(want: PageRequest) -> list[str]:
    return [each for each in (want.name, want.id, want.known.id if want.known else "", *_seen(want)) if is_id(each)]


def _shown(pages: Sequence[Record]) -> Record | None:
    """Of pages with one title, return the one that an include shows."""
    return next((page for status in ("current", "archived") for page in pages if page.status == status), None)


def _time(record: Record) -> int:
    return round(record.when.timestamp() * 1000)


def _mark(record: Record) -> list[Any]:
    """Return the metadata that reveals a change. A move or a new owner need not make a new version."""
    return [record.version, _time(record), record.status, record.space, record.title, record.owner_id]


def stamp_of(record: Record) -> str:
    """Return a listing's stamp. A live doc has none, since it changes between versions."""
    return "" if record.kind == "live" else repr([record.id, *_mark(record)])


def _require_no_older(record: Record, mark: Sequence[Any] | None) -> None:
    if mark and record.version < mark[0] and _time(record) < mark[1]:
        raise PageFault(
            f'it sent version {record.version} of "{record.title}" after version {mark[0]}.',
            fix=f"If the wiki was restored from a backup, edit that page once. Then run: {command('pull')}",
        )
