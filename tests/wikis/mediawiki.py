"""A real MediaWiki. Servers are kept for the whole test process, and their database is put back for each test."""

import atexit
import re
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

import httpx

from support.servers import BOT_PASSWORD, PASSWORD, TOKEN_VARIABLE, WikiServer

_SETTINGS = """<?php
if ( isset( $_SERVER['REQUEST_URI'] ) && ( $_SERVER['HTTP_USER_AGENT'] ?? '' ) !== 'colleague' ) {
    file_put_contents( __DIR__ . '/requests', "$_SERVER[REQUEST_METHOD] $_SERVER[REQUEST_URI]\\n", FILE_APPEND );
}
$wgPasswordConfig['pbkdf2']['cost'] = '1';
"""
_PRIVATE = "$wgGroupPermissions['*']['read'] = $wgGroupPermissions['*']['edit'] = false;"
_idle = []

TEMPLATES = {
    "Template:Note": """<div class="note">'''Take care:''' {{{1}}}</div><noinclude>A notice.</noinclude>""",
    "Template:Service": '{| class="infobox"\n! Owner\n| {{{owner}}}\n|-\n! Tier\n| {{{tier|unrated}}}\n|}',
}
RUNBOOK = """{{Service
| owner = [[User:Dana|Dana]]
| tier = gold
}}
The '''release train''' leaves twice a week.<ref>Agreed at the spring offsite.</ref> Read the [[Rolling back|rollback guide]] and [[Monitoring]] first. <!-- do not remove -->

{{Note|Never deploy on Fridays.}}

== Deploy ==
# Merge to <code>main</code> after ''two'' approvals.
# Watch the [https://ci.example.org/deploy?env=prod pipeline status].
#* Is it green? Then ship.

<syntaxhighlight lang="bash">
git push --force-with-lease origin main
make deploy ENV=prod
</syntaxhighlight>

=== Afterwards ===
* Close the <span style="color:red">change ticket</span>.
* Tell the channel.

== Ports ==
{| class="wikitable"
! Service !! Port !! On call
|-
| api || style="text-align:right" | 8080 || Kim
|-
| web
| 443
| Lee
|}

== Notes ==
<references />
[[Category:Operations]]"""  # noqa: E501


class MediaWiki:
    kind = "mediawiki"

    def __init__(self):
        self._home = Path(tempfile.mkdtemp(prefix="wikimem-mediawiki-"))
        atexit.register(shutil.rmtree, self._home, ignore_errors=True)
        self.server = WikiServer("mediawiki", self._home / "wiki")
        atexit.register(self.server.stop)
        self.start, self.stop = self.server.start, self.server.stop
        self.url = f"{self.server.url}/w/api.php"
        self.start()
        self._clients, self._tokens = {}, {}
        for user in ("Colleague", "Admin"):
            self._clients[user] = httpx.Client(headers={"User-Agent": "colleague"}, trust_env=False, timeout=120)
            token = self.api("query", by=user, meta="tokens", type="login")["tokens"]["logintoken"]
            self.api("login", by=user, lgname=user, lgpassword=PASSWORD, lgtoken=token)
            self._tokens[user] = self.api("query", by=user, meta="tokens")["tokens"]["csrftoken"]
        shutil.copytree(self.server.folder / "data", self._home / "empty")

    def reset(self, *, private, signed_in):
        self.start()
        httpx.get(f"{self.server.url}/w/composer.json", trust_env=False, timeout=120)  # Waits out the last request.
        shutil.rmtree(self.server.folder / "data")
        shutil.copytree(self._home / "empty", self.server.folder / "data")
        (self.server.folder / "requests").write_text("")
        self._settings = _SETTINGS
        self.configure(_PRIVATE if private else "")
        self.env = {TOKEN_VARIABLE: f"Admin@wikimem:{BOT_PASSWORD}"} if signed_in else {}

    def configure(self, php):
        """Add to LocalSettings.php for the rest of this test."""
        self._settings += php + "\n"
        (self.server.folder / "extra.php").write_text(self._settings)

    @property
    def requests(self):
        """What others than this driver have asked, as `METHOD /path?query`."""
        return (self.server.folder / "requests").read_text().splitlines()

    def api(self, action, *, by="Colleague", **fields):
        if action not in ("query", "login", "parse"):
            fields["token"] = self._tokens[by]
        fields |= {"action": action, "format": "json", "formatversion": 2}
        reply = self._clients[by].post(self.url, data=fields).json()
        assert "error" not in reply, reply
        return reply.get(action)

    def write(self, title, markdown):
        wikitext = re.sub(r"(?m)^(#+) (.*)$", lambda m: f"{'=' * len(m[1])} {m[2]} {'=' * len(m[1])}", markdown)
        return self.write_raw(title, re.sub(r"(?m)^- ", "* ", wikitext))

    def write_raw(self, title, wikitext, *, by="Colleague"):
        assert self.api("edit", by=by, title=title, text=wikitext)["result"] == "Success"
        return title

    def raw(self, title):
        page = self.api("query", titles=title, prop="revisions", rvprop="content", rvslots="main")["pages"][0]
        return page["revisions"][0]["slots"]["main"]["content"]

    def page_url(self, title):
        return f"{self.server.url}/wiki/{quote(title.replace(' ', '_'), safe='/:')}"

    def delete(self, title):
        self.api("delete", by="Admin", title=title)

    def rename(self, title, new_title, *, redirect=True):
        self.api("move", by="Admin", **{"from": title, "to": new_title}, **({} if redirect else {"noredirect": 1}))


@contextmanager
def started(folder, *, private=False, signed_in=True):
    wiki = _idle.pop() if _idle else MediaWiki()
    wiki.reset(private=private, signed_in=signed_in)
    try:
        yield wiki
    finally:
        _idle.append(wiki)
