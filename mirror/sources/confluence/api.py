"""The interface that Confluence Cloud and Data Center implement, and the requests that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from ....config.errors import command
from ....config.text import MAX_BYTES
from ..base import Deadline, PageChanged, Site, SourceError, on_bad_shape
from ..net import Reply, Web

BODIES_AT_ONCE = 10
_REPLY_LIMIT = (BODIES_AT_ONCE + 2) * MAX_BYTES


class Record(NamedTuple):
    """One version of a page as the API describes it."""

    id: str
    title: str
    space: str
    status: str
    version: int
    when: datetime
    author: str | None = None
    """The last editor's name, where the reply has it."""
    author_id: str | None = None
    owner_id: str | None = None
    kind: str = "page"
    """Or `live`, or `blogpost`."""
    body: str | None = None


class Account(NamedTuple):
    name: str
    disabled: bool = False


class ConfluenceApi(ABC):
    login_help: str
    lists_newest_first = False

    def __init__(self, site: Site, credential: str | None = None) -> None:
        self.site = site
        self.web = Web(site, credential=credential)
        self.base = self.web.base
        """Where people read pages."""

    @property
    def root(self) -> str:
        return self.base

    @abstractmethod
    def by_ids(self, ids: Sequence[str], deadline: Deadline, *, bodies: bool = False) -> dict[str, Record]:
        """Read pages by id, trashed ones included, without the search index. Unreadable ones are left out."""

    @abstractmethod
    def by_title(self, space: str | None, title: str, deadline: Deadline) -> list[Record]: ...

    @abstractmethod
    def listing(self, space: str | None, deadline: Deadline) -> Iterator[Record]: ...

    @abstractmethod
    def version(self, page: str, number: int, deadline: Deadline) -> str | None:
        """The body of an earlier version."""

    @abstractmethod
    def accounts(self, ids: Sequence[str], deadline: Deadline) -> dict[str, Account]:
        """Those of the accounts that this reader may see."""

    @abstractmethod
    def update(self, page: Record, body: str, summary: str, deadline: Deadline) -> None:
        """Save `body` as the version after `page`."""

    @abstractmethod
    def create(self, space: str, title: str, body: str, deadline: Deadline) -> Record: ...

    @abstractmethod
    def home_page(self, space: str, deadline: Deadline) -> str | None:
        """The id of a space's home page."""

    def blog_post(self, space: str, day: str, title: str, deadline: Deadline) -> str | None:
        """The id of a blog post. Cloud's addresses hold it already."""
        return None

    def accounts_named(self, names: Sequence[str], deadline: Deadline) -> dict[str, Account]:
        """Accounts by user name. Cloud has no user names."""
        return {}

    def whoami(self, deadline: Deadline) -> str:
        """Check the credential and return the account's name. Confluence may treat a bad one as a guest."""
        reply = self.request("GET", "/rest/api/user/current", deadline)
        if reply.status == 404:
            raise self.web.refused()
        with self.reading():
            user = self.web.read_json(reply)
            if user["type"] not in ("known", "user"):
                raise self.web.refused()
            return str(user.get("displayName") or user.get("publicName") or user.get("username") or "your account")

    def search(self, words: str, deadline: Deadline) -> list[Any]:
        """Entries with `id`, `title` and `space`, from an index that may lag."""
        phrase = " ".join("".join(c if c.isalnum() or c in "._" else " " for c in words).split())
        if not phrase:
            return []
        query = {"cql": f'type = page AND (title ~ "{phrase}" OR text ~ "{phrase}")', "expand": "space", "limit": 25}
        with self.reading():
            return list(self.get("/rest/api/content/search", query, deadline)["results"])

    def below(self, page: str, deadline: Deadline) -> Iterator[str]:
        """Yield the ids of the pages below one, at any depth, from an index that may lag."""
        query = {"cql": f"type = page AND ancestor = {int(page)}", "limit": 200}
        with self.reading():
            for entry in self.results("/rest/api/content/search", query, deadline):
                deadline.renew()
                yield str(int(entry["id"]))

    def request(self, method: str, path: str, deadline: Deadline, **options: Any) -> Reply:
        headers = {"Accept": "application/json"}
        return self.web.request(method, self.root + path, deadline, headers=headers, limit=_REPLY_LIMIT, **options)

    def get(self, path: str, query: Any, deadline: Deadline) -> Any:
        reply = self.request("GET", path, deadline, params=query)
        if reply.status == 404:  # A collection always exists, but is hidden from a bad token.
            raise self.web.refused()
        return self.web.read_json(reply)

    def get_if_there(self, path: str, query: Any, deadline: Deadline, *, absent: Sequence[int] = (404,)) -> Any:
        """GET JSON, or return None if Confluence itself (not a proxy's error page) says that it does not exist."""
        reply = self.request("GET", path, deadline, params=query)
        return None if reply.status in absent and "json" in reply.media_type else self.web.read_json(reply)

    def results(self, path: str, query: Mapping[str, Any], deadline: Deadline) -> Iterator[Any]:
        """Every entry of a paged collection. Only a `next` link's query is used: its path lacks the gateway's."""
        asked: list[Mapping[str, Any]] = []
        while query not in asked:
            asked.append(query)
            with self.reading():
                reply = self.get(path, query, deadline)
                entries, following = list(reply["results"]), reply.get("_links", {}).get("next")
                place = {k: v for k, v in parse_qsl(urlsplit(str(following)).query) if k in ("cursor", "start")}
            yield from entries
            if not following:
                return
            query = {**query, **place}
        raise self.malformed()

    def written(self, reply: Reply, what: str) -> Any:
        """Return the JSON reply to a write, or raise its error. `what` is a phrase: `edit "Team rules"`."""
        if reply.status == 409:
            raise changed()
        if reply.status in (403, 404):
            raise SourceError(
                f"{self.web.url.host} does not let your account {what}.",
                fix="Ask the space's administrator for that permission, or make the change in Confluence.",
            )
        if reply.status in (400, 413):
            raise SourceError(
                f"{self.web.url.host} rejected the request to {what} (HTTP {reply.status}).",
                fix="Make the change in Confluence, then run: wikimem pull",
            )
        return self.web.read_json(reply)

    def reading(self) -> AbstractContextManager[None]:
        return on_bad_shape(self.malformed)

    def malformed(self) -> SourceError:
        return SourceError(f"{self.web.url.host} sent a reply that is not Confluence's.", fix=command("doctor"))


def changed() -> PageChanged:
    return PageChanged("the page changed since it was read.", fix="Bring the change in first: wikimem pull")


def moment(text: str) -> datetime:
    parsed = datetime.fromisoformat(text)
    return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)


def account(name: str, disabled: bool) -> Account:
    """Strip suffixes such as "(Deactivated)", which would change every page that mentions the person."""
    plain = name.removesuffix(" (Unlicensed)").removesuffix(" (Deactivated)").removesuffix(" (Deleted)")
    return Account(plain, disabled or name.endswith((" (Deactivated)", " (Deleted)")))


def storage_of(entry: Any) -> str | None:
    holder: Any = entry.get("body") or {}
    storage: Any = holder.get("storage") or {}
    value = storage.get("value")
    return value if isinstance(value, str) else None


def batches(ids: Sequence[str], size: int) -> list[list[str]]:
    unique = list(dict.fromkeys(ids))
    return [unique[start : start + size] for start in range(0, len(unique), size)]
