"""A short run, and the stories that once broke a promise. `python tests/simulation` is the long run."""

import pytest

from simulation import planted
from simulation.machine import simulate, story
from simulation.oracle import Broken

pytestmark = pytest.mark.slow

FIRST, SECOND, THIRD = range(3)
"""The teammates."""


@pytest.mark.timeout(900)
def test_a_team_loses_nothing_never_starts_on_stale_text_and_converges():
    assert simulate(1500, 1)["agree"] >= 2


def test_the_base_of_a_git_conflicts_headerless_side_is_not_in_doubt_once_the_wiki_has_answered():
    with story(history=False) as team:
        team.check(THIRD, "no-pull")
        team.edit_page("Runbook", "add", place=0)
        team.check(FIRST)
        team.edit_page("Ports", "add", place=0)
        team.check(FIRST, "no-pull")
        team.check(THIRD, "offline")
        team.share(FIRST)
        team.share(THIRD)
        team.save_old_copy(THIRD, "cheatsheet", age=1, header="none", place=3)
        team.share(THIRD)
        team.save_old_copy(FIRST, "cheatsheet", age=2, header="none", place=None)
        team.check(FIRST, "offline")
        team.delete_state(FIRST)
        team.share(FIRST)
        team.edit_page("Runbook", "remove", place=0)
        team.check(FIRST)


def test_a_held_part_whose_old_text_is_unknown_is_held_and_not_unconfirmed():
    with story(history=False) as team:
        team.edit_page("Ports", "reword", place=0)
        team.check(FIRST)
        team.edit_file(FIRST, "cheatsheet", "reword", place=3)
        team.share(FIRST)
        team.leak("Ports", "add", place=0)
        team.edit_page("Runbook", "add", place=0)
        team.clone_afresh(SECOND)
        team.check(SECOND)


def test_a_part_of_a_base_is_rebuilt_by_the_first_pull_not_the_second():
    with story(history=False) as team:
        team.edit_file(FIRST, "cheatsheet", "add", place=0, keep_header=False)
        team.edit_page("Ports", "reword", place=6)
        team.push(FIRST, "cheatsheet")
        team.reset(SECOND, "cheatsheet")
        team.push(SECOND, "cheatsheet")
        team.revert_page("Ports", back=3)
        team.edit_file(SECOND, "cheatsheet", "reword", place=6)
        team.delete_state(SECOND)
        team.check(SECOND, "twice")


def test_a_line_that_the_wiki_took_back_is_no_edit_of_an_older_base():
    with story(history=False) as team:
        team.edit_page("Rules", "reword", place=4)
        team.edit_page("Rules", "add", place=0)
        team.check(THIRD)
        team.revert_page("Rules", back=2)
        team.edit_file(THIRD, "rules", "remove", place=1, keep_header=False)
        team.check(THIRD)


@pytest.mark.parametrize("history", [True, False])
def test_a_base_whose_text_is_lost_is_not_passed_over_for_a_newer_one(history):
    with story(history=history) as team:
        team.edit_page("Rules", "add", place=0)
        team.check(FIRST)
        team.edit_file(FIRST, "rules", "reword", place=1)
        team.edit_page("Rules", "add", place=0)
        team.delete_state(FIRST)
        team.commit(FIRST)
        team.check(FIRST)
        team.reset(FIRST, "rules")
        team.undo(FIRST, "rules")
        team.switch(FIRST, back=1)
        team.check(FIRST, "twice")


def test_the_first_pull_knows_the_base_of_a_git_conflicts_other_side():
    with story(history=True) as team:
        team.edit_page("Rules", "remove", place=0)
        team.edit_page("Rules", "add", place=0)
        team.check(THIRD)
        team.edit_page("Rules", "remove", place=0)
        team.check(FIRST)
        team.save_old_copy(FIRST, "rules", age=0, header="none", place=0)
        team.delete_state(FIRST)
        team.share(THIRD)
        team.share(FIRST)
        team.check(FIRST, "twice")


@pytest.mark.parametrize("committed", [False, True], ids=["doubted", "excused"])
def test_an_old_copy_from_before_the_state_was_deleted(committed):
    with story(history=False) as team:
        team.edit_page("Rules", "add", place=3)
        team.check(FIRST)
        team.edit_page("Rules", "add", place=0)
        team.check(FIRST)
        team.delete_state(FIRST)
        team.check(FIRST)
        team.commit(FIRST)
        team.outage()
        team.save_old_copy(FIRST, "rules", age=1, header="own", place=None)
        if committed:
            team.commit(FIRST)
        team.check(FIRST)
        team.recover()
        team.check(FIRST)


@pytest.mark.parametrize("history", [True, False])
def test_a_digest_that_a_merge_put_under_a_newer_header_is_behind_on_every_machine(history):
    with story(history=history) as team:
        team.check(FIRST)
        team.edit_file(FIRST, "decisions", "reword", place=0)
        team.edit_page("Log", "add", place=0)
        team.check(SECOND)
        team.digest(SECOND, late=False)
        team.share(SECOND)
        team.share(FIRST, taking="ours")
        team.clone_afresh(THIRD)
        team.check(THIRD, "twice")
        team.check(FIRST, "twice")
        team.check_heir("wired")


