"""Choices are made one by one, and written once."""

import pytest

from support.project import Project
from support.screens import SMALL, opened
from wikimem.mirror.merge import Conflict, Merge
from wikimem.tui.resolution import Resolution

PAGE = "Deploy on {}.\n\nNothing else.\n\nKeep logs for {} days.\n"


@pytest.fixture
def rules(project, wiki):
    rules = project.link("rules", f"wiki:{wiki.write('Rules', PAGE.format('Tuesday', 30))}")
    rules.replace("Tuesday", "Monday")
    rules.replace("30", "35")
    wiki.write("Rules", PAGE.format("Friday", 90))
    return rules


def test_nothing_is_written_until_all_is_decided_and_confirmed(project, rules):
    before = rules.path.read_bytes()
    with opened(project.root, SMALL) as ui:
        ui.press("enter", "l", "u", "w", "enter")
        assert "1 conflict left" in ui.told
        ui.press("l")
        assert rules.path.read_bytes() == before
        assert "The agent may start" in ui.press("enter").screen
    assert rules.body == PAGE.format("Friday", 35)
    project.ok("pull")
    assert rules.body == PAGE.format("Friday", 35)


def test_a_conflict_is_edited_in_place_or_in_the_editor(project, rules, editor):
    editor("35", "60")
    with opened(project.root) as ui:
        ui.press("c", "e").type("Never ").press("ctrl+s", "E", "enter")
    assert rules.body == "Never " + PAGE.format("Monday", 60)
    assert not list((project.root / ".wikimem" / "edits").iterdir())


def test_leaving_asks_first_and_writes_nothing(project, rules):
    before = rules.path.read_bytes()
    with opened(project.root) as ui:
        assert ui.press("c", "b", "ctrl+q").at == "Confirm"
        assert ui.press("escape").at == "Resolver"
        assert ui.press("escape", "y").at == "Overview"
    assert rules.path.read_bytes() == before


def test_a_wiki_change_meanwhile_keeps_the_choices_that_still_apply(project, wiki, rules):
    with opened(project.root) as ui:
        ui.press("c", "w", "e").type("Always ").press("ctrl+s")
        wiki.write("Rules", PAGE.format("Friday", 120))
        assert "The wiki changed meanwhile. 1 choice kept, 1 dropped." in ui.press("enter").screen
        assert rules.body == PAGE.format("Monday", 35)
        ui.press("w", "enter")
    assert rules.body == PAGE.format("Friday", 120)
    assert [draft.read_text() for draft in (project.root / ".wikimem" / "edits").iterdir()] == [
        "Always Keep logs for 35 days.\n"
    ]


def test_an_edit_to_the_file_meanwhile_survives(project, rules):
    with opened(project.root) as ui:
        ui.press("c", "w", "w")
        rules.replace("Nothing else.", "One more thing.")
        ui.sees("The file changed meanwhile. 2 choices kept").settle().press("enter")
    assert rules.body == PAGE.format("Friday", 90).replace("Nothing else.", "One more thing.")


def test_a_conflict_settled_elsewhere_is_left_alone(project, rules):
    with opened(project.root) as ui:
        ui.press("c", "l", "l")
        project.ok("resolve", "rules", "--take", "wiki")
        assert ui.sees("Settled elsewhere").settle().press("escape").at == "Overview"
    assert rules.body == PAGE.format("Friday", 90)


def test_markers_that_git_left_are_resolved(tmp_path):
    project = Project(tmp_path / "repository")
    project.settings.write_text("version: 1\n")
    project.git("init", "-q")
    notes = project.file("notes").write("Deploy on Tuesday.\n")
    project.commit()
    for start, day in ((("-b", "other"), "Friday"), (("main",), "Monday")):
        project.git("checkout", "-q", *start)
        notes.replace("Tuesday", day)
        project.commit()
    project.git("merge", "other", check=False)
    with opened(project.root) as ui:
        assert "Other branch" in ui.press("enter").screen
        ui.press("w", "enter")
    assert notes.body == "Deploy on Friday.\n"


def test_a_choice_is_never_carried_to_a_conflict_that_only_looks_the_same():
    twin = Conflict("a\n", "b\n", "c\n")
    state = Resolution(Merge((twin, "-\n", twin)))
    state.take("wiki")

    assert state.carried_to(Merge(("+\n", twin, "-\n", twin)))[0].text == "+\nc\n-\nb\n"
    newer, lost = state.carried_to(Merge(("-\n", twin)))
    assert (newer.open, [choice.how for choice in lost]) == (1, ["wiki"])
