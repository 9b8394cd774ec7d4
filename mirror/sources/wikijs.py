"""Wiki.js 2: pages by `locale/path`, path, id or title. Read-only, since it cannot guard a write."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote, urljoin

from ...config.errors import command
from ...config.text import decode, one_line
from ..pages import Gone, Page
from . import hosted
from .base import Answer, Deadline, Listed, Located, PageDenied, PageFault, PageRequest, Site, SourceError, Stamped
from .net import Reply, Web, bearer
from .tree.names import scope_pattern

if TYPE_CHECKING:
    from ..convert.markdown import Converted

_LIST = "{ pages { list { id path locale title updatedAt isPublished contentType } } users { profile { name } } }"
_PROFILE = "{ users { profile { name } } }"
_USERS = "{ users { list { name email isActive } } }"
_SEARCH = "query ($words: String!) { pages { search(query: $words) { results { title path locale } } } }"
_HISTORY = "query ($id: Int!) { pages { history(id: $id, offsetSize: 200) { trail { versionId versionDate } } } }"
_VERSION = "query ($id: Int!, $v: Int!) { pages { version(pageId: $id, versionId: $v) { content contentType } } }"
_HEADER = re.compile(r"(?:---|<!--)\ntitle: .*?\ndate: ([^\n]*)\n.*?\n(?:---|-->)\n\n", re.S)
_DIAGRAM = re.compile(r"(?m)^([ >]*+)```diagram[ \r]*+\n[\sA-Za-z0-9+/=>]*+```")
_NO_PAGE = re.compile(r"(?:[apt]|login|logout|register)(?:/|$)|[a-z]{2}$|$")


def locate(address: str, site: Site | None, deadline: Deadline) -> Located | None:
    url = hosted.pasted(address)
    path = url and (hosted.path_on(site, url) if site else url.path)
    if url is None or path is None:
        return None
    if not site and not all(mark in hosted.front_of(url, deadline) for mark in ("var siteConfig", "/_assets/")):
        return None
    path = path.strip("/")
    page = None if _NO_PAGE.match(path) else re.sub(r"^[dehis]/|\.(?:md|html)$", "", path)
    return Located("wikijs", site.url if site else hosted.root_of(url), page, page and hosted.anchor(url))


class WikiJs:
    lists_newest_first = False

    def __init__(self, site: Site, credential: str | None = None) -> None:
        self.web = Web(site, bearer, credential=credential)

    def fetch(self, wanted: Sequence[PageRequest], deadline: Deadline) -> Iterator[tuple[str, Answer]]:
        rows = self._rows(deadline)
        inactive: list[set[str]] = []
        with hosted.expected_shape(self.web):
            exact = {(_path(row), str(row["id"])): [row] for row in rows}  # Spares a copy one search for each page.
        for want in wanted:
            likely = exact.get((want.name, want.id), rows)
            yield want.name, hosted.answer_for(self.web, self._answer, want, likely, inactive, deadline)

    def pages(self, deadline: Deadline, *, matching: str | None = None) -> list[Listed]:
        with hosted.expected_shape(self.web):
            rows = sorted(self._rows(deadline), key=lambda row: row["updatedAt"], reverse=True)
            found = [_entry(row) for row in rows if row["isPublished"]]
        return (
            found if matching is None else sorted(hosted.fitting(found, matching, short=lambda n: n.partition("/")[2]))
        )

    def search(self, words: str, deadline: Deadline) -> list[Listed]:
        with hosted.expected_shape(self.web):
            data, errors = self._ask(_SEARCH, deadline, words=words)
            return [_entry(each) for each in self._needed(_at(data, "pages", "search", "results"), errors)]

    def listing(self, scope: str, deadline: Deadline) -> Iterator[Stamped]:
        fits = scope_pattern(scope).fullmatch
        with hosted.expected_shape(self.web):
            for row in self._rows(deadline):
                if row["isPublished"] and (fits(_path(row)) or fits(row["path"])):
                    yield Stamped(_path(row), f"{row['id']} {row['updatedAt']}", str(row["id"]))

    def text_at(self, name: str, page: Page, revision: str, deadline: Deadline) -> str | None:
        if not page.id:
            return None
        with hosted.expected_shape(self.web):
            history = self._ask(_HISTORY, deadline, id=int(page.id))[0]
            for entry in _at(history, "pages", "history", "trail") or ():
                if entry["versionDate"] == revision:
                    found = self._ask(_VERSION, deadline, id=int(page.id), v=entry["versionId"])[0]
                    old = _at(found, "pages", "version")
                    return old and _converted(old["content"], old["contentType"], page.url or self.web.base).text
        return None

    def earlier_texts(self, name: str, page: Page, deadline: Deadline) -> Iterator[str]:
        with hosted.expected_shape(self.web):
            trail = _at(self._ask(_HISTORY, deadline, id=int(page.id))[0], "pages", "history", "trail")
            dates = sorted((entry["versionDate"] for entry in trail or ()), reverse=True)
        return filter(None, (self.text_at(name, page, date, deadline) for date in dates))

    def login_help(self) -> str:
        return (
            f"Ask an administrator to enable the API and create a key at {self.web.base}/a/api, for a group with "
            "read:pages and read:source. Enter it as TOKEN."
        )

    def whoami(self, credential: str, deadline: Deadline) -> str:
        wiki = WikiJs(self.web.site, credential)
        with hosted.expected_shape(self.web):
            data, errors = wiki._ask(_PROFILE, deadline)
            return wiki._needed(_at(data, "users", "profile", "name"), errors)

    def _rows(self, deadline: Deadline) -> list[Any]:
        with hosted.expected_shape(self.web):
            data, errors = self._ask(_LIST, deadline)
            return list(self._needed(_at(data, "pages", "list"), errors))

    def _answer(self, want: PageRequest, rows: list[Any], inactive: list[set[str]], deadline: Deadline) -> Answer:
        identifier = want.earlier_id
        before = next((row for row in rows if str(row["id"]) == identifier), None)
        named = _named(rows, want.name, before)
        row = named or before or self._unlisted(want, deadline)
        if not row:
            return Gone("it was deleted, or you may not read it")
        if not row["isPublished"]:
            return Gone("it is unpublished")
        page, url = want.known, f"{self.web.base}/{quote(_path(row))}"
        if not page or want.reread or (page.id, page.revision, page.url) != (str(row["id"]), row["updatedAt"], url):
            page = self._page(row, url, deadline)
        people = dict.fromkeys(filter(None, (page.declared.owner, *want.people)))
        if people and not inactive:
            inactive.append(self._inactive(deadline))
        return page._replace(
            title=row["title"] or row["path"],
            disabled=tuple(name for name in people if name.removeprefix("@").casefold() in inactive[0]),
            moved_to=None if named or not before else _path(row),
        )

    def _unlisted(self, want: PageRequest, deadline: Deadline) -> Any:
        """Make a row for a page that the list omits, as it does one that a tag rule grants. None if it is gone."""
        known = want.known
        where = known.url.removeprefix(self.web.base) if known and known.url else "/" + quote(want.name.strip("/"))
        reply = self._download(where, deadline)
        if reply.status == 404 or (reply.status == 403 and self.web.credential):
            return None
        is_page = reply.status == 200 and "attachment" in reply.headers.get("content-disposition", "")
        if not is_page and not self.web.credential:  # It may merely be hidden from guests.
            raise self.web.refused()
        header = _HEADER.match(decode(reply.body)) if is_page else None
        if not header:
            raise PageFault(f"{self.web.url.host} did not send {one_line(want.name)}.", fix=command("doctor"))
        fields = dict(re.findall(r"(?m)^(\w+): (.*)", header[0]))
        locale, _, path = unquote(where[1:]).partition("/")
        return {
            "id": want.earlier_id,
            "locale": locale,
            "path": path,
            "title": fields["title"],
            "updatedAt": header[1],
            "isPublished": fields.get("published") not in ("false", "0"),
            "contentType": "markdown" if header[0].startswith("---") else "html",
        }

    def _page(self, row: Any, url: str, deadline: Deadline) -> Page:
        """Download a page, which needs only `read:source`. The API's `single` needs the right to manage it."""
        reply = self._download(url.removeprefix(self.web.base), deadline)
        if reply.status == 403:
            raise PageDenied(
                f"{self.web.url.host} does not let you read the source of {one_line(_path(row))}.",
                fix=f"Get a key whose group has read:source, then: {command('login', self.web.site.name)}",
            )
        source = decode(reply.body) if reply.status == 200 else ""
        header = _HEADER.match(source) if row["contentType"] in ("markdown", "html") else re.match("()", source)
        if not header or not source or "attachment" not in reply.headers.get("content-disposition", ""):
            raise PageFault(f"{self.web.url.host} did not send {one_line(_path(row))}.", fix=command("doctor"))
        revision: str = row["updatedAt"]
        with suppress(ValueError):  # The page may have been saved since it was listed.
            revision = max(revision, header[1], key=hosted.moment)
        converted = _converted(source[header.end() :], row["contentType"], url)
        return Page(
            "", converted.text, revision, str(row["id"]), url, hosted.moment(revision), declared=converted.declared
        )

    def _download(self, path: str, deadline: Deadline) -> Reply:
        return self.web.request("GET", f"{self.web.base}/d{path}", deadline)

    def _inactive(self, deadline: Deadline) -> set[str]:
        """Return the names whose accounts are all inactive. Empty unless the key may list users."""
        names: dict[bool, set[str]] = {True: set(), False: set()}
        for user in _at(self._ask(_USERS, deadline)[0], "users", "list") or ():
            names[user["isActive"]] |= {user["name"].casefold(), user["email"].casefold()}
        return names[False] - names[True]

    def _ask(self, query: str, deadline: Deadline, **variables: Any) -> tuple[Any, str]:
        """Return a query's data and errors. A malformed key is served as a guest, which only `profile` reveals."""
        body = {"query": query, "variables": variables}
        reply = self.web.request("POST", f"{self.web.base}/graphql", deadline, json=body, limit=32 * 2**20)
        errors = ""
        with suppress(ValueError, AttributeError):
            errors = " ".join(error["message"] for error in json.loads(reply.body).get("errors") or ())
        if "API is disabled" in errors:
            raise SourceError(
                f"the API of {self.web.url.host} is switched off.", fix=f"Have it enabled at {self.web.base}/a/api"
            )
        if "API Key is invalid" in errors or (self.web.credential and "must be authenticated" in errors):
            raise self.web.refused()
        return self.web.read_json(reply).get("data"), errors

    def _needed(self, value: Any, errors: str) -> Any:
        if value is not None:
            return value
        if "Forbidden" in errors or "Unauthorized" in errors or "must be authenticated" in errors:
            raise self.web.refused()
        raise SourceError(f"{self.web.url.host} answered with an error instead of data.", fix=command("doctor"))


