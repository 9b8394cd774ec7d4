"""Outline: documents by address, id or title. Read-only, since its released servers cannot guard a write."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any
from urllib.parse import urljoin

from ...config.errors import command
from ...config.refs import EVERYTHING
from ...config.text import text_hash
from ..pages import Gone, Page
from . import hosted
from .base import Answer, Deadline, Listed, Located, PageFault, PageRequest, SignInError, Site, Stamped
from .net import Reply, Web, bearer

if TYPE_CHECKING:
    from ..convert.markdown import Converted

_PAGE_SIZE = 100
_LIST_BYTES = 64 * 2**20
_OLD_VERSIONS = 25
_NO_DOCUMENT = "00000000-0000-4000-8000-000000000000"
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_SLUG = re.compile(r"(?:[^\s/]*-)?([0-9A-Za-z]{10,15})")
_DOCUMENT = re.compile(r"(?:/s/[^/]+)?/doc/([^/]+)")
_OWN_MARKUP = re.compile(r"@\[((?:\\.|[^\]\\\n])*)\]\(mention://[^/\s]*/(\w+)/([^)\s]*)\)|^\\$\n*", re.M)


def locate(address: str, site: Site | None, deadline: Deadline) -> Located | None:
    url = hosted.pasted(address)
    if url is None:
        return None
    path = hosted.path_on(site, url) if site else url.path
    if path is None:
        return None
    if not site and not url.host.endswith(".getoutline.com"):
        front = hosted.front_of(url, deadline)
        if "window.env" not in front or "outline" not in front.lower():
            return None
    found = _DOCUMENT.match(path)
    return Located(
        "outline", site.url if site else hosted.root_of(url), found and found[1], found and hosted.anchor(url, "h-")
    )


class Outline:
    lists_newest_first = True

    def __init__(self, site: Site, credential: str | None = None) -> None:
        self.web = Web(site, bearer, credential=credential)
        self._account: str | None = None

    def fetch(self, wanted: Sequence[PageRequest], deadline: Deadline) -> Iterator[tuple[str, Answer]]:
        suspended: dict[str, bool] = {}
        for start in range(0, len(wanted), _PAGE_SIZE):
            batch = wanted[start : start + _PAGE_SIZE]
            listed = self._listed([_id_of(want) for want in batch if _UUID.fullmatch(_id_of(want))], deadline)
            for want in sorted(batch, key=lambda want: _id_of(want) not in listed):
                yield want.name, hosted.answer_for(self.web, self._answer, want, listed, suspended, deadline)

    def pages(self, deadline: Deadline, *, matching: str | None = None) -> list[Listed]:
        with hosted.expected_shape(self.web):
            found = map(_entry, self._each("documents.list", deadline, sort="updatedAt", direction="DESC"))
            if matching is not None:
                return sorted(hosted.fitting(found, matching))
            return sorted(islice(found, 200), key=lambda entry: -entry.edits)

    def search(self, words: str, deadline: Deadline) -> list[Listed]:
        with hosted.expected_shape(self.web):
            return [_entry(each) for each in self._call("documents.search_titles", deadline, query=words, limit=25)]

    def listing(self, scope: str, deadline: Deadline) -> Iterator[Stamped]:
        with hosted.expected_shape(self.web):
            for each in self._in_scope(scope, deadline):
                yield Stamped(_entry(each).name, f"{each['revision']} {each['updatedAt']}", each["id"])

    def _in_scope(self, scope: str, deadline: Deadline) -> Iterator[Any]:
        """Yield the documents of a collection, or else a root document and those below it."""
        newest = partial(self._each, "documents.list", deadline, sort="updatedAt", direction="DESC")
        if scope == EVERYTHING:
            yield from newest()
            return
        collections = self._each("collections.list", deadline)
        named = [each for each in collections if _goes_by({**each, "title": each["name"]}, scope)]
        if collection := hosted.the_only(scope, named):
            yield from newest(collectionId=collection["id"])
        root = None if named else self._named(scope, deadline)
        if root and not _withdrawn(root):
            documents = list(newest(collectionId=root["collectionId"]))
            parents = {each["id"]: each.get("parentDocumentId") for each in documents}
            yield from (each for each in documents if root["id"] in hosted.lineage(each["id"], parents.get))

    def text_at(self, name: str, page: Page, revision: str, deadline: Deadline) -> str | None:
        """Outline's snapshots carry no revision number, so a revision is named by the hash of its text."""
        for snapshot in self._snapshots(page, deadline):
            for source in (snapshot.partition("\n")[2], snapshot):  # It starts with the title.
                if text_hash(source) == revision:
                    return self._converted(source).text
        return None

    def earlier_texts(self, name: str, page: Page, deadline: Deadline) -> Iterator[str]:
        return (self._converted(snapshot).text for snapshot in self._snapshots(page, deadline))

    def _snapshots(self, page: Page, deadline: Deadline) -> Iterator[str]:
        with hosted.expected_shape(self.web):
            newest = {"documentId": page.id, "sort": "createdAt", "direction": "DESC", "limit": _OLD_VERSIONS}
            for entry in self._find("revisions.list", deadline, **newest) or ():
                if snapshot := self._find("revisions.info", deadline, id=entry["id"]):
                    yield snapshot["text"]

    def login_help(self) -> str:
        return f"Create an API key at {self.web.base}/settings/api-and-apps (reading is enough). Enter it as TOKEN."

    def whoami(self, credential: str, deadline: Deadline) -> str:
        return Outline(self.web.site, credential)._prove(deadline)

    def _listed(self, ids: list[str], deadline: Deadline) -> dict[str, Any]:
        """List documents by id. Older servers ignore the filter, so the caller asks for missing ones singly."""
        if len(ids) < 2:
            return {}
        only = [{"field": "documentId", "operator": "in", "value": ids}]
        try:
            with hosted.expected_shape(self.web):
                return {
                    each["id"]: each for each in self._call("documents.list", deadline, filters=only, limit=len(ids))
                }
        except (PageFault, SignInError):  # A key may be scoped to `documents.info`.
            return {}

    def _answer(
        self, want: PageRequest, listed: dict[str, Any], suspended: dict[str, bool], deadline: Deadline
    ) -> Answer:
        identifier = _id_of(want)
        document = identifier and (listed.get(identifier) or self._find("documents.info", deadline, id=identifier))
        if not document or _withdrawn(document) or not _goes_by(document, want.name):
            document = self._named(want.name, deadline) or document
        if not document:
            self._prove(deadline)
            return Gone("it was deleted, or you may not read it")
        if reason := _withdrawn(document):
            return Gone(reason)
        revision, page = text_hash(document["text"]), want.known
        if not page or want.reread or page.revision != revision:
            converted = self._converted(document["text"])
            page = Page("", converted.text, revision, declared=converted.declared)
        people = dict.fromkeys(filter(None, (page.declared.owner, *want.people)))
        return page._replace(
            title=document["title"] or "Untitled",
            id=document["id"],
            url=self.web.base + document["url"],
            as_of=hosted.moment(document["updatedAt"]),
            author=document["updatedBy"]["name"] if document.get("updatedBy") else None,
            disabled=tuple(name for name in people if self._is_suspended(name, suspended, deadline)),
            sequence=int(document["revision"]),
            moved_to=None if _goes_by(document, want.name) else _entry(document).name,
        )

    def _named(self, name: str, deadline: Deadline) -> Any:
        """Find a document by id, or else by title: a word such as `Onboarding` may be either."""
        slug = _SLUG.fullmatch(name)
        identifier = name if _UUID.fullmatch(name) else slug and slug[1]
        if identifier and (document := self._find("documents.info", deadline, id=identifier)):
            return document
        found = islice(self._each("documents.search_titles", deadline, query=name), 300)
        match = hosted.the_only(
            name, [each for each in found if hosted.same_title(each["title"], name) and not _withdrawn(each)]
        )
        return match and self._find("documents.info", deadline, id=match["id"])

    def _is_suspended(self, name: str, seen: dict[str, bool], deadline: Deadline) -> bool:
        """Whether every account of this name is suspended. Only an administrator's key can see that."""
        if name not in seen:
            handle = name.removeprefix("@")
            users: list[Any] = []
            with suppress(SignInError, PageFault):  # The key's scopes may leave out users.
                users = self._call("users.list", deadline, query=handle, filter="all", limit=100)
            same = [
                user
                for user in users
                if any(hosted.same_title(user.get(key) or "", handle) for key in ("name", "email"))
            ]
            seen[name] = bool(same) and all(user.get("isSuspended") or user.get("deletedAt") for user in same)
        return seen[name]

    def _converted(self, source: str) -> "Converted":
        from ..convert.code import rewrite
        from ..convert.markdown import convert_markdown

        def ordinary(found: re.Match[str]) -> str:
            """Convert a mention, or the lone backslash that stands for an empty paragraph."""
            label, kind, identifier = found.groups("")
            return f"[{label}]({self.web.base}/doc/{identifier})" if kind == "document" else label

        return convert_markdown(
            rewrite(source, _OWN_MARKUP, ordinary), link=lambda to: urljoin(self.web.base + "/doc/", to)
        )

    def _prove(self, deadline: Deadline) -> str:
        if self._account is None:
            with hosted.expected_shape(self.web):
                reply = self._send("auth.info", deadline, {})
                if reply.status == 403 and b"API key" in reply.body:  # The key is valid, but its scopes leave this out.
                    self._find("documents.info", deadline, id=_NO_DOCUMENT)
                    self._account = "your API key"
                else:
                    self._account = str(hosted.read_json(self.web, reply)["data"]["user"]["name"])
        return self._account

    def _send(self, method: str, deadline: Deadline, body: dict[str, Any]) -> Reply:
        return self.web.request("POST", f"{self.web.base}/api/{method}", deadline, json=body, limit=_LIST_BYTES)

    def _call(self, method: str, deadline: Deadline, **body: Any) -> Any:
        return hosted.read_json(self.web, self._send(method, deadline, body))["data"]

    def _find(self, method: str, deadline: Deadline, **body: Any) -> Any:
        """Call the API, or return None if Outline itself says that the thing is absent or forbidden."""
        reply = self._send(method, deadline, body)
        if reply.status in (403, 404) and reply.media_type == "application/json":
            if method == "documents.info" and b"API key" in reply.body:
                raise self.web.refused("says that your API key's scopes do not include documents.info")
            return None
        data = hosted.read_json(self.web, reply)["data"]
        if not data and method.endswith(".info"):
            raise PageFault(f"{self.web.url.host} sent an empty reply.", fix=command("doctor"))
        return data

    def _each(self, method: str, deadline: Deadline, **body: Any) -> Iterator[Any]:
        offset = 0
        while True:
            found = self._call(method, deadline, **body, offset=offset, limit=_PAGE_SIZE)
            yield from found
            if len(found) < _PAGE_SIZE:
                return
            offset += len(found)


def _id_of(want: PageRequest) -> str:
    return want.name.lower() if _UUID.fullmatch(want.name) else want.earlier_id


def _goes_by(document: Any, name: str) -> bool:
    by_id = name.lower() == document["id"] or name.rpartition("-")[2] == document["urlId"]
    return by_id or hosted.same_title(document["title"], name)


def _withdrawn(document: Any) -> str | None:
    if document.get("deletedAt"):
        return "it is in the trash"
    return "it is archived" if document.get("archivedAt") else None


def _entry(document: Any) -> Listed:
    name = document["url"].rpartition("/")[2]
    return Listed(name, document["title"], edits=int(document["revision"]), size=len(document["text"]))
