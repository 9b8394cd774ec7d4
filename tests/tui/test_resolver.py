"""Choices are made one by one, and written once."""

import pytest

from support.project import Project
from support.screens import LARGE, SMALL, opened
from wikimem.mirror.merge import Conflict, Merge
from wikimem.tui.resolution import Resolution

pytestmark = pytest.mark.slow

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


def contest(project, wiki, page, base, local, theirs):
    """Return a file in which each value of `base` was changed to two different ones."""
    file = project.link("rules", f"wiki:{wiki.write('Rules', page.format(*base))}")
    file.replace(page.format(*base), page.format(*local))
    wiki.write("Rules", page.format(*theirs))
    return file


def panes_with(ui, word):
    """The panes in which `word` is on screen."""
    regions = {pane.id: pane.content_region for pane in ui.app.screen.query("Viewer") if pane.display}
    lines = ui.lines
    return {
        name for name, at in regions.items() if any(word in line[at.x : at.right] for line in lines[at.y : at.bottom])
    }


def test_each_pane_opens_at_the_contested_words_and_returns_there_after_a_resize(project, wiki, size):
    clause = "and after the checks are green, "
    page = "Filler.\n\n" * 60 + f"We deploy {clause * 150}on {{}}, {clause * 150}and never else.\n"
    rules = contest(project, wiki, page, ["Tuesday"], ["Monday"], ["Friday"])
    with opened(project.root, size) as ui:
        ui.press("c")
        for other in (size, SMALL, (80, 50), LARGE, (160, 24), (100, 30)):
            ui.resize(other)
            seen = [panes_with(ui, day) for day in ("Friday", "Monday", "Tuesday")]
            assert seen == [{"wiki"}, {"local", "result"}, {"base"}], ui.screen
        assert panes_with(ui.press("w"), "Friday") == {"wiki", "result"}
        ui.press("enter")
    assert rules.body == page.format("Friday")


PARAGRAPH = "We deploy on {} at noon. Every change needs {} good reviews. Ask first. Keep all logs for {} days.\n"


@pytest.fixture
def paragraph(project, wiki):
    return contest(project, wiki, PARAGRAPH, ["Tuesday", 2, 30], ["Monday", 3, 35], ["Friday", 4, 90])


def test_a_paragraph_is_decided_sentence_by_sentence(project, paragraph, size):
    with opened(project.root, size) as ui:
        assert "conflict 1 of 3" in ui.press("c").screen
        ui.press("w", "l", "e", "home").type("Always: ").press("ctrl+s", "enter")
    assert paragraph.body == PARAGRAPH.format("Friday", 3, 35).replace("Keep", "Always: Keep")


def test_the_list_leads_to_a_conflict_and_one_side_is_taken_for_the_rest(project, paragraph, size):
    with opened(project.root, size) as ui:
        assert any("? open" in line and "90 days" in line and "35 days" in line for line in ui.press("c", "C").lines)
        assert "conflict 2 of 3" in ui.press("down", "enter").screen
        assert "all decided" in ui.press("l", "L").screen
        assert "2 conflicts to decide" in ui.press("u").screen
        assert "✓ local" in ui.press("W", "C").screen
        ui.press("escape", "enter")
    assert paragraph.body == PARAGRAPH.format("Friday", 3, 90)


def test_the_list_shows_every_contested_word_of_a_sentence(project, wiki, size):
    page = "We deploy on {} and {}, unless the build is red.\n"
    contest(project, wiki, page, ["Tuesday", "Sunday"], ["Monday", "Thursday"], ["Wednesday", "Friday"])
    with opened(project.root, size) as ui:
        [row] = [line for line in ui.press("c", "C").lines if "? open" in line]
        assert ("Wednesday and Friday" in row, "Monday and Thursday" in row) == (True, True)


def test_the_result_of_both_is_seen_before_moving_on(project, wiki, size):
    page = "Deploy on {}.\n\n" + "Filler.\n\n" * 60 + "Keep logs for {} days.\n"
    rules = contest(project, wiki, page, ["Tuesday", 30], ["Monday", 35], ["Friday", 90])
    with opened(project.root, size) as ui:
        assert "conflict 1 of 2" in ui.press("c", "b").screen
        assert "result" in panes_with(ui, "Friday") & panes_with(ui, "Monday")
        assert "conflict 2 of 2" in ui.press("enter").screen
        ui.press("w", "enter")
    assert rules.body == "Deploy on Friday.\n\n" + page.format("Monday", 90)


def test_the_editor_shows_both_sides_and_only_the_text_above_them_is_used(project, paragraph, size, editor):
    drafts = project.root / ".wikimem" / "edits"
    with opened(project.root, size) as ui:
        editor("Friday", "Saturday")
        assert "Only the text above" in ui.press("c", "E").told
        (draft,) = [path.read_text() for path in drafts.iterdir()]
        assert "Wiki:\nWe deploy on Saturday at noon.\n\nLocal:\nWe deploy on Monday at noon.\n" in draft
        assert "3 conflicts to decide" in ui.screen
        editor("Monday", "Sunday")
        ui.press("E", "W", "enter")
    assert paragraph.body == PARAGRAPH.format("Sunday", 4, 90)
