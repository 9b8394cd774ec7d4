"""Servers that misbehave, and where a credential may go."""

import gzip
import socket
import ssl
import threading
import time
import tracemalloc
from contextlib import suppress

import httpx
import pytest
import trustme

from support.needs import free_port
from support.servers import TOKEN_VARIABLE, Loopback, Response
from wikimem.mirror.sources import net
from wikimem.mirror.sources.base import Deadline, SignInError, Site, SourceError
from wikimem.mirror.sources.proxies import proxy_for

OK = b"HTTP/1.1 200 OK\r\n"


@pytest.fixture(autouse=True)
def own_client(monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy", "ssl_cert_file"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    net._client.cache_clear()
    yield
    net._client.cache_clear()


def web(url, **options):
    return net.Web(Site("wiki", "http", url, None, None), **options)


def get(url, seconds=30, **options):
    return web(url).request("GET", url, Deadline(seconds), **options)


@pytest.mark.parametrize("start", [None, OK + b"X-Slow: ", OK + b"Content-Length: 9999\r\n\r\n"])
def test_a_server_that_hangs_or_drips_is_left_at_the_deadline(start):
    def drip(_):
        yield start or b""
        while not server.stopped.wait(0.05):
            yield b"x" if start else b""

    with Loopback(drip) as server:
        began = time.monotonic()
        with pytest.raises(SourceError, match=r"no answer within 0\.4 s"):
            get(server.url, 0.4)
        assert time.monotonic() - began < 3


@pytest.mark.parametrize(
    "reply",
    [
        [],
        [b"not http at all\r\n\r\n"],
        [OK + b"Content-Length: 50\r\n\r\nhalf"],
        [OK + b"Transfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n"],
        Response(200, gzip.compress(b"Deploy on Tuesday. " * 50)[:-12], {"Content-Encoding": "gzip"}),
        Response(200, b"plain", {"Content-Encoding": "gzip"}),
    ],
)
def test_a_cut_reply_is_an_error(reply):
    with Loopback(lambda _: reply) as server, pytest.raises(SourceError, match="cut off"):
        get(server.url)


def test_gzip_is_read():
    with Loopback(lambda _: Response(200, gzip.compress(b"whole"), {"Content-Encoding": "gzip"})) as server:
        assert get(server.url).body == b"whole"


@pytest.mark.parametrize(("layers", "problem"), [(1, "limit of 5 MiB"), (2, "compression")])
def test_a_compression_bomb_is_refused_without_being_inflated(layers, problem):
    bomb = gzip.compress(bytes(60 << 20))
    reply = Response(
        200, gzip.compress(bomb) if layers == 2 else bomb, {"Content-Encoding": ", ".join(["gzip"] * layers)}
    )
    with Loopback(lambda _: reply) as server:
        tracemalloc.start()
        try:
            with pytest.raises(SourceError, match=problem):
                get(server.url)
            assert tracemalloc.get_traced_memory()[1] < 30 << 20
        finally:
            tracemalloc.stop()


def test_an_endless_reply_is_refused():
    def flood(_):
        yield OK + b"\r\n"
        while True:
            yield bytes(1 << 16)

    with Loopback(flood) as server, pytest.raises(SourceError, match="limit of 5 MiB"):
        get(server.url)


@pytest.mark.parametrize(("location", "problem"), [("/again", "loop"), ("file:///notes.md", "unusable")])
def test_bad_redirects(location, problem):
    with Loopback(lambda _: Response(302, b"", {"Location": location})) as server:
        with pytest.raises(SourceError, match=problem):
            get(server.url)
        assert len(server.requests) < 12


def test_neither_a_credential_nor_a_body_follows_a_redirect_to_another_site(monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "secret")
    with (
        Loopback(lambda _: Response()) as other,
        Loopback(lambda _: Response(307, b"", {"Location": other.url, "Set-Cookie": "s=secret"})) as wiki,
    ):
        signed = web(wiki.url, sign=lambda token: {"X-Token": token})
        signed.request("GET", wiki.url, Deadline(30), private={"Cookie": "s=secret"})
        with pytest.raises(SourceError, match="another site"):
            signed.request("POST", wiki.url, Deadline(30), data={"password": "secret"})

    assert (wiki.requests[0].headers["x-token"], wiki.requests[0].headers["cookie"]) == ("secret", "s=secret")
    [followed] = other.requests
    assert "secret" not in str(followed.headers)


@pytest.mark.parametrize(("scheme", "signed"), [("http", False), ("https", True)])
def test_a_credential_never_goes_over_plain_http(monkeypatch, scheme, signed):
    sent = []

    def record(method, url, headers, *_):
        sent.append(f"{url} {headers}")
        return net.Reply(401, httpx.Headers(), b"", url)

    monkeypatch.setattr(net, "_send", record)
    monkeypatch.setenv("WIKIMEM_TOKEN_WIKI_INVALID", "secret")
    url = f"{scheme}://me:hunter2@wiki.invalid/"

    with pytest.raises(SignInError, match="did not accept" if signed else "never sent over plain http"):
        web(url).json("GET", url, Deadline(30), private={"Cookie": "secret"})

    assert ("secret" in sent[0]) == signed
    assert "hunter2" not in sent[0]


def test_a_rate_limit_is_waited_out_if_there_is_time():
    replies = [Response(200, "done"), Response(429, b"", {"Retry-After": "0.3"})]
    with Loopback(lambda _: replies.pop()) as server:
        began = time.monotonic()
        assert get(server.url).body == b"done"
        assert time.monotonic() - began >= 0.3


@pytest.mark.parametrize(
    ("headers", "requests"),
    [
        ({"Retry-After": "120"}, 1),
        ({"Retry-After": "Mon, 01 Jan 2024 00:02:00 GMT", "Date": "Mon, 01 Jan 2024 00:00:00 GMT"}, 1),
        ({"Retry-After": "0"}, 6),
    ],
)
def test_a_rate_limit_that_outlasts_the_deadline_fails_at_once(headers, requests):
    with Loopback(lambda _: Response(429, b"", headers)) as server:
        with pytest.raises(SourceError, match="limiting requests"):
            get(server.url)
        assert len(server.requests) == requests


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        (Response(500, {"ok": True}), "HTTP 500"),
        (Response(200, "<form>", {"Content-Type": "text/html"}), "sign-in page"),
        (Response(200, '{"pages": ['), "malformed"),
        (Response(200, "[" * 100_000), "malformed"),
    ],
)
def test_only_whole_json_with_a_good_status_is_data(reply, problem):
    with Loopback(lambda _: reply) as server, pytest.raises(SourceError, match=problem) as error:
        web(server.url).json("GET", f"{server.url}/?key=secret", Deadline(30))

    assert "secret" not in error.value.problem + error.value.fix


