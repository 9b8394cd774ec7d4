"""A renamed heading and a moved folder stop nobody. Another subject in their place does."""

import shutil

import pytest

from support.project import Project

pytestmark = pytest.mark.slow

STEPS = "Tag the commit, wait for the green build, and then ask the captain to press the button before noon.\n"
OTHER = "Expenses go to the finance team with a receipt, at the latest by the end of the month.\n"
WITH_HISTORY = ("git", "mediawiki", "dokuwiki", "confluence", "outline", "wikijs")


@pytest.fixture
def kind():
    return "folder"


@pytest.fixture
def wiki(open_wiki, kind):
    return open_wiki(kind)


@pytest.fixture
def runbook(wiki):
    return lambda title, text=STEPS: wiki.write("Runbook", f"# Runbook\n\n## {title}\n\n{text}\n## Money\n\n{OTHER}")


def clone_of(project, *, memory):
    clone = Project(project.root.with_name("clone"))
    shutil.copy(project.settings, clone.settings)
    if memory:
        shutil.copytree(project.root / "memory", clone.root / "memory")
    return clone


def test_a_renamed_heading_is_followed_through_edits_pushes_and_to_teammates(wiki, project, runbook):
    rules = project.link("rules", f"wiki:{runbook('Deploy')}#Deploy")
    runbook("Release")

    assert "#Deploy is now headed 'Release'" in project.ok("check").stdout
    assert rules.body == f"## Release\n\n{STEPS}"
    rules.replace("noon", "three")
    project.ok("push", "rules", "--yes")
    assert "before three" in wiki.raw("Runbook") and OTHER in wiki.raw("Runbook")

    runbook("Release", "Everything is different now, and a robot does it for us.\n")
    clone = clone_of(project, memory=True)
    for machine in (project, clone):
        assert "headed" not in machine.ok("check").stdout
        assert "a robot" in machine.file("rules").body
    assert clone.file("rules").path.read_bytes() == rules.path.read_bytes()


@pytest.mark.parametrize("kind", WITH_HISTORY)
def test_a_fresh_clone_follows_a_heading_through_the_history(project, runbook):
    project.link("rules", f"wiki:{runbook('Deploy')}#Deploy")
    runbook("Release")
    runbook("Release", OTHER.replace("finance", "release") + "\n" + STEPS.replace("the", "our"))
    runbook("Shipping", OTHER.replace("finance", "release") + "\n" + STEPS.replace("the", "our"))
    clone = clone_of(project, memory=False)

    for machine in (clone, project):
        machine.ok("check")
        assert "Shipping\n" in machine.file("rules").body and "Money" not in machine.file("rules").body


@pytest.mark.parametrize("kind", ["git"])
def test_the_history_of_a_heading_goes_on_through_a_renamed_page(wiki, project, runbook):
    project.link("rules", f"wiki:{runbook('Deploy')}#Deploy")
    runbook("Release")
    wiki.rename("Runbook", "ops/Manual")
    clone = clone_of(project, memory=False)
    clone.ok("check")
    assert clone.file("rules").body == f"## Release\n\n{STEPS}"


@pytest.mark.parametrize("kind", ["folder", "git"])
def test_another_subject_in_the_same_place_is_gone_and_the_fix_keeps_the_other_parts(wiki, project, runbook):
    page = runbook("Deploy")
    rules = project.link("rules", f"wiki:{page}#Deploy", f"wiki:{page}#Money")
    runbook("Lunch", "The canteen opens at noon, and has a table for those who bring their own food.\n")

    for machine in (project, clone_of(project, memory=True)):
        result = machine.run("check")
        assert result.exit_code == 1 and "rules: gone" in result.stdout and "'Lunch'" in result.stdout
        assert f"wikimem link rules 'wiki:{page}#HEADING' 'wiki:{page}#Money'" in result.stdout
    assert STEPS in rules.body


def test_the_fix_names_the_section_that_took_the_text_in(wiki, project, runbook):
    page = runbook("Deploy")
    project.link("rules", f"wiki:{page}#Deploy")
    wiki.write("Runbook", f"# Runbook\n\n{OTHER * 3}\n## Money\n\n{OTHER}\n{STEPS}")
    assert f"fix: wikimem link rules 'wiki:{page}#Money'" in project.run("check").stdout


@pytest.mark.parametrize("kind", ["git"])
def test_the_history_is_searched_once_for_a_section_that_is_gone(project, runbook, monkeypatch):
    project.link("rules", f"wiki:{runbook('Deploy')}#Deploy")
    runbook("Lunch", "The canteen opens at noon.\n")
    project.run("check")
    asked = []
    monkeypatch.setattr("wikimem.mirror.sync.trace.traced_heading", lambda *given: asked.append(given))
    assert project.run("check").exit_code == 1 and not asked


@pytest.fixture
def move(wiki, kind):
    """`move(old=new)` changes the start of every path that has it, in one commit."""
    pages = {f"ops/{name}.md": f"# {name}\n\nAll about the {name}, in the words of its keepers.\n" for name in "abc"}
    pages |= {f"big/{number}.md": f"# Page {number}\n\nAnother matter.\n" for number in range(5)}

    def put(changes):
        if kind == "git":
            wiki.commit(changes)
            return
        for path, text in changes.items():
            wiki.delete(path[:-3]) if text is None else wiki.write(path[:-3], text)

    def move(moves):
        renamed = {p: new + p[len(old) :] for old, new in moves.items() for p in pages if p.startswith(old)}
        put({new: pages[old] for old, new in renamed.items()} | dict.fromkeys(renamed))
        pages.update({new: pages.pop(old) for old, new in renamed.items()})

    put(pages)
    return move


@pytest.mark.parametrize("kind", ["folder", "git"])
def test_a_glob_follows_its_folder_and_lists_what_is_added_there(wiki, project, move, kind):
    index = project.link("index", "wiki:ops/*.md", "--mode", "pointer")
    for old, new in (("ops/", "teams/platform/"), ("teams/platform/", "platform/")):
        move({old: new})
        project.ok("check")
    wiki.write("platform/new", "# New\n\nA newcomer.\n")

    project.ok("check")

    assert index.body.count("platform/") == 4 and "A newcomer." in index.body
    if kind == "git":
        clone = clone_of(project, memory=False)
        clone.ok("check")
        assert clone.file("index").body == index.body


@pytest.mark.parametrize("kind", ["folder", "git"])
@pytest.mark.parametrize("moves", [{"ops/": "big/"}, {"ops/a": "x/a", "ops/b": "y/b", "ops/c": "z/c"}])
def test_a_folder_that_was_dissolved_is_gone(project, move, moves):
    project.link("index", "wiki:ops/*.md", "--mode", "pointer")
    move(moves)
    assert project.run("check").exit_code == 1
    assert project.findings("index") == {"gone"}
