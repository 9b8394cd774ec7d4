"""git's own http server behind https: tokens, and downloads that outlast a check."""

import base64
import os
import random
import ssl
import subprocess
import threading
import time
from pathlib import Path

import pytest
import trustme

from support.looks import look, page, push, soon
from support.project import Project
from support.servers import TOKEN_VARIABLE, Loopback, Response
from wikimem.mirror.sources.base import SignInError
from wikimem.mirror.sources.git.clone import clone_tip
from wikis.git import git

TOKEN = "tok_%s$HOME'\"\\n0123456789"
HEADER = "Basic " + base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode()


class Forge(Loopback):
    """Serves every repository under `root` to whoever has the token."""

    def __init__(self, root, tls):
        super().__init__(self.answer, tls=tls)
        self.root, self.header = root, HEADER
        self.line = threading.Event()
        """While it is clear, a large reply stops half way."""
        self.line.set()

    def address(self, repository):
        return f"{self.url}/{repository.relative_to(self.root).as_posix()}"

    def answer(self, request):
        if self.header and request.headers["authorization"] != self.header:
            return Response(401, "", {"www-authenticate": 'Basic realm="git"'})
        env = {
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
            "REMOTE_USER": "ci",
            "REQUEST_METHOD": request.method,
            "PATH_INFO": request.path,
            "QUERY_STRING": request.target.partition("?")[2],
            "CONTENT_TYPE": request.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
        }
        out = subprocess.run(["git", "http-backend"], input=request.body, env=os.environ | env, capture_output=True)
        return self.sent(b"HTTP/1.1 200 OK\r\nConnection: close\r\n" + out.stdout)

    def sent(self, reply):
        head, _, body = reply.partition(b"\r\n\r\n")
        yield head + b"\r\nContent-Length: %d\r\n\r\n" % len(body) + body[:200_000]
        if body[200_000:]:
            self.line.wait(120)
            yield body[200_000:]


@pytest.fixture
def tls(tmp_path_factory, monkeypatch):
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1", "localhost").configure_cert(context)
    authority.cert_pem.write_to_path(pem := tmp_path_factory.mktemp("ca") / "ca.pem")
    monkeypatch.setenv("GIT_SSL_CAINFO", str(pem))
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    return context


@pytest.fixture
def forge(tls, tmp_path_factory):
    with Forge(tmp_path_factory.getbasetemp(), tls) as server:
        yield server
        server.line.set()


@pytest.fixture
def wiki(open_wiki, forge):
    wiki = open_wiki("git")
    wiki.url = forge.address(wiki.bare)
    wiki.write("a", "Port 80.\n")
    return wiki


@pytest.fixture
def token(monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)


def refusal(site):
    with pytest.raises(SignInError) as failed:
        look(site, "a")
    return f"{failed.value.problem} {failed.value.fix}"


def test_the_token_reads_and_writes_and_is_left_nowhere(wiki, site, token, tmp_path, monkeypatch):
    git(tmp_path, "config", "--global", "credential.helper", "store")
    monkeypatch.setenv("GIT_TRACE", str(trace := tmp_path / "command-lines"))
    monkeypatch.setattr("wikimem.mirror.sources.git.run._KEPT", ("GIT_",))

    push(site, "a", "80", "81")
    clone = clone_tip(wiki.url, tmp_path / "clone", soon())

    assert (clone / "a.md").read_text() == "Port 81.\n"
    assert "WIKIMEM_GIT_SECRET" in trace.read_text()
    files = [file for folder in (tmp_path, Path.home()) for file in folder.rglob("*") if file.is_file()]
    assert not [file for file in files if b"0123456789" in file.read_bytes()]


@pytest.mark.slow
def test_the_token_serves_a_base_a_publisher_shared_notes_and_a_report(project, wiki, forge, token, tmp_path):
    origin = tmp_path / "origin.git"
    git(tmp_path, "init", "-q", "--bare", origin)
    project.git("init", "-q")
    project.git("remote", "add", "origin", forge.address(origin))
    project.link("rules", "wiki:a.md")
    project.ok("init", "--untracked")
    project.set("publish", "memory")
    project.commit()
    project.git("push", "-q", origin, "HEAD:main")

    project.ok("publish")
    assert "Port 80." in git(origin, "show", "memory:memory/rules.md")

    heir = Project(tmp_path / "heir")
    heir.ok("init", "--extends", forge.address(origin), "--yes")
    assert heir.file("rules").body == "Port 80.\n"
    assert "memory/rules.md" in heir.ok("report", forge.address(origin), "--format", "json").stdout

    project.set("share", "wiki:notes")
    project.ok("record", "decision", "Use port 81", "--reason", "Port 80 is taken")
    project.ok("share", "--yes")
    assert git(wiki.bare, "grep", "-l", "Use port 81", "main")


