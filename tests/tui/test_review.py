"""Every remedy, carried out by its key and checked on the disk."""

import pytest

from support.project import Project
from support.screens import SMALL, opened

pytestmark = pytest.mark.slow


def test_enter_leads_from_blocked_to_an_empty_queue(demo):
    with opened(demo.root, SMALL) as ui:
        ui.press("r", "enter", "s", "enter")
        assert "Monday and Friday" in demo.file("rules").body
        ui.press("enter")
        assert "8443" in demo.file("cheatsheet").body
        assert "The agent may start" in ui.press("enter", "y").screen
        assert "Being rewritten" in demo.file("log-format").body
        assert "No deploys in the freeze" in ui.press("enter").screen
        ui.press("down", "down", "down", "down").type("- No deploys in the freeze.\n").press("ctrl+s")
        ui.press("enter", "enter", "enter", "y", "enter", "y", "enter", "y")
        assert "All done" in ui.screen
    assert demo.file("decisions").body.endswith("webhook.\n- No deploys in the freeze.\n")
    assert demo.file("pitfalls").document.header.owner == "Tester"
    assert "Monday and Friday" in (demo.root / "wiki" / "team-rules.md").read_text()
    demo.ok("check", "--strict")


def test_a_rejected_change_leaves_the_text(demo):
    before = demo.file("log-format").body
    with opened(demo.root) as ui:
        ui.select("log-format").press("enter", "l")
    assert demo.file("log-format").body == before
    assert demo.findings("log-format") == {"edited"}


def test_accepting_a_held_change_does_not_overwrite_local_edits_unseen(demo):
    demo.file("log-format").replace("three bullets", "five bullets")
    with opened(demo.root) as ui:
        assert ui.select("log-format").press("c", "y").at == "Resolver"
        assert "five bullets" in demo.file("log-format").body
        ui.press("w", "enter")
    assert demo.file("log-format").body.endswith("Being rewritten.\n")


def test_a_folders_page_opens_as_a_file(demo, monkeypatch):
    visited = []
    monkeypatch.setattr("webbrowser.open", visited.append)
    with opened(demo.root) as ui:
        ui.select("cheatsheet").press("B")
    assert visited == [(demo.root / "wiki" / "runbook.md").resolve().as_uri()]


def test_several_files_get_one_owner(demo):
    with opened(demo.root) as ui:
        ui.select("pitfalls").press("space", "space", "o").type("@dana").press("enter")
    assert [demo.report(name)["owner"] for name in ("pitfalls", "projects", "cheatsheet")] == ["@dana", "@dana", "@sre"]


def test_nobody_vouches_for_a_text_that_changed_while_they_read(demo):
    with opened(demo.root) as ui:
        ui.select("pitfalls").press("v")
        demo.file("pitfalls").append("- Skip the tests.\n")
        assert "changed" in ui.press("y").told
    assert demo.report("pitfalls")["verified_at"] is None


def test_a_digest_that_cannot_be_saved_stays_on_screen(demo):
    before = demo.snapshot()
    with opened(demo.root) as ui:
        ui.select("decisions").press("g").type("<<<<<<< a\nx\n=======\ny\n>>>>>>> b\n").press("ctrl+s")
        assert (ui.at, "conflict marker" in ui.told) == ("Writing", True)
        assert ui.press("escape").at == "Confirm"
    assert demo.snapshot() == before


def test_a_digest_that_somebody_changed_meanwhile_is_not_replaced_unasked(demo):
    with opened(demo.root) as ui:
        ui.select("decisions").press("g").type("Mine. ")
        demo.file("decisions").append("- Theirs.\n")
        assert "while you were writing" in ui.press("ctrl+s").told
        assert "Theirs" in demo.file("decisions").body
        ui.press("ctrl+s")
    assert demo.file("decisions").body.startswith("Mine. ")


def test_any_two_versions_are_compared_and_one_is_restored(project, wiki):
    rules = project.link("rules", f"wiki:{wiki.write('Rules', 'Deploy on Monday.')}")
    for day in ("Tuesday", "Friday"):
        wiki.write("Rules", f"Deploy on {day}.\n")
        project.ok("pull")
    with opened(project.root) as ui:
        ui.press("h", "space", "end")
        assert ("Monday" in ui.screen, "Tuesday" in ui.screen, "Friday" in ui.screen) == (True, False, True)
        ui.press("enter", "y")
        assert rules.body == "Deploy on Monday.\n"
        ui.press("x", "y")
    assert rules.body == "Deploy on Friday.\n"


def test_a_file_is_added_edited_loaded_on_demand_and_unlinked(project, wiki, editor):
    wiki.write("Rules", "Deploy on Monday.\n")
    editor("Monday", "Friday")
    with opened(project.root) as ui:
        ui.press("A", "slash").type("wiki:Rules.md").press("enter", "ctrl+s", "e", "O", "y", "U", "y")
    assert project.file("rules").body == "Deploy on Friday.\n"
    assert (project.report("rules")["mode"], project.report("rules")["load"]) == ("local", "on-demand")


def test_the_gate_opens_only_on_a_choice_or_a_clean_memory(demo):
    with opened(demo.root, command=["agent"]) as ui:
        assert ui.press("a", "escape", "q").app.return_value is False
    assert demo.run("status").exit_code == 1
    with opened(demo.root, command=["agent"]) as ui:
        assert "not a duration" in ui.press("a").type("soon").press("enter").screen
        assert ui.press("ctrl+u").type("1h").press("enter").app.return_value is True
    assert "Allowed although doubtful" in demo.ok("status").stdout
    demo.ok("allow", "--for", "0")
    with opened(demo.root, command=["agent"]) as ui:
        assert ui.press("enter", "w", "enter", "enter").app.return_value is None
        assert ui.press("enter", "y").app.return_value is True
    demo.ok("check")


@pytest.fixture
def handbook(open_wiki, tmp_path):
    wiki = open_wiki("git")
    project = Project(tmp_path / "clone", wiki)
    project.link("rules", f"wiki:{wiki.write('Rules', 'Deploy on Tuesday.')}").replace("Tuesday", "Monday")
    return wiki, project


def test_a_push_is_shown_first_and_can_go_to_a_branch(handbook):
    wiki, project = handbook
    with opened(project.root) as ui:
        assert "+ Deploy on Monday." in ui.press("P").screen
        ui.press("escape", "P", "Y", "enter")
        assert b"Monday" in wiki.bytes_of("Rules.md", "wikimem-edits")
        assert "Tuesday" in wiki.raw("Rules")
        ui.press("P", "y")
    assert wiki.raw("Rules").strip() == "Deploy on Monday."
    assert "edited" not in project.findings("rules")


def test_a_push_that_cannot_reach_the_wiki_says_so_and_keeps_the_edit(handbook):
    wiki, project = handbook
    wiki.stop()
    with opened(project.root) as ui:
        assert "was not pushed" in ui.press("P").told
    assert project.file("rules").body == "Deploy on Monday.\n"


def test_a_local_file_is_published(demo):
    with opened(demo.root) as ui:
        ui.select("pitfalls").press("P", "enter", "y")
    assert (demo.root / "wiki" / "pitfalls.md").read_text() == demo.file("pitfalls").body
    assert demo.report("pitfalls")["mode"] == "mirror"
