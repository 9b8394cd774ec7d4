"""The git source against a real Gitea."""

import base64
import itertools
import re
import time

import pytest

from support.gitea import PASSWORD, Gitea
from support.looks import look, page, push, soon
from support.project import Project
from wikimem.mirror.pages import Gone
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import SignInError, Site, SourceError
from wikimem.mirror.sources.git.hosts import Forge
from wikimem.mirror.sources.git.source import locate

pytestmark = pytest.mark.server

NUMBERS = itertools.count()
TITLES = ["Team rules", "On-call rota", "Правила команды", "C++ / Rust?", "100% done"]


@pytest.fixture(scope="module")
def gitea():
    with Gitea() as server:
        server.add_user("dana")
        server.add_user("kim")
        yield server


@pytest.fixture
def repository(gitea, tmp_path):
    def add(*, wiki=False, **options):
        name = f"project{next(NUMBERS)}"
        url = gitea.add_repository("dana", name, **options)
        url = url.replace(".git", ".wiki.git") if wiki else url
        return f"dana/{name}", Site("wiki", "git", url, tmp_path, tmp_path / name)

    return add


def test_wiki_pages_are_found_by_title_and_by_pasted_address(gitea, repository):
    name, site = repository(wiki=True)
    made = {title: gitea.write_wiki(name, title, f"Page {n}.\n", user="dana") for n, title in enumerate(TITLES)}

    for n, title in enumerate(TITLES):
        found = page(site, title)
        assert (found.text, found.title, found.author) == (f"Page {n}.\n", title, "dana")
        assert f"Page {n}." in gitea.browse(found.url).text
        pasted = locate(made[title]["html_url"], None, soon())
        assert pasted.url == site.url
        assert page(site, pasted.page).text == found.text


def test_a_wiki_page_is_followed_through_a_rename_until_it_is_deleted(gitea, repository, tmp_path):
    name, site = repository(wiki=True)
    gitea.write_wiki(name, "Home", "Welcome.\n")
    made = gitea.write_wiki(name, "Team rules", "Read [the start](Home).\n")
    known = page(site, "Team rules")
    assert "Welcome." in gitea.browse(re.search(r"\((.*)\)", known.text)[1]).text

    made = gitea.write_wiki(name, "House rules", "Read [the start](Home).\n", replacing=made)
    assert page(site, "Team rules", known).moved_to == "House-rules.md"
    assert page(site._replace(cache=tmp_path / "fresh"), "Team rules").text == known.text

    gitea.api("DELETE", f"/repos/{name}/wiki/page/{made['sub_url']}")
    assert look(site, "Team rules", known) == Gone("it was deleted")


def test_pushed_and_published_pages_show_in_the_wiki(gitea, repository):
    name, site = repository(wiki=True, private=True)
    gitea.write_wiki(name, "Team rules", "Deploy on Tuesday.\n")
    gitea.sign_in("dana")

    push(site, "Team rules", "Tuesday", "Monday")
    for title in TITLES[1:]:
        connect(site).create(title, "New.\n", "Publish", soon())

    listed = {entry["title"]: entry["sub_url"] for entry in gitea.api("GET", f"/repos/{name}/wiki/pages")}
    assert set(listed) == set(TITLES)
    for title, address in listed.items():
        shown = gitea.api("GET", f"/repos/{name}/wiki/page/{address}")
        assert base64.b64decode(shown["content_base64"]) in (b"Deploy on Monday.\n", b"New.\n"), title
        assert shown["last_commit"]["author"]["name"] == "Tester"


def test_a_private_repository_needs_gits_own_sign_in_and_never_asks(gitea, repository, tmp_path, monkeypatch):
    name, site = repository(private=True)
    gitea.add_file(name, "ops/ports.md", "Web is 80.\n")
    asker = tmp_path / "ask"
    asker.write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\ncase $1 in User*) echo dana;; *) echo {PASSWORD};; esac\n")
    asker.chmod(0o755)
    monkeypatch.setenv("GIT_ASKPASS", str(asker))
    monkeypatch.setenv("SSH_ASKPASS", str(asker))

    with pytest.raises(SignInError):
        look(site, "ops/ports.md")
    assert not (tmp_path / "asked").exists()
    known = page(site._replace(interactive=True), "ops/ports.md")
    assert (tmp_path / "asked").exists()

    gitea.sign_in("dana")
    assert page(site, "ops/ports.md", known).text == "Web is 80.\n"
    gitea.sign_in("dana", "revoked")
    with pytest.raises(SignInError):
        look(site, "ops/ports.md", known)
    gitea.sign_in("kim")
    with pytest.raises(SourceError, match="may not read"):
        look(site, "ops/ports.md", known)


