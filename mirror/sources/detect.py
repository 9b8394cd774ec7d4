"""Which kind of wiki a pasted URL or path belongs to."""

import re
from pathlib import Path

from ...config.errors import UsageError
from ...config.text import one_line
from . import module_of, net
from .base import Deadline, Located, SourceError
from .tree.paths import local_path, portable_url

_BY_ADDRESS = ("git", "folder", "confluence", "notion")
_BY_REPLY = ("mediawiki", "dokuwiki", "confluence-dc", "outline", "bookstack", "wikijs")
_HOST_FIRST = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)*\.[a-z]{2,}(:\d+)?/", re.IGNORECASE)


def detect(address: str, deadline: Deadline, *, root: Path) -> Located:
    """Recognise an address. A relative path starts at the current folder, and is returned relative to `root`."""
    address = address.strip()
    for kind in _BY_ADDRESS:
        if found := module_of(kind).locate(address, None, deadline):
            is_path = kind == "folder" or not re.match(r"[^/\\]{2,}:", found.url)
            return found._replace(url=portable_url(local_path(found.url, Path.cwd()), root)) if is_path else found
    try:
        url = net.parse_url(address)
    except SourceError:
        raise _unknown(address) from None
    reply = net.peek(address, deadline)  # A wiki that is down must not pass for a plain web page.
    if reply.status >= 500:
        raise SourceError(
            f"{url.host} answered with HTTP {reply.status}, so its kind cannot be told.", fix="Try again when it is up."
        )
    for kind in _BY_REPLY:
        if found := module_of(kind).locate(address, None, deadline):
            return found
    deadline.require()
    if reply.status in (404, 410):
        raise SourceError(f"{url.host} has no page at {one_line(url.path)}.", fix="Copy the address from a browser.")
    if found := module_of("http").locate(address, None, deadline):
        return found
    raise _unknown(address)


def _unknown(address: str) -> UsageError:
    shown = one_line(re.sub(r"(?<=//)[^/]*@", "", address))
    return UsageError(
        f"'{shown}' is not a folder, a page, a git remote or a web address.",
        fix=f"Start it with https://: https://{shown}"
        if _HOST_FIRST.match(address)
        else "Give the address of a wiki page as your browser shows it, or the path of a folder.",
    )