def test_a_new_heir_waits_for_a_person_if_the_page_has_a_secret():
    with story(history=False) as team:
        team.leak("Rules", "remove", place=5)
        team.check_heir("wired")
        team.resolve_heir("wired", "rules", "local")
        team.check_heir("wired")


def test_a_change_that_was_taken_back_is_settled_before_a_later_conflict():
    with story(history=True) as team:
        team.edit_page("Rules", "reword", place=0)
        team.edit_page("Rules", "reword", place=4)
        team.edit_file(FIRST, "rules", "reword", place=4)
        team.edit_file(FIRST, "rules", "reword", place=1)
        team.check(SECOND)
        team.share(SECOND)
        team.share(FIRST, taking="ours")
        team.edit_page("Rules", "reword", place=1)
        team.check(FIRST)
        team.resolve(FIRST, "rules", "wiki")
        team.resolve(FIRST, "rules", "wiki")
        team.check(FIRST, "twice")


@pytest.mark.parametrize("how", ["remove", "reword"])
def test_an_old_copy_that_a_clean_merge_mixed_with_an_edit_is_mended_without_a_question(how):
    with story(history=True) as team:
        team.check(FIRST)
        team.edit_page("Rules", how, place=0)
        team.check(FIRST)
        team.share(FIRST)
        team.share(SECOND)
        team.save_old_copy(FIRST, "rules", age=1, header="present", place=None)
        team.edit_file(SECOND, "rules", "add", place=4)
        team.share(SECOND)
        team.share(FIRST)
        team.clone_afresh(THIRD)
        rules = next(file for file in team.check(THIRD, "twice").files if file.name == "rules")
        assert (rules.blocked, " w0 " in rules.body, rules.has("edited")) == (False, False, True)


def test_taking_both_sides_of_a_held_change_rejects_nothing():
    with story(history=False) as team:
        team.check(FIRST)
        team.edit_file(FIRST, "rules", "reword", place=4)
        team.edit_file(FIRST, "rules", "add", place=4)
        team.leak("Rules", "remove", place=5)
        team.check(FIRST)
        team.resolve(FIRST, "rules", "both")
        team.push(FIRST, "rules")


def test_a_merge_with_a_side_whose_base_is_lost_goes_to_a_person():
    with story(history=False) as team:
        team.edit_page("Rules", "reword", place=5)
        team.edit_page("Rules", "reword", place=0)
        team.check(FIRST)
        team.edit_file(FIRST, "rules", "remove", place=0)
        team.share(FIRST)
        team.edit_page("Rules", "add", place=0)
        team.revert_page("Rules", back=3)
        team.edit_page("Rules", "add", place=1)
        team.check(SECOND)
        team.share(SECOND, taking="ours")
        assert not team.check(SECOND).ok
        team.resolve(SECOND, "rules", "wiki")
        assert team.check(SECOND).ok


def test_a_line_that_is_deleted_after_a_pull_was_not_lost_by_the_merge_before_it():
    with story(history=True) as team:
        team.edit_file(FIRST, "rules", "reword", place=0)
        team.share(FIRST)
        team.edit_page("Rules", "reword", place=0)
        team.edit_page("Rules", "add", place=4)
        team.check(SECOND)
        team.share(SECOND)
        team.resolve(SECOND, "rules", "wiki")
        team.reset(SECOND, "rules")
        team.edit_page("Rules", "add", place=1)
        team.check(SECOND)
        team.edit_file(SECOND, "rules", "remove", place=6)
        team.check(SECOND)


def test_settling_a_git_conflict_does_not_accept_what_an_earlier_merge_lost():
    with story(history=True) as team:
        team.edit_file(FIRST, "rules", "reword", place=0)
        team.edit_page("Rules", "add", place=0)
        team.check(SECOND)
        team.share(SECOND)
        team.share(THIRD)
        team.edit_file(FIRST, "rules", "reword", place=5)
        team.share(FIRST, taking="ours")
        team.edit_file(THIRD, "rules", "reword", place=6)
        team.share(THIRD)
        team.resolve(THIRD, "rules", "wiki")
        team.check(THIRD)


def test_an_edit_that_conflicted_with_a_rejected_revision_is_not_pushed():
    with story(history=True) as team:
        team.check(FIRST)
        team.edit_file(FIRST, "rules", "reword", place=0)
        team.edit_file(FIRST, "rules", "add", place=3)
        team.leak("Rules", "reword", place=0)
        team.check(FIRST)
        team.resolve(FIRST, "rules", "local")
        team.push(FIRST, "rules")


def test_an_undo_during_a_question_about_a_merge_survives_the_next_pull():
    with story(history=True) as team:
        team.edit_file(FIRST, "rules", "add", place=0)
        team.check(FIRST)
        team.edit_page("Rules", "reword", place=4)
        team.edit_file(FIRST, "rules", "reword", place=5)
        team.edit_file(FIRST, "rules", "reword", place=0)
        team.edit_page("Rules", "reword", place=0)
        team.check(SECOND)
        team.share(SECOND)
        team.share(FIRST, taking="ours")
        team.edit_page("Rules", "add", place=5)
        team.check(FIRST)
        team.undo(FIRST, "rules")


