"""Seeded one-word edits of a page's Markdown, and a judge of what a push makes of them.

tally = measure(source, markdown, lambda new: splice(source, markdown, new, dialect, render), count=20)
assert not tally["damaged"] and share(tally) >= 0.9
"""

import html
import random
import re
from collections import Counter
from typing import NamedTuple

from wikimem.mirror.pages import Unpushable

# Addresses, tags, entities, fence languages and labels of links and alerts are not words that a reader sees.
_UNSEEN = (
    r"\]\([^)\n]*\)|\]\[[^\]\n]*\]|^ *\[[^\]^\n]+\]:.*|\[[!^][^\]\n]*\]|\w+://\S+|<[^<>\n]+>|&\w+;"
    r"|^[ >]*(?:```|~~~).*"
)
_WORDS = re.compile(rf"{_UNSEEN}|(?<!\w)(?P<word>[^\W\d_]{{3,}})(?!\w)", re.MULTILINE)
_TAG = re.compile(r"<[^<>]*>")


class Edit(NamedTuple):
    text: str
    """The whole Markdown after the edit."""
    word: str
    replacement: str
    line: str


def one_word_edits(markdown, count=10, seed=0):
    """Up to `count` edits, each of one word drawn evenly from all that a reader sees, generated text included."""
    rng = random.Random(seed)
    words = [match for match in _WORDS.finditer(markdown) if match["word"]]
    for match in rng.sample(words, min(count, len(words))):
        replacement = "zq" + "".join(rng.choices("bcdfghklmnp", k=5))
        text = markdown[: match.start()] + replacement + markdown[match.end() :]
        yield Edit(text, match[0], replacement, text.split("\n")[markdown.count("\n", 0, match.start())])


def judge(source, edit, push):
    """`accepted`, `refused` or `damaged`. `push(markdown)` returns the new source or raises `Unpushable`."""
    try:
        result = push(edit.text)
    except Unpushable:
        return "refused"
    return "accepted" if only_that_word(source, result, edit) else "damaged"


def only_that_word(source, result, edit):
    """Whether the word, however it was spelled, is all that left the source, and its replacement all that came.

    A link that showed its target may also gain a label, so long as nothing at all is taken away.
    """
    if result.count(edit.replacement) != 1:
        return False
    head, tail = result.split(edit.replacement)
    if source.startswith(head):
        rest = source[len(head) :]
        # Tags that stood inside the word follow its replacement.
        for size in range(len(edit.word), len(rest) - len(tail) + 400):
            gone = rest[:size]
            if html.unescape(_TAG.sub("", gone)) == edit.word and "".join(_TAG.findall(gone)) + rest[size:] == tail:
                return True
    start = _common(source, result)
    end = _common(source[start:][::-1], result[start:][::-1])
    gone, came = source[start : len(source) - end], iter(result[start : len(result) - end])
    return len(result) - len(source) < 400 and len(gone) < 10 and all(character in came for character in gone)


def _common(a, b):
    return next((n for n, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def measure(source, markdown, push, count=10, seed=0):
    """A `Counter` of verdicts. Add those of several pages with `+`."""
    return Counter(judge(source, edit, push) for edit in one_word_edits(markdown, count, seed))


def share(tally):
    return tally["accepted"] / tally.total()
