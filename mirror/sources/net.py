"""All HTTP: one deadline, bounded replies, and a credential that goes to its own site only."""

import base64
import email.utils
import ipaddress
import json
import os
import queue
import re
import ssl
import sys
import threading
import time
import zlib
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import httpcore  # noqa: F401 (httpx would import it in the thread of the first request)  # pyright: ignore
import httpx
import truststore

from ...config import credentials
from ...config.errors import Fix, command
from ...config.text import MAX_BYTES
from .base import Deadline, SignInError, Site, SourceError, TooLarge
from .proxies import proxy_for

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_HOST = re.compile(r"[^\s%\[\]]+")
_MAX_REDIRECTS = 8
_MAX_RETRIES = 5
_REDIRECTS = {301, 302, 303, 307, 308}


class Reply(NamedTuple):
    status: int
    headers: httpx.Headers
    body: bytes
    url: httpx.URL
    """After redirects."""

    @property
    def media_type(self) -> str:
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    def time(self, header: str = "date") -> datetime | None:
        """Parse a date header, which is by the server's clock."""
        try:
            moment = email.utils.parsedate_to_datetime(self.headers.get(header, ""))
        except (ValueError, OverflowError):
            return None
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


_peeked: WeakKeyDictionary[Deadline, dict[httpx.URL, Reply | SourceError]] = WeakKeyDictionary()


def basic_or_bearer(credential: str) -> dict[str, str]:
    if ":" in credential:
        return {"Authorization": "Basic " + base64.b64encode(credential.encode()).decode()}
    return {"Authorization": f"Bearer {credential}"}


def bearer(credential: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {credential.rpartition(':')[2]}"}


def parse_url(url: str) -> httpx.URL:
    """Parse an http(s) URL and drop its `user:password@`, which httpx would send even over plain http."""
    with suppress(httpx.InvalidURL, UnicodeError):
        parsed = httpx.URL(url)
        if parsed.scheme in ("http", "https") and _HOST.fullmatch(parsed.host) and 0 <= (parsed.port or 0) < 2**16:
            return parsed.copy_with(userinfo=b"") if parsed.userinfo else parsed
    raise SourceError("its address is not an http or https URL.", fix="Correct the url in wikimem.yaml.")


def is_secure_transport(url: httpx.URL) -> bool:
    """Whether a secret may travel to `url`: over https, or to this machine."""
    return url.scheme == "https" or _is_loopback(url)


def _is_loopback(url: httpx.URL) -> bool:
    try:
        return ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


def origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


@cache
def _client(proxy: str | None) -> httpx.Client:
    trusted = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if sys.platform in ("win32", "darwin") and (authorities := os.environ.get("SSL_CERT_FILE")):
        with suppress(OSError):  # Elsewhere OpenSSL reads this variable, and also ignores a file that is unusable.
            trusted.load_verify_locations(authorities)
    try:
        return httpx.Client(
            trust_env=False,
            proxy=proxy,
            verify=trusted,
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),  # A session is a credential: see `sign`.
            headers={"User-Agent": "wikimem", "Accept-Encoding": "gzip"},
        )
    except (ValueError, httpx.InvalidURL):
        raise SourceError(
            "the proxy setting cannot be used.",
            fix="Give HTTPS_PROXY, HTTP_PROXY or ALL_PROXY an http, https or socks5 address.",
        ) from None


