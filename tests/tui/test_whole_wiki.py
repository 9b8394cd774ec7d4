"""Searching and reading pages that no file links, and seeing what a mirror lacks of its page."""

from unittest import mock

import pytest

from support.project import Project
from support.screens import opened
from wikimem.mirror.offline.store import copies

pytestmark = pytest.mark.slow

FILLER = "".join(f"Step {n} is routine.\n\n" for n in range(60))
RUNBOOK = "# Runbook\n\nOwner: dana\n\nSee [the rota](<Rôta two.md#on-call>).\n\n"
RUNBOOK += f"{FILLER}## Roll back\n\nRevert the **zebra** tag.\n"


def with_copy(project, wiki):
    runbook = wiki.write("Runbook", RUNBOOK)
    wiki.write("Rôta two", "## On call\n\nKim is on call.\n")
    project.link("rules", "wiki:" + wiki.write("Rules", "Deploy on Tuesday.\n"))
    project.set("sources.wiki.search", "true")
    return runbook


def test_a_page_is_copied_found_and_read_as_the_wiki_has_it_now(project, wiki, size):
    with_copy(project, wiki)
    before = project.snapshot()
    with opened(project.root, size) as ui:
        assert "no offline copy" in ui.press("slash").type("zebra").press("ctrl+f").screen
        assert "Revert the **zebra** tag" in ui.press("p").screen
        wiki.write("Runbook", RUNBOOK + "\nThen tell support.\n")

        assert "Then tell support." in ui.press("enter").screen
        assert "Revert the zebra tag." in ui.screen
        assert "owner dana" in ui.screen
        assert "Kim is on call." in ui.press("enter", "enter").screen, ui.told
        assert ui.press("escape", "escape").at == "NotesScreen"
    assert "Runbook.md" in {entry.name for entry in copies(project.open())[0].entries()}
    assert project.snapshot() == before


def test_an_address_is_read_and_a_silent_wiki_is_named(project, wiki, size):
    name = with_copy(project, wiki)
    project.ok("pull")
    with opened(project.root, size) as ui:
        assert "cannot be read" in ui.press("ctrl+f").type("wiki:Nowhere").press("enter", "enter").told
        wiki.stop()
        ui.press("slash", "ctrl+u").type(f"wiki:{name}#Roll back").press("enter", "enter")
        assert "This is the offline copy" in ui.screen
        assert "Revert the zebra tag." in ui.screen
        assert "routine" not in ui.screen


def test_a_private_wiki_is_copied_only_after_a_yes(open_wiki, tmp_path, size):
    wiki = open_wiki("confluence")
    project = Project(tmp_path / "private", wiki)
    with_copy(project, wiki)
    with opened(project.root, size) as ui:
        assert "Keep an offline copy of wiki" in ui.press("ctrl+f", "escape", "p").screen, ui.told
        ui.press("escape")
        assert not any(copy.entries() for copy in copies(project.open()))
        ui.press("p", "y")
    assert len(copies(project.open())[0].entries()) == 3


def test_a_gap_is_shown_and_opened_without_being_a_finding(project, wiki, size):
    wiki.write("Limits", "Owner: dana\n\nThe limits:\n\n{% include missing.md %}\n\nAsk before raising one.\n")
    project.link("limits", "wiki:Limits")
    [gap] = project.report("limits")["gaps"]
    before = project.snapshot()
    with opened(project.root, size) as ui, mock.patch("webbrowser.open") as browser:
        assert "✓ ok, 1 gap" in ui.screen
        assert any(f"{gap['line']} " in line and gap["what"] in line for line in ui.press("G").lines)
        ui.press("enter")
    assert browser.call_args.args[0].endswith("/Limits.md")
    assert project.snapshot() == before
