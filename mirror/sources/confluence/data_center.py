"""Confluence Data Center and Server, through their REST API."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from ..base import Deadline, Located, Site, SourceError
from ..net import parse_url, peek
from .api import BODIES_AT_ONCE, Account, ConfluenceApi, Record, account, batches, moment, storage_of
from .cloud import cloud_id, gateway_for
from .names import parse_address, unsaved_site
from .source import Confluence

_CONTENT = "/rest/api/content"
_EXPAND = "version,space"


def connect(site: Site) -> Confluence:
    return Confluence(site, DataCenter)


def locate(address: str, site: Site | None, deadline: Deadline) -> Located | None:
    found = parse_address(address)
    if found is None:
        return None
    if site:
        return found.within(DataCenter(site), deadline)
    url = parse_url(found.base)
    if gateway_for(url.host) or (url.path == "/wiki" and cloud_id(found.base, deadline)):
        return None
    ours = found.distinctive  # Single sign-on may hide every other sign of Confluence.
    if not ours:
        with suppress(SourceError):
            reply = peek(address, deadline)
            ours = "x-confluence-request-time" in reply.headers and reply.url.host == url.host
    return found.located(DataCenter(unsaved_site("confluence-dc", found.base)), deadline) if ours else None


class DataCenter(ConfluenceApi):
    def __init__(self, site: Site, credential: str | None = None) -> None:
        super().__init__(site, credential)
        self.login_help = (
            f"Create a personal access token at {self.base}/plugins/personalaccesstokens/usertokens.action and "
            "enter it as TOKEN. USER:PASSWORD works too where the server allows it."
        )
        self._knows_ids = True

    def by_ids(self, ids: Sequence[str], deadline: Deadline, *, bodies: bool = False) -> dict[str, Record]:
        query = {"status": "any", "expand": _EXPAND + ",body.storage" * bodies}
        found: dict[str, Record] = {}
        for batch in batches(ids, BODIES_AT_ONCE if bodies else 100):
            if self._knows_ids and len(batch) > 1:
                for entry in self.results(_CONTENT, {**query, "ids": batch, "limit": 100}, deadline):
                    page = self._record(entry)
                    if page.id not in batch:  # An older server ignores `ids` and lists the whole wiki.
                        self._knows_ids = False
                        break
                    found[page.id] = page
                if self._knows_ids and not found and self.web.credential:  # Skipped for a guest, to save requests.
                    self.whoami(deadline)
            for absent in (each for each in batch if each not in found):
                entry = self.get_if_there(f"{_CONTENT}/{absent}", query, deadline)
                if entry is not None:
                    found[absent] = self._record(entry)
        return found

    def by_title(self, space: str | None, title: str, deadline: Deadline) -> list[Record]:
        query = {"type": "page", "title": title, "status": "any", "expand": _EXPAND, "limit": 100}
        reply = self.get_if_there(_CONTENT, query | ({"spaceKey": space} if space else {}), deadline)
        with self.reading():
            return [] if reply is None else [self._record(entry) for entry in reply["results"]]

    def listing(self, space: str | None, deadline: Deadline) -> Iterator[Record]:
        query = {"type": "page", "expand": _EXPAND, "limit": 200} | ({"spaceKey": space} if space else {})
        if space is None or self.get_if_there(f"/rest/api/space/{space}", None, deadline) is not None:
            yield from map(self._record, self.results(_CONTENT, query, deadline))

    def version(self, page: str, number: int, deadline: Deadline) -> str | None:
        query = {"status": "historical", "version": number, "expand": "body.storage,version"}
        entry = self.get_if_there(f"{_CONTENT}/{page}", query, deadline)
        if entry is None:  # The newest version is not served as `historical`.
            entry = self.get_if_there(f"{_CONTENT}/{page}", {"expand": query["expand"]}, deadline)
        with self.reading():
            return storage_of(entry) if entry and entry["version"]["number"] == number else None

    def accounts(self, ids: Sequence[str], deadline: Deadline) -> dict[str, Account]:
        return self._users("key", ids, deadline)

    def accounts_named(self, names: Sequence[str], deadline: Deadline) -> dict[str, Account]:
        return self._users("username", names, deadline)

    def update(self, page: Record, body: str, summary: str, deadline: Deadline) -> None:
        change = {
            "id": page.id,
            "type": page.kind,
            "title": page.title,
            "body": {"storage": {"representation": "storage", "value": body}},
            "version": {"number": page.version + 1, "message": summary},
        }
        self.written(self.request("PUT", f"{_CONTENT}/{page.id}", deadline, json=change), f'edit "{page.title}"')

    def create(self, space: str, title: str, body: str, deadline: Deadline) -> Record:
        page = {
            "type": "page",
            "title": title,
            "space": {"key": space},
            "body": {"storage": {"representation": "storage", "value": body}},
        }
        reply = self.request("POST", _CONTENT, deadline, params={"expand": _EXPAND}, json=page)
        return self._record(self.written(reply, f"add a page to {space}"))

    def home_page(self, space: str, deadline: Deadline) -> str | None:
        found = self.get_if_there(f"/rest/api/space/{quote(space, safe='')}", {"expand": "homepage"}, deadline)
        with self.reading():
            return str(int(found["homepage"]["id"])) if found and found.get("homepage") else None

    def blog_post(self, space: str, day: str, title: str, deadline: Deadline) -> str | None:
        query = {"type": "blogpost", "spaceKey": space, "postingDay": day, "title": title}
        with self.reading():
            return next((str(int(entry["id"])) for entry in self.results(_CONTENT, query, deadline)), None)

    def _users(self, by: str, values: Sequence[str], deadline: Deadline) -> dict[str, Account]:
        hidden = (403, 404) if self.web.credential else (401, 403, 404)
        found: dict[str, Account] = {}
        for value in values:
            user = self.get_if_there("/rest/api/user", {by: value, "expand": "status"}, deadline, absent=hidden)
            with self.reading():
                if user and user.get("displayName"):
                    state = str(user.get("status")).lower()
                    found[value] = account(user["displayName"], state in ("deactivated", "disabled", "inactive"))
        return found

    def _record(self, entry: Any) -> Record:
        with self.reading():
            version = entry["version"]
            author = version.get("by", {}).get("displayName")
            return Record(
                id=str(int(entry["id"])),
                title=str(entry["title"]),
                space=str(entry["space"]["key"]),
                status=str(entry["status"]),
                version=int(version["number"]),
                when=moment(version["when"]),
                author=account(author, False).name if author else None,
                kind=str(entry["type"]),
                body=storage_of(entry),
            )