class Web:
    """Requests for one site.

    `sign` turns the credential into headers. They go to the site and to `api` (a vendor's fixed API address) alone.
    """

    def __init__(
        self,
        site: Site,
        sign: Callable[[str], Mapping[str, str]] = basic_or_bearer,
        *,
        api: str | None = None,
        credential: str | None = None,
    ) -> None:
        self.site = site
        self.url = parse_url(site.url)
        self._sign = sign
        self._trusted = {origin(parse_url(address)) for address in (site.url, api) if address}
        self._credential = credential

    @property
    def base(self) -> str:
        """The site's address, ready for a path to be added."""
        return str(self.url.copy_with(query=None, fragment=None)).rstrip("/")

    @property
    def credential(self) -> str | None:
        if self._credential is None:
            self._credential = credentials.find(self.url.host) or ""
        return self._credential or None

    def request(
        self,
        method: str,
        url: str | httpx.URL,
        deadline: Deadline,
        *,
        params: Any = None,
        headers: Mapping[str, str] | None = None,
        private: Mapping[str, str] | None = None,
        json: Any = None,
        data: Mapping[str, str] | None = None,
        content: bytes | None = None,
        limit: int = MAX_BYTES,
    ) -> Reply:
        """The whole reply, whatever its status, after redirects and `Retry-After`.

        `private` headers (a session cookie) are guarded like the credential. A body never leaves its first origin.
        """
        target = parse_url(str(url))
        if params:
            target = target.copy_merge_params(params)
        body: dict[str, Any] = {"json": json, "data": data, "content": content}
        redirects = retries = 0
        while True:
            signed = {**(headers or {}), **self._secrets(target, private)}
            reply = _send(method, target, signed, body, deadline, limit)
            if reply.status in _REDIRECTS and "location" in reply.headers:
                redirects += 1
                target = _redirected(reply, redirects)
                if reply.status == 303 or (reply.status < 307 and method == "POST"):
                    method, body = "GET", {}
                if origin(target) != origin(reply.url) and any(part is not None for part in body.values()):
                    raise SourceError(
                        f"{reply.url.host} redirects to another site, {target.host}.",
                        fix="Put the wiki's present address into wikimem.yaml.",
                    )
            elif reply.status in (429, 529) or (reply.status == 503 and "retry-after" in reply.headers):
                retries += 1
                wait_out(reply, retries, deadline)
            else:
                return reply

    def json(self, method: str, url: str | httpx.URL, deadline: Deadline, **options: Any) -> Any:
        """The JSON of a successful reply."""
        return self.read_json(self.request(method, url, deadline, **options))

    def read_json(self, reply: Reply) -> Any:
        self.require_success(reply)
        try:
            return json.loads(reply.body)
        except (ValueError, RecursionError):
            if reply.media_type == "text/html":
                raise self.refused("answered with a web page, such as a sign-in page, instead of data") from None
            raise SourceError(
                f"{reply.url.host} sent an empty, cut-off or malformed reply.", fix=command("doctor")
            ) from None

    def require_success(self, reply: Reply) -> None:
        if reply.status in (401, 403):
            raise self.refused()
        if not 200 <= reply.status < 300:
            raise SourceError(f"{reply.url.host} answered with HTTP {reply.status}.", fix=command("doctor"))

    why_refused = ""
    """Follows "did not accept your sign-in", where a wiki has a usual cause."""

    def refused(self, how: str | None = None) -> SignInError:
        if not self.credential and (fault := credentials.keyring_fault(self.url.host)):
            return SignInError(fault.problem, fix=fault.fix)
        if self.credential and not is_secure_transport(self.url):
            return SignInError(
                f"{self.url.host} needs a sign-in, and credentials are never sent over plain http.",
                fix="Use the wiki's https address in wikimem.yaml.",
            )
        how = how or (f"did not accept your sign-in{self.why_refused}" if self.credential else "needs a sign-in")
        return SignInError(f"{self.url.host} {how}.", fix=command("login", self.site.name))

    def _secrets(self, target: httpx.URL, private: Mapping[str, str] | None) -> dict[str, str]:
        if origin(target) not in self._trusted or not is_secure_transport(target):
            return {}
        secrets = {**(self._sign(self.credential) if self.credential else {}), **(private or {})}
        if not all(value.isascii() and value.isprintable() for value in secrets.values()):
            raise self.refused("cannot be sent your credential, which holds a line break or a non-ASCII character")
        return secrets


def peek(url: str, deadline: Deadline) -> Reply:
    """An anonymous GET, whatever its status. One job (one `deadline`) asks for each URL once, failures included."""
    target = parse_url(url).copy_with(fragment=None)
    seen = _peeked.setdefault(deadline, {})
    if target not in seen:
        nobody = Web(Site("", "http", str(target), Path(), Path()), credential="")
        try:
            seen[target] = nobody.request("GET", target, deadline)
        except SourceError as error:
            seen[target] = SourceError(error.problem, fix=error.fix)  # A traceback would keep `deadline` alive.
    answer = seen[target]
    if isinstance(answer, SourceError):
        raise SourceError(answer.problem, fix=answer.fix)
    return answer


def post_once(url: httpx.URL, value: Any, deadline: Deadline) -> Reply:
    """Post JSON with no credential and no retry. A redirect is the answer, since following it would drop the body."""
    return _send("POST", url, {}, {"json": value}, deadline, MAX_BYTES)


def concurrently(
    work: Callable[[_Item], _Result], items: Sequence[_Item], deadline: Deadline, *, workers: int = 6
) -> Iterator[tuple[_Item, _Result | SourceError]]:
    """Start on `items` in order and yield each as it is done. The threads are daemons, so none delays the exit."""
    waiting = deque(items)
    done: queue.SimpleQueue[tuple[_Item, _Result | Exception]] = queue.SimpleQueue()

    def serve() -> None:
        with suppress(IndexError):
            while True:
                item = waiting.popleft()
                try:
                    done.put((item, work(item)))
                except Exception as error:
                    done.put((item, error))

    for _ in range(min(workers, len(items))):
        threading.Thread(target=serve, daemon=True).start()
    try:
        for _ in items:
            item, result = done.get(timeout=min(deadline.left, threading.TIMEOUT_MAX))
            if isinstance(result, Exception) and not isinstance(result, SourceError):
                raise result
            yield item, result
    except queue.Empty:
        raise deadline.missed() from None
    finally:
        waiting.clear()


