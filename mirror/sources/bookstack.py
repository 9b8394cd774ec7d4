"""BookStack: pages by `book/page` path, id or title. Read-only, since it cannot guard a write."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from ...config.owners import owner_of
from ...config.text import MAX_BYTES, text_hash
from ..pages import Gone, Page
from . import hosted
from .base import Answer, Deadline, Listed, Located, PageRequest, Site, Stamped
from .net import Web
from .tree.names import scope_pattern

_PAGE_SIZE = 500
_ID = re.compile(r"[0-9]{1,12}")
_PAGE = re.compile(r"/books/([^/]+)/page/([^/]+)|/link/([0-9]+)")
_BASE_URL = re.compile(r'<meta name="base-url" content="([^"]+)"')
_INCLUDE = re.compile(r"\{\{@\s?[0-9]")


def locate(address: str, site: Site | None, deadline: Deadline) -> Located | None:
    url = hosted.pasted(address)
    if url is None:
        return None
    if site is None:
        front = hosted.front_of(url, deadline)
        base = _BASE_URL.search(front)
        home = base and "/dist/app.js" in front and hosted.pasted(html.unescape(base[1]))
        if not home:
            return None
        site = Site("", "bookstack", str(home).rstrip("/"), Path(), Path())
    path = hosted.path_on(site, url)
    if path is None:
        return None
    found = _PAGE.match(path)
    page = found and (found[3] or f"{found[1]}/{found[2]}")
    return Located("bookstack", site.url, page)  # The anchor is ignored: it is a truncated slug of any paragraph.


class BookStack:
    lists_newest_first = False

    def __init__(self, site: Site, credential: str | None = None) -> None:
        self.web = Web(site, lambda pair: {"Authorization": f"Token {pair}"}, credential=credential)
        self._proved = False

    def fetch(self, wanted: Sequence[PageRequest], deadline: Deadline) -> Iterator[tuple[str, Answer]]:
        with hosted.expected_shape(self.web):
            rows = self._probe({int(_id_of(want)) for want in wanted if _id_of(want)}, deadline)
            unchanged = {want.name for want in wanted if _is_unchanged(want, rows.get(_id_of(want)))}
        for want in wanted:
            if want.known and want.name in unchanged:
                yield want.name, want.known
        for want in wanted:
            if want.name not in unchanged:
                yield want.name, hosted.answer_for(self.web, self._answer, want, rows.get(_id_of(want)), deadline)

    def pages(self, deadline: Deadline, *, matching: str | None = None) -> list[Listed]:
        with hosted.expected_shape(self.web):
            rows = self._rows(deadline, {"sort": "-updated_at" if matching is None else "+id"})
            found = (Listed(_path(row), row["name"], edits=row["revision_count"]) for row in rows)
            if matching is not None:
                return sorted(hosted.fitting(found, matching))
            return sorted(islice(found, 300), key=lambda entry: -entry.edits)

    def search(self, words: str, deadline: Deadline) -> list[Listed]:
        plain = re.sub(r'[{}\[\]"]', " ", words)  # The search reads these characters as filters.
        with hosted.expected_shape(self.web):
            found = self._get("search", deadline, {"query": f"{plain} {{type:page}}", "count": 25})["data"]
            return [Listed(self._name_at(each["url"]) or str(each["id"]), each["name"]) for each in found]

    def listing(self, scope: str, deadline: Deadline) -> Iterator[Stamped]:
        """List by id, since pages that were saved in the same second have no steady order by time."""
        fits = scope_pattern(scope.lower().replace(" ", "-")).fullmatch
        with hosted.expected_shape(self.web):
            rows = self._rows(deadline, {"sort": "+id"})
            yield from (Stamped(_path(row), repr(_state(row)), str(row["id"])) for row in rows if fits(_path(row)))

    def login_help(self) -> str:
        return (
            f"Create an API token at {self.web.base}/my-account/auth; your role needs Access System API. "
            "Enter it as ID:SECRET."
        )

    def whoami(self, credential: str, deadline: Deadline) -> str:
        BookStack(self.web.site, credential)._prove(deadline)
        return "the token's user"  # The API cannot tell whose token it is.

    def _probe(self, ids: set[int], deadline: Deadline) -> dict[str, Any]:
        """List the pages with these ids. The API only filters by range, so each request starts at the lowest left."""
        rows: dict[str, Any] = {}
        while ids:
            span = {"filter[id:gte]": min(ids), "filter[id:lte]": max(ids), "sort": "+id", "count": _PAGE_SIZE}
            listing = self._get("pages", deadline, span)
            rows |= {str(row["id"]): row for row in listing["data"] if row["id"] in ids}
            reached = max([min(ids), *(row["id"] for row in listing["data"])])
            ids = {each for each in ids if each > reached} if listing["total"] > len(listing["data"]) else set()
            self._proved = True
        return rows

    def _answer(self, want: PageRequest, row: Any, deadline: Deadline) -> Answer:
        if not row or not _goes_by(row, want.name):
            row = self._named(want.name, deadline) or row
        identifier = row["id"] if row else _id_of(want)
        url = f"{self.web.base}/api/pages/{identifier}"
        reply = self.web.request("GET", url, deadline, limit=4 * MAX_BYTES) if identifier else None
        if reply is None or (reply.status == 404 and reply.media_type == "application/json"):
            self._prove(deadline)
            return Gone("it was deleted, or you may not read it")
        page = self._page(hosted.read_json(self.web, reply), row)
        return page._replace(moved_to=_path(row) if row and not _goes_by(row, want.name) else None)

    def _page(self, page: Any, row: Any) -> Page:
        from ..convert.declared import declared_in
        from ..convert.html import html_to_markdown

        url = f"{self.web.base}/link/{int(page['id'])}"
        text = html_to_markdown(page["html"], base_url=url)
        declared = declared_in(text)
        tagged = [tag["value"] for tag in page["tags"] if hosted.same_title(tag["name"], "owner")]
        owner = declared.owner or owner_of(tagged) or owner_of(_name(page["owned_by"]))
        # An included page changes without this one, and may include others, so such a page is read every time.
        includes = "raw_html" not in page or bool(_INCLUDE.search(page["raw_html"]))
        return Page(
            page["name"],
            text,
            f"{page['revision_count']}-{text_hash(text)}" if includes else str(page["revision_count"]),
            str(page["id"]),
            url,
            hosted.moment(page["updated_at"]),
            author=_name(page["updated_by"]),
            declared=declared._replace(owner=owner),
            sequence=page["revision_count"],
            memo={"state": _state(row) if row and not includes else None},
        )

    def _named(self, name: str, deadline: Deadline) -> Any:
        if _ID.fullmatch(name):
            return None
        filters = [{"filter[slug]": name.rpartition("/")[2]}] if "/" in name else []
        for narrowed in (*filters, {"filter[name]": " ".join(name.split())}):
            if row := hosted.the_only(name, [row for row in self._rows(deadline, narrowed) if _goes_by(row, name)]):
                return row
        return None

    def _name_at(self, address: str) -> str | None:
        found = _PAGE.search(url.path) if (url := hosted.pasted(address)) else None
        return found and found[1] and f"{found[1]}/{found[2]}"

    def _rows(self, deadline: Deadline, query: dict[str, str]) -> Iterator[Any]:
        offset = 0
        while True:
            listing = self._get("pages", deadline, {**query, "count": _PAGE_SIZE, "offset": offset})
            yield from (row for row in listing["data"] if not row["draft"])
            offset += len(listing["data"])
            if not listing["data"] or offset >= listing["total"]:
                return

    def _prove(self, deadline: Deadline) -> None:
        if not self._proved:
            with hosted.expected_shape(self.web):
                self._proved = self._get("pages", deadline, {"count": 1})["total"] >= 0

    def _get(self, path: str, deadline: Deadline, query: dict[str, Any]) -> Any:
        reply = self.web.request("GET", f"{self.web.base}/api/{path}", deadline, params=query)
        if reply.status == 403:
            raise self.web.refused("says that your token has expired, or that your role may not use the API")
        return hosted.read_json(self.web, reply)


def _id_of(want: PageRequest) -> str:
    names = (want.name, want.id, want.known.id if want.known else "")
    return next((str(int(name)) for name in names if _ID.fullmatch(name)), "")


def _is_unchanged(want: PageRequest, row: Any) -> bool:
    known = want.known
    return bool(
        row and known and not want.reread and _goes_by(row, want.name) and known.memo.get("state") == _state(row)
    )


def _state(row: Any) -> list[Any]:
    return [row["id"], row["revision_count"], row["updated_at"], row["owned_by"], row["name"], _path(row)]


def _path(row: Any) -> str:
    return f"{row['book_slug']}/{row['slug']}"


def _goes_by(row: Any, name: str) -> bool:
    return (
        name.lstrip("0") == str(row["id"])
        or hosted.same_title(name, _path(row))
        or hosted.same_title(name, row["name"])
    )


def _name(user: Any) -> str | None:
    """Return a user's name, or None for a deleted account."""
    match user:
        case {"name": str(name)}:
            return name
        case _:
            return None
