"""What a pasted address names, and the links that lead back to a host."""

import pytest

from support.looks import soon
from wikimem.config.errors import UsageError
from wikimem.mirror.sources.base import Located
from wikimem.mirror.sources.detect import detect
from wikimem.mirror.sources.git.hosts import host_of
from wikimem.mirror.sources.git.source import locate


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("git")


@pytest.fixture
def offline(monkeypatch):
    for name in ("subprocess.Popen", "socket.getaddrinfo", "socket.create_connection"):
        monkeypatch.setattr(name, lambda *_, **__: pytest.fail("An address is read without asking anybody."))


SHA = "1a2b3c4d" * 5
HUB, LAB, BUCKET = "https://github.com/t/h", "https://gitlab.com/t/h", "https://bitbucket.org/t/h"
AZURE = "https://dev.azure.com/org/proj"


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("git@example.org:team/handbook.git", ["git@example.org:team/handbook.git"]),
        ("ssh://git:pw@example.org:2222/team/h", ["ssh://git@example.org:2222/team/h"]),
        ("https://token@example.org/team/h.git", ["https://example.org/team/h.git"]),
        ("https://github.com/team/h/", ["https://github.com/team/h.git"]),
        ("https://github.com/team/h/wiki", ["https://github.com/team/h.wiki.git"]),
        (
            "https://github.com/team/h/wiki/Team-rules#ports",
            ["https://github.com/team/h.wiki.git", "Team-rules", "ports"],
        ),
        (
            "https://github.com/team/h/blob/v2/a/b%20c.md?plain=1#L4",
            ["https://github.com/team/h.git", "a/b c.md", None, "v2"],
        ),
        (
            "https://raw.githubusercontent.com/t/h/refs/heads/main/a.md",
            ["https://github.com/t/h.git", "a.md", None, "main"],
        ),
        ("https://code.example.org/a/b/c/-/wikis/ops/rota", ["https://code.example.org/a/b/c.wiki.git", "ops/rota"]),
        ("https://gitlab.com/a/b/c/-/blob/main/x.md", ["https://gitlab.com/a/b/c.git", "x.md", None, "main"]),
        ("https://codeberg.org/a/b/src/branch/main/x.md", ["https://codeberg.org/a/b.git", "x.md", None, "main"]),
        (f"{AZURE}/_wiki/wikis/proj.wiki/12/Team-rules", [f"{AZURE}/_git/proj.wiki", "Team-rules"]),
        (
            f"{AZURE}/_wiki/wikis/proj.wiki?pagePath=%2FOps%2FRota&anchor=x",
            [f"{AZURE}/_git/proj.wiki", "Ops/Rota", "x"],
        ),
        (f"{AZURE}/_git/docs?path=/a.md&version=GBmain", [f"{AZURE}/_git/docs", "a.md", None, "main"]),
        (f"{HUB}/blob/{SHA}/rules.md#L3C1-L4C9", [f"{HUB}.git", "rules.md"]),
        (f"{HUB}/blob/1a2b3c4/rules.md", [f"{HUB}.git", "rules.md"]),
        (f"{HUB}/blob/20240101/rules.md", [f"{HUB}.git", "rules.md", None, "20240101"]),
        (f"{LAB}/-/blob/{SHA}/rules.md", [f"{LAB}.git", "rules.md"]),
        ("https://codeberg.org/a/b/src/commit/1234567/x.md", ["https://codeberg.org/a/b.git", "x.md"]),
        (f"{AZURE}/_git/docs?path=/a.md&version=GC{SHA}", [f"{AZURE}/_git/docs", "a.md"]),
        ("https://gitlab.com/groups/t/-/wikis/ops/rota", ["https://gitlab.com/t.wiki.git", "ops/rota"]),
        ("https://gitlab.com/groups/t/h/-/wikis/home", [f"{LAB}.wiki.git", "home"]),
        ("https://raw.githubusercontent.com/wiki/t/h/Team-rules.md", [f"{HUB}.wiki.git", "Team-rules.md"]),
        (f"{BUCKET}/wiki/Team%20rules#markdown-header-ports", [f"{BUCKET}.git/wiki", "Team rules", "ports"]),
        (f"{BUCKET}/wiki/edit/Home", [f"{BUCKET}.git/wiki", "Home"]),
        ("https://dana@bitbucket.org/t/h.git/wiki", [f"{BUCKET}.git/wiki"]),
        (f"{BUCKET}/src/main/docs/a.md#lines-4", [f"{BUCKET}.git", "docs/a.md", None, "main"]),
        (f"{BUCKET}/src/{SHA}/a.md?at=docs%2Flive", [f"{BUCKET}.git", "a.md", None, "docs/live"]),
        (f"{BUCKET}/src/{SHA}/a.md", [f"{BUCKET}.git", "a.md"]),
        (
            "https://code.example.org/projects/OPS/repos/h/browse/a.md?at=refs%2Fheads%2Flive",
            ["https://code.example.org/scm/ops/h.git", "a.md", None, "live"],
        ),
        (f"{HUB}/wiki/Team-rules/_edit", [f"{HUB}.wiki.git", "Team-rules"]),
        (f"{HUB}/wiki/Team-rules/{SHA}", [f"{HUB}.wiki.git", "Team-rules"]),
        (f"{HUB}/wiki/_history", [f"{HUB}.wiki.git"]),
        (f"{LAB}/-/wikis/ops/rota/edit", [f"{LAB}.wiki.git", "ops/rota"]),
        (f"{HUB}/edit/main/a.md", [f"{HUB}.git", "a.md", None, "main"]),
        ("https://codeberg.org/a/b/_edit/main/x.md", ["https://codeberg.org/a/b.git", "x.md", None, "main"]),
        ("https://www.github.com/t/h", [f"{HUB}.git"]),
        ("https://www.github.com/t/h/wiki/Home", [f"{HUB}.wiki.git", "Home"]),
        ("alias:acme/app", ["alias:acme/app"]),
        ("alias:acme/app.git", ["alias:acme/app.git"]),
        ("wiki:ops/rota.md", None),
        ("example.org:8080/wiki/Rules", None),
        ("https://example.org/a/b/src/main/x.md", None),
        ("https://example.org/wiki/Team_rules", None),
        ("https://example.atlassian.net/wiki/spaces/OPS/pages/1/Rules", None),
        ("https://example.org/a/b/tree/oak", None),
        ("https://github.com/team/h/issues/4", None),
        ("wiki:Team rules", None),
        ("https://[broken", None),
    ],
)
def test_a_pasted_address_is_recognised_without_the_network(address, expected, offline):
    assert locate(address, None, soon()) == (expected and Located("git", *expected))


