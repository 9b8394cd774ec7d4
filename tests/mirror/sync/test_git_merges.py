"""Merges in git that are settled carelessly, and files that a commit deleted."""

import re

import pytest

from support.project import Project

pytestmark = pytest.mark.slow

RULES = "# Rules\n\nDeploy on Tuesday. Keep logs for 30 days.\n\nTLS is on.\n\n- Ask Kim.\n- Use port 80.\n"
NEWER = RULES.replace("30", "90")


@pytest.fixture
def rules(wiki, project):
    file = project.link("rules", f"wiki:{wiki.write('Rules', RULES)}")
    project.git("init", "-qb", "main")
    project.commit()
    return file


@pytest.fixture
def teammate(project, tmp_path):
    def clone(name="mate"):
        project.git("clone", "-q", ".", tmp_path / name)
        return Project(tmp_path / name)

    return clone


@pytest.fixture
def diverge(wiki, project, rules):
    """Commit an edit on the branch `feature`, which stays checked out, and a pull on `main`."""

    def make(old, new, page):
        project.git("checkout", "-qb", "feature")
        rules.replace(old, new)
        project.ok("check")
        project.commit()
        project.git("checkout", "-q", "main")
        wiki.write("Rules", page)
        project.ok("check")
        project.commit()
        project.git("checkout", "-q", "feature")

    return make


def accept_both(file):
    file.write(re.sub(r"(?m)^[<=>]{7}.*\n", "", file.path.read_text()))


@pytest.mark.parametrize(
    ("old", "new", "page"),
    [
        ("Tuesday.", "Tuesday. Tell Lee.", NEWER),
        ("Tuesday.", "Tuesday. Tell Lee.", NEWER.replace("port 80", "port 81")),
        ("port 80.\n", "port 80.\n- Tag each release.\n", RULES.replace("Use port 80.", "Use port 81.")),
        ("Ask Kim", "Ask Lee", RULES + "- Backups run at two.\n"),
        ("Ask Kim", "Ask Lee", RULES.replace("- Use port 80.\n", "")),
        ("Use port 80", "Use port 8080", RULES + "- Backups run at two.\n"),
    ],
)
def test_keeping_our_side_undoes_no_pull_on_any_machine(project, rules, diverge, teammate, old, new, page):
    diverge(old, new, page)
    project.git("merge", "-X", "ours", "--no-edit", "main")
    rules.replace("is on", "is off")
    project.commit()
    wanted = page.replace(old, new) if old in page else page + "- Tag each release.\n"
    for machine in (teammate(), project):
        machine.ok("check")
        assert machine.file("rules").body == wanted.replace("is on", "is off")


def test_a_file_that_lost_a_change_in_git_does_not_pass_before_a_pull(project, diverge):
    diverge("Tuesday.", "Tuesday. Tell Lee.", NEWER)
    project.git("merge", "-X", "ours", "--no-commit", "main")
    assert (project.run("status").exit_code, "behind" in project.findings("rules")) == (1, True)


def test_a_push_after_such_a_merge_takes_back_nothing(wiki, project, diverge, teammate):
    diverge("Tuesday.", "Tuesday. Tell Lee.", NEWER)
    project.git("merge", "-X", "ours", "--no-edit", "main")
    teammate().ok("push", "--yes")
    assert project.link("page", "wiki:Rules").body == NEWER.replace("Tuesday.", "Tuesday. Tell Lee.")


def test_where_both_changed_the_same_words_a_person_decides_once(project, rules, diverge, teammate):
    diverge("30 days", "45 days", NEWER)
    project.git("merge", "-X", "ours", "--no-edit", "main")
    assert teammate().run("check").exit_code == project.run("check").exit_code == 1
    project.ok("resolve", "rules", "--take", "local")
    rules.replace("is on", "is off")
    project.commit()
    teammate("later").ok("check")
    assert "45 days" in rules.body


def test_a_conflict_that_was_settled_with_care_is_left_alone(project, rules, diverge, teammate):
    diverge("Tuesday.", "Tuesday. Tell Lee.", NEWER)
    project.git("merge", "-X", "ours", "--no-commit", "main")
    rules.replace("30", "90")
    project.commit()
    mate = teammate()
    mate.ok("check")
    assert mate.git("status", "--porcelain").stdout == ""


