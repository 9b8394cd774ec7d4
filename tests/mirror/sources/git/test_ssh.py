"""git over a real sshd."""

import random
import time

import pytest

from support.project import Project
from support.sshd import Sshd, new_key
from wikis.git import git

pytestmark = pytest.mark.server

BANNER = "*****\nAuthorized use only. Access denied to all others.\nIf a repository is not found, ask IT.\n*****\n"


@pytest.fixture
def sshd(tmp_path_factory):
    with Sshd(tmp_path_factory.mktemp("sshd")) as server:
        server.banner.write_text(BANNER)
        yield server


@pytest.fixture
def wiki(open_wiki, sshd):
    wiki = open_wiki("git")
    wiki.url = sshd.url(wiki.bare)
    wiki.write("Rules", "Deploy on Tuesday.\n")
    return wiki


@pytest.fixture
def project(project):
    project.git("init", "-q")
    project.set("files.rules.from", "wiki:Rules.md")
    return project


def refusal(project):
    [error] = project.run("pull", "--json").json["errors"]
    assert "Authorized" not in error["message"]
    return error["message"], error["fix"]


def test_pull_and_push(project, wiki, sshd):
    project.ok("check")
    assert (project.file("rules").body, sshd.sign_ins) == ("Deploy on Tuesday.\n", 2)
    project.ok("check")
    assert sshd.sign_ins == 3

    wiki.write("Rules", "Deploy on Friday.\n")
    project.ok("pull")
    project.file("rules").replace("Friday", "Monday")
    project.ok("push", "rules", "--yes")

    assert wiki.raw("Rules") == "Deploy on Monday.\n"
    assert project.findings("rules") == {"ownerless"}


@pytest.mark.parametrize("ref", ["live", "v1", "commit"])
def test_a_first_check_reads_the_sources_own_ref(project, wiki, ref):
    git(wiki.bare, "branch", "live", "main")
    git(wiki.bare, "tag", "-am", "First", "v1", "main")
    project.set("sources.wiki.ref", git(wiki.bare, "rev-parse", "main") if ref == "commit" else ref)
    wiki.write("Rules", "Deploy on Friday.\n")

    project.ok("check")

    assert project.file("rules").body == "Deploy on Tuesday.\n"


def test_init_takes_an_ssh_alias(wiki, sshd, tmp_path):
    (sshd.folder / "acme").mkdir()
    (sshd.folder / "acme" / "app").symlink_to(wiki.bare)
    project = Project(tmp_path / "new")

    project.ok("init", "wiki-alias:acme/app", "--yes")

    assert project.open().settings.sources["wiki"].url == "wiki-alias:acme/app"
    assert any("Tuesday" in file.read_text() for file in (project.root / "memory").glob("*.md"))


def test_a_push_is_signed_as_the_project_says(project, wiki, tmp_path):
    (tmp_path / "signers").write_text(f"tester@example.org {new_key(project.root / '.git' / 'signing')}")
    for key, value in {"commit.gpgSign": "yes", "gpg.format": "ssh", "user.signingKey": ".git/lost"}.items():
        project.git("config", key, value)
    project.ok("pull")
    project.file("rules").replace("Tuesday", "Monday")

    failed = project.run("push", "rules", "--yes")
    assert (failed.exit_code, wiki.raw("Rules")) == (1, "Deploy on Tuesday.\n")
    assert "cannot sign the commit" in failed.output
    assert ".git/lost" in failed.output

    project.git("config", "user.signingKey", ".git/signing")
    project.ok("push", "rules", "--yes")
    git(wiki.bare, "-c", f"gpg.ssh.allowedSignersFile={tmp_path / 'signers'}", "verify-commit", "main")
    assert wiki.raw("Rules") == "Deploy on Monday.\n"


def test_an_unknown_host(project, sshd):
    sshd.known_hosts.write_text("")
    message, fix = refusal(project)
    assert "does not know or trust the host" in message
    assert fix.startswith("Check its key once: git ls-remote ssh://")


