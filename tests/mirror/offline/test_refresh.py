"""When the offline copy is made, who may make it, and how it recovers."""

import subprocess
import sys
import time

import pytest

from support.project import Project
from support.servers import TOKEN_VARIABLE, Loopback, Response
from wikimem.agent import copies as refreshing
from wikimem.cli.commands.schedule import jobs
from wikimem.config import credentials
from wikimem.config.refs import SourceSpec
from wikimem.mirror.actions.login import sign_out
from wikimem.mirror.offline import consent, refresh
from wikimem.mirror.offline.store import copies, home
from wikimem.mirror.scheduler.jobs import run_all


def filled(wiki, pages=3):
    for n in range(pages):
        wiki.write(f"Page {n}", f"Text {n}.\n")
    return wiki


def test_a_signed_in_wiki_is_copied_only_after_consent_to_that_scope(open_wiki, copying):
    wiki = filled(open_wiki("confluence"))
    wiki.store("Pay", "<p>Salaries.</p>", "OPS")
    project = copying(wiki, ["ENG"])

    assert "wikimem pull --yes" in project.ok("pull").stderr
    assert "nobody on this machine has agreed" in project.ok("doctor").stdout
    refreshing.refresh_on_schedule(project.open())
    assert not wiki.requests
    assert len(project.pulled()) == 3

    project.set("sources.wiki.search", "true")  # As a `git pull` might.
    assert "an offline copy of every page" in project.ok("pull").stderr
    assert "Salaries." not in project.texts()
    assert "Salaries." in project.pulled()


def test_a_public_wiki_needs_no_consent(open_wiki, copying):
    project = copying(filled(open_wiki("http", private=False)))
    project.ok("pull")

    assert len(project.texts()) == 3
    assert "ok   copy of wiki: 3 pages, confirmed" in project.ok("doctor").stdout


def test_a_copy_is_private_and_belongs_to_one_account(open_wiki, copying, monkeypatch):
    wiki = filled(open_wiki("confluence"))
    project, other = copying(wiki), copying(wiki)
    project.pulled()
    wiki.requests.clear()

    assert other.pulled() == project.texts()
    assert not any("body-format" in request.target for request in wiki.requests)
    assert not project.copy.path.is_relative_to(project.root)
    assert sys.platform == "win32" or not project.copy.path.parent.stat().st_mode & 0o077

    monkeypatch.setenv(TOKEN_VARIABLE, "guest@example.org:another-token")
    assert other.run("pull").exit_code == 1
    assert not other.texts()


def test_signing_out_deletes_the_accounts_copies(open_wiki, copying, monkeypatch):
    project = copying(filled(open_wiki("confluence")))
    project.pulled()
    monkeypatch.setattr(credentials, "forget", lambda _: monkeypatch.delenv(TOKEN_VARIABLE))

    sign_out("127.0.0.1")

    assert not list(home().iterdir())


def test_only_a_whole_pull_refreshes_and_check_costs_what_it_did(open_wiki, copying, tmp_path):
    wiki = filled(open_wiki("http", private=False))
    costs = []
    for project in (Project(tmp_path / "plain", wiki), copying(wiki)):
        project.link("first", "wiki:Page-0.md")
        wiki.requests.clear()
        for command in (["check"], ["pull", "first"], ["pull", "--dry-run"], ["pull", "--offline"]):
            project.ok(*command)
        costs.append([request.path for request in wiki.requests])

    assert costs[0] == costs[1]
    assert not home().exists()


def test_a_workspace_without_search_loads_none_of_it(project, wiki):
    project.link("first", f"wiki:{wiki.write('First', 'Text.')}")
    code = (
        "import sys; from wikimem.cli.app import run; run(['pull']); run(['check']);"
        "print([name for name in sys.modules if 'offline' in name or name == 'sqlite3'])"
    )

    done = subprocess.run([sys.executable, "-c", code], cwd=project.root, capture_output=True, text=True, check=True)

    assert done.stdout.endswith("[]\n")
    assert "add `search: true`" in project.ok("doctor").stdout


