"""From the finding `code-drift` to its repair on the wiki."""

import pytest

from support import code
from support.screens import opened

pytestmark = pytest.mark.slow

PAGE = "# Runbook\n\nDeploy with `scripts/deploy.sh`.\n\nSeed with `scripts/seed.py`, then run `scripts/deploy.sh`.\n"


@pytest.fixture
def runbook(project, wiki):
    wiki.write("Runbook", PAGE)
    file = project.link("runbook", "wiki:Runbook")
    project.ok("own", "runbook", "dana")
    project.set("defaults.check_code", "true")
    code.commit(code.begin(project), code.MOVE | {"scripts/seed.py": None})
    return file


def test_the_repair_is_seen_saved_and_pushed(project, wiki, runbook, size):
    mended = PAGE.replace("scripts/deploy.sh", "tools/deploy.sh").replace("scripts/seed.py", "make seed")
    with opened(project.root, size) as ui:
        assert "› Deploy with `scripts/deploy.sh`." in ui.press("r").screen
        assert "left as it is" in ui.press("enter").screen
        ui.press("j", "enter").type("make seed").press("enter")
        assert "Seed with `make seed`" in ui.screen
        assert runbook.body == PAGE

        assert "P sends the edit to the wiki" in ui.press("y").told
        assert (runbook.body, project.findings("runbook")) == (mended, {"edited"})
        assert "All done" in ui.press("enter", "y").screen
    assert project.ok("show", "wiki:Runbook").stdout.endswith(mended)
    assert project.findings("runbook") == set()


def test_a_wrong_successor_is_left_out_and_escape_saves_nothing(project, runbook, size):
    before = project.snapshot()
    with opened(project.root, size) as ui:
        assert ui.press("enter", "escape").at == "Overview"
        assert "Nothing is replaced yet" in ui.press("F", "enter", "down", "enter", "y").told
        assert "tools/deploy.sh" not in ui.screen
    assert project.snapshot() == before


def test_a_text_that_is_right_is_dismissed(project, runbook, size):
    with opened(project.root, size) as ui:
        assert "No longer reported in this repository: scripts/deploy.sh" in ui.press("F", "v").screen
        assert ".dismissed.yaml" in ui.press("y").told
        assert "No lost reference" in ui.press("F").told
    assert "scripts/seed.py" in (project.root / "memory/.dismissed.yaml").read_text()
    assert (runbook.body, project.findings("runbook")) == (PAGE, set())


def test_an_edit_made_meanwhile_is_kept(project, runbook, size):
    with opened(project.root, size) as ui:
        ui.press("F")
        runbook.append("\nMine.\n")
        assert "changed meanwhile" in ui.press("y").told
    assert runbook.body == PAGE + "\nMine.\n"
