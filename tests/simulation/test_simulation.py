"""A short run. `python tests/simulation` is the long one."""

import pytest

from simulation import planted
from simulation.machine import replay, simulate
from simulation.oracle import Broken

STORIES = {
    planted.a_conflict_lets_the_wiki_win: [
        ("edit_file", 0, "rules", "reword", 0),
        ("edit_page", "Rules", "reword", 0),
        ("check", 0),
    ],
    planted.a_failed_look_confirms: [("check", 0), ("outage",), ("wait", 80), ("check", 0)],
    planted.a_lost_header_means_the_newest_base: [
        ("check", 0),
        ("edit_page", "Rules", "add", 0),
        ("check", 0),
        ("save_old_copy", 0, "rules", 1, "none", 5),
        ("check", 0),
    ],
    planted.a_git_conflict_keeps_only_our_side: [
        ("edit_file", 0, "rules", "add", 0),
        ("edit_file", 1, "rules", "add", 0),
        ("share", 0),
        ("share", 1),
        ("check", 1),
    ],
    planted.a_replaced_edit_skips_the_history: [("edit_file", 0, "rules", "add", 0), ("reset", 0, "rules")],
}


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_team_loses_nothing_never_starts_on_stale_text_and_converges():
    assert simulate(1500, 1)["agree"] >= 2


def test_the_base_of_a_git_conflicts_headerless_side_is_not_in_doubt_once_the_wiki_has_answered():
    story = [
        *(("check", 2, "no-pull"), ("edit_page", "Runbook", "add", 0), ("check", 0), ("edit_page", "Ports", "add", 0)),
        *(("check", 0, "no-pull"), ("check", 2, "offline"), ("share", 0), ("share", 2)),
        *(("save_old_copy", 2, "cheatsheet", 1, "none", 3), ("share", 2)),
        *(("save_old_copy", 0, "cheatsheet", 2, "none", None), ("check", 0, "offline"), ("delete_state", 0)),
        *(("share", 0), ("edit_page", "Runbook", "remove", 0), ("check", 0)),
    ]
    assert replay(False, story) is None


def test_a_part_of_a_base_is_rebuilt_by_the_first_pull_not_the_second():
    story = [
        *(("edit_file", 0, "cheatsheet", "add", 0, False), ("edit_page", "Ports", "reword", 6)),
        *(("push", 0, "cheatsheet"), ("reset", 1, "cheatsheet"), ("push", 1, "cheatsheet")),
        *(("revert_page", "Ports", 3), ("edit_file", 1, "cheatsheet", "reword", 6), ("delete_state", 1)),
        ("check", 1, "twice"),
    ]
    assert replay(False, story) is None


def test_a_line_that_the_wiki_took_back_is_no_edit_of_an_older_base():
    story = [
        *(("edit_page", "Rules", "reword", 4), ("edit_page", "Rules", "add", 0), ("check", 2)),
        *(("revert_page", "Rules", 2), ("edit_file", 2, "rules", "remove", 1, False), ("check", 2)),
    ]
    assert replay(False, story) is None


@pytest.mark.parametrize("history", [True, False])
def test_a_base_whose_text_is_lost_is_not_passed_over_for_a_newer_one(history):
    story = [
        *(("edit_page", "Rules", "add", 0), ("check", 0), ("edit_file", 0, "rules", "reword", 1)),
        *(("edit_page", "Rules", "add", 0), ("delete_state", 0), ("commit", 0), ("check", 0)),
        *(("reset", 0, "rules"), ("undo", 0, "rules"), ("switch", 0, 1), ("check", 0, "twice")),
    ]
    assert replay(history, story) is None


def test_the_first_pull_knows_the_base_of_a_git_conflicts_other_side():
    story = [
        *(("edit_page", "Rules", "remove", 0), ("edit_page", "Rules", "add", 0), ("check", 2)),
        *(("edit_page", "Rules", "remove", 0), ("check", 0), ("save_old_copy", 0, "rules", 0, "none", 0)),
        *(("delete_state", 0), ("share", 2), ("share", 0), ("check", 0, "twice")),
    ]
    assert replay(True, story) is None


@pytest.mark.parametrize("last", [[], [("commit", 0)]], ids=["doubted", "excused"])
def test_an_old_copy_from_before_the_state_was_deleted(last):
    story = [
        *(("edit_page", "Rules", "add", 3), ("check", 0), ("edit_page", "Rules", "add", 0), ("check", 0)),
        *(("delete_state", 0), ("check", 0), ("commit", 0), ("outage",)),
        *(("save_old_copy", 0, "rules", 1, "own", None), *last, ("check", 0), ("recover",), ("check", 0)),
    ]
    assert replay(False, story) is None


@pytest.mark.parametrize("bug", planted.BUGS, ids=lambda bug: bug.__name__)
def test_the_oracle_objects_to_a_story_only_when_the_bug_is_planted(bug):
    assert replay(True, STORIES[bug]) is None
    with bug():
        assert isinstance(replay(True, STORIES[bug]).error, Broken)
