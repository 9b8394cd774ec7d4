"""A static web server with Markdown files, an llms.txt, ETags and, if private, a bearer token."""

import hashlib
from contextlib import contextmanager
from urllib.parse import quote

from support.servers import TOKEN_VARIABLE, Loopback, Response

TOKEN = "static-site-token"


class StaticSite:
    kind = "http"

    def __init__(self, private):
        self.server = Loopback(self._answer)
        self.start, self.stop, self.requests = self.server.start, self.server.stop, self.server.requests
        self.env = {TOKEN_VARIABLE: TOKEN} if private else {}
        self.files = {}

    @property
    def url(self):
        return f"{self.server.url}/docs/"

    def write(self, title, markdown):
        self.files[_name(title)] = markdown
        return _name(title)

    def raw(self, title):
        return self.files[_name(title)]

    def page_url(self, title):
        return self.url + quote(_name(title))

    def delete(self, title):
        del self.files[_name(title)]

    def _answer(self, request):
        if self.env and request.headers["authorization"] != f"Bearer {TOKEN}":
            return Response(401, "Unauthorized")
        text = self.files.get(request.path.removeprefix("/docs/"))
        if text is None and request.path == "/docs/llms.txt":
            text = "# Docs\n\n" + "".join(f"- [A page]({quote(name)}): what it says\n" for name in self.files)
        if text is None:
            return Response(404, "Not found")
        etag = f'"{hashlib.sha256(text.encode()).hexdigest()[:16]}"'
        if request.headers["if-none-match"] == etag:
            return Response(304, b"", {"ETag": etag})
        return Response(200, text, {"ETag": etag, "Content-Type": "text/markdown; charset=utf-8"})


def _name(title):
    return title.replace(" ", "-") + ".md"


@contextmanager
def started(folder, *, private=True):
    site = StaticSite(private)
    with site.server:
        yield site
