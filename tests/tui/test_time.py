"""Staleness is seen coming, and a failed source is one thing to deal with."""

import pytest

from support.repos import Repo
from support.screens import opened
from wikimem.mirror import status
from wikimem.tui.deadlines import blocks_in

pytestmark = pytest.mark.slow

PAGE = "Owner: @dana\n\nDeploy on {}.\n"


def row(ui, name):
    return next(line for line in ui.lines if f" {name} " in line and line.startswith("│"))


def test_the_demo_has_a_digest_that_is_about_to_block_until_it_is_updated(demo, size):
    with opened(demo.root, size) as ui:
        assert "Next: decisions blocks in 5h unless its digest is updated" in ui.screen
        assert ("!!! 5h" in row(ui, "decisions"), "✗ now" in row(ui, "rules")) == (True, True)
        ui.select("decisions").press("g").type("- No deploys in the freeze.\n").press("ctrl+s")
        assert "!!!" not in ui.screen
    assert demo.file("decisions").body.startswith("- No deploys in the freeze.\n")


def test_the_details_give_max_age_the_next_review_and_recent_changes(demo, size):
    with opened(demo.root, size) as ui:
        details = " ".join(ui.select("cheatsheet").press("4", "z").screen.split())
    for fact in ("max_age 3d", "Changed 2 times in 30 days", "Review in 170d, on 2025-11-19"):
        assert fact in details


def test_the_mark_grows_while_a_source_is_silent_but_not_while_it_answers(project, wiki, later):
    project.link("rules", f"wiki:{wiki.write('Rules', PAGE.format('Tuesday'))}")
    project.set("defaults.max_age", "5d")

    def cell_after(hours):
        later(hours=hours)
        report = status(project.open())
        return blocks_in(report.files[0], report)[0]

    assert cell_after(117.5) == "2h"
    project.ok("check")
    wiki.stop()
    project.ok("check")
    assert [cell_after(hours) for hours in (0.5, 48, 48, 21, 3)] == ["4d", "! 2d", "!! 23h", "!!! 2h", "✗ now"]


def test_a_publisher_that_keeps_up_is_no_cause_for_alarm(tmp_path, wiki, later):
    base = Repo.new(tmp_path / "platform", wiki)
    base.link("rules", f"wiki:{wiki.write('Rules', PAGE.format('Tuesday'))}")
    base.set("publish", "memory")
    base.share()
    base.ok("publish")
    clone = Repo.cloned(base.url, tmp_path / "clone")
    wiki.stop()
    cells = []
    for hours in (1.5, 50):
        later(hours=hours)
        clone.ok("check")
        report = status(clone.open())
        cells.append(blocks_in(report.files[0], report)[0])
    assert cells == ["2d", "!! 20h"]


@pytest.fixture
def eight(project, wiki):
    project.set("files", {f"f{n}": {"from": f"wiki:{wiki.write(f'P{n}', PAGE.format(n))}"} for n in range(8)})
    project.ok("pull")
    return project


def test_a_clean_verdict_names_the_next_deadline(eight, wiki, size):
    with opened(eight.root, size) as ui:
        assert "Next: f0 blocks in 3d if its source falls silent" in ui.screen
        wiki.stop()
        assert "blocks in 3d unless its source answers" in ui.press("R").screen


def test_a_failed_source_is_one_item_and_was_last_reached(eight, wiki, later, size):
    wiki.write("P3", PAGE.format("Friday"))
    wiki.stop()
    later(days=4)
    with opened(eight.root, size) as ui:
        assert "Blocked  by 8 files of wiki (unconfirmed)" in ui.screen
        assert "wiki  last reached 4d ago" in ui.screen
        assert "Review · 1 of 1" in ui.press("r").screen
        assert "f0  last confirmed 4d ago" in ui.screen
        wiki.start()
        assert "All done" in ui.press("enter").screen
    assert eight.file("f3").body == PAGE.format("Friday")