def test_a_users_name_may_come_with_the_token(site, forge, monkeypatch):
    forge.header = "Basic " + base64.b64encode(b"gitlab-ci-token:a:b").decode()
    monkeypatch.setenv(TOKEN_VARIABLE, "gitlab-ci-token:a:b")
    assert page(site, "a").text == "Port 80.\n"


@pytest.mark.parametrize("kept_in", ["variable", "checkout"])
def test_a_redirect_takes_the_token_to_no_other_host(site, forge, tls, monkeypatch, kept_in):
    def moved(request):
        if not request.headers["authorization"]:
            return Response(401, "", {"www-authenticate": 'Basic realm="git"'})
        return Response(302, "", {"location": forge.url.replace("127.0.0.1", "localhost") + request.target})

    with Loopback(moved, tls=tls) as old:
        if kept_in == "variable":
            monkeypatch.setenv(TOKEN_VARIABLE, TOKEN)
        else:
            git(site.root, "init", "-q")
            git(site.root, "config", f"http.{old.url}/.extraheader", f"Authorization: {HEADER}")
        with pytest.raises(Exception, match=r"sign-in|302"):
            look(site._replace(url=site.url.replace(forge.url, old.url)), "a")

    assert HEADER in [request.headers["authorization"] for request in old.requests]
    assert not any(request.headers["authorization"] for request in forge.requests)


def test_the_token_goes_neither_to_another_host_nor_over_plain_http(site, forge, token):
    assert "Set WIKIMEM_TOKEN_LOCALHOST" in refusal(site._replace(url=site.url.replace("127.0.0.1", "localhost")))
    with Forge(forge.root, None) as plain:
        assert "only sent over https" in refusal(site._replace(url=site.url.replace(forge.url, plain.url)))
    assert not any(request.headers["authorization"] for request in (*forge.requests, *plain.requests))


def test_a_refused_token_is_named_and_gits_own_sign_in_still_works(site, forge, token):
    forge.header = "Basic " + base64.b64encode(b"dana:pw").decode()
    said = refusal(site)
    assert f"The token in {TOKEN_VARIABLE} was not accepted." in said
    assert "0123456789" not in said

    (Path.home() / ".git-credentials").write_text(forge.url.replace("//", "//dana:pw@") + "\n")
    git(site.root, "config", "--global", "credential.helper", "store")
    assert page(site, "a").text == "Port 80.\n"


def test_a_ci_checkouts_header_is_used_for_its_own_address_alone(site, forge):
    git(site.root, "init", "-q")
    git(site.root, "config", f"http.{forge.url}/.extraheader", f"AUTHORIZATION: {HEADER}")
    assert page(site, "a").text == "Port 80.\n"

    forge.requests.clear()
    refusal(site._replace(url=site.url.replace("127.0.0.1", "localhost")))
    assert not any(request.headers["authorization"] for request in forge.requests)


def test_a_sign_in_that_only_the_users_own_git_has_is_named(site, monkeypatch):
    monkeypatch.setenv("GIT_ASKPASS", "true")
    assert "gets a password from GIT_ASKPASS" in refusal(site)

    git(site.root, "init", "-q")
    git(site.root, "config", "credential.helper", "store")
    assert "This checkout sets credential.helper" in refusal(site)


@pytest.mark.slow
@pytest.mark.parametrize("partial_clone", ["false", "true"])
def test_a_download_that_outlasts_a_check_ends_in_the_background(project, wiki, forge, token, partial_clone):
    git(wiki.bare, "config", "uploadpack.allowFilter", partial_clone)
    rules = project.link("rules", "wiki:a.md")
    large = {"video.bin": random.Random(1).randbytes(600_000)}
    hidden = f"\n<!-- {large['video.bin'].hex()} -->\n" * (partial_clone == "true")
    wiki.commit({"a.md": f"Port 81.\n{hidden}", **large})
    cache = project.root / ".wikimem" / "sources" / "wiki"
    forge.line.clear()

    said = [project.spawn("check", "--timeout", "5").output for _ in range(2)]
    assert "the wiki has moved, and the download of its new commits goes on in the background" in said[0]
    assert "goes on in the background" in said[1]
    assert len(list(cache.rglob("tmp_*"))) == 1

    packs = set(cache.rglob("*.idx"))
    forge.line.set()
    give_up = time.monotonic() + 60
    while set(cache.rglob("*.idx")) == packs and time.monotonic() < give_up:
        time.sleep(0.05)
    forge.line.clear()  # Downloading it again would now hang.
    assert project.ok("check", "--json").json["errors"] == []
    assert (rules.body.partition("\n")[0], list(cache.rglob("tmp_*"))) == ("Port 81.", [])
