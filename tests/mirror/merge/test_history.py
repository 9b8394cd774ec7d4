"""Real merges from the history of public handbooks."""

import re
from collections import Counter

import pytest
from bench.merges import git_merge, load, name, our_merge, outcome

from support.needs import program, shared_data
from wikimem.config.text import bytes_hash

pytestmark = pytest.mark.slow

# Model-labelled verdicts on each clean merge that differs from what the authors committed, by the hash of its text
# without white space. Read a new one with `tests/bench/merges.py --show` before adding it.
SOUND = {
    "the same entries or sections in another order": (
        "65db6b1e34 2b1db66397 18ebb66e6e a77b9efcca 74597e6b3b df545ebd2f 5c5ad6ec73 82c7e51f08 79dd834c04 "
        "cbbe9f45aa 8dda66479e"
    ),
    "the authors dropped a change that one side made": (
        "c6451ed818 69aa4c4f63 0571cc119e f96d0c31c6 14ed6080a9 a439aa53ca 7ef728e4de"
    ),
    "the authors edited further while merging": "2e27a286dc 6c296492f8 521cd40e7a",
}


@pytest.fixture(scope="module")
def merged():
    return [(case, our_merge(case)) for case in load(shared_data("merges", "merges.jsonl.gz"))]


def test_it_settles_three_in_ten_of_gits_conflicts_and_adds_few(merged, tmp_path):
    program("git")
    counts = Counter((git_merge(case, tmp_path) is not None, text is not None) for case, text in merged)
    assert counts[False, True] >= 0.3 * (counts[False, True] + counts[False, False])
    # Two of these five are edits under a heading that the other side changed, which must conflict.
    assert counts[True, False] <= 0.04 * (counts[True, True] + counts[True, False])


def test_every_clean_merge_is_the_authors_own_or_has_been_read(merged):
    read = " ".join(SOUND.values()).split()
    differing = [
        (case, text) for case, text in merged if outcome(text, case["committed"]) in ("reordered", "different")
    ]
    assert [name(case) for case, text in differing if bytes_hash("".join(text.split()).encode())[:10] not in read] == []


def test_no_word_is_rarer_or_commoner_than_the_two_sides_explain(merged):
    for case, text in merged:
        if text is not None:
            texts = case["base"], case["ours"], case["theirs"], text
            base, ours, theirs, result = (Counter(re.findall(r"\w+", version)) for version in texts)
            for word in base | ours | theirs | result:
                explained = ours[word], theirs[word], ours[word] + theirs[word] - base[word]
                assert min(explained) <= result[word] <= max(explained), (name(case), word)