def test_a_line_that_came_back_can_then_be_deleted(project, rules, diverge, teammate):
    diverge("- Use port 80.\n", "", RULES + "- Backups run at two.\n")
    project.git("merge", "-X", "ours", "--no-edit", "main")
    if project.run("check").exit_code:
        project.ok("resolve", "rules", "--take", "wiki")
    rules.replace("- Backups run at two.\n", "")
    rules.replace("is on", "is off")
    project.commit()
    mate = teammate()
    mate.ok("check")
    assert "Backups" not in mate.file("rules").body


@pytest.fixture
def both_pulls(wiki, project, rules):
    """Commit "accept both" of two pulls that changed the same line, and return the newer page."""

    def make(old, first, second):
        project.git("checkout", "-qb", "feature")
        for branch, words in (("feature", first), ("main", second)):
            project.git("checkout", "-q", branch)
            wiki.write("Rules", RULES.replace(old, words))
            project.ok("check")
            project.commit()
        project.git("merge", "feature", check=False)
        accept_both(rules)
        project.commit()
        return RULES.replace(old, second)

    return make


def test_accepting_both_pulls_near_the_top_leaves_no_header_in_the_body(both_pulls, teammate):
    page = both_pulls("Tuesday", "Monday", "Friday")
    mate = teammate()
    assert "lost in git" in mate.ok("check").output
    assert mate.file("rules").body == page


def test_accepting_both_pulls_leaves_only_the_newer_whichever_header_is_kept(both_pulls, teammate):
    page = both_pulls("Kim", "Lee", "Noor")
    for kept in (0, 1):
        mate = teammate(f"mate{kept}")
        assert "Remove one of them" in mate.run("check").output
        file = mate.file("rules")
        file.write(file.path.read_text().replace(re.findall("mirror: .*\n", file.path.read_text())[kept], ""))
        mate.ok("check")
        assert file.body == page


def test_accepting_both_never_passes_an_edited_old_line_beside_the_new_one(project, rules, diverge, teammate):
    diverge("Tuesday.", "Tuesday. Tell Lee.", NEWER)
    project.git("merge", "main", check=False)
    accept_both(rules)
    project.commit()
    mate = teammate()
    if mate.run("check").exit_code:
        mate.ok("resolve", "rules", "--take", "wiki")
    mate.ok("check")
    assert ("30 days" in mate.file("rules").body, mate.file("rules").body.count("90 days")) == (False, 1)


@pytest.mark.parametrize("how", ["rebase", "squash"])
def test_old_words_in_a_commit_that_is_no_merge_wait_for_a_person(project, diverge, teammate, how):
    diverge("Tuesday.", "Tuesday. Tell Lee.", NEWER)
    if how == "rebase":
        project.git("rebase", "-X", "theirs", "main")
    else:
        project.git("checkout", "-q", "main")
        project.git("merge", "--squash", "-X", "theirs", "feature")
        project.commit()
    mate = teammate()
    assert (mate.run("check").exit_code, mate.run("push", "--yes").exit_code) == (1, 1)
    mate.ok("resolve", "rules", "--take", "wiki")
    for machine in (mate, project):  # The machine that made the edit knows where it came from.
        machine.ok("check")
        assert machine.file("rules").body == NEWER.replace("Tuesday.", "Tuesday. Tell Lee.")


def test_an_ordinary_edit_of_a_line_that_the_wiki_just_changed_is_an_edit(wiki, project, rules, teammate):
    wiki.write("Rules", NEWER + "- Backups run at two.\n")
    project.ok("check")
    project.commit()
    rules.replace("90 days", "60 days")
    rules.replace("- Backups run at two.\n", "")
    project.commit()
    mate = teammate()
    mate.ok("check")
    assert mate.file("rules").body == RULES.replace("30", "60")


