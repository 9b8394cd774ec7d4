"""Listing and searching a MediaWiki's pages."""

import re
from collections import Counter
from collections.abc import Iterable

from ..base import Deadline, Listed
from ..tree.names import glob_pattern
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
    glob = glob.replace("_", " ")
    spaces = api.query(deadline, meta="siteinfo", siprop="namespaces")["namespaces"].values()
    head, colon, rest = glob.partition(":")
    named = (s for s in spaces if colon and head.lower() in (s["name"].lower(), s.get("canonical", "").lower()))
    space = next(named, None) or next(space for space in spaces if space["id"] == 0)
    rest = rest if space["id"] else glob
    if space["case"] == "first-letter":
        rest = rest[:1].upper() + rest[1:]
    pattern = glob_pattern(f"{space['name']}:{rest}" if space["id"] else rest)
    fields: Json = {"apnamespace": space["id"], "apprefix": re.split(r"[*?]", rest)[0].rstrip() or None}
    return [
        Listed(page["title"], page["title"])
        for data in api.paged(deadline, list="allpages", aplimit="max", apfilterredir="nonredirects", **fields)
        for page in data["allpages"]
        if pattern.fullmatch(page["title"])
    ]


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
