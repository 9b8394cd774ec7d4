"""A web site's pages, as its `llms.txt` or its sitemap lists them."""

import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from xml.etree import ElementTree

import httpx

from ....config.errors import command
from .. import net
from ..base import Deadline, SourceError
from ..hosted import moment

_LARGEST = 50 * 2**20  # The sitemap protocol's own limit.
_MOST_SITEMAPS = 200
_LINK = re.compile(r"\]\(\s*<?([^\s<>()]+(?:\([^\s()]*\)[^\s<>()]*)*)")
_NO_PAGE = re.compile(
    r"(?i)(?:\.(?:png|jpe?g|gif|svg|webp|ico|pdf|zip|gz|mp[34]|json|ya?ml|xml|css|js)|/llms[\w-]*\.txt)$"
)


def addresses(web: net.Web, deadline: Deadline) -> dict[str, str]:
    """Return each page's address and stamp, from the first list that names a page below the source's url."""
    folder = web.base + "/"
    for entries in _lists(web, httpx.URL(folder), deadline):
        below = {url: stamp for url, stamp in entries if f"{url}/".startswith(folder) and not _NO_PAGE.search(url)}
        if below:
            return below
    raise SourceError(
        f"{web.url.host} has no llms.txt or sitemap that names a page below {web.url.path}.",
        fix="Publish one, or remove the source's `search` from wikimem.yaml.",
    )


def _lists(web: net.Web, folder: httpx.URL, deadline: Deadline) -> Iterator[Iterator[tuple[str, str]]]:
    """Yield the lists to try, nearest first. None is requested before it is read."""
    for place in dict.fromkeys((folder, folder.join("/"))):
        yield _llms_txt(web, place.join("llms.txt"), deadline)
        yield _sitemaps(web, [place.join("sitemap.xml")], deadline)
    robots = _get(web, folder.join("/robots.txt"), deadline)
    named = re.findall(r"(?im)^\s*sitemap:\s*(\S+)", robots.body.decode("utf-8", "replace")) if robots else []
    yield _sitemaps(web, _on_site(folder, named), deadline)


def _llms_txt(web: net.Web, url: httpx.URL, deadline: Deadline) -> Iterator[tuple[str, str]]:
    if reply := _get(web, url, deadline):
        links = _LINK.findall(reply.body.decode("utf-8", "replace"))
        yield from ((str(link), "") for link in _on_site(url, links))


def _sitemaps(web: net.Web, urls: list[httpx.URL], deadline: Deadline) -> Iterator[tuple[str, str]]:
    """Yield the pages of these sitemaps, and of those that they name."""
    given = len(urls)
    for number, url in enumerate(urls):
        reply = _get(web, url, deadline)
        if not reply and number < given:
            continue
        root = _parsed(reply.body) if reply and number < _MOST_SITEMAPS else None
        if not reply or root is None:
            raise SourceError(f"the sitemap at {url.path} is missing, cut off or malformed.", fix=command("pull"))
        for entry in root:
            for link in _on_site(url, [entry.findtext("{*}loc", "").strip()]):
                if not root.tag.endswith("sitemapindex"):
                    yield str(link), _stamp(entry.findtext("{*}lastmod", "").strip(), reply.time())
                elif link not in urls:
                    urls.append(link)


def _parsed(data: bytes) -> ElementTree.Element | None:
    with suppress(zlib.error, ElementTree.ParseError, LookupError, ValueError):
        if data.startswith(b"\x1f\x8b"):
            data = zlib.decompressobj(zlib.MAX_WBITS | 16).decompress(data, _LARGEST)
        return None if b"<!DOCTYPE" in data else ElementTree.fromstring(data.lstrip())
    return None


def _stamp(modified: str, now: datetime | None) -> str:
    """Return a `lastmod`, unless it is a day that may not be over, and so could hide a further edit."""
    with suppress(ValueError, OverflowError):
        if "T" in modified or (now and now - moment(modified) > timedelta(days=2)):
            return modified
    return ""


def _on_site(base: httpx.URL, links: list[str]) -> list[httpx.URL]:
    found: list[httpx.URL] = []
    for link in filter(None, links):
        with suppress(httpx.InvalidURL, ValueError):
            found.append(base.join(link).copy_with(fragment=None))
    return [url for url in found if net.origin(url) == net.origin(base)]


def _get(web: net.Web, url: httpx.URL, deadline: Deadline) -> net.Reply | None:
    """Return the file, or None if the site has none. Buckets say so with 403, and single-page sites with HTML."""
    reply = web.request("GET", url, deadline, limit=_LARGEST)
    deadline.renew()
    is_html = re.match(rb"(?i)\s*<(?:!doctype html|html)", reply.body)
    if reply.status in (403, 404, 410) or (reply.status == 200 and is_html):
        return None
    web.require_success(reply)
    return reply