def test_a_changed_host_key(project, sshd, tmp_path):
    project.ok("pull")
    sshd.trust(new_key(tmp_path / "former"))
    message, fix = refusal(project)
    assert "has changed, so ssh refuses it" in message
    assert f"ssh-keygen -R '[127.0.0.1]:{sshd.port}'" in fix


def test_a_key_that_the_server_does_not_take(project, sshd, tmp_path):
    sshd.authorize(new_key(tmp_path / "other"))
    message, fix = refusal(project)
    assert message.endswith("needs a sign-in, or refused the one that git has.")
    assert "ssh agent" in fix


def test_a_key_file_that_others_can_read(project, sshd):
    sshd.key.chmod(0o644)
    assert refusal(project)[1] == f"chmod 600 {sshd.key}"


def test_a_key_that_only_the_checkout_names(project, wiki, sshd, tmp_path):
    sshd.authorize(new_key(tmp_path / "work"))
    project.git("config", "core.sshCommand", sshd.ssh_command(tmp_path / "work"))
    project.git("ls-remote", wiki.url)

    message, fix = refusal(project)
    assert "This checkout sets core.sshCommand" in message
    assert "git config --global core.sshCommand" in fix
    sshd.use_key(tmp_path / "work")
    project.ok("pull")


def test_a_missing_repository(project, wiki):
    wiki.stop()
    assert "there is no repository at ssh://" in refusal(project)[0]


def test_the_servers_own_reason_is_quoted_and_not_its_banner(project, sshd):
    sshd.authorize(sshd.key.with_suffix(".pub").read_text(), before="echo Your account is suspended. >&2; exit 1")
    assert refusal(project)[0].endswith(": Your account is suspended.")


def test_a_server_that_is_down(project, sshd):
    sshd.stop()
    assert "Connection refused" in refusal(project)[0]


def test_a_protected_branch(project, wiki):
    (wiki.bare / "hooks").mkdir()
    (wiki.bare / "hooks" / "pre-receive").write_text("#!/bin/sh\necho main needs a review\nexit 1\n")
    (wiki.bare / "hooks" / "pre-receive").chmod(0o755)
    project.ok("pull")
    project.file("rules").replace("Tuesday", "Monday")

    refused = project.run("push", "rules", "--yes")

    assert (refused.exit_code, project.file("rules").body) == (1, "Deploy on Monday.\n")
    assert "refused the push to main: main needs a review." in refused.output


def test_a_slow_server_gets_a_fix_that_names_the_timeout(project, sshd):
    sshd.authorize(sshd.key.with_suffix(".pub").read_text(), before="sleep 2")
    [error] = project.run("check", "--timeout", "2", "--json").json["errors"]
    assert "no answer within" in error["message"]
    assert "wikimem check --timeout 60" in error["fix"]
    project.ok("check", "--timeout", "60")


def test_a_first_download_that_outlasts_a_check_ends_in_the_background(project, wiki, sshd):
    wiki.commit({"video.bin": random.Random(1).randbytes(600_000)})
    git(wiki.bare, "config", "uploadpack.allowFilter", "false")
    hook, go = sshd.folder / "slow-line", sshd.folder / "go"
    wait = f"for _ in $(seq 600); do [ -e {go} ] || sleep 0.1; done"
    hook.write_text(f'#!/bin/sh\n"$@" | {{ head -c 300000; {wait}; cat; }}\n')
    hook.chmod(0o755)
    (sshd.folder / ".gitconfig").write_text(f"[uploadpack]\npackObjectsHook = {hook}\n")

    try:
        assert "the download goes on in the background" in project.spawn("check", "--timeout", "6").output
    finally:
        go.touch()
    give_up = time.monotonic() + 60
    while not list(project.root.glob(".wikimem/sources/wiki/*/refs/seen/*")) and time.monotonic() < give_up:
        time.sleep(0.05)

    hook.unlink()  # Another download would now fail.
    assert project.ok("check", "--json").json["errors"] == []
    assert project.file("rules").body == "Deploy on Tuesday.\n"
