"""One edit against a rearrangement, judged by an oracle that knows each value's subject."""

import pytest
from bench.merge_subjects import SHAPES, compare, total

from support.needs import program

pytestmark = pytest.mark.slow

SEEDS = range(40 * len(SHAPES))


def test_no_edit_changes_its_subject_and_a_third_merge_where_git_goes_wrong():
    program("git")
    counts, wrong = compare(SEEDS)
    assert wrong == []
    assert total(counts, "wikimem", "right") >= len(SEEDS) / 3
    assert all(counts["wikimem", shape, "right"] for shape in SHAPES)
    assert total(counts, "git", "wrong") > 0
