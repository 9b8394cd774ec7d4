"""Adding and relinking files in the picker. Its use in the wizard is in test_wizard.py."""

import re
import threading

import pytest

from support.project import Project
from support.repos import Repo
from support.screens import opened
from wikimem.mirror import status
from wikimem.mirror.sources.folder.source import Folder

pytestmark = pytest.mark.slow

STEPS = "Tag the commit, wait for the green build, and then ask the captain to press the button before noon.\n"
MONEY = "Expenses go to the finance team with a receipt, at the latest by the end of the month.\n"
RUNBOOK = (
    f"# Runbook\n\nRead on.\n\n## Money\n\n{MONEY}\n## Deploy\n\n{STEPS}\n### Undo\n\nRevert it.\n\n"
    "## Ports\n\nUse 8080.\n"
)


def metered(ui):
    return int(re.search(r"(\d+) of \d+ tokens at a start", ui.screen)[1])


def loaded(project):
    return sum(file.tokens for file in status(project.open()).files if file.loaded)


def row(ui, text):
    return next(line for line in ui.lines if re.search(rf"\[.\] .*{text}", line))


def test_words_find_a_page_while_they_are_typed_and_its_headings_are_ticked(project, wiki, size):
    wiki.write("Runbook", RUNBOOK)
    wiki.write("Zebra", "Stripes.\n")
    project.link("animals", "wiki:Zebra")
    project.ok("link", "index", "--mode", "pointer")
    with opened(project.root, size) as ui:
        assert "already in" in row(ui.press("A").select("wiki:Zebra"), "Zebra")
        assert "Zebra" not in ui.press("slash", *"capta").screen
        assert "Read on." in ui.screen
        ui.press("enter", "right").select("wiki:Runbook.md#Ports").press("space").select("wiki:Runbook.md#Deploy")
        assert ("Tag the commit" in ui.screen, "Expenses" in ui.screen) == (True, False)
        assert "[·]" in row(ui.press("space"), "Undo")
        promised = metered(ui.press("e").type("ops").press("enter"))
        assert ui.press("ctrl+s").at == "Overview"
    assert project.report("ops")["from"] == ["wiki:Runbook.md#Deploy", "wiki:Runbook.md#Ports"]
    assert project.file("ops").body == RUNBOOK[RUNBOOK.index("## Deploy") :]
    assert loaded(project) == promised


@pytest.mark.parametrize(
    ("ticks", "refs"),
    [(["#Undo", "#Deploy"], ["#Deploy"]), (["", "#Ports"], ["#Ports"]), (["#Ports", "#Money", "", ""], [""])],
)
def test_no_text_is_ticked_twice(project, wiki, ticks, refs):
    wiki.write("Runbook", RUNBOOK)
    with opened(project.root) as ui:
        ui.press("A", "right")
        for tick in ticks:
            ui.select(f"wiki:Runbook.md{tick}").press("space")
        ui.press("ctrl+s")
    assert project.report("cheatsheet")["from"] == [f"wiki:Runbook.md{ref}" for ref in refs]


@pytest.mark.parametrize(
    ("keys", "mode", "load"), [("", "mirror", "start"), ("O", "digest", "start"), ("OO", "mirror", "on-demand")]
)
def test_the_meter_shows_what_a_start_loads_and_warns_past_the_budget(project, wiki, size, keys, mode, load):
    project.link("rules", f"wiki:{wiki.write('Rules', STEPS)}")
    wiki.write("Long", f"# Long\n\n## Money\n\n{MONEY * 40}")
    project.set("budget", "500")
    with opened(project.root, size) as ui:
        assert "Past the budget, and not loaded: long" in ui.press("A").select("wiki:Long.md").press("space").screen
        assert ("Past the budget" in ui.press(*keys).screen) == (not keys)
        promised = metered(ui)
        ui.press("ctrl+s")
    assert (project.report("long")["mode"], project.report("long")["load"]) == (mode, load)
    assert loaded(project) == promised


def test_a_lost_section_gets_the_likely_heading_and_the_other_parts_stay_single(project, wiki, size):
    wiki.write(
        "Runbook", f"## Money\n\n{MONEY}\n## Deploy\n\n{STEPS}\n## Release\n\nOn Tuesdays.\n\n## Ports\n\n8080\n"
    )
    sheet = project.link("sheet", "wiki:Runbook#Deploy", "wiki:Runbook#Ports")
    wiki.write("Runbook", f"## Money\n\n{MONEY}\n## Release\n\nOn Tuesdays.\n\n{STEPS}\n## Ports\n\n8080\n")
    with opened(project.root, size) as ui:
        assert "wiki:Runbook#Deploy is gone" in ui.press("enter").screen
        assert re.search(r"› +\[x\].*Release.*\d+% like", row(ui, "Release"))
        assert ui.screen.count("▾ Runbook") + ui.screen.count("▸ Runbook") == 1
        promised = metered(ui)
        assert "The agent may start" in ui.press("ctrl+s").screen
    assert project.report("sheet")["from"] == ["wiki:Runbook#Release", "wiki:Runbook#Ports"]
    assert sheet.body == f"## Release\n\nOn Tuesdays.\n\n{STEPS}\n## Ports\n\n8080\n"
    assert loaded(project) == promised


