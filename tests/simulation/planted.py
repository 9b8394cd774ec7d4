"""Bugs that the simulation must catch. Each is a patch that lasts for one run."""

import time
from unittest import mock

from wikimem.memory.checkout import Checkout
from wikimem.memory.history import History
from wikimem.mirror import merge, respell
from wikimem.mirror.actions import publish, push
from wikimem.mirror.plan import find_base, git_conflict, undone
from wikimem.mirror.state import publication
from wikimem.mirror.sync import record
from wikimem.mirror.sync.record import update_records


def a_conflict_lets_the_wiki_win():
    real = merge.merge_text
    return mock.patch.object(respell, "merge_text", lambda *texts: merge.Merge((real(*texts).take("wiki"),)))


def a_failed_look_confirms():
    def trusting(records, *arguments, **options):
        return update_records(records, *arguments, **options) | set(records.pages)

    return mock.patch.object(record, "update_records", trusting)


def a_lost_header_means_the_newest_base():
    return mock.patch.object(find_base, "_lost_base", lambda body, parts, evidence: evidence.bases[-1].marks)


def a_git_conflict_keeps_only_our_side():
    return mock.patch.object(git_conflict, "_mirrors", lambda sides, *_: merge.Merge((sides.ours.body,)))


def a_replaced_edit_skips_the_history():
    real = History.add

    def forgetful(history, file, data, why, *arguments, **options):
        if why != "found" or options.get("from_wiki"):
            real(history, file, data, why, *arguments, **options)

    return mock.patch.object(History, "add", forgetful)


def a_careless_merge_is_an_edit():
    return mock.patch.object(undone, "restore_changes", lambda *_: None)


def a_push_sends_formatting():
    return mock.patch.object(push, "own_edits", lambda base, body, rejected: body)


def a_push_takes_back_a_rejected_change():
    real = push.own_edits
    return mock.patch.object(push, "own_edits", lambda base, body, rejected: real(base, body, ""))


def a_deleted_file_is_restored():
    return mock.patch.object(Checkout, "has_deleted", lambda *_: False)


def reading_the_branch_confirms():
    real = publication.PublishedPart.record
    return mock.patch.object(
        publication.PublishedPart, "record", lambda part: real(part)._replace(checked_at=time.time())
    )


def the_publisher_holds_nothing():
    return mock.patch.object(publish, "reasons_to_hold", lambda *_: ())


BUGS = [
    a_conflict_lets_the_wiki_win,
    a_failed_look_confirms,
    a_lost_header_means_the_newest_base,
    a_git_conflict_keeps_only_our_side,
    a_replaced_edit_skips_the_history,
    a_careless_merge_is_an_edit,
    a_push_sends_formatting,
    a_push_takes_back_a_rejected_change,
    a_deleted_file_is_restored,
    reading_the_branch_confirms,
    the_publisher_holds_nothing,
]
