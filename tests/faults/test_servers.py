"""A server that misbehaves never replaces memory, never confirms it, and never holds up a check."""

import gzip
import time

import httpx
import pytest

from faults import scenes
from faults.scenes import TYPED, visible
from support.project import Project
from support.servers import Loopback, Response

pytestmark = pytest.mark.slow

HTML = {"Content-Type": "text/html; charset=utf-8"}
LOGIN = """<!doctype html><html><head><title>Sign in | Example</title></head><body><h1>Sign in</h1>
<form method="post"><input name="user"><input type="password" name="secret"></form></body></html>"""
ERROR = "<html><head><title>502 Bad Gateway</title></head><body><h1>502 Bad Gateway</h1></body></html>"
PORTAL = "<html><head><title>Hotel guests</title></head><body><p>Accept the terms to go online.</p></body></html>"


def head(good, *lines):
    return "\r\n".join(["HTTP/1.1 200 OK", f"Content-Type: {good.headers['Content-Type']}", *lines, "", ""]).encode()


def whole(good):
    return head(good, f"Content-Length: {len(good.body)}") + good.body


def hangs(request, good, stopped):
    stopped.wait()
    return []


def drips(data, stopped):
    for n in range(len(data)):
        if stopped.wait(0.1):
            return
        yield data[n : n + 1]


def drips_the_body(request, good, stopped):
    yield whole(good)[: -len(good.body)]
    yield from drips(good.body, stopped)


def half(good):
    return good.body[: len(good.body) // 2]


def cuts_gzip(request, good, stopped):
    return Response(200, gzip.compress(good.body)[:-9], good.headers | {"Content-Encoding": "gzip"})


FAULTS = {
    "hangs": hangs,
    "drips its headers": lambda _, good, stopped: drips(whole(good), stopped),
    "drips the body": drips_the_body,
    "hangs up": lambda *_: [],
    "speaks no HTTP": lambda *_: [b"\x16\x03\x01 what\r\n\r\n"],
    "cuts a reply of known length": lambda _, good, __: [whole(good)[:-9]],
    "cuts a reply of unknown length": lambda _, good, __: [head(good) + half(good)],
    "cuts chunks": lambda _, good, __: [
        head(good, "Transfer-Encoding: chunked") + b"%x\r\n%s\r\n" % (len(half(good)), half(good))
    ],
    "cuts gzip": cuts_gzip,
    "sends nothing, with 200": lambda _, good, __: Response(200, b"", good.headers),
    "sends a part, with 206": lambda _, good, __: Response(206, half(good), good.headers),
    "sends empty JSON": lambda *_: Response(200, {}),
    "loops redirects": lambda request, *_: Response(302, b"", {"Location": request.target}),
    "answers 429": lambda *_: Response(429, "Slow down", {"Retry-After": "3600"}),
    "answers 429 at once, for ever": lambda *_: Response(429, "Slow down", {"Retry-After": "0"}),
    "answers 500": lambda _, good, __: Response(500, good.body, good.headers),
    "serves a login page": lambda *_: Response(200, LOGIN, HTML),
    "serves an error page": lambda *_: Response(200, ERROR, HTML),
    "serves a captive portal": lambda *_: Response(200, PORTAL, HTML),
}


class Gateway:
    """Stands before a wiki, and spoils every reply once `spared` have passed."""

    def __init__(self, wiki, client):
        self.kind, self.fault, self.spared, self.struck = wiki.kind, None, 0, 0
        self.server, self._client, self._wiki = Loopback(self._answer), client, httpx.URL(wiki.url)
        self._replies = {}

    @property
    def url(self):
        return str(self._wiki.copy_with(port=self.server.port))

    def _answer(self, request):
        key = request.method, request.target, request.body
        if not (self.fault and key in self._replies):  # The wiki does not change while it misbehaves.
            headers = {"Content-Type": request.headers.get("content-type", "")}
            url = self._wiki.join(request.target)
            reply = self._client.request(request.method, url, content=request.body, headers=headers)
            kind = {"Content-Type": reply.headers["content-type"]}
            self._replies[key] = Response(reply.status_code, reply.content, kind)
        self.spared -= 1
        if not self.fault or self.spared >= 0:
            return self._replies[key]
        self.struck += 1
        return self.fault(request, self._replies[key], self.server.stopped)

    def forget(self):
        self._replies.clear()


@pytest.mark.parametrize(
    ("kind", "options", "spared"),
    [("http", {"private": False}, 0), *(("mediawiki", {"signed_in": False}, spared) for spared in (0, 1))],
)
def test_a_misbehaving_server_changes_and_confirms_nothing(run, tmp_path, open_wiki, kind, options, spared):
    wiki = open_wiki(kind, **options)
    with httpx.Client(trust_env=False, timeout=60) as client, (gateway := Gateway(wiki, client)).server:
        project = Project(tmp_path / "project", gateway)
        rules = project.link("rules", f"wiki:{wiki.write('Rules', scenes.RULES.removeprefix('# Rules'))}")
        rules.append(TYPED)
        project.set("defaults.max_age", "1s")
        wiki.write("Rules", scenes.RULES.removeprefix("# Rules").replace("80", "81"))
        time.sleep(1)
        gateway.forget()
        project.ok("pull", "--dry-run")
        before, checked_at = visible(project), project.report("rules")["checked_at"]

        for name, fault in FAULTS.items():
            gateway.fault, gateway.spared, gateway.struck = fault, spared, 0
            start = time.monotonic()
            result = run(project, "check", "--json", "--timeout", "2")

            assert time.monotonic() - start < 2, name
            assert gateway.struck, name
            [file], [source] = result.json["files"], result.json["sources"]
            assert (result.exit_code, source["reachable"], file["checked_at"]) == (1, False, checked_at), name
            assert [f["code"] for f in file["findings"] if f["blocking"]] == ["unconfirmed"], name
            assert "not understood" not in source["error"], name
            assert visible(project) == before, name

        gateway.fault = None
        project.ok("check")
        assert "port 81" in rules.body
        assert TYPED in rules.body
        assert project.ok("check", "--json").json["changes"] == []