def test_a_password_in_the_url_works_and_is_neither_shown_nor_stored(gitea, repository):
    name, site = repository(private=True)
    gitea.add_file(name, "a.md", "See [b](b.md).\n")

    assert PASSWORD not in repr(page(site._replace(url=site.url.replace("//", f"//dana:{PASSWORD}@")), "a"))
    assert not [file for file in site.cache.rglob("*") if file.is_file() and PASSWORD.encode() in file.read_bytes()]
    with pytest.raises(SignInError) as refused:
        look(site._replace(url=site.url.replace("//", "//dana:hunter2@")), "a")
    assert "hunter2" not in refused.value.problem + refused.value.fix


def test_links_lead_to_the_file_on_the_server(gitea, repository):
    name, site = repository()
    gitea.add_file(name, "ops/web ports.md", "Web is 80.\n")
    gitea.add_file(name, "rules.md", "See [ports](ops/web%20ports.md).\n")

    shown = gitea.browse(re.search(r"\((.*)\)", page(site, "rules").text)[1])

    assert "Web is 80." in shown.text
    assert (
        "Web is 80."
        in gitea.browse(Forge("gitea", f"{gitea.url}/{name}", False).address("ops/web ports.md", "main")).text
    )
    assert locate(f"{gitea.url}/{name}/src/branch/main/ops/web%20ports.md", site, soon()).page == "ops/web ports.md"


def test_a_protected_branch_takes_a_proposal_and_a_reader_cannot_push(gitea, repository):
    name, site = repository(readers=["kim"])
    gitea.add_file(name, "rules.md", "Deploy on Tuesday.\n")
    gitea.sign_in("kim")
    with pytest.raises(SourceError, match="refused"):
        push(site, "rules", "Tuesday", "Monday")

    gitea.api("POST", f"/repos/{name}/branch_protections", rule_name="main")
    gitea.sign_in("dana")
    with pytest.raises(SourceError, match="protected branch") as refused:
        push(site, "rules", "Tuesday", "Monday")
    assert "--branch" in refused.value.fix

    source, known = connect(site), page(site, "rules")
    source.propose([source.draft("rules", known, "Deploy on Monday.\n", soon())], "memory/day", "Move it", soon())
    assert page(site, "rules").text == "Deploy on Tuesday.\n"
    assert page(site._replace(ref="memory/day"), "rules").text == "Deploy on Monday.\n"


@pytest.mark.parametrize("style, delete", [("squash", True), ("squash", False), ("merge", True)])
def test_a_pull_request_that_was_reworded_in_review_is_in_the_memory_once(gitea, repository, tmp_path, style, delete):
    name, site = repository()
    gitea.add_file(name, "rules.md", "- Tests must pass.\n")
    gitea.sign_in("dana")
    project = Project(tmp_path / "project", site)
    rules = project.link("rules", "wiki:rules.md")
    rules.append("- Squash fixup commits.\n")
    project.ok("push", "--branch", "--yes")

    text, file = "- Tests must pass.\n- Keep the history tidy.\n", f"/repos/{name}/contents/rules.md"
    blob = gitea.api("GET", f"{file}?ref=wikimem-edits")["sha"]
    gitea.api("PUT", file, branch="wikimem-edits", sha=blob, content=base64.b64encode(text.encode()).decode())
    gitea.api("POST", f"/repos/{name}/pulls", base="main", head="wikimem-edits", title="Tidy history")
    while not gitea.api("GET", f"/repos/{name}/pulls/1")["mergeable"]:
        time.sleep(0.2)
    gitea.api("POST", f"/repos/{name}/pulls/1/merge", Do=style, delete_branch_after_merge=delete)

    project.ok("check", "--timeout", "120")
    assert rules.body == text


def test_an_empty_repository_or_a_stopped_server_confirms_nothing(gitea, repository):
    with pytest.raises(SourceError, match="empty"):
        look(repository(empty=True)[1], "README")
    _, site = repository()
    known = page(site, "README")

    gitea.stop()
    try:
        with pytest.raises(SourceError):
            look(site, "README", known)
    finally:
        gitea.start()
    assert page(site, "README", known) == known
