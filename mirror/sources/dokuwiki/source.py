"""DokuWiki, over XML-RPC. Where that is off, pages are still read, one request each."""

import hashlib
import re
import time
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any, NamedTuple

from ....config.errors import InputError, command
from ....config.refs import EVERYTHING
from ....config.text import decode, one_line
from ...pages import Gone, Page, Unpushable
from ..base import Answer, Deadline, Draft, Listed, PageChanged, PageRequest, SignInError, Site, SourceError, Stamped
from .address import locate as locate  # `module_of` promises it.
from .api import ApiClosed, DokuWikiApi, Malformed
from .links import Links, clean_id

_MAY_EDIT, _MAY_CREATE = 2, 4
_MOST_PROPOSED = 300
_SHIPPED = ("wiki:", "playground:")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class _Entry(NamedTuple):
    """A page in a listing. Several saves can share a second, so the revision includes the hash."""

    id: str
    second: int
    hash: str

    @property
    def revision(self) -> str:
        return f"{self.second}-{self.hash[:12]}"


class _Edit(NamedTuple):
    id: str
    before: str
    after: str


class DokuWiki:
    lists_newest_first = False

    def __init__(self, site: Site) -> None:
        self.site, self.api = site, DokuWikiApi(site)

    def fetch(self, wanted: Sequence[PageRequest], deadline: Deadline) -> Iterator[tuple[str, Answer]]:
        groups: dict[str, list[PageRequest]] = {}
        for want in wanted:
            page = _id_of(want.name, want.known)
            groups.setdefault(page.partition(":")[0] if ":" in page else "", []).append(want)
        closed = False
        for group in groups.values():
            listing: dict[str, _Entry] = {}
            if not closed:
                try:
                    listing = self._listing([_id_of(want.name, want.known) for want in group], deadline)
                except ApiClosed:
                    closed = True
            for want in group:
                try:
                    yield want.name, self._exported(want, deadline) if closed else self._answer(want, listing, deadline)
                except InputError as error:
                    yield want.name, SourceError(f"{want.name}: {error.problem}", fix=error.fix)
                except SourceError as error:
                    if isinstance(error, SignInError) and self.api.web.credential:
                        raise  # A wrong password, tried for each page, could lock the account.
                    deadline.require()
                    yield want.name, error

    def _listing(self, ids: Sequence[str], deadline: Deadline) -> dict[str, _Entry]:
        """List the narrowest namespace that holds `ids`, since the server reads every page that it lists."""
        levels = zip(*(page.split(":")[:-1] for page in ids), strict=False)
        namespace = ":".join(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))
        options = {"hash": True, "depth": max(page.count(":") for page in ids) + 1}
        found = self.api.records(deadline, "dokuwiki.getPagelist", namespace, options)
        if not all(isinstance(entry.get("rev"), int) and isinstance(entry.get("hash"), str) for entry in found):
            raise self.api.malformed()
        return {str(entry["id"]): _Entry(str(entry["id"]), entry["rev"], entry["hash"]) for entry in found}

    def _info(self, name: str, deadline: Deadline) -> dict[str, Any] | Gone:
        try:
            info = self.api.call(deadline, "wiki.getPageInfo", name)
        except ApiClosed:
            return self.api.denied(deadline)
        if info is None:
            self.api.account(deadline)
            return Gone("it was deleted, or never existed")
        return self.api.record(info, "name", "version")

    def _answer(self, want: PageRequest, listing: dict[str, _Entry], deadline: Deadline) -> Page | Gone:
        entry = listing.get(_id_of(want.name, want.known))
        if entry and want.known and want.known.revision == entry.revision and not want.reread:
            return want.known
        read = self._read(want.name, entry, deadline)
        if isinstance(read, Gone):
            return read
        entry, source, author = read
        as_of = datetime.fromtimestamp(entry.second, UTC)
        return self._converted(entry.id, source, entry.revision)._replace(as_of=as_of, author=author)

    def _read(self, name: str, entry: _Entry | None, deadline: Deadline) -> tuple[_Entry, str, str | None] | Gone:
        """Return (entry, source, author). The hash is checked, since the wiki sends a template for a missing page."""
        for _ in range(3):
            info = self._info(name, deadline)
            if isinstance(info, Gone):
                return info
            page = str(info["name"])
            if not entry or (entry.id, entry.second) != (page, info["version"]):
                entry = self._listing([page], deadline).get(page)
            if entry and entry.hash == _hash(b""):
                return Gone("it is empty")
            if entry and (source := self._source(entry, deadline)) is not None:
                return entry, source, one_line(str(info.get("author") or "")) or None
            entry = None
        raise SourceError(f"{name} kept changing while it was read.", fix=command("pull"))

    def _source(self, entry: _Entry, deadline: Deadline) -> str | None:
        with suppress(Malformed):
            text = self.api.call(deadline, "wiki.getPage", entry.id)
            if isinstance(text, str) and _hash(text.encode()) == entry.hash:
                return decode(text.encode())
        # XML cannot carry control characters, which files written by scripts may hold.
        data = self.api.export(entry.id, deadline)
        return decode(data) if isinstance(data, bytes) and _hash(data) == entry.hash else None

    def _exported(self, want: PageRequest, deadline: Deadline) -> Page | Gone:
        data = self.api.export(want.name, deadline)
        if isinstance(data, Gone):
            return data
        revision = _hash(data)[:12]
        same = want.known if want.known and want.known.revision.endswith(revision) else None
        if same and not want.reread:
            return same
        page = self._converted(_id_of(want.name, want.known), decode(data), revision)
        return page._replace(revision=same.revision, as_of=same.as_of, author=same.author) if same else page

    def _converted(self, page: str, source: str, revision: str) -> Page:
        from .convert import convert_dokuwiki

        links = Links(self.api.base, page)
        title, text, declared = convert_dokuwiki(source, links)
        return Page(title or _title(page), text, revision, url=links.url(), declared=declared, memo={"id": page})

    def pages(self, deadline: Deadline, *, matching: str | None = None) -> list[Listed]:
        pattern = _pattern(matching or "**")
        namespace = re.split(r"[*?]", pattern)[0].rpartition(":")[0]
        found = self._browse(deadline, "dokuwiki.getPagelist", namespace, {"depth": 0})
        if matching:
            return sorted(_listed(entry) for entry in found if _fits(str(entry["id"]), pattern))
        own = [entry for entry in found if not str(entry["id"]).startswith(_SHIPPED)]
        own.sort(key=lambda entry: str(entry.get("rev", "")).zfill(12), reverse=True)
        return [_listed(entry) for entry in own[:_MOST_PROPOSED]]

    def listing(self, scope: str, deadline: Deadline) -> Iterator[Stamped]:
        """Ask for hashes too, since recent changes miss a save within the same second and edits of the files."""
        pattern = _pattern(scope).rstrip(":")
        namespace = re.split(r"[*?]", f"{pattern}:")[0].rpartition(":")[0]
        for entry in self._browse(deadline, "dokuwiki.getPagelist", namespace, {"depth": 0, "hash": True}):
            page = str(entry["id"])
            is_shipped = scope == EVERYTHING and page.startswith(_SHIPPED)
            if not is_shipped and _fits(page, pattern if "*" in pattern else f"{pattern}:**"):
                yield Stamped(page, f"{entry.get('rev')}-{entry.get('hash')}")

    def search(self, words: str, deadline: Deadline) -> list[Listed]:
        """Search page names as well as the wiki's index, which holds only their text."""
        terms = re.findall(r"[^\W_]+", words.lower())
        if not terms:
            return []
        named = [page for page in self.pages(deadline, matching="**") if all(term in page.name for term in terms)]
        found = map(_listed, self.api.records(deadline, "dokuwiki.search", " ".join(terms)))
        return list({page.name: page for page in (*named, *found)}.values())[:_MOST_PROPOSED]

    def _browse(self, deadline: Deadline, method: str, *arguments: Any) -> list[dict[str, Any]]:
        """Call a listing method. Raise if it is empty only because a guest may not read the wiki."""
        account = self.api.account(deadline)
        found = self.api.records(deadline, method, *arguments)
        if not found and not account and self._rights("start", deadline) < 1:
            raise self.api.web.refused()
        return found

    def text_at(self, name: str, page: Page, revision: str, deadline: Deadline) -> str | None:
        named = re.fullmatch(r"(\d{1,10})-(\w+)", revision)
        if not named:
            return None
        with suppress(ApiClosed, Malformed, InputError):
            source = self.api.call(deadline, "wiki.getPageVersion", _id_of(name, page), named[1])
            if isinstance(source, str) and _hash(source.encode()).startswith(named[2]):
                return self._converted(_id_of(name, page), decode(source.encode()), revision).text
        return None

    def earlier_texts(self, name: str, page: Page, deadline: Deadline) -> Iterator[str]:
        with suppress(ApiClosed, Malformed, InputError):
            for entry in self.api.call(deadline, "wiki.getPageVersions", _id_of(name, page), 0) or ():
                version = self.api.record(entry, "version")["version"]
                source = self.api.call(deadline, "wiki.getPageVersion", _id_of(name, page), version)
                if source and isinstance(source, str):
                    yield self._converted(_id_of(name, page), decode(source.encode()), "").text

    def login_help(self) -> str:
        return (
            f"Enter your user name and password for {self.api.base} as USER:SECRET. Newer releases also take a TOKEN,"
            f" from {self.api.base}doku.php?do=profile"
        )

    def whoami(self, credential: str, deadline: Deadline) -> str:
        api = DokuWikiApi(self.site, credential)
        if account := api.account(deadline):
            return account
        raise api.web.refused()

    def draft(self, name: str, page: Page, text: str, deadline: Deadline) -> Draft:
        from ...splice.prove import splice
        from .convert import dokuwiki_to_markdown
        from .dialect import DokuWikiDialect

        self._require(name, _MAY_EDIT, deadline)
        read = self._read(name, None, deadline)
        if isinstance(read, Gone):
            raise _changed(name)
        entry, source, _ = read
        links = Links(self.api.base, entry.id)
        if dokuwiki_to_markdown(source, links) != page.text:
            raise _changed(name)
        dialect = DokuWikiDialect(links)
        edited = splice(source, page.text, text, dialect, dialect.renderer(source))
        return Draft(name, page, _Edit(entry.id, source, _savable(edited)))

    def save(self, draft: Draft, summary: str, deadline: Deadline) -> None:
        edit: _Edit = draft.payload
        self.api.account(deadline)
        with self._locked(edit.id, deadline):
            # A save within the second of the last one would take its place in the history.
            info = self._info(edit.id, deadline)
            now = self.api.clock
            if not isinstance(info, Gone) and (not now or info["version"] == int(now.timestamp())):
                time.sleep(min(1.0, deadline.left))
            read = self._read(edit.id, None, deadline)
            if isinstance(read, Gone) or read[1] != edit.before:
                raise _changed(draft.name)
            self._put(edit.id, edit.after, summary, deadline)

    def create(self, name: str, text: str, summary: str, deadline: Deadline) -> str:
        from ...splice.prove import compose
        from .dialect import DokuWikiDialect

        if not clean_id(name):
            raise Unpushable(f"{name} cannot be the name of a page.", fix="Choose a name with letters or digits.")
        self._require(name, _MAY_CREATE, deadline)
        with self._locked(name, deadline) as page:
            if not isinstance(self._info(page, deadline), Gone):
                raise Unpushable(f"the page {page} exists already.", fix="Choose another name, or link the file to it.")
            dialect = DokuWikiDialect(Links(self.api.base, page))
            source = compose(text, dialect, dialect.renderer(""))
            self._put(page, _savable(source), summary, deadline)
        return page

    def _rights(self, name: str, deadline: Deadline) -> int:
        rights = self.api.call(deadline, "wiki.aclCheck", name)
        return rights if isinstance(rights, int) else 0

    def _require(self, name: str, rights: int, deadline: Deadline) -> None:
        account = self.api.account(deadline)
        if self._rights(name, deadline) >= rights:
            return
        if not account:
            raise self.api.web.refused()
        raise SignInError(
            f"{account} may not {'edit' if rights == _MAY_EDIT else 'create'} {name}.",
            fix=f"Ask an administrator for the right, or use another account: {command('login', self.site.name)}",
        )

    @contextmanager
    def _locked(self, name: str, deadline: Deadline) -> Generator[str, None, None]:
        """Hold the wiki's edit lock and yield the page's id. The API has no other guard against a lost edit."""
        locks = self.api.call(deadline, "dokuwiki.setLocks", {"lock": [name], "unlock": []})
        locked = self.api.record(locks, "locked")["locked"]
        if not locked:
            raise SourceError(f"someone else is editing {name}.", fix=f"When they have finished: {command('push')}")
        try:
            yield str(locked[0])
        except BaseException:
            # A save lifts the lock itself. One that is left would keep colleagues out for a quarter of an hour.
            with suppress(SourceError):
                self.api.call(Deadline(3), "dokuwiki.setLocks", {"lock": [], "unlock": [name]})
            raise

    def _put(self, page: str, source: str, summary: str, deadline: Deadline) -> None:
        if self.api.call(deadline, "wiki.putPage", page, source, {"sum": one_line(summary), "minor": False}) != 1:
            raise SourceError(
                f"the wiki did not save {page}; its list of blocked words may forbid the text.",
                fix="Make the change on the wiki itself, which will show the reason.",
            )


