"""How a Confluence page is named: in a reference, and in the addresses that people paste."""

import base64
import re
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, unquote_plus, urlsplit

from ..base import Located, Site, SourceError
from ..net import parse_url
from .api import Record

_KEY = re.compile(r"[A-Za-z0-9_]+|~[^/\s]+")
_ROUTE = re.compile(r"/(?:spaces|display|pages|x)/|/[\w-]+\.action$|/(?:home|overview)$")
_BY_ID = re.compile(r"/spaces/[^/]+/(?:pages|history)/(?:edit(?:-v2)?/)?([0-9]{1,18})(?:/(.*))?")


def is_id(name: str) -> bool:
    return bool(re.fullmatch(r"[1-9][0-9]{0,17}", name))


def readings(name: str) -> list[tuple[str | None, str]]:
    """Return each (space, title) that a name may mean: `CI/CD` is CD in the space CI, or else a title."""
    space, slash, title = name.partition("/")
    return [(space, title), (None, name)] if slash and title and _KEY.fullmatch(space) else [(None, name)]


def fits(name: str, page: Record) -> bool:
    return name == page.id or name.casefold() in (page.title.casefold(), f"{page.space}/{page.title}".casefold())


def name_of(page: str, space: str, title: str) -> str:
    """Return `SPACE/Title`, or the id if part of the title would read as a section or a glob."""
    return f"{space}/{title}" if _KEY.fullmatch(space) and not set(title) & set("#*?[") else page


def space_of(pattern: str) -> str | None:
    """The one space that a glob can match in."""
    return readings(pattern)[0][0]


def matches(pattern: str, page: Record) -> bool:
    """Match a glob. A space is the only folder, so `*` also matches a slash in a title."""
    if "/" in pattern:
        return fnmatchcase(f"{page.space}/{page.title}", pattern)
    return fnmatchcase(page.title, pattern)


class Address(NamedTuple):
    base: str
    """With the context path, such as `/wiki`."""
    page: str | None
    section: str | None
    distinctive: bool
    """Whether nothing but Confluence has such an address."""

    def within(self, site: Site, base: str) -> Located | None:
        """Return the page that this address names on `site`, whose base URL is `base`, or None."""
        same = self.page and self.base.casefold() == base.casefold()
        return Located(site.kind, site.url, self.page, self.section) if same else None


def parse_address(address: str) -> Address | None:
    try:
        url = urlsplit(str(parse_url(address.strip())))
    except (SourceError, ValueError):
        return None
    path = url.path.rstrip("/")
    start = route.start() if (route := _ROUTE.search(path)) else len(path)
    page, title = _page(path[start:], dict(parse_qsl(url.query)))
    distinctive = bool(page and (_BY_ID.fullmatch(path[start:]) or path.endswith("/viewpage.action")))
    section = _section(unquote(url.fragment), title) if page else None
    return Address(f"{url.scheme}://{url.netloc}{path[:start]}", page, section, distinctive)


def _page(route: str, query: dict[str, str]) -> tuple[str | None, str]:
    """The page's name, and its title if the address shows it."""
    if found := _BY_ID.fullmatch(route):
        return found[1], unquote_plus(found[2] or "")
    if found := re.fullmatch(r"/display/([^/]+)/([^/]+)", route):
        return f"{unquote(found[1])}/{unquote_plus(found[2])}", unquote_plus(found[2])
    tiny = query.get("urlIdentifier", "") if route.endswith("/tinyurl.action") else route.removeprefix("/x/")
    if re.fullmatch(r"[\w-]{1,11}", tiny, re.ASCII):
        digits = tiny.replace("-", "/").replace("_", "+").ljust(11, "A") + "="
        return str(int.from_bytes(base64.b64decode(digits), "little")), ""
    for key in ("pageId", "homepageId", "draftId"):
        if route and is_id(query.get(key, "")):
            return query[key], ""
    if route.endswith(".action") and "spaceKey" in query and "title" in query:
        return f"{query['spaceKey']}/{query['title']}", query["title"]
    return None, ""


def _section(fragment: str, title: str) -> str | None:
    """Return the heading in an anchor: `Heading-text` on Cloud, `PageTitle-Headingtext` on Data Center."""
    if not fragment or re.match(r"comments?\b|:~:", fragment):
        return None
    prefix = "".join(title.split()) + "-"
    return (fragment.removeprefix("id-").removeprefix(prefix) if prefix in fragment and title else fragment) or None
