"""Files and wikis that go back in time."""

import pytest

from simulation.wiki import Wiki
from wikimem.mirror import sources
from wikimem.mirror.actions.digest import owed, save_digest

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


def test_a_person_decides_on_a_headerless_edit_of_a_line_that_the_wiki_has_just_changed(wiki, project, rules):
    wiki.write("Rules", RULES.replace("80", "81").replace("a day", "two days"))
    project.ok("pull")
    rules.replace("port 81", "port 80")
    rules.replace("two days", "a day or so")
    project.ok("pull")
    rules.write(mine := rules.body + "\nKim keeps DNS.\n")
    assert project.run("check").exit_code == 1
    assert (rules.body, "conflict" in project.findings("rules")) == (mine, True)
    project.ok("resolve", "rules", "--take", "local")
    project.ok("check")
    assert rules.body == mine.replace("80", "81")  # Without a header, the wiki's earlier line counts as stale.


def test_a_line_deleted_from_a_headerless_copy_never_comes_back_unasked(wiki, project, rules):
    for added in ("\nKim keeps DNS.\n", "\nKim keeps DNS.\n\nBackups run at two.\n"):
        wiki.write("Rules", RULES + added)
        project.ok("pull")
    rules.write(mine := RULES + "\nBackups run at two.\n")
    assert project.run("check").exit_code == 1
    assert (rules.body, "conflict" in project.findings("rules")) == (mine, True)


@pytest.fixture
def edited_then_pulled(wiki, project, rules):
    """The edited body as an agent read it, before a pull changed the port."""
    rules.replace("Tuesday", "Monday")
    project.ok("check")
    old = rules.body
    wiki.write("Rules", RULES.replace("80", "81"))
    project.ok("check")
    return old


def test_an_old_edited_body_under_the_present_header_undoes_no_pull(project, rules, edited_then_pulled):
    merged = rules.body
    rules.replace(merged, edited_then_pulled)
    assert project.run("check", "--no-pull").exit_code == 1
    assert "behind" in project.findings("rules")
    project.ok("check", "--offline")
    assert rules.body == merged


def test_an_old_edited_body_stays_once_undo_has_chosen_it(project, rules, edited_then_pulled):
    project.ok("undo", "rules")
    project.ok("check")
    assert (rules.body, project.findings("rules")) == (edited_then_pulled, {"edited", "ownerless"})


def test_an_old_edited_body_that_conflicts_again_can_be_chosen(wiki, project, rules):
    rules.replace("80", "8080")
    wiki.write("Rules", RULES.replace("80", "81"))
    assert project.run("check").exit_code == 1
    project.ok("resolve", "rules", "--take", "wiki")
    rules.replace("81", "8080")
    assert project.run("check").exit_code == 1
    project.ok("resolve", "rules", "--take", "local")
    project.ok("check")
    assert rules.body == RULES.replace("80", "8080")


def test_a_body_that_had_two_bases_takes_the_older_whichever_it_had_last(wiki, project, rules):
    rules.replace("Tuesday", "Monday")
    old_branch, old = rules.path.read_bytes(), rules.body
    wiki.write("Rules", RULES.replace("80", "81"))
    project.ok("check")
    project.ok("undo", "rules")
    rules.write(old_branch)
    project.run("check", "--no-pull")
    rules.write(old + "\nKim keeps DNS.\n")
    project.ok("check")
    assert rules.body == old.replace("80", "81") + "\nKim keeps DNS.\n"


def test_a_person_decides_where_two_bases_are_as_near_and_neither_is_safer(wiki, project):
    listed = "- one\n- two\n{}- three\n- four\n{}- five\n"
    page = wiki.write("Rules", listed.format("- left\n", ""))
    rules = project.link("rules", f"wiki:{page}")
    for extra in (("", "- right\n"), ("- left\n", "- right\n")):
        wiki.write("Rules", listed.format(*extra))
        project.ok("check")
    rules.write(listed.format("", ""))
    assert project.run("check").exit_code == 1
    assert "conflict" in project.findings("rules")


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
