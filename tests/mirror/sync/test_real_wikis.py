"""The main job, from end to end, on real servers."""

import shutil
import socket
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from support.project import Project

pytestmark = pytest.mark.server

RULES = "We deploy on Tuesday. Reviews take one day. Rollbacks need no approval.\n"


@pytest.mark.parametrize("kind", ["mediawiki", "git", "dokuwiki"])
def test_from_init_to_an_outage(open_wiki, tmp_path, later, kind):
    wiki = open_wiki(kind)
    wiki.write("Team rules", RULES)
    project = Project(tmp_path / "project")
    project.ok("init", wiki.page_url("Team rules") if kind != "git" else wiki.url, "--yes")
    rules = project.file("rules")
    assert RULES in rules.body

    wiki.write("Team rules", RULES.replace("Tuesday", "Friday"))
    assert project.spawn("check").exit_code == 0
    assert "Friday" in rules.body

    rules.replace("one day", "two days")
    wiki.write("Team rules", RULES.replace("Tuesday", "Monday"))
    project.ok("check")
    assert "We deploy on Monday. Reviews take two days. Rollbacks need no approval.\n" in rules.body

    before = rules.path.read_bytes()
    wiki.write("Team rules", RULES.replace("Tuesday", "Monday").replace("one day", "one week"))
    assert project.spawn("check").exit_code == 1
    assert rules.path.read_bytes() == before
    assert "[-day-]{+week+}" in project.ok("diff").stdout
    project.ok("resolve", "rules", "--take", "wiki")
    project.ok("check")
    assert "one week" in rules.body

    wiki.stop()
    project.ok("check")
    later(hours=73)
    assert project.run("check").exit_code == 1
    assert "unconfirmed" in project.findings("rules")


@pytest.mark.parametrize("kind", ["mediawiki", "git"])
def test_a_base_that_only_the_wikis_history_holds_is_found_there(open_wiki, tmp_path, kind):
    wiki = open_wiki(kind)
    project = Project(tmp_path / "project", wiki)
    rules = project.link("rules", f"wiki:{wiki.write('Rules', RULES)}")
    rules.replace("one day", "two days")
    wiki.write("Rules", RULES.replace("Tuesday", "Friday"))
    shutil.rmtree(project.root / ".wikimem")
    project.ok("check")
    assert rules.body == RULES.replace("Tuesday", "Friday").replace("one day", "two days")


def test_a_pasted_url_is_a_reference_in_the_settings_too(open_wiki, tmp_path):
    wiki = open_wiki("mediawiki")
    wiki.write("Runbook", "Intro.\n\n## Deploy steps\n\nShip it.\n\n## Office\n\nPrinter.\n")
    project = Project(tmp_path / "project", wiki)
    project.set("files.deploy.from", wiki.page_url("Runbook") + "#Deploy_steps")
    for _ in range(2):
        project.ok("check")
        assert project.file("deploy").body == "## Deploy steps\n\nShip it.\n"


@contextmanager
def hanging(wiki):
    """In the wiki's place, a server that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", urlsplit(wiki.url).port or 0)) as server:
        if wiki.kind == "git":
            settings, port = Path.home() / ".gitconfig", server.getsockname()[1]
            settings.write_text(settings.read_text().replace(wiki.bare.as_uri(), f"http://127.0.0.1:{port}/wiki.git"))
        yield


@pytest.mark.parametrize("kind", ["mediawiki", "git"])
def test_a_check_returns_within_its_timeout_when_the_server_hangs(open_wiki, tmp_path, kind):
    wiki = open_wiki(kind)
    project = Project(tmp_path / "project", wiki)
    project.link("rules", f"wiki:{wiki.write('Rules', RULES)}")
    wiki.stop()
    with hanging(wiki):
        started = time.monotonic()
        result = project.run("check", "--timeout", "3")
        assert time.monotonic() - started < 3
    assert (result.exit_code, "no answer" in result.stderr) == (0, True)
