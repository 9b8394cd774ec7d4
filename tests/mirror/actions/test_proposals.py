"""Edits that go to a git wiki by way of a branch and a maintainer."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from support.project import Project

pytestmark = pytest.mark.slow

PAGE = (
    "We deploy on Tuesday.\n\n## Reviews\n\n- Two people approve.\n- Tests must pass.\n\n## Office\n\nIt is upstairs.\n"
)
LAST = "- Tests must pass.\n"
MINE, SIMILAR = "- Squash fixup commits before merging.\n", "- Before merging, always squash any fixup commits.\n"
REWORDED, OTHER = "- Keep the history tidy.\n", "- Nobody reviews their own change.\n"
BRANCH = "wikimem-edits"


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("git")


@pytest.fixture
def rules(wiki, project):
    return project.link("rules", f"wiki:{wiki.write('Rules', PAGE)}")


@pytest.fixture
def colleague(wiki, rules, tmp_path):
    other = Project(tmp_path / "other", wiki)
    other.link("rules", "wiki:Rules.md")
    return other


def page_with(*added):
    return PAGE.replace(LAST, "".join([LAST, *added]))


def propose(project, line, *name):
    project.file("rules").replace(LAST, LAST + line)
    return project.ok("push", "--yes", "--branch", *name).output


def branches(wiki):
    return wiki.git(f"--git-dir={wiki.bare}", "branch", "--format=%(refname:short)").split()


def accept(wiki, how, old="", new="", *, branch=BRANCH, delete=False, path="Rules.md"):
    """Merge a branch as a maintainer does, after rewording it there. `by hand` copies the result instead."""
    wiki.git("fetch", "-q", wiki.bare, branch)
    wiki.git("checkout", "-qB", "review", "FETCH_HEAD")
    file = wiki.clone / path
    file.write_text(text := file.read_text().replace(old, new))
    wiki.git("commit", "-qam", "Reword", "--allow-empty", *["--amend"] * (how == "amend"))
    if how != "by hand":
        wiki.git("push", "-qf", wiki.bare, f"review:{branch}")
    wiki.git("checkout", "-q", "main")
    if how == "by hand":
        file.write_text(text)
    else:
        wiki.git("merge", "-q", "--no-commit", "--squash" if how == "squash" else "--no-ff", "review")
    wiki.commit({})
    if delete:
        wiki.git("push", "-q", wiki.bare, f":{branch}")


@pytest.mark.parametrize(
    "how, delete", [("merge", False), ("squash", False), ("squash", True), ("amend", False), ("by hand", True)]
)
def test_a_reworded_proposal_is_in_the_memory_once(wiki, project, rules, how, delete):
    propose(project, MINE)
    accept(wiki, how, MINE, REWORDED, delete=delete)
    assert "wording replaces" in project.ok("pull").output
    assert (rules.body, "edited" in project.findings("rules")) == (page_with(REWORDED), False)
    assert not rules.document.header.stamp.proposed
    project.ok("undo", "rules")
    assert MINE in rules.body


def test_a_teammate_who_got_the_edit_through_git_has_it_once_too(wiki, project, rules, tmp_path):
    project.git("init", "-q")
    project.commit()
    propose(project, MINE)
    project.commit()
    project.git("clone", "-q", ".", tmp_path / "clone")
    accept(wiki, "squash", MINE, REWORDED, delete=True)
    for each in (project, clone := Project(tmp_path / "clone")):
        each.ok("check")
    assert (clone.snapshot()[clone.file("rules").path], rules.body) == (rules.path.read_bytes(), page_with(REWORDED))


def test_a_reworded_change_of_a_line_is_no_conflict_and_later_edits_stay(wiki, project, rules):
    rules.replace("Tuesday", "Monday")
    propose(project, MINE)
    rules.replace(MINE, MINE + OTHER)
    rules.replace("upstairs", "downstairs")
    accept(wiki, "merge", "on Monday.\n", "early in the week.\n")
    wiki.write("Rules", wiki.raw("Rules").replace(MINE, REWORDED))
    project.ok("check")
    expected = page_with(REWORDED, OTHER).replace("on Tuesday", "early in the week")
    assert rules.body == expected.replace("upstairs", "downstairs")


def test_a_proposed_line_that_was_edited_again_is_a_conflict(wiki, project, rules):
    rules.replace("Tuesday", "Monday")
    project.ok("push", "--branch", "--yes")
    rules.replace("Monday", "Sunday")
    accept(wiki, "merge", "Monday", "Mondays")
    assert project.run("check").exit_code == 1
    assert rules.body == PAGE.replace("Tuesday", "Sunday")


def test_a_person_decides_if_similar_words_arrive_while_the_branch_is_open(wiki, project, rules):
    propose(project, MINE)
    accept(wiki, "by hand", MINE, SIMILAR)
    assert (project.run("check").exit_code, rules.body) == (1, page_with(MINE))
    project.ok("resolve", "rules", "--take", "wiki")
    assert rules.body == page_with(SIMILAR)


def test_a_declined_proposal_stays_a_local_edit(wiki, project, rules):
    propose(project, MINE)
    assert BRANCH in project.ok("status").output
    wiki.git("push", "-q", wiki.bare, f":{BRANCH}")
    wiki.write("Rules", PAGE.replace("must pass", "must all pass"))
    project.ok("check")
    assert rules.body == page_with(MINE).replace("must pass", "must all pass")
    assert BRANCH not in project.ok("status").output


def test_two_people_propose_for_one_place_and_the_one_who_waits_keeps_the_edit(wiki, project, rules, colleague):
    propose(project, MINE)
    assert f"{BRANCH}-2" in propose(colleague, OTHER)
    assert wiki.bytes_of("Rules.md", f"{BRANCH}-2").decode() == page_with(OTHER)
    accept(wiki, "squash", branch=f"{BRANCH}-2", delete=True)
    for each in (project, colleague):
        each.ok("check")
    assert (rules.body, colleague.file("rules").body) == (page_with(OTHER, MINE), page_with(OTHER))
    wiki.git("push", "-q", wiki.bare, f":{BRANCH}")
    wiki.write("Rules", page_with(OTHER, REWORDED))
    project.ok("check")
    assert rules.body == page_with(OTHER, REWORDED)


def test_proposals_at_the_same_instant_each_get_a_branch(wiki, project, rules, colleague):
    rules.replace(LAST, LAST + MINE)
    colleague.file("rules").replace(LAST, LAST + OTHER)
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda each: each.spawn("push", "--yes", "--branch"), (project, colleague)))
    assert [result.exit_code for result in results] == [0, 0], results
    pages = {wiki.bytes_of("Rules.md", name).decode() for name in branches(wiki)}
    assert pages == {PAGE, page_with(MINE), page_with(OTHER)}


@pytest.mark.parametrize("name", [(), ("tidy",)])
def test_proposing_again_updates_ones_own_branch(wiki, project, rules, name):
    propose(project, MINE, *name)
    propose(project, OTHER, *name)
    project.ok("push", "--yes", "--branch", *name)
    (branch,) = set(branches(wiki)) - {"main"}
    assert wiki.bytes_of("Rules.md", branch).decode() == page_with(OTHER, MINE)
    assert wiki.git(f"--git-dir={wiki.bare}", "rev-list", "--count", f"main..{branch}") == "2"


def test_a_branch_that_was_merged_or_that_somebody_else_changed_is_left_alone(wiki, project, rules, colleague):
    propose(project, MINE, "tidy")
    colleague.file("rules").replace("Tuesday", "Monday")
    refused = colleague.run("push", "--yes", "--branch", "tidy")
    assert (refused.exit_code, "already holds" in refused.stderr) == (1, True)
    accept(wiki, "squash", branch="tidy")
    project.ok("check")
    propose(project, OTHER)
    assert [wiki.bytes_of("Rules.md", name).decode() for name in ("tidy", BRANCH)] == [
        page_with(MINE),
        page_with(OTHER, MINE),
    ]


def test_a_new_page_is_proposed_and_then_linked_in_the_maintainers_words(wiki, project, rules):
    notes = project.file("notes").write(f"## Commits\n\n{MINE}")
    said = project.ok("push", "notes", "--to", "wiki:Notes", "--branch", "--yes").output
    assert "wikimem link notes wiki:Notes.md" in said
    notes.append(OTHER)
    project.ok("push", "notes", "--to", "wiki:Notes", "--branch", "--yes")
    assert (branches(wiki), wiki.bytes_of("Notes.md", BRANCH).decode()) == (["main", BRANCH], notes.body)
    project.ok("check")
    assert (project.report("notes")["mode"], project.run("link", "notes", "wiki:Notes.md").exit_code) == ("local", 1)
    accept(wiki, "squash", MINE, REWORDED, delete=True, path="Notes.md")
    project.link("notes", "wiki:Notes.md")
    assert (notes.body, project.findings("notes")) == (f"## Commits\n\n{REWORDED}{OTHER}", {"ownerless"})


def test_a_new_page_is_not_proposed_over_a_page_or_to_a_wiki_without_branches(wiki, project, rules, tmp_path):
    project.file("notes").write(MINE)
    assert project.run("push", "notes", "--to", "wiki:Rules", "--branch", "--yes").exit_code == 1
    project.set("sources.plain", {"kind": "folder", "url": str(wiki.clone)})
    refused = project.run("push", "notes", "--to", "plain:Notes", "--branch", "--dry-run")
    assert (refused.exit_code, "no branches" in refused.stderr, branches(wiki)) == (2, True, ["main"])