@pytest.mark.parametrize("url", ["", "wiki", "ftp://127.0.0.1/", "http://", "http://127.0.0.1:99999/", "http://[x/"])
def test_a_bad_address_is_a_clear_error(url):
    with pytest.raises(SourceError, match="not an http or https URL"):
        net.parse_url(url)


def test_a_peek_is_anonymous_and_made_once_per_job(monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "secret")
    with Loopback(lambda _: Response(404)) as server:
        job = Deadline(30)
        assert net.peek(server.url, job) is net.peek(f"{server.url}#part", job)
        net.peek(server.url, Deadline(30))

    assert [request.headers["authorization"] for request in server.requests] == [None, None]


@pytest.fixture
def company_wiki(tmp_path):
    """A server whose certificate comes from the authority in `ca.pem`."""
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Loopback(lambda _: Response(200, "inside"), tls=tls) as server:
        yield server


def test_a_private_authority_is_trusted_once_it_is_named(company_wiki, tmp_path, monkeypatch):
    with pytest.raises(SourceError, match="certificate") as error:
        get(company_wiki.url)
    assert "SSL_CERT_FILE" in error.value.fix

    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert get(company_wiki.url).body == b"inside"


@pytest.mark.parametrize(("variable", "scheme"), [("HTTPS_PROXY", "http"), ("ALL_PROXY", "socks")])
def test_https_is_tunnelled_through_the_proxy(company_wiki, tmp_path, monkeypatch, variable, scheme):
    seen = []
    answers, request = {
        "http": ([OK + b"\r\n"], f"CONNECT 127.0.0.1:{company_wiki.port} ".encode()),
        "socks": ([b"\5\0", b"\5\0\0\1" + bytes(6)], b"\5\1\0\1\x7f\0\0\1" + company_wiki.port.to_bytes(2)),
    }[scheme]

    def relay(source, target):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                seen.append(data)
                target.sendall(data)

    def tunnel():
        with listener.accept()[0] as client, socket.create_connection(("127.0.0.1", company_wiki.port)) as wiki:
            for answer in answers:
                seen.append(client.recv(1 << 16))
                client.sendall(answer)
            threading.Thread(target=relay, args=(client, wiki), daemon=True).start()
            relay(wiki, client)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=tunnel, daemon=True).start()
        monkeypatch.setenv(variable, f"{scheme}://127.0.0.1:{listener.getsockname()[1]}")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        monkeypatch.setenv(TOKEN_VARIABLE, "secret")
        assert get(company_wiki.url).body == b"inside"

    assert seen[len(answers) - 1].startswith(request)
    assert company_wiki.requests[0].headers["authorization"] == "Bearer secret"
    assert b"secret" not in b"".join(seen)


