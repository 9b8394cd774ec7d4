"""Files and wikis that go back in time."""

import pytest

from simulation.wiki import Wiki
from wikimem.mirror import sources
from wikimem.mirror.digests import owed, save_digest

RULES = "Deploy on Tuesday.\n\nUse port 80.\n\nReviews take a day.\n\nTLS is on.\n"


@pytest.fixture
def rules(wiki, project):
    return project.link("rules", f"wiki:{wiki.write('Rules', RULES)}")


def digest(project, text):
    project.ok("check")
    save_digest(project.open(), "short", text, owed(project.open(), "short").revision)


def test_a_text_that_stood_for_months_can_be_brought_back_after_a_pull(wiki, project, rules, later):
    later(days=100)
    wiki.write("Rules", RULES.replace("80", "81"))
    project.ok("pull")
    project.ok("undo", "rules")
    assert rules.body == RULES


def test_a_file_without_its_header_keeps_the_base_of_the_edited_version_it_came_from(wiki, project, rules):
    wiki.write("Rules", RULES.replace("80", "81").replace("a day", "two days"))
    project.ok("pull")
    rules.replace("port 81", "port 80")
    rules.replace("two days", "a day or so")
    project.ok("pull")
    rules.write(mine := rules.body + "\nKim keeps DNS.\n")
    project.ok("pull")
    assert rules.body == mine


def test_an_old_digest_without_its_header_is_behind(wiki, project):
    short = project.link("short", f"wiki:{wiki.write('Rules', RULES)}", "--mode", "digest")
    digest(project, "The port is 80.\n")
    wiki.write("Rules", RULES.replace("80", "81"))
    digest(project, "The port is 81.\n")
    short.write("The port is 80.\n")
    project.ok("check")
    assert "behind" in project.findings("short")


def test_a_rollback_has_to_be_believed_only_once(project, monkeypatch):
    numbered = Wiki(history=True, now=lambda: 1_700_000_000)
    monkeypatch.setattr(sources, "connect", lambda site: numbered)
    numbered.write("Rules", RULES)
    project.set("files.short", {"from": "wiki:Rules", "mode": "digest"})
    digest(project, "The port is 80.\n")
    numbered.versions["Rules"].pop()
    assert "older version" in project.run("pull").stderr
    project.ok("pull", "--believe")
    project.ok("pull")