def test_for_a_lost_page_the_one_with_its_text_comes_first(project, wiki, size):
    wiki.write("Deploy", f"# Deploy\n\n{STEPS}")
    wiki.write(
        "About deploy", "# About deploy\n\nA captain, a button, a commit, a build: green before noon, we press.\n"
    )
    rules = project.link("rules", "wiki:Deploy.md")
    wiki.write("Runbook", RUNBOOK)
    wiki.delete("Deploy")
    with opened(project.root, size) as ui:
        assert "Runbook" in row(ui.press("enter"), "")
        ui.press("ctrl+s")
    assert project.report("rules")["from"] == ["wiki:Runbook.md#Deploy"]
    assert STEPS in rules.body and MONEY not in rules.body


@pytest.fixture
def sheet(project, wiki):
    """Its first page is gone, and so is that page's text."""
    wiki.write("Deploy", STEPS)
    wiki.write("Ports", "The api is on 8080.\n")
    sheet = project.link("sheet", "wiki:Ports.md", "wiki:Deploy.md")
    wiki.delete("Ports")
    wiki.write("Network", "Everything moved to 8443.\n")
    return sheet


def test_a_page_that_is_searched_for_takes_the_place_of_the_lost_one(project, sheet, size):
    with opened(project.root, size) as ui:
        assert "Tick what takes its place" in ui.press("enter").screen
        assert "cannot be read" in ui.press("slash").type("wiki:Nowhere.md").press("enter").told
        assert "The agent may start" in ui.press("ctrl+u").type("netw").press("enter", "space", "ctrl+s").screen
    assert project.report("sheet")["from"] == ["wiki:Network.md", "wiki:Deploy.md"]
    assert sheet.body == f"Everything moved to 8443.\n\n{STEPS}"


def test_a_lost_page_is_only_dropped_after_a_yes(project, sheet, size):
    with opened(project.root, size) as ui:
        assert ui.press("enter", "ctrl+s", "escape").at == "Picker"
        assert "8080" in sheet.body
        ui.press("ctrl+s", "y")
    assert (project.report("sheet")["from"], sheet.body) == (["wiki:Deploy.md"], STEPS)


def test_leaving_asks_about_ticks_and_writes_nothing(project, wiki, size):
    wiki.write("Runbook", RUNBOOK)
    before = project.snapshot()
    with opened(project.root, size) as ui:
        assert "at least one" in ui.press("A", "ctrl+s").told
        assert ui.press("escape").at == "Overview"
        assert "not saved" in ui.press("A", "space", "escape").screen
        assert ui.press("y").at == "Overview"
    assert project.snapshot() == before


def test_a_workspace_without_a_wiki_gets_one_from_a_pasted_path(tmp_path, wiki, size):
    wiki.write("Runbook", RUNBOOK)
    (project := Project(tmp_path / "new")).ok("init")
    with opened(project.root, size) as ui:
        ui.press("A").type(f"{wiki.url}/Runbook.md#ports").press("enter", "ctrl+s")
    assert project.file("runbook").body == "## Ports\n\nUse 8080.\n"


def test_a_save_that_is_typed_ahead_waits_for_the_ticks_before_it(project, wiki, monkeypatch):
    wiki.write("Runbook", RUNBOOK)
    wiki.write("Zebra", "Stripes.\n")
    answers, fetch = threading.Event(), Folder.fetch
    with opened(project.root) as ui:
        ui.press("A", "space", "slash")
        wiki.write("Gnu", "Horns.\n")
        monkeypatch.setattr(Folder, "fetch", lambda *arguments: answers.wait(60) and fetch(*arguments))
        ui.press(*"gnu", "enter", wait=False).sees("Gnu").press("space", "ctrl+s", wait=False)
        ui.until(lambda: len(ui.app.jobs.waiting_flows) == 3)
        assert not project.open().files()
        answers.set()
        assert ui.settle().at == "Overview"
    assert (project.file("gnu").body, len(project.open().files())) == ("Horns.\n", 2)


def test_a_wiki_that_fails_is_named_and_the_files_links_still_show(project, wiki, size):
    project.link("rules", f"wiki:{wiki.write('Rules', STEPS)}")
    with opened(project.root, size) as ui:
        project.set("sources.notes", {"kind": "folder", "url": "../nowhere"})
        ui.press("R", "K")
        assert "nowhere" in next(line for line in ui.lines if "✗" in line)
        assert "[x]" in row(ui, "Rules")


def test_an_heir_adds_and_relinks_from_its_bases_wiki(tmp_path, wiki):
    wiki.write("Runbook", RUNBOOK)
    base = Repo.new(tmp_path / "platform", wiki)
    base.link("sheet", "wiki:Runbook.md#Money")
    base.file("pitfalls").write("The cache lies.\n")
    base.share()
    heir = Repo.new(tmp_path / "service").extend(base.url)
    heir.ok("pull")
    with opened(heir.root) as ui:
        ui.select("sheet").press("K").select("wiki:Runbook.md#Ports").press("space", "ctrl+s")
        ui.press("A", "right").select("wiki:Runbook.md#Undo").press("space", "e").type("undo").press("enter")
        promised = metered(ui)
        ui.press("ctrl+s")
    assert heir.file("sheet").body == f"## Money\n\n{MONEY}\n## Ports\n\nUse 8080.\n"
    assert (heir.file("undo").body, loaded(heir)) == ("### Undo\n\nRevert it.\n", promised)
    assert "kind: folder" not in heir.settings.read_text()


def test_adding_proposes_the_pages_that_no_file_has_yet(project, wiki):
    project.link("rules", f"wiki:{wiki.write('Team rules', STEPS)}")
    wiki.write("Zebra", "Stripes.\n")
    with opened(project.root) as ui:
        assert re.search(r"› +\[ \].*Zebra.*one of the wiki's main pages", row(ui.press("A"), ""))
