"""A check in the middle of a rebase, a merge or a cherry-pick."""

import pytest


@pytest.fixture
def rules(project, wiki):
    """Two branches that both changed code.py. `topic` is checked out, and the wiki has changed since."""
    project.git("init", "-q")
    project.git("config", "core.editor", "true")
    rules = project.link("rules", "wiki:" + wiki.write("Rules", "Deploy on Tuesday.\n\nUse port 80.\n"))
    project.commit()
    for switch in (("-c", "other"), ("-c", "topic", "main")):
        project.git("switch", "-q", *switch)
        (project.root / "code.py").write_text(switch[1])
        if switch[1] == "other":
            rules.append("\nAsk Dana.\n")
        project.commit()
    wiki.write("Rules", "Deploy on Friday.\n\nUse port 80.\n")
    return rules


@pytest.mark.parametrize("end", ["--continue", "--abort"])
@pytest.mark.parametrize("operation", ["rebase", "merge", "cherry-pick"])
def test_gits_operation_can_go_on_and_the_pull_follows(project, rules, operation, end):
    assert project.git(operation, "other", check=False).exit_code
    before = project.snapshot()

    assert f"not pulled during git's {operation}" in project.ok("check").output
    project.ok("pull")
    assert project.ok("pull", "--dry-run", "--json").json["changes"] == []
    assert (project.snapshot(), "behind" in project.findings("rules")) == (before, True)

    (project.root / "code.py").write_text("both")
    project.git("add", "code.py")
    project.git(operation, end)
    project.ok("check")
    assert "Friday" in rules.body


@pytest.mark.parametrize("end", ["--continue", "--abort"])
def test_a_file_that_the_merge_has_not_changed_is_pulled_meanwhile(project, rules, end):
    project.git("switch", "-q", "other")
    assert project.git("merge", "topic", check=False).exit_code

    project.ok("check")

    assert "Friday" in rules.body
    (project.root / "code.py").write_text("both")
    project.git("add", "code.py")
    project.git("merge", end)
    assert "Friday" in rules.body


def test_a_forgotten_rebase_does_not_excuse_old_text_for_ever(project, rules, later):
    project.git("rebase", "other", check=False)
    later(days=30)

    assert project.run("check").exit_code == 1

    project.ok("pull", "rules")
    assert "Friday" in rules.body


def test_a_file_that_git_ignores_is_pulled_meanwhile(project, wiki, rules):
    (project.root / ".git" / "info").mkdir(exist_ok=True)
    (project.root / ".git" / "info" / "exclude").write_text("ports.md\n")
    ports = project.link("ports", "wiki:" + wiki.write("Ports", "Port 80.\n"))
    project.commit()
    project.git("merge", "other", check=False)
    wiki.write("Ports", "Port 81.\n")

    project.ok("check")

    assert (ports.body, "Tuesday" in rules.body) == ("Port 81.\n", True)