@pytest.mark.parametrize("committed", [True, False])
def test_a_local_file_that_git_deleted_stays_deleted(project, rules, teammate, committed):
    notes = project.file("notes").write("Old advice.\n")
    project.ok("own", "notes", "dana")
    project.commit()
    project.git("rm", "-q", notes.path)
    if committed:
        project.commit()
    for machine in (teammate(), project) if committed else (project,):
        assert "wikimem unlink notes" in machine.ok("check").output + machine.ok("status").output
        assert not machine.file("notes").path.exists()
        machine.ok("unlink", "notes")
        assert "notes" not in machine.ok("status").output


def test_a_local_file_that_git_still_has_is_restored(project, rules):
    notes = project.file("notes").write("Good advice.\n")
    project.ok("own", "notes", "dana")
    project.commit()
    notes.path.unlink()
    project.ok("check")
    assert notes.body == "Good advice.\n"


def test_a_digest_that_a_commit_deleted_is_owed_anew(project, rules):
    short = project.link("short", "wiki:Rules", "--mode", "digest")
    project.ok("digest", "short", "--from", "-", stdin="Old advice.\n")
    project.commit()
    short.path.unlink()
    project.commit()
    project.ok("check")
    assert ("Old advice" in short.body, short.document.is_outline) == (False, True)


def test_a_doubled_line_does_not_outlive_the_wikis_change(wiki, project):
    page, old = "- Review every change.\n- Deploy on a Friday.\n- Tag each release.\n", "- Deploy on a Friday.\n"
    rules = project.link("rules", f"wiki:{wiki.write('Rules', page)}")
    rules.replace("release.\n", f"release.\n- Tell the desk.\n{old}")
    wiki.write("Rules", page.replace(old, ""))
    assert (project.run("check").exit_code, "conflict" in project.findings("rules")) == (1, True)
    project.ok("resolve", "rules", "--take", "wiki")
    assert rules.body == page.replace(old, "") + "- Tell the desk.\n"


@pytest.mark.parametrize("between", ["Keep logs for a month.\n", "```\nmake logs\n```\n"], ids=["prose", "code"])
def test_the_lines_that_accept_both_doubled_are_no_edit(wiki, project, teammate, between):
    page = f"```\nmake deploy\n```\n\n- Deploy on Tuesday.\n{between}- Ask Kim.\n"
    rules = project.link("rules", f"wiki:{wiki.write('Rules', page)}")
    project.git("init", "-qb", "main")
    project.commit()
    for branch, name in (("other", "Lee"), ("main", "Sam")):
        project.git("checkout", "-qB", branch, "main")
        rules.replace("Tuesday.\n", f"Tuesday.\n- Tell {name}.\n")
        rules.replace("- Ask Kim.", f"- Call {name}.\n- Ask Kim.")
        project.commit()
    project.git("merge", "-X", "ours", "--no-commit", "other")
    rules.replace("- Ask Kim.", f"- Tell Lee.\n{between}- Call Lee.\n- Ask Kim.")
    project.commit()
    mate = teammate()
    if "```" in between:
        assert (mate.run("check").exit_code, "conflict" in mate.findings("rules")) == (1, True)
        mate.ok("resolve", "rules", "--take", "wiki")
    mate.ok("check")
    body = mate.file("rules").body
    assert sorted(body.splitlines()) == sorted(f"{page}- Tell Sam.\n- Call Sam.\n- Tell Lee.\n- Call Lee.".splitlines())
    assert between in body


@pytest.mark.parametrize(
    ("staging", "production"), [("## Staging\n\n", "\n## Production\n\n"), ("- Staging\n  ", "- Production\n  ")]
)
def test_no_pull_takes_a_doubled_heading_or_parent_from_an_edit(wiki, project, staging, production):
    page = f"{staging}- Ask Kim.\n{production}- Ask Lee.\n"
    rules = project.link("rules", f"wiki:{wiki.write('Rules', page)}")
    project.git("init", "-qb", "main")
    project.commit()
    for branch, edit in (("other", "No approval."), ("main", "Ask Sam.")):
        project.git("checkout", "-qB", branch, "main")
        rules.replace("Ask Kim.", edit)
        project.commit()
    project.git("merge", "-X", "ours", "--no-commit", "other")
    rules.append(f"\n{staging}- No approval.\n")
    project.commit()
    project.run("check")
    assert f"{staging}- No approval.\n" in rules.body