def test_an_undo_of_a_held_file_whose_base_is_unknown_survives_the_next_pull():
    with story(history=False) as team:
        team.edit_file(FIRST, "rules", "remove", place=1)
        team.leak("Rules", "remove", place=2)
        team.check(FIRST)
        team.resolve(FIRST, "rules", "local")
        team.edit_file(FIRST, "rules", "remove", place=0)
        team.push(FIRST, "rules")
        team.edit_file(FIRST, "rules", "add", place=2)
        team.push(FIRST, "rules", race=4)
        team.undo(FIRST, "rules")
        team.save_old_copy(FIRST, "rules", age=0, header="none", place=0)
        team.undo(FIRST, "rules")


@pytest.mark.parametrize("history", [True, False])
def test_what_is_typed_during_a_merge_did_not_come_from_its_other_side(history):
    with story(history=history) as team:
        team.edit_page("Rules", "add", place=0)
        team.check(SECOND)
        team.edit_file(SECOND, "rules", "reword", place=1)
        team.share(SECOND)
        team.edit_page("Rules", "reword", place=1)
        team.check(FIRST)
        team.share(FIRST)
        team.reset(FIRST, "rules")
        team.edit_page("Rules", "add", place=0)
        team.check(FIRST)
        team.revert_page("Rules", back=1)
        team.check(FIRST)
        team.edit_file(FIRST, "rules", "reword", place=6)
        assert team.check(FIRST).ok


def test_lines_that_accept_both_doubled_do_not_outlive_the_next_git_conflict():
    with story(history=True) as team:
        team.edit_page("Ports", "add", place=3)
        team.check(THIRD)
        team.reformat(FIRST, "cheatsheet")
        team.share(FIRST)
        team.edit_page("Ports", "add", place=4)
        team.edit_page("Ports", "remove", place=3)
        team.check(FIRST)
        team.share(THIRD, taking="both")
        team.share(FIRST)
        assert not any(file.has("edited") for file in team.check(FIRST).files)


def test_a_formatter_does_not_make_an_old_edited_copy_an_edit():
    with story(history=True) as team:
        team.edit_file(FIRST, "rules", "add", place=4)
        team.check(FIRST)
        team.edit_page("Rules", "reword", place=0)
        team.check(FIRST)
        team.save_old_copy(FIRST, "rules", age=1, header="present", place=None)
        team.reformat(FIRST, "rules")
        team.check(FIRST)


def a_conflict_lets_the_wiki_win(team):
    team.edit_file(FIRST, "rules", "reword", place=0)
    team.edit_page("Rules", "reword", place=0)
    team.check(FIRST)


def a_failed_look_confirms(team):
    team.check(FIRST)
    team.outage()
    team.wait(hours=80)
    team.check(FIRST)


def a_lost_header_means_the_newest_base(team):
    team.check(FIRST)
    team.edit_page("Rules", "add", place=0)
    team.check(FIRST)
    team.save_old_copy(FIRST, "rules", age=1, header="none", place=5)
    team.check(FIRST)


def a_git_conflict_keeps_only_our_side(team):
    team.edit_file(FIRST, "rules", "add", place=0)
    team.edit_file(SECOND, "rules", "add", place=0)
    team.share(FIRST)
    team.share(SECOND)
    team.check(SECOND)


def a_replaced_edit_skips_the_history(team):
    team.edit_file(FIRST, "rules", "add", place=0)
    team.reset(FIRST, "rules")


def a_careless_merge_is_an_edit(team):
    team.edit_file(FIRST, "rules", "reword", place=0)
    team.edit_page("Rules", "reword", place=1)
    team.check(SECOND)
    team.share(SECOND)
    team.share(FIRST, taking="ours")
    team.clone_afresh(THIRD)
    team.check(THIRD)


def a_push_sends_formatting(team):
    team.edit_file(FIRST, "rules", "add", place=0)
    team.reformat(FIRST, "rules")
    team.push(FIRST, "rules")


def a_push_takes_back_a_rejected_change(team):
    team.leak("Rules", "reword", place=0)
    team.check(FIRST)
    team.resolve(FIRST, "rules", "local")
    team.push(FIRST, "rules")


def a_deleted_file_is_restored(team):
    team.delete_advice(FIRST)
    team.check(FIRST)


def reading_the_branch_confirms(team):
    team.publish()
    team.stop_publisher()
    team.wait(hours=80)
    team.check_heir("cloud")


def the_publisher_holds_nothing(team):
    team.leak("Rules", "reword", place=0)
    team.publish()


@pytest.mark.parametrize("bug", planted.BUGS, ids=lambda bug: bug.__name__)
def test_the_oracle_objects_to_a_story_only_when_the_bug_is_planted(bug):
    play = globals()[bug.__name__]
    with story(history=True) as team:
        play(team)
    with bug(), story(history=True) as team, pytest.raises(Broken):
        play(team)
