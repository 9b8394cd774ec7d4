"""How a Confluence page is named: in a reference, and in the addresses that people paste."""

import base64
import os
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, unquote_plus, urlsplit

from ..base import Deadline, Located, Site, SourceError
from ..net import parse_url
from .api import ConfluenceApi, Record

_KEY = re.compile(r"[A-Za-z0-9_]+|~[^/\s]+")
_ROUTE = re.compile(r"/(?:spaces|display|pages|x|l/cp?)/|/[\w-]+\.action$|/(?:home|overview)$")
_BY_ID = re.compile(
    r"/spaces/[^/]+/(?:pages|history|blog(?:/\d{4}/\d\d/\d\d)?)/(?:edit(?:-v2)?/)?([0-9]{1,18})(?:/.*)?"
)
_HOME = re.compile(r"/(?:spaces|display)/([^/]+)(?:/overview)?")
_POST = re.compile(r"/display/([^/]+)/(\d{4}/\d\d/\d\d)/([^/]+)")
_NO_TEXT = re.compile(r"/spaces/[^/]+/(folder|whiteboard|database)/")
SHARE_LINK = re.compile(r"/l/cp?/")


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
    route: str
    """The path after `base`."""

    def within(self, api: ConfluenceApi, deadline: Deadline) -> Located | None:
        """Return the page that this address names on the site of `api`, or None."""
        found = self.located(api, deadline) if self.base.casefold() == api.base.casefold() else None
        return found if found and found.page else None

    def located(self, api: ConfluenceApi, deadline: Deadline) -> Located:
        """Return what this address names. The wiki is asked only for a space's home page or a blog post's id."""
        page, instead = self.page, None
        if not page and (home := _HOME.fullmatch(self.route)):
            instead = "a space whose home page wikimem cannot see; it may need `wikimem login`"
            with suppress(SourceError):
                page = api.home_page(unquote(home[1]), deadline)
        elif post := _POST.fullmatch(self.route):
            instead = "a blog post that wikimem cannot see; it may need `wikimem login`"
            with suppress(SourceError):
                page = api.blog_post(unquote(post[1]), post[2].replace("/", "-"), unquote_plus(post[3]), deadline)
        elif other := _NO_TEXT.match(self.route):
            instead = f"a {other[1]}, which has no text that Confluence's API gives"
        elif SHARE_LINK.match(self.route):
            instead = "a share link, which only a signed-in browser can follow"
        return Located(api.site.kind, api.site.url, page, page and self.section, instead=None if page else instead)


def unsaved_site(kind: str, base: str) -> Site:
    """Return a site for one that is not in the settings yet. It keeps no cache."""
    return Site(base, kind, base, Path(), Path(os.devnull))


def parse_address(address: str) -> Address | None:
    try:
        url = urlsplit(str(parse_url(address.strip())))
    except (SourceError, ValueError):
        return None
    path = url.path.rstrip("/")
    start = route.start() if (route := _ROUTE.search(path)) else len(path)
    page, title = _page(path[start:], dict(parse_qsl(url.query)))
    distinctive = bool(page and (_BY_ID.fullmatch(path[start:]) or path.endswith("/viewpage.action")))
    section = _section(unquote(url.fragment), title)
    return Address(f"{url.scheme}://{url.netloc}{path[:start]}", page, section, distinctive, path[start:])


def _page(route: str, query: dict[str, str]) -> tuple[str | None, str]:
    """The page's name, and its title if the address is of a form whose anchors always start with that."""
    if found := _BY_ID.fullmatch(route):
        return found[1], ""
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
    """Return an anchor, without the title if it is known to be of the form `PageTitle-Headingtext`."""
    if not fragment or re.match(r"comments?\b|:~:", fragment):
        return None
    prefix = "".join(title.split()) + "-"
    return (fragment.removeprefix("id-").removeprefix(prefix) if prefix in fragment and title else fragment) or None
