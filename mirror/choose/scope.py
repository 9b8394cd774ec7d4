"""Choose how much of a wiki a new workspace copies for search."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from ...config.refs import EVERYTHING
from ..sources.base import Copyable, Deadline, Source, SourceError

MOST_FILES = 10_000
MOST_HOSTED = 2000
"""Each page of a hosted wiki costs a request, so fewer count as small."""
_FILE_SECONDS, _HOSTED_SECONDS = 60, 5
_CONTAINERS = {
    "confluence": r"[^/]+(?=/)",
    "confluence-dc": r"[^/]+(?=/)",
    "bookstack": r"[^/]+(?=/)",
    "wikijs": r"[^/]+/[^/]+",
    "dokuwiki": r"[^:]+(?=:)",
    "mediawiki": r"[^:]+(?=:\S)",
}
"""The part of a page's name that is its space, book or namespace."""


def search_scope(source: Source, kind: str, chosen: Sequence[str]) -> tuple[str, ...]:
    """Return the `search` setting: all of a small wiki, or else the containers of the chosen pages.

    It is empty if the wiki cannot list its pages.
    """
    if not isinstance(source, Copyable):
        return ()
    is_hosted = kind not in ("folder", "git")
    deadline = Deadline(_HOSTED_SECONDS if is_hosted else _FILE_SECONDS)
    try:
        pages = source.listing(EVERYTHING, deadline)
        names = [page.name for page in (islice(pages, MOST_HOSTED + 1) if is_hosted else pages)]
        if len(names) <= (MOST_HOSTED if is_hosted else MOST_FILES):
            return (EVERYTHING,) if names else ()
    except SourceError:
        if deadline.left:
            return ()
        names = []
    scopes = _containers(kind, chosen) if is_hosted else _folders(chosen, names)
    return tuple(sorted(scope for scope in scopes if not any(scope.startswith(f"{other}/") for other in scopes)))


def _containers(kind: str, chosen: Sequence[str]) -> set[str]:
    """Return the containers of the pages or, where no name shows one, the pages themselves as roots."""
    found = [re.match(_CONTAINERS[kind], name) for name in chosen] if kind in _CONTAINERS else []
    if kind == "mediawiki":
        return {match[0] if match else "Main" for match in found}
    return {match[0] for match in found if match} or set(chosen)


def _folders(chosen: Sequence[str], names: Sequence[str]) -> set[str]:
    """Return the widest folders around the chosen pages that are small enough together."""
    for depth in range(1, max((name.count("/") for name in chosen), default=0) + 1):
        sizes = Counter("/".join(name.split("/")[:depth]) for name in names)
        folders = {"/".join(name.split("/")[:depth]) for name in chosen}
        if sum(sizes[folder] for folder in folders) <= MOST_FILES:
            return folders
    return set(chosen)
