"""Confluence Cloud, through REST API v2. Version 1 serves only to search and to prove a sign-in."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from ....config.errors import command
from ....memory.disk import write_whole
from ..base import Deadline, Located, SignInError, Site, SourceError
from ..net import Reply, Web, parse_url, peek
from .api import BODIES_AT_ONCE, Account, ConfluenceApi, Record, account, batches, moment, storage_of
from .names import SHARE_LINK, parse_address, unsaved_site
from .source import Confluence

_SCOPES = (
    "read:page:confluence, read:space:confluence, read:user:confluence, read:content-details:confluence "
    "and, to push, write:page:confluence"
)
_CLOUD_ID = re.compile(r"[0-9a-f-]{36}")
_STATUSES = ["current", "archived", "trashed"]


def connect(site: Site) -> Confluence:
    return Confluence(site, Cloud)


def locate(address: str, site: Site | None, deadline: Deadline) -> Located | None:
    found = parse_address(address)
    if found is None:
        return None
    if site:
        return found.within(Cloud(site), deadline)
    url = parse_url(found.base)
    base = str(url.copy_with(path="/wiki"))
    if gateway_for(url.host):
        ours = url.path == "/" or url.path.split("/")[1] == "wiki"
    else:  # A domain of the customer's own.
        ours = (url.path == "/wiki" or SHARE_LINK.match(found.route)) and cloud_id(base, deadline) is not None
    return found.located(Cloud(unsaved_site("confluence", base)), deadline) if ours else None


def gateway_for(host: str) -> str | None:
    """Return the API gateway for scoped tokens, or None for a host that is not Atlassian's."""
    return "https://api.atlassian.com" if host.endswith((".atlassian.net", ".jira.com")) else None


def cloud_id(base: str, deadline: Deadline) -> str | None:
    with suppress(SourceError):
        reply = peek(base.removesuffix("/wiki") + "/_edge/tenant_info", deadline)
        found = re.search(rb'"cloudId"\s*:\s*"([0-9a-f-]{36})"', reply.body)
        return found[1].decode() if found and reply.status == 200 else None
    return None


