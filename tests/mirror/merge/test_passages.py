"""A conflict is cut into passages that can be decided one by one."""

from itertools import product

import pytest
from bench.merges import load
from hypothesis import given
from hypothesis import strategies as st

from support.needs import shared_data
from wikimem.mirror.merge import Conflict, merge_text
from wikimem.mirror.merge.passages import Passage, passages


def cut(base, local, wiki):
    (conflict,) = merge_text(base, local, wiki).conflicts
    return passages(conflict)


def contested(parts):
    return [part for part in parts if isinstance(part, Passage)]


def taking(parts, *sides):
    chosen = iter(sides * len(parts))
    return "".join(part if isinstance(part, str) else getattr(part, next(chosen)) for part in parts)


@pytest.mark.parametrize(
    "page",
    [
        "We deploy on {} at noon. Nothing else matters. Keep the logs for {} days.\n",
        "- We deploy on {} at noon. Keep the logs for {} days.\n",
        "> We deploy on {} at noon. Keep the logs\n> for {} days.\n",
        "我们每周在{}中午发布新版本。日志最多保留{}天。\n",
    ],
)
def test_each_sentence_is_decided_by_itself(page):
    parts = cut(page.format("Tuesday", 30), page.format("Monday", 35), page.format("Friday", 90))
    assert [("Tuesday" in one.base, "30" in one.base) for one in contested(parts)] == [(True, False), (False, True)]
    assert taking(parts, "wiki", "local") == page.format("Friday", 35)
    assert taking(parts, "local", "wiki") == page.format("Monday", 90)


def test_both_and_the_suggestion_concern_only_the_contested_sentence():
    page = "- Deploy on {} and {}. Ask first.\n"
    parts = cut(page.format("Tuesday", "Thursday"), page.format("Monday", "Thursday"), page.format("Tuesday", "Friday"))
    assert taking(parts, "both") == "- Deploy on Tuesday and Friday. Deploy on Monday and Thursday. Ask first.\n"
    assert taking(parts, "suggestion") == page.format("Monday", "Friday")


def test_other_wrapping_is_no_choice_of_its_own():
    local = "Ask the\nowner. Deploy on Monday at noon. Tell\nthe team. Keep the logs for 35 days.\n"
    wiki = "Ask the owner. Deploy on Friday at noon. Tell the team. Keep the logs for 90 days.\n"
    parts = passages(Conflict("", local, wiki))
    assert taking(parts, "local", "wiki") == local.replace("35", "90")
    assert len(contested(parts)) == 2


@pytest.mark.parametrize(
    ("local", "wiki"),
    [
        ("Back up first. Stop it. Ask Kim. Then migrate.\n", "Stop it. Ask Kim. Back up first. Then migrate.\n"),
        ("Run it now.\n\nSo.\n\n```sh\nmake a\n```\n", "Run it later.\n\nSo.\n\nmake a\n"),
    ],
)
def test_moved_sentences_and_code_blocks_are_decided_whole(local, wiki):
    assert [(part.local, part.wiki) for part in passages(Conflict("Ask.\n", local, wiki))] == [(local, wiki)]


@pytest.mark.parametrize(
    ("base", "page"),
    [
        ("", "The {0} team\n\nIt meets weekly.\n\nAsk the {0} lead.\n"),
        ("To come.\n", "## {0} team\n\nAsk the {0} lead.\n"),
    ],
)
def test_taking_both_of_two_new_sections_keeps_each_in_one_piece(base, page):
    parts = passages(Conflict(base, page.format("PHP"), page.format("web")))
    assert taking(parts, "both") == f"{page.format('web')}\n{page.format('PHP')}"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [("Never.\n", "Ask first. Never.\n"), ("", "Ask first. \n"), ("A.\nB.", "Ask first. A.\nB.\n")],
)
def test_a_typed_text_keeps_the_line_end_of_what_it_replaces(typed, expected):
    shared, passage = cut("Ask first. Go on Tuesday.\n", "Ask first. Go on Monday.\n", "Ask first. Go on Friday.\n")
    assert shared + passage.fitted(typed) == expected


SENTENCES = [f"{start} {end}." for start in ("Ship the api on", "Keep all logs until") for end in ("Monday", "Friday")]
GAPS = [" ", " ", "\n", "\n\n", "\n- ", "\n\n## ", "\n> ", "\n| a | b |\n"]
TEXTS = st.lists(st.tuples(st.sampled_from([*SENTENCES, "Ask Kim.", "No"]), st.sampled_from(GAPS)), max_size=6).map(
    lambda pairs: "".join(map("".join, pairs)) + "\n"
)


def assert_nothing_is_lost(conflict):
    parts = passages(conflict)
    assert (taking(parts, "local"), taking(parts, "wiki")) == (conflict.local, conflict.wiki)
    known = {*conflict.local.split(), *conflict.wiki.split()}
    for sides in product(("local", "wiki", "both"), repeat=2):
        assert set(taking(parts, *sides).split()) <= known or not conflict.local.isascii()
    return parts


@given(TEXTS, TEXTS, TEXTS)
def test_one_side_throughout_is_that_side_and_no_mix_joins_two_words(base, local, wiki):
    assert_nothing_is_lost(Conflict(base, local, wiki))


@pytest.mark.slow
def test_the_same_holds_for_real_conflicts():
    cases = load(shared_data("merges", "merges.jsonl.gz"))
    conflicts = [one for case in cases for one in merge_text(case["base"], case["ours"], case["theirs"]).conflicts]
    assert sum(len(contested(assert_nothing_is_lost(conflict))) > 1 for conflict in conflicts) > 10
