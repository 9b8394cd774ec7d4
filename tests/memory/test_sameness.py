"""When two texts are the same."""

import pytest

from wikimem.memory.sameness import fingerprint, has_fingerprint, same_text

SAME = [
    ("* a\n* b\n", "- a\n\n- b\n"),
    ("* a\n+ b\n", "- a\n- b\n"),
    ("* a\n    * b\n", "- a\n  - b\n"),
    ("1. a\n1. b\n", "1) a\n2) b\n"),
    ("Never *ever* __push__.\n", "Never _ever_ **push**.\n"),
    ("Never push.\n", "**Never** push.\n"),
    ("One two\nthree.\n", "One\ntwo  three.\n"),
    ("Rules:\n=====\ntext\n\n***\n", "# Rules\n\ntext\n\n---\n"),
    ("|a|b|\n|-|-|\n|1|2|\n", "| a   | b   |\n| --- | --- |\n| 1   | 2   |\n"),
    ("See https://example.org/a_b, 2 * 3.\n", "See <https://example.org/a_b>, 2 \\* 3.\n"),
    ("[a](<http://x.example> 'T')\n", '[a](http://x.example "T")\n'),
    ("- [X] done\n", "* [x] done\n"),
    ("~~~sh\nls  \n~~~\n", "```sh\nls\n```\n"),
    ('```json\n{"a":[1,\n2]}\n```\n', '```json\n{ "a": [1, 2] }\n```\n'),
    ("```yaml\na:\n    - 'b'\n```\n", '```yaml\na:\n  - "b"\n```\n'),
]
DIFFERENT = [
    ("Use port 80.\n", "Use port 81.\n"),
    ("Keep x < 3.\n", "Keep x > 3.\n"),
    ("Set it to -1.\n", "Set it to 1.\n"),
    ("Use TLS.\n", "Use tls.\n"),
    ("Push to main.\n", "~~Push to main.~~\n"),
    ("- [ ] done\n", "- [x] done\n"),
    ("- a\n- b\n", "- a\n  - b\n"),
    ("- a\n- b\n", "1. a\n2. b\n"),
    ("1. a\n", "2. a\n"),
    ("- a\n\n  b\n", "- a\n\nb\n"),
    ("# a\n", "## a\n"),
    ("a\n", "> a\n"),
    ("a\nb\n", "a\n\nb\n"),
    ("[a](http://x.example/a-b)\n", "[a](http://x.example/a_b)\n"),
    ("[a]: http://x.example/a-b\n", "[a]: http://x.example/a/b\n"),
    ("Run `rm *a*`.\n", "Run `rm _a_`.\n"),
    ("Run `a  b`.\n", "Run `a b`.\n"),
    ("|a|b|\n|-|-|\n|1||\n", "|a|b|\n|-|-|\n||1|\n"),
    ("|a|\n|-|\n|1|x < 2|\n", "|a|\n|-|\n|1|x > 2|\n"),
    ("```make\na:\n\tb\n```\n", "```make\na:\n b\n```\n"),
    ("```yaml\na:\n  b: c\n```\n", "```yaml\na:\nb: c\n```\n"),
    ("```yaml\na: no\n```\n", "```yaml\na: 'no'\n```\n"),
    ("```yaml\na: b # x < 2\n```\n", "```yaml\na: b # x > 2\n```\n"),
    ('```json\n{"a": "b c"}\n```\n', '```json\n{"a": "bc"}\n```\n'),
    ("> " * 120 + "x < 2\n", "> " * 120 + "x = 2\n"),
]


@pytest.mark.parametrize(("a", "b"), SAME)
def test_formatting_does_not_count(a, b):
    assert same_text(a, b)
    assert has_fingerprint(a, fingerprint(b))


@pytest.mark.parametrize(("a", "b"), DIFFERENT)
def test_structure_words_and_links_count(a, b):
    assert not same_text(a, b)
    assert not has_fingerprint(a, fingerprint(b))


def test_emphasis_can_be_made_to_count_but_its_marks_never_do():
    assert not same_text("Never push.\n", "**Never** push.\n", emphasis=True)
    assert same_text("__Never__ push.\n", "**Never** push.\n", emphasis=True)
