"""A credential belongs to exactly one host."""

import threading

import keyring
import pytest
from keyring.backend import KeyringBackend

from support.project import Project
from support.servers import Loopback, Response
from wikimem.config import credentials
from wikimem.config.errors import WikimemError

HOST = "wiki.example.org"


class Ring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.entries, self.reads = {}, 0

    def get_password(self, service, username):
        self.reads += 1
        return self.entries.get((service, username))

    def set_password(self, service, username, password):
        self.entries[service, username] = password

    def delete_password(self, service, username):
        del self.entries[service, username]


@pytest.fixture
def ring():
    before, ring = keyring.get_keyring(), Ring()
    keyring.set_keyring(ring)
    yield ring
    keyring.set_keyring(before)


def test_the_environment_comes_before_the_keyring_and_that_before_netrc(ring, own_home, monkeypatch):
    (own_home / ".netrc").write_text(f"machine {HOST} login dana password from-netrc\n")
    assert credentials.find(HOST) == "dana:from-netrc"
    credentials.store(HOST.upper(), "from-keyring")
    assert credentials.find(HOST) == "from-keyring"
    monkeypatch.setenv("WIKIMEM_TOKEN_WIKI_EXAMPLE_ORG", "from-env\n")
    assert credentials.find(HOST) == "from-env"


def test_hosts_that_look_alike_have_different_variables():
    assert credentials.variable("my-wiki.example.org") == "WIKIMEM_TOKEN_MY__WIKI_EXAMPLE_ORG"
    assert credentials.variable("my.wiki.example.org") == "WIKIMEM_TOKEN_MY_WIKI_EXAMPLE_ORG"


@pytest.mark.parametrize("host", ["wiki_example.org", "my..wiki.example.org"])
def test_a_host_cannot_spell_its_way_to_another_hosts_variable(monkeypatch, host):
    monkeypatch.setenv("WIKIMEM_TOKEN_WIKI_EXAMPLE_ORG", "secret")
    monkeypatch.setenv("WIKIMEM_TOKEN_MY__WIKI_EXAMPLE_ORG", "secret")

    assert credentials.find(host) is None


@pytest.mark.parametrize(
    "netrc", [b"default login me password secret", b"machine example.org login me password secret", b"oops", b"\xff\0"]
)
def test_netrc_gives_nothing_but_the_hosts_own_entry(own_home, netrc):
    (own_home / ".netrc").write_bytes(netrc)

    assert credentials.find(HOST) is None


def test_the_keyring_is_opened_only_for_hosts_that_signed_in(ring):
    credentials.store(HOST, "secret")
    ring.reads = 0

    assert credentials.find("other.example.org") is None
    assert ring.reads == 0
    assert "secret" not in (credentials.user_folder() / "logins.json").read_text()


def test_a_session_is_for_one_credential_and_is_forgotten_with_it(ring):
    credentials.store(HOST, "me:secret")
    credentials.keep_session(HOST, "/api.php", "me:secret", "s=1")
    assert credentials.session(HOST, "/api.php", "me:secret") == "s=1"
    assert credentials.session(HOST, "/api.php", "me:other") is None
    assert credentials.session(HOST, "/other/api.php", "me:secret") is None

    assert credentials.forget(HOST)

    assert credentials.session(HOST, "/api.php", "me:secret") is None
    assert not ring.entries
    assert not credentials.forget(HOST)


def test_without_a_keyring_the_error_names_the_variable():
    with pytest.raises(WikimemError) as error:
        credentials.store(HOST, "secret")

    assert "WIKIMEM_TOKEN_WIKI_EXAMPLE_ORG" in error.value.fix


def test_a_keyring_that_keeps_nothing_is_no_sign_in(ring):
    ring.set_password = lambda *_: None

    with pytest.raises(WikimemError, match="did not keep it"):
        credentials.store(HOST, "secret")


@pytest.fixture
def signed_in(ring, tmp_path):
    """A workspace with a page that needs the keyring's credential, unless `public` is set."""

    def answer(request):
        if project.public or request.headers["authorization"] == "Bearer secret":
            return Response(200, "# Rules\n\nDeploy on Tuesday.\n", {"Content-Type": "text/markdown"})
        return Response(401)

    with Loopback(answer) as server:
        project = Project(tmp_path / "project")
        project.public = False
        project.settings.write_text(f"version: 1\nsources:\n  wiki: {{kind: http, url: '{server.url}'}}\n")
        credentials.store("127.0.0.1", "secret")
        project.link("rules", f"{server.url}/rules.md")
        yield project


def test_a_locked_keyring_is_named_where_the_wiki_needs_it(signed_in, ring):
    def locked(*_):
        raise keyring.errors.KeyringLocked("secret")

    ring.get_password = locked
    output = signed_in.run("pull").output
    assert "keyring, which is locked" in output and "WIKIMEM_TOKEN_127_0_0_1" in output
    assert "secret" not in output

    signed_in.public = True
    assert "keyring" not in signed_in.ok("pull").output
    with pytest.raises(WikimemError, match="is locked"):
        credentials.forget("127.0.0.1")


@pytest.mark.parametrize(("patience", "timeout"), [(0.05, "20"), (20, "0.3")])
def test_a_keyring_that_waits_is_not_taken_for_the_network(signed_in, ring, monkeypatch, patience, timeout):
    monkeypatch.setattr(credentials, "_WAIT_UNATTENDED", patience)
    monkeypatch.setattr(credentials, "_reads", {})
    unlocked = threading.Event()
    ring.get_password = lambda *_: unlocked.wait() and "secret"
    try:
        output = signed_in.run("check", "--timeout", timeout).output
    finally:
        unlocked.set()

    assert "keyring, which does not answer" in output and "network" not in output
    assert "keyring" not in signed_in.ok("pull").output