def test_a_pasted_address_belongs_to_a_source_only_on_its_branch(site):
    own = site._replace(url="git@github.com:Team/h.git", ref="docs/live")

    assert locate("https://github.com/team/h/blob/docs/live/a.md", own, soon()).page == "a.md"
    assert locate("https://github.com/team/h/blob/main/a.md", own, soon()) is None
    assert locate("https://github.com/team/h/wiki/a", own, soon()) is None


def test_a_permalink_joins_the_default_branch_and_no_source_that_is_pinned_elsewhere(site):
    def joins(ref):
        return bool(locate(f"{HUB}/blob/{SHA}/a.md", site._replace(url=f"{HUB}.git", ref=ref), soon()))

    assert [joins(ref) for ref in (None, "main", SHA, "v1", "f" * 40)] == [True, True, True, False, False]


def test_an_azure_code_wiki_is_not_guessed_at(site, offline):
    address = f"{AZURE}/_wiki/wikis/Docs/12/Rota"
    with pytest.raises(UsageError, match="published from code") as refused:
        detect(address, soon(), root=site.root)
    assert "/_git/" in refused.value.fix
    assert locate(address, site._replace(url=f"{AZURE}/_git/Docs"), soon()).page == "Rota"


def test_the_file_url_of_a_checkout_gives_what_teammates_can_use(wiki, tmp_path, monkeypatch):
    def found(root):
        root.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(root)
        return detect(wiki.clone.as_uri(), soon(), root=root)[:2]

    assert found(wiki.clone.parent / "app") == ("folder", "../colleague")
    assert found(tmp_path / "far" / "app") == ("git", wiki.clone.as_posix())
    wiki.git("remote", "add", "origin", "https://dana:pw@example.org/t/h.git")
    assert found(tmp_path / "far" / "app") == ("git", "https://example.org/t/h.git")
    assert found(wiki.clone) == ("folder", ".")


def test_a_bare_repository_is_git_and_a_checkout_is_not(wiki, monkeypatch):
    monkeypatch.chdir(wiki.clone)

    assert locate(str(wiki.bare), None, soon()) == Located("git", "../handbook.git")
    assert locate(str(wiki.clone), None, soon()) is None


@pytest.mark.parametrize(
    ("ssh", "https", "address"),
    [
        ("git@github.com:t/h.git", "https://me:pw@github.com/t/h", "https://github.com/t/h/blob/main/ops/A-b.md"),
        (
            "ssh://git@ssh.github.com:443/t/h.wiki.git",
            "https://github.com/t/h.wiki.git",
            "https://github.com/t/h/wiki/A-b",
        ),
        (
            "git@gitlab.com:t/u/h.wiki.git",
            "https://gitlab.com/t/u/h.wiki.git",
            "https://gitlab.com/t/u/h/-/wikis/ops/A-b",
        ),
        ("git@bitbucket.org:t/h.git", f"{BUCKET}.git", f"{BUCKET}/src/main/ops/A-b.md"),
        ("git@bitbucket.org:t/h.git/wiki", f"{BUCKET}.git/wiki", f"{BUCKET}/wiki/ops/A-b"),
        ("git@gitlab.com:t.wiki.git", "https://gitlab.com/t.wiki.git", "https://gitlab.com/groups/t/-/wikis/ops/A-b"),
        (
            "git@ssh.dev.azure.com:v3/org/proj/proj.wiki",
            "https://org@dev.azure.com/org/proj/_git/proj.wiki",
            f"{AZURE}/_wiki/wikis/proj.wiki?pagePath=%2Fops%2FA%20b",
        ),
    ],
)
def test_ssh_and_https_clones_give_the_same_links(ssh, https, address):
    assert host_of(ssh).address("ops/A-b.md", "main") == host_of(https).address("ops/A-b.md", "main") == address


def test_a_wiki_s_link_to_its_project_leaves_the_wiki():
    host = host_of("https://github.com/team/app.wiki.git")
    assert host.address("../issues/7", "main") == "https://github.com/team/app/issues/7"
