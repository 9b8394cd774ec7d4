"""Servers on loopback that a test can stop and start again: real wikis, and a base for fakes."""

import json
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from shutil import which
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from support import needs
from support.needs import REPOSITORY, free_port, missing

PASSWORD = "wikimem-test-password"
BOT_PASSWORD = "0123456789abcdef0123456789abcdef"
TOKEN_VARIABLE = "WIKIMEM_TOKEN_127_0_0_1"


@cache
def _installed(*packages):
    if not which("dpkg-query"):
        return False
    found = subprocess.run(["dpkg-query", "-Wf", "${db:Status-Status}\n", *packages], capture_output=True, text=True)
    return found.stdout.split() == ["installed"] * len(packages)


class WikiServer:
    """A real `mediawiki` or `dokuwiki` in `folder`, which starts empty. Use it in a `with`, or start and stop it."""

    def __init__(self, kind, folder, *, private=False):
        needs.server()
        packages = ("php-cgi", "php-cli", "php-sqlite3", "php-mbstring", kind)
        if not _installed(*packages):
            missing(f"needs the Debian packages {' '.join(packages)}")
        self.kind, self.folder, self.private = kind, Path(folder), private
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._process = None

    def start(self):
        if self._process:
            return
        log = self.folder.with_name(self.folder.name + ".log")
        words = [REPOSITORY / "tests/bin/start-wiki", self.kind, self.folder, str(self.port)]
        with log.open("wb") as output:
            self._process = subprocess.Popen(
                ["bash", *words, *["--private"] * self.private], stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        give_up = time.monotonic() + 180
        while self._process.poll() is None and time.monotonic() < give_up:
            with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), timeout=1):
                return
            time.sleep(0.02)
        self.stop()
        raise RuntimeError(f"{self.kind} did not start:\n{log.read_text()[-2000:]}")

    def stop(self):
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()


class Request(NamedTuple):
    method: str
    path: str
    """Percent-decoded, without the query."""
    query: dict[str, str]
    headers: Any
    """Case-blind."""
    body: bytes
    target: str
    """The path and query as sent."""

    @property
    def json(self):
        return json.loads(self.body)


class Response(NamedTuple):
    status: int = 200
    body: Any = b""
    """Bytes, text (sent as UTF-8), or a dict or list (sent as JSON)."""
    headers: dict[str, str] | None = None


class Loopback:
    """An HTTP server that records `requests` and answers with `handler(request)`.

    The handler returns a `Response`, or an iterable of bytes that go on the wire as they are before the connection
    closes. An exception in it gives a 500 and is raised again at the end of the `with`.
    """

    def __init__(self, handler, *, tls=None):
        self.handler, self.requests, self.errors = handler, [], []
        self.stopped = threading.Event()
        """A handler that hangs waits for this."""
        self.port = 0
        self._tls, self._server = tls, None

    @property
    def url(self):
        return f"{'https' if self._tls else 'http'}://127.0.0.1:{self.port}"

    def start(self):
        if self._server:
            return
        self.stopped.clear()
        self._server = _Server(self)
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        if not self._server:
            return
        self.stopped.set()
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self._server.connections):  # Or a kept-alive client would go on being served.
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self._server = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        if self.errors:
            raise self.errors[0]


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, owner):
        self.owner, self.connections = owner, set()
        super().__init__(("127.0.0.1", owner.port), _Handler)

    def process_request(self, request, client_address):
        self.connections.add(request)
        super().process_request(request, client_address)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # A client may hang up.
            self.owner.errors.append(sys.exception())


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        owner, address = self.server.owner, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        query = dict(parse_qsl(address.query, keep_blank_values=True))
        request = Request(self.command, unquote(address.path), query, self.headers, body, self.path)
        owner.requests.append(request)
        try:
            response = owner.handler(request)
        except Exception as error:
            owner.errors.append(error)
            response = Response(500)
        if isinstance(response, Response):
            self.send(response)
        else:
            self.close_connection = True
            for chunk in response:
                self.wfile.write(chunk)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_CONNECT = answer

    def send(self, response):
        body, headers = response.body, {"date": self.date_time_string()}
        if isinstance(body, dict | list):
            body, headers["content-type"] = json.dumps(body).encode(), "application/json"
        elif isinstance(body, str):
            body, headers["content-type"] = body.encode(), "text/plain; charset=utf-8"
        headers["content-length"] = str(len(body))
        headers.update({name.lower(): value for name, value in (response.headers or {}).items()})
        self.send_response_only(response.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass
