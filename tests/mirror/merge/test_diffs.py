import difflib
import random

import pytest

from wikimem.mirror.diffs import distance, opcodes, unified, word_diff, words


def test_opcodes_cover_both_sides_in_order():
    for seed in range(500):
        chance = random.Random(seed)
        letters = [str(n) for n in range(chance.choice([2, 5, 50]))]
        a, b = (chance.choices(letters, k=chance.randrange(40)) for _ in range(2))
        at = (0, 0)
        for tag, i, i_end, j, j_end in opcodes(a, b):
            assert (i, j) == at
            assert (tag == "equal") == (a[i:i_end] == b[j:j_end])
            assert (tag == "insert", tag == "delete") == (i == i_end, j == j_end)
            at = i_end, j_end
        assert at == (len(a), len(b))


@pytest.mark.parametrize(
    "word", ["8080", "3.11.7", "don't", "cafe\u0301", "हिन्दी", "👍🏽", "🇺🇦", "👩‍💻", "Привет", "日"]
)
def test_a_word_is_never_cut(word):
    assert words(f"({word} {word})\n") == ["(", word, " ", word, ")", "\n"]


def test_a_word_diff_gives_back_both_texts():
    for seed in range(300):
        chance = random.Random(seed)
        old, new = ("".join(chance.choices("ab 1.\n\r日\u0301\u200d", k=chance.randrange(40))) for _ in range(2))
        pieces = word_diff(old, new)
        assert "".join(text for sign, text in pieces if sign <= 0) == old
        assert "".join(text for sign, text in pieces if sign >= 0) == new


def test_a_word_diff_shows_whole_words():
    assert word_diff("Port 8080 now\n", "Port 8081 now\n") == [(0, "Port "), (-1, "8080"), (1, "8081"), (0, " now\n")]


def test_distance_counts_words_and_not_spacing():
    assert distance("a b c\n", "a  b\nc\n") == 0
    assert distance("a b c\n", "a x c d\n") == 3


@pytest.mark.parametrize("context", [0, 2])
def test_unified_hunks_are_the_standard_ones(context):
    old = [f"{n}\n" for n in range(30)]
    new = ["top\n", *old[:5], "five\n", *old[6:9], *old[10:29]]
    standard = list(difflib.unified_diff(old, new, n=context))[2:]
    assert unified("".join(old), "".join(new), context=context) == "".join(standard)
    assert unified("same\n", "same\n") == ""