class Cloud(ConfluenceApi):
    lists_newest_first = True
    login_help = (
        "Create an API token at https://id.atlassian.com/manage-profile/security/api-tokens and enter it as "
        f"EMAIL:TOKEN. A token with scopes needs {_SCOPES}."
    )

    def __init__(self, site: Site, credential: str | None = None) -> None:
        super().__init__(site, credential)
        self.base = self.base.removesuffix("/wiki") + "/wiki"
        self._gateway = gateway_for(self.web.url.host)
        self.web = Web(site, api=self._gateway, credential=credential)
        self.web.why_refused = ". The token may have expired: they last a year at most"
        self._route_file = site.cache / "gateway"
        self._space_ids: dict[str, str | None] = {}
        self._space_keys: dict[str, str] = {}
        self._posts: set[str] = set()
        """The ids that were found to be blog posts."""

    @cached_property
    def _tenant(self) -> str | None:
        """Return the site's id at the gateway, if the last successful sign-in used the gateway."""
        with suppress(OSError, ValueError):
            base, tenant = self._route_file.read_text(encoding="utf-8").split()
            if self._gateway and self.web.credential and base == self.base and _CLOUD_ID.fullmatch(tenant):
                return tenant
        return None

    @property
    def root(self) -> str:
        return f"{self._gateway}/ex/confluence/{self._tenant}/wiki" if self._tenant else self.base

    def whoami(self, deadline: Deadline) -> str:
        """Try both the site and the gateway, since a token does not show whether it is scoped."""
        try:
            return super().whoami(deadline)
        except SignInError as error:
            if not self._gateway or not self.web.credential or isinstance(error, _LacksScope):
                raise
            before = self._tenant
            self._tenant = None if before else cloud_id(self.base, deadline)
            if self._tenant == before:
                raise
        name = super().whoami(deadline)
        with suppress(OSError):  # The file is only a cache.
            write_whole(self._route_file, f"{self.base} {self._tenant or ''}\n".encode())
        return name

    def request(self, method: str, path: str, deadline: Deadline, **options: Any) -> Reply:
        reply = super().request(method, path, deadline, **options)
        if reply.status == 401 and b"scope does not match" in reply.body:
            raise _LacksScope(
                f"your token lacks a scope. It needs {_SCOPES}.",
                fix=f"Create such a token, then run: {command('login', self.site.name)}",
            )
        return reply

    def by_ids(self, ids: Sequence[str], deadline: Deadline, *, bodies: bool = False) -> dict[str, Record]:
        found: dict[str, Record] = {}
        for batch in batches(ids, BODIES_AT_ONCE if bodies else 250):
            query = {"id": ",".join(batch), "status": ",".join(_STATUSES)}
            if bodies:
                query["body-format"] = "storage"
            found |= {page.id: page for page in self._pages(query, deadline) if page.id in batch}
            if absent := [each for each in batch if each not in found]:
                found |= self._blog_posts(absent, query, deadline)
        return found

    def by_title(self, space: str | None, title: str, deadline: Deadline) -> list[Record]:
        return list(self._in_space(space, {"title": title, "status": ",".join(_STATUSES)}, deadline))

    def listing(self, space: str | None, deadline: Deadline) -> Iterator[Record]:
        return self._in_space(space, {"status": "current", "sort": "-modified-date"}, deadline)

    def version(self, page: str, number: int, deadline: Deadline) -> str | None:
        path = f"/api/v2/{'blogposts' if page in self._posts else 'pages'}/{page}"
        entry = self.get_if_there(path, {"version": number, "body-format": "storage"}, deadline)
        with self.reading():
            return storage_of(entry) if entry and entry["version"]["number"] == number else None

    def accounts(self, ids: Sequence[str], deadline: Deadline) -> dict[str, Account]:
        found: dict[str, Account] = {}
        for batch in batches(ids, 250):
            reply = self.request("POST", "/api/v2/users-bulk", deadline, json={"accountIds": batch})
            if reply.status in (403, 404) or (reply.status == 401 and not self.web.credential):
                break  # This reader may not see profiles.
            with self.reading():
                for user in self.web.read_json(reply)["results"]:
                    if name := user.get("displayName") or user.get("publicName"):
                        found[user["accountId"]] = account(name, user.get("accountStatus") in ("inactive", "closed"))
        return found

    def update(self, page: Record, body: str, summary: str, deadline: Deadline) -> None:
        change = {
            "id": page.id,
            "status": "current",
            "title": page.title,
            "body": {"representation": "storage", "value": body},
            "version": {"number": page.version + 1, "message": summary},
        }
        path = f"/api/v2/{'blogposts' if page.kind == 'blogpost' else 'pages'}/{page.id}"
        self.written(self.request("PUT", path, deadline, json=change), f'edit "{page.title}"')

    def create(self, space: str, title: str, body: str, deadline: Deadline) -> Record:
        space_id = self._space_id(space, deadline)
        if space_id is None:
            raise SourceError(f"you can see no space with the key {space}.", fix="Name the page as SPACEKEY/Title.")
        page = {
            "spaceId": space_id,
            "status": "current",
            "title": title,
            "body": {"representation": "storage", "value": body},
        }
        reply = self.request("POST", "/api/v2/pages", deadline, json=page)
        return self._record(self.written(reply, f"add a page to {space}"), deadline)

    def home_page(self, space: str, deadline: Deadline) -> str | None:
        if self.web.credential:
            self.whoami(deadline)  # This finds the address at which the token works.
        with self.reading():
            spaces = self.get("/api/v2/spaces", {"keys": space}, deadline)["results"]
            return str(int(spaces[0]["homepageId"])) if spaces and spaces[0].get("homepageId") else None

    def _blog_posts(self, ids: Sequence[str], query: dict[str, str], deadline: Deadline) -> dict[str, Record]:
        query = {**query, "id": ",".join(ids), "status": "current,trashed", "limit": "250"}
        listed = self.get_if_there("/api/v2/blogposts", query, deadline)
        with self.reading():
            posts = [self._record(entry, deadline) for entry in (listed["results"] if listed else ())]
        self._posts |= {post.id for post in posts}
        return {post.id: post._replace(kind="blogpost") for post in posts if post.id in ids}

    def _in_space(self, space: str | None, query: dict[str, str], deadline: Deadline) -> Iterator[Record]:
        if space is None:
            yield from self._pages(query, deadline)
        elif space_id := self._space_id(space, deadline):
            yield from self._pages({**query, "space-id": space_id}, deadline)

    def _pages(self, query: dict[str, str], deadline: Deadline) -> Iterator[Record]:
        for entry in self.results("/api/v2/pages", {**query, "limit": 250}, deadline):
            yield self._record(entry, deadline)

    def _space_id(self, key: str, deadline: Deadline) -> str | None:
        if not self._space_ids.get(key):
            with self.reading():
                spaces = self.get("/api/v2/spaces", {"keys": key}, deadline)["results"]
                self._space_ids[key] = str(int(spaces[0]["id"])) if spaces else None
        return self._space_ids[key]

    def _space_key(self, entry: Any, deadline: Deadline) -> str:
        """Return the key of a page's space, from its link if possible, which saves a request."""
        space = str(int(entry["spaceId"]))
        if shown := re.match(r"/spaces/([^/]+)/", entry.get("_links", {}).get("webui") or ""):
            return unquote(shown[1])
        if space not in self._space_keys:
            found = self.get_if_there(f"/api/v2/spaces/{space}", None, deadline)
            self._space_keys[space] = found["key"] if found else ""
        return self._space_keys[space]

    def _record(self, entry: Any, deadline: Deadline) -> Record:
        with self.reading():
            version = entry["version"]
            return Record(
                id=str(int(entry["id"])),
                title=str(entry["title"]),
                space=self._space_key(entry, deadline),
                status=str(entry["status"]),
                version=int(version["number"]),
                when=moment(version["createdAt"]),
                author_id=version.get("authorId"),
                owner_id=entry.get("ownerId"),
                kind="live" if entry.get("subtype") == "live" else "page",
                body=storage_of(entry),
            )


class _LacksScope(SignInError):
    """The token is valid, but lacks a scope."""