def _id_of(name: str, known: Page | None) -> str:
    return str(known.memo.get("id") or clean_id(name)) if known else clean_id(name)


def _hash(data: bytes) -> str:
    """Hash a source as the wiki's listings do."""
    return hashlib.md5(data.strip(b" \t\n\r\0\x0b"), usedforsecurity=False).hexdigest()


def _title(page: str) -> str:
    return page.removesuffix(":start").rpartition(":")[2].replace("_", " ").capitalize()


def _listed(entry: dict[str, Any]) -> Listed:
    size = entry["size"]
    return Listed(str(entry["id"]), _title(str(entry["id"])), size=size if isinstance(size, int) else None)


def _pattern(glob: str) -> str:
    return glob.lower().replace("/", ":").replace(" ", "_").lstrip(":")


def _fits(page: str, pattern: str) -> bool:
    wild = {"**:": "(?:.*:)?", "**": ".*", "*": "[^:]*", "?": "[^:]"}
    return bool(re.fullmatch(re.sub(r"\*\*:?|.", lambda part: wild.get(part[0]) or re.escape(part[0]), pattern), page))


def _savable(source: str) -> str:
    if not source.strip():
        raise Unpushable("saving no text would delete the page.", fix="Delete it on the wiki, if that is meant.")
    if _NOT_XML.search(source):
        raise Unpushable(
            "the page holds control characters, which the wiki's API cannot carry.", fix="Edit it on the wiki itself."
        )
    return source


def _changed(name: str) -> PageChanged:
    return PageChanged(f"{name} changed on the wiki since it was read.", fix=command("pull"))
