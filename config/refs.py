"""Sources, and references to their pages."""

import re
import sys
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .errors import InputError
from .patterns import lazy_pattern

KINDS = (
    *("folder", "git", "http", "mediawiki", "dokuwiki", "confluence", "confluence-dc"),
    *("notion", "outline", "bookstack", "wikijs"),
)

EVERYTHING = "**"
"""The scope that `search: true` stands for."""
COMMIT_ID = lazy_pattern(r"[0-9a-f]{40}(?:[0-9a-f]{24})?")


class SourceSpec(NamedTuple):
    name: str
    kind: str
    url: str
    ref: str | None = None
    search: tuple[str, ...] = ()
    """The scopes of the offline copy: `EVERYTHING`, or the wiki's own globs, spaces, namespaces or root pages."""
    folder: str = ""
    """For an inherited source, the folder of its repository that holds the pages."""


class Ref(NamedTuple):
    source: str
    page: str
    """A path, a title, an id, a glob (in a pointer), or a whole pasted URL."""
    section: str | None = None

    def __str__(self) -> str:
        if is_url(self.page):
            return self.page
        page = self.page.replace("#", "\\#")
        return f"{self.source}:{page}#{self.section}" if self.section else f"{self.source}:{page}"


def pinned_commit(ref: str | None) -> str:
    """Return `commit 1a2b3c4` if a git source's `ref` is a commit id, and otherwise nothing."""
    return f"commit {ref[:7]}" if ref and COMMIT_ID.fullmatch(ref) else ""


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def path_of_file_url(url: str) -> str:
    """Return the path of a `file://` URL. On Windows a drive or a server may stand where the host does."""
    from urllib.parse import unquote, urlsplit
    from urllib.request import url2pathname

    rest = url.removeprefix("file://")
    if sys.platform == "win32" and not rest.startswith(("/", "localhost/")):
        return rest if "\\" in rest else unquote(rest if rest[1:2] == ":" else f"//{rest}")
    return url2pathname(urlsplit(url).path)


def without_password(url: str) -> str:
    return re.sub(r"(?i)^(https?://)[^/]*@", r"\1", url) if "@" in url else url


def parse_ref(text: str, sources: Mapping[str, SourceSpec]) -> Ref:
    """`source:page`, `source:page#Heading`, or the URL of a page on one of `sources`."""
    text = text.strip()
    if is_url(text):
        url = without_password(text)
        source = source_of(url, sources.values())
        if source is None:
            raise InputError(
                f"no source serves {url}.", fix="Add its wiki under sources:, or use: wikimem link FILE URL"
            )
        return Ref(source.name, url)
    name, colon, rest = (piece.strip() for piece in text.partition(":"))
    source = next((known for known in sources if known.casefold() == name.casefold()), None)
    if not colon or source is None:
        known = f"Sources here: {', '.join(sources)}." if sources else "There is no source yet: paste the page's URL."
        problem = f"there is no source named {name!r}." if colon else f"{text!r} does not name its source."
        raise InputError(problem, fix=f"Write SOURCE:PAGE or SOURCE:PAGE#HEADING. {known}")
    page, _, section = rest.replace("\\#", "\0").partition("#")
    if not page.strip():
        raise InputError(f"{text!r} names no page.", fix=f"Write {source}:PAGE.")
    return Ref(source, page.replace("\0", "#").strip(), section.replace("\0", "#").lstrip("#").strip() or None)


def source_of(url: str, sources: Iterable[SourceSpec]) -> SourceSpec | None:
    """The source on the same host whose address shares the most with `url`."""
    host, path = _host_and_path(url)

    def shared(source: SourceSpec) -> int:
        theirs = _host_and_path(source.url)[1]
        return next((n for n, (a, b) in enumerate(zip(path, theirs, strict=False)) if a != b), len(theirs))

    notion = host.endswith(("notion.so", "notion.site", "notion.com"))
    near = [s for s in sources if _host_and_path(s.url)[0] == host or (notion and s.kind == "notion")]
    return max(near, key=shared, default=None)


def _host_and_path(url: str) -> tuple[str, list[str]]:
    web = re.match(r"(?i)https?://(?:[^/@]*@)?([^/?#]+)(.*)", url)
    found = web or re.match(r"(?:\w+://)?[^/@]*@([^/:]+)(?::\d+(?=/))?:?(.*)", url)
    return (found[1].lower(), re.findall(r"[^/.?#]+", found[2])) if found else ("", [])
