import os
import subprocess
import time
from pathlib import Path

import pytest

from support.project import Project
from support.screens import LARGE, SMALL, opened

pytestmark = pytest.mark.slow

FILES = {
    "2025-05-31": "# 2025-05-31\n\n## Facts\n\n- 09:10 The staging port is 5432.\n- 11:40 Builds take six minutes.\n",
    "2025-06-01": (
        "# 2025-06-01\n\n## Plan\n\n- 08:30 Finish the [/] shop checkout.\n\n## Facts\n\n"
        "- 09:15 The staging port is 5433.\n- 09:20 Builds take six minutes.\n"
    ),
    "sessions/2025-05-30-A4F2K9-refactor-auth": (
        "---\nsaved: 2025-05-30 17:00Z\nauthor: kim\n---\n# Refactor auth\n\n## Done\n\n- Split the token check.\n\n"
        "## Next steps\n\n- Delete the old middleware.\n"
    ),
    "shop/decisions": (
        "# Decisions\n\n"
        "- 2025-05-28 10:00Z Cache carts in Postgres. | reason: simpler | links: supersedes B2C3D4 | id: C3D4E5\n"
        "- 2025-05-20 10:00Z Cache carts in Redis. | reason: it is fast | by: kim | id: B2C3D4\n"
    ),
    "shop/tasks": (
        "# Tasks\n\n| Task | Status | Owner | Due |\n|---|---|---|---|\n"
        "| Renew the certificate | doing | kim | 2025-05-29 |\n| Load test checkout | blocked | bo | 2025-06-20 |\n"
    ),
    "billing/pitfalls": "# Pitfalls\n\n- 2025-05-27 14:00Z Invoices round half to even. | id: D4E5F6\n",
}


@pytest.fixture(autouse=True)
def by_words(monkeypatch):
    monkeypatch.setattr("wikimem.agent.search.finding.is_installed", lambda: False)
    monkeypatch.setenv("WIKIMEM_AUTHOR", "kim")


@pytest.fixture
def noted(demo):
    for name, text in FILES.items():
        demo.file(name).write(text)
    return demo


@pytest.fixture
def ui(noted):
    with opened(noted.root) as person:
        yield person.press("m")


def test_it_opens_on_what_is_owed_and_points_at_the_entry(ui):
    assert "Missed 2025-05-29 (kim): Renew the certificate" in ui.screen
    assert "Owner    kim" in ui.screen
    assert "Fix: wikimem mark" in ui.screen
    assert ui.press("escape").at == "Overview"


def test_the_diary_is_newest_first_and_its_text_stays_text(ui):
    assert "Finish the [/] shop checkout." in ui.press("right").screen
    assert "11:40 Builds take six minutes." in ui.press("j").screen
    assert "Split the token check." in ui.click("Summaries").screen


def test_records_and_timelines_go_by_project(ui):
    assert "Invoices" in ui.press("4").screen
    assert "superseded" in ui.screen
    assert "Cache carts" not in ui.press("f").screen
    assert "Invoices" not in ui.press("f").screen
    assert "Timeline · shop" in ui.press("6").screen
    assert "blocker" in ui.screen
    assert "Timeline · billing" in ui.press("f").screen


def test_a_tidy_finding_is_archived_only_once_it_is_accepted(ui, noted):
    old = noted.file("2025-05-31").path
    ui.press("7", "enter", "escape")
    assert old.read_text() == FILES["2025-05-31"]
    ui.press("space", "space", "enter", "y")
    archived = noted.file("archive/2025-05-31").path.read_text()
    for text in ("5432", "six minutes"):
        assert (text in old.read_text(), text in archived) == (False, True)
    assert "Nothing to tidy." in ui.screen


def test_search_previews_the_hit_and_marks_what_is_stale(ui):
    ui.press("slash").type("cached carts").press("enter")
    assert "3› - 2025-05-28" in ui.screen
    assert any("stale" in line and "Redis" in line for line in ui.lines)
    assert "4› - 2025-05-20" in ui.press("j").screen
    assert "Nothing was found" in ui.press("slash", "ctrl+u").type("zebra").press("enter").screen


def test_an_edit_shows_at_once(ui, editor):
    editor("Renew the certificate", "Rotate the key")
    assert "Rotate the key" in ui.press("5", "e").screen
    assert "Renew" not in ui.screen


def test_every_tab_of_a_workspace_without_notes_says_so(project):
    with opened(project.root, SMALL) as ui:
        ui.press("m")
        for text in ("Nothing is owed", "No diary", "wikimem save", "wikimem record", "No open tasks", "No project"):
            assert text in ui.screen
            ui.press("f", "enter", "e", "space", "P", "right")
        assert "Nothing to tidy" in ui.screen
        assert "Notes stay on this machine" in ui.press("enter", "right").screen
        assert not ui.told


def test_the_outbox_is_sent_after_consent(tmp_path, open_wiki):
    from wikimem.agent.notes import add_note

    wiki = open_wiki("git")
    wiki.write("Start", "Hello.\n")
    project = Project(tmp_path / "sharing", wiki)
    project.set("share", "wiki:notes")
    saved = add_note(project.open(), "The walrus is fed at noon.")
    with opened(project.root) as ui:
        assert f"› {saved.path}" in ui.press("m", "8").screen
        assert f"› {saved.path}" in ui.press("P", "escape").screen
        assert "Nothing waits" in ui.press("P", "y").screen
    subprocess.run(["git", "clone", "-q", wiki.url, tmp_path / "clone"], check=True)
    assert "walrus" in next((tmp_path / "clone" / "notes" / "kim").glob("*.md")).read_text()


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="needs a time zone that can be set")
@pytest.mark.parametrize("size", [SMALL, LARGE], ids=["80x24", "160x45"])
def test_each_tab_looks_as_before(noted, size):
    """After a deliberate change, run with WIKIMEM_UPDATE_SNAPSHOTS=1."""
    with opened(noted.root, size) as ui:
        ui.press("m")
        screens = [ui.press(key).screen for key in "1234578"]
        screens.append(ui.press("6", "f").screen)
        screens.append(ui.press("slash").type("cache carts deploy").press("enter").screen)
    path = Path(__file__).parent / "snapshots" / f"notes-{size[0]}x{size[1]}.txt"
    if os.environ.get("WIKIMEM_UPDATE_SNAPSHOTS"):
        path.write_text("\n".join(screens), "utf-8")
    assert "\n".join(screens) == path.read_text("utf-8")


def test_a_record_is_shown_by_its_fields(noted, size):
    with opened(noted.root, size) as ui:
        screen = " ".join(ui.press("m", "4", "f", "f", "enter", "end").screen.split())
    assert "Reason simpler" in screen
    assert "| reason:" not in screen


def test_a_task_is_closed_or_put_off_where_it_is_listed(noted, size):
    def tasks():
        return {task["text"]: (task["status"], task["due"]) for task in noted.ok("tasks", "--json").json["entries"]}

    with opened(noted.root, size) as ui:
        assert "Renew the certificate" in ui.press("m", "greater_than_sign").screen
        assert "✗" in ui.type("whenever").press("enter").screen
        ui.press("ctrl+u", "down", "enter")
        assert tasks()["Renew the certificate"] == ("doing", "2025-06-08")
        assert "Missed" not in ui.screen
        ui.press("5", "D", "escape")
        assert "Renew the certificate" in tasks()
        ui.press("D", "y")
        assert "Renew the certificate" not in tasks()
        assert "No open tasks" in ui.press("asterisk", "D", "y").screen
    assert "| Load test checkout | done " in noted.file("shop/tasks").path.read_text()