def wait_out(reply: Reply, attempt: int, deadline: Deadline) -> None:
    """Sleep as long as the server asks, or fail at once if that is too long."""
    asked = reply.headers.get("retry-after", "")
    until = reply.time("retry-after")
    if asked.replace(".", "", 1).isdecimal():
        seconds = float(asked)
    elif until:
        seconds = max(0.0, (until - (reply.time() or datetime.now(UTC))).total_seconds())
    else:
        seconds = 2.0**attempt / 4
    if attempt > _MAX_RETRIES or seconds >= deadline.left:
        raise SourceError(
            f"{reply.url.host} is limiting requests and asks for a pause of {seconds:.0f} s.",
            fix=Fix("The next run goes on from here: wikimem pull", "pull"),
        )
    time.sleep(seconds)


def _redirected(reply: Reply, count: int) -> httpx.URL:
    if count > _MAX_REDIRECTS:
        raise SourceError(f"{reply.url.host} redirects in a loop.", fix=command("doctor"))
    try:
        return parse_url(str(reply.url.join(reply.headers["location"])))
    except (httpx.InvalidURL, SourceError, ValueError):
        raise SourceError(f"{reply.url.host} redirects to an unusable address.", fix=command("doctor")) from None


def _send(
    method: str, url: httpx.URL, headers: Mapping[str, str], body: Mapping[str, Any], deadline: Deadline, limit: int
) -> Reply:
    """Send in a thread, since httpx's timeout is per read and covers neither DNS nor slow headers."""
    deadline.require()
    [(_, reply)] = concurrently(lambda to: _exchange(method, to, headers, body, deadline, limit), [url], deadline)
    if isinstance(reply, SourceError):
        raise reply
    return reply


def _exchange(
    method: str, url: httpx.URL, headers: Mapping[str, str], body: Mapping[str, Any], deadline: Deadline, limit: int
) -> Reply:
    """Make one request. Errors get our own messages, since httpx's may quote a URL's password and query."""
    # Plain http to this machine may carry a credential, which a proxy would get in the clear.
    proxy = proxy_for(url) if url.scheme == "https" or not _is_loopback(url) else None
    client = _client(proxy)

    def trace(event: str, _: object) -> None:
        if event.endswith("receive_response_headers.started"):
            deadline.is_waiting.set()

    try:
        with client.stream(
            method, url, headers=headers, timeout=deadline.require(), extensions={"trace": trace}, **body
        ) as response:
            data = b"" if response.status_code in _REDIRECTS else _read(response, deadline, limit)
            return Reply(response.status_code, response.headers, data, url)
    except httpx.TimeoutException:
        raise deadline.missed() from None
    except httpx.ProxyError:
        raise SourceError(f"the proxy refused {url.host}.", fix="Check HTTPS_PROXY and NO_PROXY.") from None
    except httpx.ConnectError as error:
        raise _not_connected(error, url, proxy) from None
    except (httpx.HTTPError, httpx.InvalidURL, zlib.error, OSError, UnicodeError):
        raise SourceError(f"the reply from {url.host} was cut off or malformed.", fix=command("doctor")) from None


def _not_connected(error: BaseException, url: httpx.URL, proxy: str | None) -> SourceError:
    while not isinstance(error, ssl.SSLError) and (cause := error.__cause__ or error.__context__):
        error = cause
    if isinstance(error, ssl.SSLCertVerificationError):  # Its text is in the system's language.
        named = os.environ.get("SSL_CERT_FILE")
        lost = f" That now names {named}, which is not there." if named and not os.path.isfile(named) else ""
        return SourceError(
            f"the certificate of {url.host} is not trusted.",
            fix=f"Add your certificate authority to the system's store, or name its file in SSL_CERT_FILE.{lost}",
        )
    way = f" through the proxy {httpx.URL(proxy).host}" if proxy else ""
    return SourceError(
        f"{url.host} cannot be reached{way}.", fix=Fix("Check the network or VPN: wikimem doctor", "doctor")
    )


def _read(response: httpx.Response, deadline: Deadline, limit: int) -> bytes:
    """Read and decompress the body within `limit`. httpx sets no bound, and accepts truncated gzip."""
    host = response.url.host
    encoding = response.headers.get("content-encoding", "").strip().lower()
    if encoding not in ("", "identity", "gzip", "x-gzip", "deflate"):
        raise SourceError(f"{host} sent a compression that was not asked for.", fix=command("doctor"))
    inflater = None if encoding in ("", "identity") else zlib.decompressobj(zlib.MAX_WBITS | 32)
    data, received = bytearray(), 0
    for chunk in response.iter_raw():
        deadline.require()
        received += len(chunk)
        data += inflater.decompress(chunk, limit + 1 - len(data)) if inflater else chunk
        if max(len(data), received) > limit:
            raise TooLarge(
                f"the reply from {host} is larger than the limit of {limit / 2**20:.3g} MiB.",
                fix="Link a smaller page.",
            )
    if inflater and received and (not inflater.eof or inflater.unused_data):
        raise zlib.error
    return bytes(data)
