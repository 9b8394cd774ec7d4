"""A formatter's pass is no edit. The `server` tests run the real prettier and markdownlint."""

import subprocess

import pytest

from support import needs
from support.project import Project

PAGE = """\
# Rules

Owner: dana
## Deploy:
* Never *ever* push to main, see https://example.org/rules.
    * Not even on a Friday.
* Review in two days.

|Host|Port|
|-|-|
|staging|8443|

```yaml
retries:   {max: '3'}
```
"""


def by_hand(project):
    changes = [
        ("*ever*", "_ever_"),
        ("* ", "- "),
        ("    -", "  -"),
        ("\n## Deploy:", "\n\n## Deploy\n"),
        ("|-|-|", "| - | - |"),
    ]
    for path in project.root.glob("memory/*.md"):
        text = path.read_text()
        for old, new in [*changes, ("\n- [", "\n* [")]:
            text = text.replace(old, new)
        path.write_text(text)


def program(name, *options):
    def run(project):
        subprocess.run([needs.program(name), *options, "memory"], cwd=project.root, capture_output=True, check=False)

    return pytest.param(run, id=name, marks=pytest.mark.server)


@pytest.fixture(
    params=[
        by_hand,
        program("prettier", "--write", "--prose-wrap=always", "--print-width=30"),
        program("markdownlint", "--fix"),
    ]
)
def reformat(request, project):
    def run():
        before = project.snapshot()
        request.param(project)
        assert project.snapshot() != before

    return run


@pytest.fixture
def rules(wiki, project):
    return project.link("rules", f"wiki:{wiki.write('Rules', PAGE)}")


def test_it_is_no_edit_keeps_verifications_and_is_not_undone(project, rules, reformat):
    project.file("notes").write("---\nowner: dana\n---\n# Notes\n## Deploy:\n* Never *ever* guess.\n")
    project.link("short", "wiki:Rules", "--mode", "digest")
    project.ok("digest", "short", "--from", "-", stdin="# Short\n## Deploy:\n* Never *ever* push.\n")
    outline = project.link("outline", "wiki:Rules", "--mode", "digest")
    project.ok("link", "index", "--mode", "pointer")
    names = ("rules", "notes", "short")
    for name in names:
        project.ok("verify", name)
    project.ok("check")
    before = [(project.report(name)["verified_at"], project.report(name)["changed_at"]) for name in names]
    reformat()
    formatted = project.snapshot()
    project.ok("check", "--strict")
    assert [(project.report(name)["verified_at"], project.report(name)["changed_at"]) for name in names] == before
    assert outline.document.is_outline
    assert project.snapshot() == formatted
    project.file("notes").replace("guess", "ask")
    assert project.report("notes")["verified_at"] is None


def test_the_next_change_on_the_wiki_is_pulled(wiki, project, rules, reformat):
    reformat()
    wiki.write("Rules", PAGE.replace("to main", "to master"))
    project.ok("check", "--strict")
    assert rules.body == PAGE.replace("to main", "to master")


def test_beside_a_real_edit_only_that_edit_is_merged_and_pushed(wiki, project, rules, reformat):
    rules.replace("two days.\n", "three days.\n* Tag each release.\n")
    reformat()
    wiki.write("Rules", page := PAGE.replace("to main", "to master").replace("8443", "9443"))
    project.ok("check")
    reformat()
    project.ok("push", "--yes")
    assert project.link("page", "wiki:Rules").body == page.replace("two days.\n", "three days.\n* Tag each release.\n")
    assert project.findings("rules") == set()


def test_a_formatted_old_text_under_the_present_header_undoes_no_pull(wiki, project, rules, reformat):
    wiki.write("Rules", page := PAGE.replace("8443", "9443"))
    project.ok("check")
    rules.replace("9443", "8443")
    reformat()
    project.ok("check")
    assert rules.body == page


def test_an_old_text_that_a_person_chose_stays_chosen(wiki, project, rules, reformat):
    wiki.write("Rules", PAGE.replace("8443", "9443"))
    project.ok("check")
    project.ok("undo", "rules")
    reformat()
    project.ok("check")
    assert "8443" in rules.body


def test_a_clone_that_only_ever_saw_the_formatted_text_has_no_conflict(wiki, project, rules, reformat, tmp_path):
    reformat()
    project.git("init", "-q")
    project.commit()
    project.git("clone", "-q", ".", tmp_path / "mate")
    wiki.write("Rules", page := PAGE.replace("to main", "to master"))
    mate = Project(tmp_path / "mate")
    mate.ok("check")
    assert mate.file("rules").body == page


def test_a_formatter_on_the_wiki_does_not_collide_with_a_local_edit(wiki, project, rules):
    rules.replace("to main", "to master")
    wiki.write("Rules", page := PAGE.replace("* ", "- ").replace("*ever-", "_ever_"))
    project.ok("check")
    assert rules.body == page.replace("to main", "to master")


def test_new_emphasis_can_still_be_pushed(project, rules):
    rules.replace("two days", "**two** days")
    project.ok("push", "--yes")
    assert "**two** days" in project.link("page", "wiki:Rules").body
