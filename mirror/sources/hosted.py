"""What the sources with a JSON API and numbered pages have in common."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

import httpx

from ...config.errors import InputError, command
from ...config.text import one_line
from .base import Answer, Deadline, Listed, PageFault, Site, SourceError, TooLarge, on_bad_shape
from .net import Reply, Web, origin, parse_url, peek


def expected_shape(web: Web) -> AbstractContextManager[None]:
    return on_bad_shape(lambda: PageFault(f"{web.url.host} sent data of an unexpected shape.", fix=command("doctor")))


def answer_for(web: Web, read: Callable[..., Answer], *arguments: Any) -> Answer:
    """Call `read`. An error about the one page is returned; an error about the wiki is raised."""
    try:
        with expected_shape(web):
            return read(*arguments)
    except InputError as error:
        return PageFault(error.problem, fix=error.fix)
    except (PageFault, TooLarge) as error:
        return error


def read_json(web: Web, reply: Reply) -> Any:
    if reply.status >= 400 and reply.status not in (401, 403):
        raise PageFault(f"{reply.url.host} answered with HTTP {reply.status}.", fix=command("doctor"))
    return web.read_json(reply)


def the_only(name: str, found: Sequence[Any]) -> Any:
    if len(found) > 1:
        raise PageFault(
            f'{len(found)} pages are called "{one_line(name)}".', fix="Link the page by pasting its address instead."
        )
    return found[0] if found else None


def same_title(one: str, other: str) -> bool:
    return one.casefold().split() == other.casefold().split()


def moment(text: str) -> datetime:
    parsed = datetime.fromisoformat(text)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def fitting(pages: Iterable[Listed], glob: str, *, short: Callable[[str], str] = str) -> list[Listed]:
    """The pages whose name, `short` name or title fits."""
    from .tree.names import glob_pattern

    fits = glob_pattern(glob).fullmatch
    return [page for page in pages if fits(page.name) or fits(short(page.name)) or fits(page.title.replace("/", " "))]


def lineage(page: str, parent_of: Callable[[str], str | None]) -> list[str]:
    """Return the ids of a page and of all that is above it."""
    found = [page]
    while (parent := parent_of(found[-1])) and parent not in found:
        found.append(parent)
    return found


def pasted(address: str) -> httpx.URL | None:
    try:
        return parse_url(address.strip())
    except SourceError:
        return None


def root_of(url: httpx.URL) -> str:
    return f"{url.scheme}://{url.netloc.decode()}"


def path_on(site: Site, url: httpx.URL) -> str | None:
    """The path of `url` below the site's own, if it is there."""
    home = pasted(site.url)
    if home is None or origin(home) != origin(url) or not (url.path + "/").startswith(home.path.rstrip("/") + "/"):
        return None
    return url.path[len(home.path.rstrip("/")) :]


def front_of(url: httpx.URL, deadline: Deadline) -> str:
    """Return the page that an anonymous visitor gets at `url`, or "" on failure."""
    try:
        return peek(str(url), deadline).body.decode("utf-8", "replace")
    except SourceError:
        return ""


def anchor(url: httpx.URL, prefix: str = "") -> str | None:
    return unquote(url.fragment).removeprefix(prefix) or None
