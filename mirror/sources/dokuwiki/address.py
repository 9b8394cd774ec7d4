"""A DokuWiki's address, and the page that a pasted URL names."""

import html
import json
import re
from urllib.parse import unquote

import httpx

from ..base import Deadline, Located, Site, SourceError
from ..net import Reply, origin, parse_url, peek

_SCRIPT = re.compile(r"/(?:doku\.php|lib/exe/\w+\.php)(?:/(.*))?$")


def base_of(url: httpx.URL) -> str:
    """The wiki's folder, ending in a slash, whichever of its scripts `url` names."""
    path = _SCRIPT.sub("", url.raw_path.decode().partition("?")[0]).rstrip("/")
    return f"{url.scheme}://{url.netloc.decode()}{path}/"


def is_dokuwiki(reply: Reply) -> bool:
    return bool(re.search(rb"""<meta name=["']generator["'] content=["']DokuWiki""", reply.body))


def locate(address: str, site: Site | None, deadline: Deadline) -> Located | None:
    """Knows `doku.php?id=a:b`, `doku.php/a:b` and the rewritten `/a:b`, with colons or slashes."""
    try:
        url = parse_url(address)
        script = _SCRIPT.search(url.path)
        page = url.params.get("id") or (script[1] or "" if script else "").replace("/", ":")
        if site:
            home = parse_url(base_of(parse_url(site.url)))
            if origin(url) != origin(home) or not f"{url.path}/".startswith(home.path):
                return None
            if script and base_of(url) != base_of(home):
                return None
            return _located(site.url, page or ("" if script else url.path[len(home.path) :].replace("/", ":")), url)
        if script:
            return _located(base_of(url), page, url)
        return _discovered(peek(address, deadline), url)
    except (SourceError, httpx.InvalidURL, ValueError):
        return None


def _discovered(reply: Reply, url: httpx.URL) -> Located | None:
    text = reply.body.decode("utf-8", "replace")
    script = re.search(r"""(?:href|src)="([^"<>]{0,500}/lib/exe/\w+\.php)""", text)
    if not is_dokuwiki(reply) or not script:
        return None
    home = reply.url.join(html.unescape(script[1]))
    if origin(home) != origin(reply.url):
        return None
    base = base_of(home)
    named = re.search(r'JSINFO\s*=\s*\{[^{}]{0,500}?"id":\s*("[^"]{1,500}")', text)
    front = base_of(url) == base and "id" not in url.params
    return _located(base, json.loads(named[1]) if named and not front else "", url)


def _located(base: str, page: str, url: httpx.URL) -> Located:
    section = unquote(url.fragment).replace("_", " ") if page else ""
    return Located("dokuwiki", base, (f"{page}start" if page.endswith(":") else page) or None, section or None)
