"""Caches a MediaWiki's titles and accounts during one fetch, so that nothing is asked twice."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from ....config.text import bytes_hash
from ..base import Deadline
from .api import Json, MediaWikiApi, Refusal, batches

_INFO: Json = {"prop": "info|revisions", "inprop": "url", "intestactions": "read", "rvprop": "ids|timestamp"}
_SOURCE: Json = _INFO | {
    "prop": "info|revisions|templates",
    "rvprop": "ids|timestamp|user|sha1|flags|content",
    "rvslots": "main",
    "tllimit": "max",
    "meta": "siteinfo",
}
_TEMPLATE_AND_MODULE = (10, 828)
_WATERMARK: Json = {
    "arvnamespace": _TEMPLATE_AND_MODULE,
    "arvlimit": 1,
    "arvprop": "ids",
    "lelimit": 1,
    "leprop": "ids",
}


class TitleTarget(NamedTuple):
    """Where a title leads."""

    page: Json
    """The API's entry. Empty for a redirect loop or a title on another wiki."""
    asked: str
    """The title as the wiki spells it, before redirects."""
    section: str | None = None
    elsewhere: bool = False

    @property
    def revision(self) -> int:
        """0 if there is no such page."""
        return self.page.get("lastrevid", 0)


def is_askable(name: str) -> bool:
    is_text = not any(char < " " or "\ud800" <= char <= "\udfff" for char in name[:300])
    return bool(name.strip(" _")) and is_text and "|" not in name and len(name) < 300


def is_watermarked(template: Json) -> bool:
    return template["ns"] in _TEMPLATE_AND_MODULE


def source_of(page: Json) -> Json | None:
    """The main slot of an entry's revision, if it came with its content."""
    slot = page.get("revisions", [{}])[0].get("slots", {}).get("main", {})
    return slot if "content" in slot else None


class Lookups:
    def __init__(self, api: MediaWikiApi, deadline: Deadline) -> None:
        self.api, self.deadline = api, deadline
        self.titles: dict[str, TitleTarget] = {}
        self.blocked: dict[str, bool] = {}
        self.article_path = "/wiki/$1"
        self.watermark: str | None = None
        """Names the newest edit of any template and the newest log entry (deletions, moves, imports), as of the
        first request. While it is unchanged, no template has changed."""
        self._first = True

    def ask(self, titles: Iterable[str], accounts: Iterable[str] = (), *, sources: bool = False) -> None:
        new_titles = [title for title in dict.fromkeys(titles) if title not in self.titles]
        new_accounts = [name for name in dict.fromkeys(accounts) if name not in self.blocked and is_askable(name)]
        for some_titles, some_accounts in zip_longest(batches(new_titles), batches(new_accounts), fillvalue=()):
            try:
                self._ask(some_titles, some_accounts, _SOURCE if sources else _INFO)
            except Refusal as refusal:
                if refusal.code != "accessdenied" or not sources:  # One denied page fails a whole batch of sources.
                    raise
                self._ask(some_titles, some_accounts, _INFO)

    def by_id(self, ids: Sequence[int], *, sources: bool) -> dict[int, Json]:
        """Fresh entries of those pages that exist."""
        entries: dict[int, Json] = {}
        for batch in batches(list(dict.fromkeys(ids))):
            waiting = list(batch)
            while waiting:  # A reply has room for only so many sources.
                data = self._query(pageids=waiting, **(_SOURCE if sources else _INFO))
                pages = [page for page in data["pages"] if "lastrevid" in page]
                entries |= {page["pageid"]: page for page in pages}
                left = [page["pageid"] for page in pages if "revisions" not in page]
                waiting = left if len(left) < len(waiting) else []
        return entries

    def by_revision(self, number: int) -> Json:
        """Return the page entry with that revision's source, or an empty entry."""
        return self._query(revids=number, **_SOURCE).get("pages", [{}])[0]

    def _ask(self, titles: Sequence[str], accounts: Sequence[str], properties: Json) -> None:
        spelled = {title: unicodedata.normalize("NFC", title) for title in titles}
        fields: Json = {"titles": list(spelled.values()), "redirects": 1, **properties} if titles else {}
        lists: list[str] = []
        if accounts:
            fields |= {"ususers": accounts, "usprop": "blockinfo"}
            lists += ["users"]
        first, self._first = self._first, False
        if first:
            fields |= _WATERMARK
            lists += ["allrevisions", "logevents"]
        data = self._query(list=lists or None, **fields)
        if first and data.get("allrevisions") and "logevents" in data:
            self.watermark = bytes_hash(repr((data["allrevisions"], data["logevents"])).encode())
        if titles and not data.keys() & {"pages", "redirects", "interwiki"}:
            raise self.api.malformed()
        for title, sent in spelled.items():  # Another thread may have rendered a page against an earlier answer.
            self.titles.setdefault(title, _follow(sent, data))
        barred = {
            _account(user["name"])
            for user in data.get("users", ())
            if user.get("blockexpiry") in ("infinite", "infinity") and not user.get("blockpartial")
        }
        self.blocked.update({name: _account(name) in barred for name in accounts})

    def _query(self, **fields: object) -> Json:
        data = self.api.query(self.deadline, **fields)
        self.article_path = data.get("general", {}).get("articlepath", self.article_path)
        return data


def _follow(title: str, data: Json) -> TitleTarget:
    asked = title = next((entry["to"] for entry in data.get("normalized", ()) if entry["from"] == title), title)
    redirects = {entry["from"]: entry for entry in data.get("redirects", ())}
    section = None
    while hop := redirects.pop(title, None):
        title, section = hop["to"], section or hop.get("tofragment")
    pages: dict[str, Json] = {page.get("title"): page for page in data.get("pages", ())}
    elsewhere = any(entry["title"] == title for entry in data.get("interwiki", ()))
    return TitleTarget(pages.get(title, {}), asked, section, elsewhere)


def _account(name: str) -> str:
    name = " ".join(name.replace("_", " ").split())
    return name[:1].upper() + name[1:]
