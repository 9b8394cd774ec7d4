"""A real DokuWiki, new for each test, and private unless asked otherwise."""

import re
import time
import xmlrpc.client
from contextlib import contextmanager
from urllib.parse import quote

import httpx

from support.servers import PASSWORD, TOKEN_VARIABLE, WikiServer

_SETTINGS = """<?php
if (($_SERVER['HTTP_USER_AGENT'] ?? '') === 'wikimem') {
    preg_match('/<methodName>(.*?)</', file_get_contents('php://input'), $called);
    file_put_contents(dirname(__DIR__) . '/requests', ($called[1] ?? $_SERVER['REQUEST_URI']) . "\\n", FILE_APPEND);
}
"""


class DokuWiki:
    kind = "dokuwiki"

    def __init__(self, server, signed_in):
        self.server, self.start, self.stop = server, server.start, server.stop
        self.url = f"{server.url}/"
        self.env = {TOKEN_VARIABLE: f"admin:{PASSWORD}"} if signed_in else {}
        self.client = httpx.Client(auth=("colleague", PASSWORD), trust_env=False, timeout=120)
        self._settings, self._ids = _SETTINGS, {}
        self.configure("")
        self.take_requests()

    def configure(self, php):
        """Add to the wiki's settings."""
        self._settings += php + "\n"
        (self.server.folder / "conf/local.protected.php").write_text(self._settings)

    def grant(self, page, who, rights):
        with (self.server.folder / "conf/acl.auth.php").open("a") as rules:
            rules.write(f"{page}\t{who}\t{rights}\n")

    def take_requests(self):
        """The methods or paths that wikimem has asked for since the last call."""
        log = self.server.folder / "requests"
        asked = log.read_text().splitlines() if log.exists() else []
        log.write_text("")
        return asked

    def call(self, method, *arguments):
        body = xmlrpc.client.dumps(arguments, method).encode()
        reply = self.client.post(f"{self.url}lib/exe/xmlrpc.php", content=body, headers={"Content-Type": "text/xml"})
        return xmlrpc.client.loads(reply.content)[0][0]

    def write(self, title, markdown):
        if title in self._ids:  # Saves within one second would share a revision.
            time.sleep(1.02 - time.time() % 1)
        source = re.sub(r"(?m)^(#+) (.*)$", lambda m: "{0} {1} {0}".format("=" * (7 - len(m[1])), m[2]), markdown)
        return self.write_raw(title, re.sub(r"(?m)^- ", "  * ", source))

    def write_raw(self, title, source):
        assert self.call("wiki.putPage", title, source, {"sum": "", "minor": False}) is True
        if source:
            self._ids[title] = self.call("wiki.getPageInfo", title)["name"]
        return self._ids.get(title)

    def file(self, page):
        return self.server.folder / "data/pages" / (quote(page.replace(":", "/")) + ".txt")

    def raw(self, title):
        return self.file(self._ids.get(title, title)).read_text(encoding="utf-8")

    def page_url(self, title):
        return f"{self.url}doku.php?id={quote(self._ids[title], safe=':')}"

    def delete(self, title):
        self.write_raw(title, "")


@contextmanager
def started(folder, *, private=True, signed_in=True):
    with WikiServer("dokuwiki", folder / "wiki", private=private) as server:
        wiki = DokuWiki(server, signed_in)
        with wiki.client:
            yield wiki
