"""MediaWiki's action API: finding it, signing in, and errors that come with status 200."""

import re
import threading
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any, TypeAlias, TypeVar, cast
from urllib.parse import urlencode

import httpx

from ....config import credentials
from ....config.errors import command
from ....config.text import MAX_BYTES, one_line
from .. import net
from ..base import Deadline, SignInError, Site, SourceError

Json: TypeAlias = dict[str, Any]
_Item = TypeVar("_Item")

BATCH = 50
"""The most titles or names that an ordinary account may ask for at once."""

_LONGEST_GET = 4000
_LARGEST_REPLY = 4 * MAX_BYTES  # A batch of sources, or one page's HTML, escaped as JSON.
_SIGNED_OUT = {"assertuserfailed", "readapidenied", "mwoauth-invalid-authorization"}
_EDIT_URI = rb"""<link\b[^<>]{0,200}?\bhref=["']([^"'<>]{0,500}api\.php)\?action=rsd"""


class Refusal(SourceError):
    """An `error` in the API's reply."""

    def __init__(self, host: str, code: str, info: str) -> None:
        super().__init__(f"{host} refused the request: {one_line(info)[:300].rstrip('.')}.", fix=command("doctor"))
        self.code = code


def batches(items: Sequence[_Item]) -> Iterator[Sequence[_Item]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def endpoint_by_name(url: httpx.URL) -> httpx.URL | None:
    script = re.match(r"(.*?/)(?:api|index|rest)\.php(?:/|$)", url.path)
    return url.copy_with(path=script[1] + "api.php", query=None, fragment=None) if script else None


def endpoint_in(page: net.Reply) -> httpx.URL | None:
    """Return the API address that every page links to, even a sign-in page, on the host that served it."""
    link = re.search(_EDIT_URI, page.body)
    if not link:
        return None
    try:
        path = page.url.join(link[1].decode("utf-8", "replace")).path
        return page.url.copy_with(path=path, query=None, fragment=None)
    except (httpx.InvalidURL, ValueError):
        return None


class MediaWikiApi:
    def __init__(self, site: Site, *, credential: str | None = None) -> None:
        self.web = net.Web(site, _oauth, credential=credential)
        self.host = self.web.url.host
        self.known_endpoint = endpoint_by_name(self.web.url)
        self._remember = credential is None
        self._cookies: str | None = None
        self._signing_in = threading.Lock()

    def endpoint(self, deadline: Deadline) -> httpx.URL:
        if not self.known_endpoint:
            page = net.peek(str(self.web.url), deadline)
            self.known_endpoint = endpoint_in(page)
            if not self.known_endpoint:
                self.web.require_success(page)
                raise SourceError(
                    f"{self.host} does not look like a MediaWiki at that address.",
                    fix="Put the address of api.php, as Special:Version shows it, into wikimem.yaml.",
                )
        return self.known_endpoint

    @property
    def signs_in(self) -> bool:
        return bool(self.web.credential) and net.is_secure_transport(self.web.url)

    def query(self, deadline: Deadline, **fields: object) -> Json:
        return self.call("query", deadline, **fields).get("query", {})

    def paged(self, deadline: Deadline, *, at_most: int | None = None, **fields: object) -> Iterator[Json]:
        """A query and its continuations."""
        position: Json = {}
        for turn in count(1):
            reply = self.call("query", deadline, **fields, **position)
            yield reply.get("query", {})
            position = reply.get("continue", {})
            if not position or turn == at_most:
                return

    def call(self, action: str, deadline: Deadline, **fields: object) -> Json:
        """Call the API, signed in if there is a credential. An expired session is renewed once."""
        fields |= {"action": action, "maxlag": 5, "assert": "user" if self.signs_in else None}
        ended = None
        while True:
            cookies = self._session(deadline, ended=ended)
            try:
                return self._exchange(fields, cookies, deadline)[0]
            except Refusal as refusal:
                if refusal.code not in _SIGNED_OUT:
                    raise
                if ended or not cookies:
                    raise self.web.refused() from None
                ended = cookies

    def _session(self, deadline: Deadline, *, ended: str | None) -> str | None:
        credential = self.web.credential or ""
        if not self.signs_in or ":" not in credential:
            return None
        key = self.host, str(self.endpoint(deadline)), credential
        with self._signing_in:
            if not self._cookies and self._remember:
                self._cookies = credentials.session(*key)
            if not self._cookies or self._cookies == ended:
                self._cookies = self._sign_in(credential, deadline)
                if self._remember:
                    credentials.keep_session(*key, self._cookies)
            return self._cookies

    def _sign_in(self, credential: str, deadline: Deadline) -> str:
        if net.origin(self.endpoint(deadline)) != net.origin(self.web.url):  # The body holds the password.
            raise self._moved()
        user, _, password = credential.partition(":")
        data, first = self._exchange({"action": "query", "meta": "tokens", "type": "login"}, None, deadline)
        token = data.get("query", {}).get("tokens", {}).get("logintoken")
        fields: Json = {"action": "login", "lgname": user, "lgpassword": password, "lgtoken": token}
        data, second = self._exchange(fields, _cookies_from(first), deadline)
        if data.get("login", {}).get("result") != "Success":
            raise self.web.refused()
        return _cookies_from(first, second)

    def _exchange(self, fields: Json, cookies: str | None, deadline: Deadline) -> tuple[Json, net.Reply]:
        form = {name: _spelled(value) for name, value in fields.items() if value is not None}
        form |= {"format": "json", "formatversion": "2", "uselang": "content"}
        posts = fields["action"] != "query" or len(urlencode(form)) > _LONGEST_GET
        endpoint = self.endpoint(deadline)
        attempt = 0
        while True:
            reply = self.web.request(
                "POST" if posts else "GET",
                endpoint,
                deadline,
                params=None if posts else form,
                data=form if posts else None,
                private={"Cookie": cookies} if cookies else None,
                limit=_LARGEST_REPLY,
            )
            if net.origin(reply.url) != net.origin(endpoint) and reply.url.path.endswith("/api.php"):
                raise self._moved()
            data = self._read(reply)
            if "error" not in data:
                return data, reply
            code = str(data["error"].get("code"))
            if code != "maxlag":
                raise Refusal(self.host, code, str(data["error"].get("info", code)))
            attempt += 1
            net.wait_out(reply, attempt, deadline)

    def _read(self, reply: net.Reply) -> Json:
        data = self.web.read_json(reply)
        if isinstance(data, dict) and isinstance(cast(Json, data).get("error", {}), dict):
            return cast(Json, data)
        raise self.malformed()

    def malformed(self) -> SourceError:
        return SourceError(f"{self.host} did not answer as a MediaWiki does.", fix=command("doctor"))

    def _moved(self) -> SourceError:
        return SourceError(
            f"{self.host} redirects to another address.", fix="Put the wiki's present address into wikimem.yaml."
        )

    def require_sign_in(self) -> None:
        """Raise without a credential, since a public wiki would save the edit under an IP address."""
        if not self.signs_in:
            raise self.web.refused()

    def denied(self, title: str) -> SignInError:
        return self.web.refused(f"shows {one_line(title)} only after a sign-in")


def _oauth(credential: str) -> dict[str, str]:
    return {} if ":" in credential else net.bearer(credential)


def _spelled(value: object) -> str:
    return "|".join(map(str, cast(Sequence[object], value))) if isinstance(value, list | tuple) else str(value)


def _cookies_from(*replies: net.Reply) -> str:
    pairs = (
        line.partition(";")[0].partition("=") for reply in replies for line in reply.headers.get_list("set-cookie")
    )
    jar = {name.strip(): value for name, _, value in pairs}
    return "; ".join(f"{name}={value}" for name, value in jar.items() if value != "deleted")
