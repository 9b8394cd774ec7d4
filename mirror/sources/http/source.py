"""Any URL that serves Markdown, text or HTML. An unchanged page costs one conditional request."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

import httpx

from ....config.errors import command
from ....config.text import one_line
from ...pages import Gone, Page
from .. import net
from ..base import Answer, Deadline, Located, PageRequest, Site, SourceError, Stamped

_ASKING = {"Accept": "text/markdown, text/plain;q=0.9, text/html;q=0.8, */*;q=0.1", "Cache-Control": "max-age=0"}


class Website:
    lists_newest_first = False

    def __init__(self, site: Site) -> None:
        self._web = net.Web(site)

    def fetch(self, wanted: Sequence[PageRequest], deadline: Deadline) -> Iterator[tuple[str, Answer]]:
        for want, answer in net.concurrently(lambda want: self._fetch(want, deadline), wanted, deadline):
            yield want.name, answer

    def _fetch(self, want: PageRequest, deadline: Deadline) -> Page | Gone:
        url = _address(self._web.url, want.name)
        known = None if want.reread else want.known
        conditions: dict[str, str] = known.memo.get("conditions", {}) if known else {}
        reply = self._web.request("GET", url, deadline, headers=_ASKING | conditions)
        if reply.status == 304 and known and conditions:
            if known.memo.get("served") == _place(reply.url):
                return known
            # That "not modified" was about another page.
            reply = self._web.request("GET", url, deadline, headers=_ASKING)
        if reply.status in (404, 410) and net.origin(reply.url) == net.origin(url):
            return Gone(f"the server answers with HTTP {reply.status}")
        self._web.require_success(reply)

        from .read import is_framed, read

        page = read(self._web, url, reply, want.known)
        if not is_framed(reply) and not page.memo["html"]:
            again = self._web.request("GET", url, deadline, headers=_ASKING)
            if again.body != reply.body:
                raise SourceError(f"two replies from {url.host} differ, so one may be cut off.", fix=command("pull"))
        # A reply that may have been cut must not be confirmed by its ETag from then on.
        conditions = _conditions(reply) if is_framed(reply) or page.memo["html"] else {}
        return page._replace(memo={**page.memo, "conditions": conditions, "served": _place(reply.url)})

    def listing(self, scope: str, deadline: Deadline) -> Iterator[Stamped]:
        from ..tree.names import scope_pattern
        from .listing import addresses

        fits = scope_pattern(scope).fullmatch
        for address, stamp in addresses(self._web, deadline).items():
            found = locate(address, self._web.site, deadline)
            if found and found.page and fits(found.page):
                yield Stamped(found.page, stamp)

    def login_help(self) -> str:
        return "Enter USER:PASSWORD for HTTP Basic authentication, or a TOKEN to be sent as a bearer token."

    def whoami(self, credential: str, deadline: Deadline) -> str:
        """Check only that the credential is not refused, since the site's folder may have no page of its own."""
        from .read import is_sign_in

        web = net.Web(self._web.site, credential=credential)
        if not net.is_secure_transport(web.url):
            raise web.refused()
        reply = web.request("GET", web.url, deadline, headers=_ASKING)
        unlisted = reply.status == 404 or (reply.status == 403 and net.peek(str(web.url), deadline).status == 401)
        if not unlisted:
            web.require_success(reply)
        if is_sign_in(web.url, reply):
            raise web.refused()
        return credential.partition(":")[0] if ":" in credential else "the token's holder"


def _address(base: httpx.URL, name: str) -> httpx.URL:
    if name in ("/", "."):
        return base.copy_with(fragment=None)
    if ".." in re.split(r"[/\\]", unquote(name.partition("?")[0])) or re.match(r"\w+://", name):
        raise SourceError(
            f"{one_line(name)} is not a path under the source's url.", fix="Give that page a source of its own."
        )
    return net.parse_url(_place(base).rstrip("/") + "/" + name.lstrip("/"))


def _place(url: httpx.URL) -> str:
    """Remove the query, which after a redirect may hold a signature."""
    return str(url.copy_with(query=None, fragment=None))


def _conditions(reply: net.Reply) -> dict[str, str]:
    """Return the next conditional request's headers. A time is not used if the page changed as it was read."""
    etag, modified, now = reply.headers.get("etag", ""), reply.time("last-modified"), reply.time()
    settled = modified and now and (now - modified).total_seconds() >= 2
    made_of_the_time = modified and f"{int(modified.timestamp()):x}" in etag  # As nginx does.
    if etag and etag.isascii() and (settled or not made_of_the_time):
        return {"If-None-Match": etag}
    since = reply.headers.get("last-modified", "")
    return {"If-Modified-Since": since} if settled and since.isascii() else {}


def locate(address: str, site: Site | None, deadline: Deadline) -> Located | None:
    try:
        url = net.parse_url(address)
    except SourceError:
        return None
    place, section = _place(url), url.fragment or None
    if site and url.copy_with(fragment=None) == net.parse_url(site.url):
        return Located("http", site.url, "/", section)
    folder = _place(net.parse_url(site.url)).rstrip("/") + "/" if site else str(httpx.URL(place).join("./"))
    if not (place + "/").startswith(folder):
        return None
    name = place[len(folder) :]
    if not re.search("(?i)%(2F|3F|23|25|[01].)", name) and "\ufffd" not in unquote(name):
        name = unquote(name)
    name += f"?{url.query.decode()}" if url.query else ""
    return Located("http", site.url if site else folder, name or "/", section)
