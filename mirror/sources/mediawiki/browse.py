"""Listing and searching a MediaWiki's pages."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from ....config.refs import EVERYTHING
from ..base import Deadline, Listed, Stamped
from ..tree.names import glob_pattern, scope_pattern
from .api import Json, MediaWikiApi, Refusal, batches

_CANDIDATES = 200
_MACHINERY = {2, 6, 8, 10, 14, 828}  # Users, files, messages, templates, categories and modules.


def best(api: MediaWikiApi, deadline: Deadline) -> list[Listed]:
    """Return the most linked pages. Links are counted here, as Special:MostLinkedPages is often empty."""
    data = api.query(
        deadline,
        meta="siteinfo",
        list=("allpages", "querypage"),
        aplimit=_CANDIDATES,
        apfilterredir="nonredirects",
        qppage="Mostlinked",
        qplimit=100,
    )
    ranked = data.get("querypage", {}).get("results", [])
    links = Counter({page["title"]: int(page["value"]) for page in ranked})
    edits = _recent_edits(api, deadline)
    front = api.query(deadline, titles=data["general"]["mainpage"], redirects=1, prop="links", pllimit=100)
    titles = [
        *_titles(link for page in front.get("pages", ()) for link in page.get("links", ())),
        *_titles(ranked[:50]),
        *(title for title, _ in edits.most_common(100)),
        *_titles(data["allpages"]),
    ]
    listed = [
        Listed(title, title, max(linked, links[title]), edits[title], size)
        for batch in batches(list(dict.fromkeys(titles))[:_CANDIDATES])
        for title, (linked, size) in _measured(api, batch, deadline).items()
    ]
    return sorted(set(listed), key=lambda page: (-2 * page.links - page.edits, page.name))


def _recent_edits(api: MediaWikiApi, deadline: Deadline) -> Counter[str]:
    edits: Counter[str] = Counter()
    for data in api.paged(deadline, at_most=4, list="allrevisions", arvprop="ids", arvlimit=500):
        for page in filter(_is_content, data.get("allrevisions", ())):
            edits[page["title"]] += len(page["revisions"])
    return edits


def _measured(api: MediaWikiApi, titles: Iterable[str], deadline: Deadline) -> dict[str, tuple[int, int]]:
    """The links to, and the size of, each page that a person wrote and that this account may read."""
    links: Counter[str] = Counter()
    sizes: dict[str, int] = {}
    fields: Json = {"prop": "info|revisions|linkshere", "rvprop": "user", "lhprop": "pageid", "lhlimit": "max"}
    for data in api.paged(deadline, at_most=3, titles=list(titles), redirects=1, intestactions="read", **fields):
        for page in filter(_is_content, data.get("pages", ())):
            links[page["title"]] += len(page.get("linkshere", ()))
            author = page.get("revisions", [{"user": "MediaWiki default"}])[0].get("user")
            if page.get("length") and page.get("actions", {}).get("read") and author != "MediaWiki default":
                sizes[page["title"]] = page["length"]
    return {title: (links[title], size) for title, size in sizes.items()}


def matching(api: MediaWikiApi, glob: str, deadline: Deadline) -> list[Listed]:
    found = _fitting(api, *_in_namespace(glob, _namespaces(api, deadline)), glob_pattern, deadline)
    return [Listed(page.name, page.name) for page in sorted(found)]


def in_scope(api: MediaWikiApi, scope: str, deadline: Deadline) -> Iterator[Stamped]:
    """Yield the pages of a namespace, of a glob, or of a root page with its subpages. `Main` has no prefix."""
    spaces = _namespaces(api, deadline)
    if scope == EVERYTHING:
        whole = [space for space in spaces if _is_content({"ns": space["id"]})]
    else:
        whole = [space for space in spaces if _is_called(space, scope.removesuffix(":"))]
    for space, rest in [(space, "**") for space in whole] or [_in_namespace(scope, spaces)]:
        yield from _fitting(api, space, rest, scope_pattern, deadline)


def _namespaces(api: MediaWikiApi, deadline: Deadline) -> list[Json]:
    return list(api.query(deadline, meta="siteinfo", siprop="namespaces")["namespaces"].values())


def _is_called(space: Json, name: str) -> bool:
    names = (space["name"], space.get("canonical", space["name"])) if space["id"] else ("main", "(main)")
    return name.replace("_", " ").lower() in map(str.lower, names)


def _in_namespace(glob: str, spaces: list[Json]) -> tuple[Json, str]:
    """Return the namespace that a glob names, and the rest of the glob as the wiki spells titles."""
    head, colon, rest = glob.partition(":")
    named = next((space for space in spaces if colon and space["id"] and _is_called(space, head)), None)
    space, rest = named or next(space for space in spaces if space["id"] == 0), rest if named else glob
    rest = rest.replace("_", " ")
    return space, rest[:1].upper() + rest[1:] if space["case"] == "first-letter" else rest


def _fitting(
    api: MediaWikiApi, space: Json, glob: str, compile: Callable[[str], re.Pattern[str]], deadline: Deadline
) -> Iterator[Stamped]:
    fits = compile(f"{space['name']}:{glob}" if space["id"] else glob).fullmatch
    fields: Json = {"gapnamespace": space["id"], "gapprefix": re.split(r"[*?]", glob)[0].rstrip("/ ") or None}
    fields |= {"generator": "allpages", "gaplimit": "max", "gapfilterredir": "nonredirects", "prop": "info"}
    for data in api.paged(deadline, **fields):
        yield from (Stamped(p["title"], str(p["lastrevid"])) for p in data.get("pages", ()) if fits(p["title"]))


def search(api: MediaWikiApi, words: str, deadline: Deadline) -> list[Listed]:
    """Search titles, then text. A mode that the wiki's search engine refuses is skipped."""
    if not words.strip():
        return []
    titles = _titles(api.query(deadline, list="prefixsearch", pssearch=words, pslimit=20).get("prefixsearch", ()))
    for mode in ("title", "text"):
        try:
            data = api.query(
                deadline, list="search", srsearch=words, srwhat=mode, srnamespace="*", srlimit=30, srprop=""
            )
        except Refusal:
            continue
        titles += _titles(data["search"])
    return [Listed(title, title) for title in dict.fromkeys(titles)]


def _titles(pages: Iterable[Json]) -> list[str]:
    return [page["title"] for page in pages if _is_content(page)]


def _is_content(page: Json) -> bool:
    return page.get("ns", -1) >= 0 and page["ns"] % 2 == 0 and page["ns"] not in _MACHINERY