def test_a_first_copy_that_is_rate_limited_goes_on_where_it_stopped(open_wiki, copying):
    wiki = filled(open_wiki("bookstack"), 10)
    project = copying(wiki)
    wiki.allowance, wiki.retry_after = 6, "3600"

    stopped = project.run("pull", "--yes")

    assert stopped.exit_code == 1
    assert "is limiting requests" in stopped.stderr
    assert "(4 new or changed, 6 still to read)" in stopped.stderr
    assert len(wiki.requests) == 7

    wiki.allowance, steps = None, []
    wiki.requests.clear()
    refresh.refresh_copy(project.open(), project.copy.source, progress=lambda *step: steps.append(step))
    assert len(project.texts()) == 10
    assert steps == [(n, 6) for n in range(1, 7)]
    assert sum("/api/pages/" in request.path for request in wiki.requests) == 6


def test_a_page_that_changed_but_cannot_be_read_is_not_confirmed_and_leaves_in_time(open_wiki, copying, later):
    wiki = filled(open_wiki("bookstack"))
    project = copying(wiki)
    project.pulled()
    wiki.write("Page 1", "News.\n")
    wiki.meddle = lambda request: Response(500) if "/api/pages/" in request.path else None
    later(hours=2)

    assert "a page was not copied" in project.ok("pull").stderr
    assert project.ok("pull").output == "Up to date.\n"
    ages = [round((time.time() - entry.checked_at) / 3600) for entry in project.copy.entries()]
    assert ages == [0, 2, 0]
    assert "1 page could not be read" in project.ok("doctor").stdout

    later(hours=71)
    assert "Text 1." not in project.pulled()
    wiki.meddle = lambda request: None
    assert project.pulled() == {"Text 0.", "News.", "Text 2."}


def test_what_no_list_of_changes_shows_is_read_again_in_turn(open_wiki, copying, later, monkeypatch):
    monkeypatch.setattr(refresh, "REREAD_AT_ONCE", 2)
    wiki = filled(open_wiki("confluence"))
    project = copying(wiki)
    project.pulled()
    for page in wiki.pages.values():
        page.versions[-1].body = "<p>Changed without a version.</p>"
    assert len(project.pulled()) == 3

    later(hours=73)

    assert project.pulled() == {"Changed without a version.", "Text 2."}
    assert project.pulled() == {"Changed without a version."}


def test_too_many_pages_are_refused_before_any_is_read(open_wiki, copying, monkeypatch):
    monkeypatch.setattr(refresh, "MOST_PAGES", 2)
    wiki = filled(open_wiki("http", private=False))
    project = copying(wiki)

    result = project.run("pull", "--json")

    assert result.exit_code == 1
    assert "more than 2 pages" in result.json["errors"][0]["message"]
    assert "Narrow it" in result.json["errors"][0]["fix"]
    assert [request.path for request in wiki.requests] == ["/docs/llms.txt"]


def test_a_scope_without_pages_is_named_and_the_others_are_copied(wiki, copying):
    wiki.write("ops/pager", "Pager\n")
    project = copying(wiki, ["ops", "opps"])

    assert "opps has no page" in project.run("pull").stderr
    assert project.texts() == {"Pager"}


@pytest.mark.parametrize("damaged", ["copy", "record"])
def test_damage_reads_as_empty_and_is_mended(damaged, wiki, copying):
    project = copying(filled(wiki))
    texts = project.pulled()
    (project.copy.path if damaged == "copy" else project.root / ".wikimem/copies.json").write_bytes(b"rubbish" * 999)

    assert not [entry for copy in copies(project.open()) for entry in copy.entries()]
    assert project.pulled() == texts


def test_the_scheduler_refreshes_the_copy(wiki, copying):
    project = copying(filled(wiki))

    assert not run_all(project.open(), jobs(), {}).failures
    assert len(project.texts()) == 3


@pytest.mark.parametrize(("written", "scopes"), [("true", ("**",)), ("no", ()), ("ENG", ("ENG",)), ("[on]", ("on",))])
def test_search_is_a_flag_or_a_list(written, scopes, project):
    project.settings.write_text(f"sources:\n  wiki: {{kind: folder, url: docs, search: {written}}}\n")

    assert project.open().settings.sources["wiki"].search == scopes


@pytest.mark.parametrize(("status", "is_needed"), [(200, False), (401, True)])
def test_a_git_remote_needs_consent_unless_it_serves_strangers(status, is_needed):
    with Loopback(lambda _: Response(status, "0000", {"Content-Type": "text/plain"})) as server:
        source = SourceSpec("wiki", "git", f"{server.url}/handbook.git", search=("**",))
        assert consent.is_needed(source) == is_needed

    assert consent.is_needed(source._replace(url="git@example.org:team/handbook.git"))
    assert not consent.is_needed(source._replace(url="../handbook.git"))
