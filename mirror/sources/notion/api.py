"""Notion's API, with its rate limit, and the names of its pages."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import httpx

from ....config.errors import Fix, command
from ....config.text import one_line
from ..base import Deadline, PageChanged, PageFault, SignInError, Site, SourceError
from ..hosted import expected_shape, pasted, read_json, root_of
from ..net import Reply, Web, bearer, is_secure_transport

HOME = "https://www.notion.so"
API = "https://api.notion.com"
VERSION = "2026-03-11"
RATE = 3.0
"""Requests a second that Notion allows on average."""
BURST = 30

_ID = re.compile(r"(?:^|-)([0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12})$", re.I)


def id_in(name: str) -> str | None:
    """The id at the end of `Team-rules-0123...`, without dashes."""
    found = _ID.search(name.strip())
    return bare(found[1]) if found else None


def bare(identifier: str) -> str:
    return identifier.replace("-", "").lower()


def name_of(title: str, identifier: str) -> str:
    """Return `Title-words-ID`, as in a page's address. Only the id identifies the page."""
    return "-".join([*re.findall(r"[^\W_]+", title[:60]), bare(identifier)])


def is_notion(url: httpx.URL) -> bool:
    hosts = ("notion.so", "www.notion.so", "notion.com", "www.notion.com", "app.notion.com", "api.notion.com")
    return url.host in hosts or url.host.endswith(".notion.site")


class NotionApi:
    def __init__(self, site: Site, credential: str | None = None) -> None:
        url = pasted(site.url)
        local = url is not None and is_secure_transport(url.copy_with(scheme="http"))
        self.base = root_of(url) if url and local else API
        self.home = self.base if local else HOME
        self.web = Web(site, bearer, api=self.base, credential=credential)
        self._ours = local or is_notion(self.web.url)
        self._allowance, self._counted = float(BURST), time.monotonic()
        self._account: str | None = None
        self.clock: datetime | None = None
        """The server's time at its last reply."""

    def send(self, method: str, path: str, deadline: Deadline, *, query: Any = None, body: Any = None) -> Reply:
        if not self._ours:  # Otherwise the settings could send another site's credential to Notion.
            raise SourceError(
                f"{self.web.url.host} is not an address of Notion.", fix=f"Set the url in wikimem.yaml to {HOME}."
            )
        if not self.web.credential:
            raise self.web.refused()
        self._pace(deadline)
        headers = {"Notion-Version": VERSION}
        reply = self.web.request(method, f"{self.base}/v1/{path}", deadline, params=query, json=body, headers=headers)
        self.clock = reply.time()
        return reply

    def read(self, reply: Reply) -> Any:
        if reply.status == 403 and error_of(reply)[0] == "restricted_resource":
            raise self.web.refused("says that your connection lacks a capability that this needs")
        if reply.status == 400 and (message := error_of(reply)[1]):
            raise PageFault(f"Notion says: {one_line(message)[:300].rstrip('.')}.", fix=command("doctor"))
        return read_json(self.web, reply)

    def find(self, path: str, deadline: Deadline) -> Any:
        """One object, or None if Notion itself says that this reader has no such thing."""
        reply = self.send("GET", path, deadline)
        if is_absent(reply):
            return None
        found = self.read(reply)
        return {**found, "id": found["id"]}  # An empty reply must fail here, not pass for None.

    def each(self, method: str, path: str, deadline: Deadline, **options: Any) -> Iterator[Any]:
        """Every result of a paged list."""
        options["page_size"] = 100
        while True:
            where = {"query" if method == "GET" else "body": options}
            listing = self.read(self.send(method, path, deadline, **where))
            yield from listing["results"]
            if not listing["has_more"]:
                return
            options["start_cursor"] = listing["next_cursor"]

    def account(self, deadline: Deadline) -> str:
        """Check the token and return its account's name."""
        if self._account is None:
            with expected_shape(self.web):
                user = self.read(self.send("GET", "users/me", deadline))
                self._account = str(user["name"] or user["id"])
        return self._account

    def person(self, identifier: str, deadline: Deadline) -> str | None:
        with suppress(SignInError):  # Reading users is a capability of its own.
            user = self.find(f"users/{bare(identifier)}", deadline)
            return user and user.get("name")
        return None

    def _pace(self, deadline: Deadline) -> None:
        now = time.monotonic()
        self._allowance = min(BURST, self._allowance + (now - self._counted) * RATE)
        self._counted = now
        wait = max(0.0, (1 - self._allowance) / RATE)
        if wait >= deadline.require():
            raise SourceError(
                f"at {RATE:.3g} requests a second, which is all that Notion allows, the time ran out.",
                fix=Fix("The next run goes on from here: wikimem pull", "pull"),
            )
        time.sleep(wait)
        self._allowance -= 1


def error_of(reply: Reply) -> tuple[str, str]:
    """The code and the message, or blanks if the error is not Notion's own."""
    try:
        error = json.loads(reply.body)
        return str(error["code"]), str(error["message"])
    except (ValueError, LookupError, TypeError):
        return "", ""


def changed() -> PageChanged:
    return PageChanged("the page changed since it was read.", fix=command("pull"))


def is_absent(reply: Reply) -> bool:
    """Whether Notion says that there is no such object. An id of the wrong kind is a validation error."""
    return reply.status in (400, 404) and error_of(reply)[0] in ("object_not_found", "validation_error")
