"""A check spells a warning out when it is new, and afterwards only counts it."""

import pytest


@pytest.fixture
def rules(wiki, project):
    wiki.write("Rules", "# Rules\n\nOwner: dana\n\nDeploy on Tuesday.\n")
    return project.link("rules", "wiki:Rules")


def test_a_warning_is_spelt_out_once_and_again_when_it_comes_back(project, rules, later):
    for _ in range(2):
        later(days=200)
        assert project.ok("check", "--json").json["files"][0]["findings"]  # A program's look uses nothing up.
        assert "fix: wikimem verify rules" in project.ok("check").stdout
        later(days=1)
        [line] = project.ok("check").output.splitlines()
        assert line.endswith("tokens. 1 known finding: wikimem status")
        assert "fix: wikimem verify rules" in project.ok("status").stdout
        project.ok("verify", "rules")


def test_one_more_edit_is_no_news_but_another_warning_is(project, rules, later):
    rules.append("\nOne.\n")
    assert "rules: edited" in project.ok("check").stdout
    rules.append("\nTwo.\n")
    later(days=200)

    printed = project.ok("check").stdout

    assert "rules: review-due" in printed and "edited" not in printed


def test_what_blocks_is_spelt_out_every_time(project, rules):
    rules.append("\nOne.\n")
    project.ok("check")
    for _ in range(2):
        assert "rules: edited" in project.run("check", "--strict").stdout


def test_many_new_warnings_of_a_kind_share_a_line(project):
    for name in "abcd":
        project.file(name).write("Text.\n")
    assert project.ok("check").stdout.startswith("warnings: ownerless: a, b, c")


def test_a_damaged_record_of_warnings_only_repeats_them(project):
    project.file("a").write("Text.\n")
    project.ok("check")
    (project.root / ".wikimem" / "warned-check.json").write_text("[[]]")
    assert "a: ownerless" in project.ok("check").stdout