@pytest.mark.parametrize(
    ("no_proxy", "url", "is_direct"),
    [
        ("fd00::/8", "https://[fd12::1]/", True),
        ("fd00::/8", "https://[2001:db8::1]/", False),
        ("fd00::/8,[::1]", "https://wiki.example.org/", False),
        ("[::1]", "https://[::1]:8443/", True),
        ("::1", "https://[::1]/", True),
        ("[::1]:8443", "https://[::1]/", False),
        ("10.0.0.0/8", "http://10.1.2.3/", True),
        ("2.3", "http://11.1.2.4/", False),
        ("localhost, Example.org", "https://wiki.example.org/", True),
        (".example.org", "https://wiki.example.org/", True),
        ("*.example.org:443", "https://wiki.example.org/", True),
        ("example.org", "https://bad-example.org/", False),
        ("example.org:8443", "https://example.org/", False),
        ("http://example.org", "https://example.org/", False),
        ("https://example.org", "https://example.org/", True),
        ("localhost,*", "https://example.org/", True),
        ("<local>,[,:,/,", "https://example.org/", False),
    ],
)
def test_no_proxy_takes_domains_addresses_and_ranges(monkeypatch, no_proxy, url, is_direct):
    monkeypatch.setenv("ALL_PROXY", "127.0.0.1:3128")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    assert proxy_for(net.parse_url(url)) == (None if is_direct else "http://127.0.0.1:3128")


@pytest.mark.parametrize(
    "variables",
    [{"NO_PROXY": "fd00::/8"}, {"NO_PROXY": "[::1]"}, {"NO_PROXY": "127.0.0.0/8", "ALL_PROXY": "socks4://127.0.0.1"}],
)
def test_proxy_settings_that_do_not_apply_do_no_harm(company_wiki, tmp_path, monkeypatch, variables):
    for name, value in (variables | {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}).items():
        monkeypatch.setenv(name, value)
    assert get(company_wiki.url).body == b"inside"


def test_a_proxy_that_is_down_is_named(company_wiki, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", f"http://dana:hush@127.0.0.1:{free_port()}")
    with pytest.raises(SourceError, match=r"through the proxy 127\.0\.0\.1\.$"):
        get(company_wiki.url)


def test_a_proxy_that_refuses_is_named_and_never_sees_plain_http_to_this_machine(company_wiki, monkeypatch):
    with Loopback(lambda _: Response(407)) as proxy, Loopback(lambda _: Response(200, "local")) as local:
        monkeypatch.setenv("ALL_PROXY", proxy.url)
        assert get(local.url).body == b"local"
        with pytest.raises(SourceError, match="the proxy refused"):
            get(company_wiki.url)

    assert [request.method for request in proxy.requests] == ["CONNECT"]