def _at(data: Any, *steps: str) -> Any:
    for step in steps:
        data = data and data.get(step)
    return data


def _path(row: Any) -> str:
    return f"{row['locale']}/{row['path']}".rstrip("/")


def _entry(row: Any) -> Listed:
    return Listed(_path(row), row["title"] or row["path"])


def _named(rows: list[Any], name: str, before: Any) -> Any:
    """Find a page by path, id or title. Of several, such as translations, keep the one read `before`."""
    path = name.strip("/")
    for found in (
        [row for row in rows if path in (_path(row), row["path"])],
        [row for row in rows if str(row["id"]) == name],
        [row for row in rows if hosted.same_title(row["title"] or "", name)],
    ):
        if found:
            return before if before in found else hosted.the_only(name, found)
    return None


def _converted(source: str, kind: str, url: str) -> "Converted":
    from ..convert.code import fenced
    from ..convert.declared import declared_in
    from ..convert.gaps import placeholder
    from ..convert.html import html_to_markdown
    from ..convert.markdown import Converted, convert_markdown

    if kind == "html":
        text = html_to_markdown(source, base_url=url)
        return Converted(None, text, declared_in(text))
    source = _DIAGRAM.sub(lambda fence: fence[1] + placeholder("a diagram"), source)
    if kind != "markdown":
        source = fenced(source.rstrip(), re.sub("[^a-z]", "", kind))
    # Wiki.js takes a relative link to be below the page, not beside it.
    return convert_markdown(source, link=lambda target: urljoin(url + "/", target))
