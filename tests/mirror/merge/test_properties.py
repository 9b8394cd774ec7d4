"""Random pages and edits. Every word is unique, so a lost, repeated or revived one can be traced."""

import copy
import itertools
import random
import re
import textwrap
from collections import Counter

import pytest

from wikimem.mirror.merge import merge_text

pytestmark = pytest.mark.slow

SEEDS = range(1500)


class Author:
    """A page is a list of (kind, entries); an entry is a list of sentences or cells, each a list of words."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = itertools.count()

    def some(self, make, most):
        return [make() for _ in range(self.random.randint(1, most))]

    def word(self):
        return f"W{next(self.numbers)}"

    def sentence(self):
        return self.some(self.word, 6)

    def entry(self, kind):
        return [self.sentence() for _ in range(3)] if kind == "table" else self.some(self.sentence, 3)

    def block(self):
        kind = self.random.choice(["prose", "prose", "list", "steps", "table", "code", "heading"])
        return kind, self.some(lambda: self.entry(kind), 4)

    def edited(self, page):
        page = copy.deepcopy(page)
        for _ in range(self.random.randint(1, 3)):
            kind, entries = self.random.choice(page)
            entry = self.random.choice(entries)
            levels = [
                (page, self.block),
                (entries, lambda kind=kind: self.entry(kind)),
                (self.random.choice(entry), self.word),
            ]
            items, make = self.random.choice(levels + [(entry, self.sentence)] * (kind != "table"))
            at = self.random.randrange(len(items))
            action = self.random.choice(["insert", "insert", "replace", "delete", "move"])
            old = items.pop(at) if action != "insert" and (action != "delete" or len(items) > 1) else None
            if action == "move":
                items.insert(self.random.randint(0, len(items)), old)
            elif action != "delete":
                items.insert(at + (action == "insert" and self.random.random() < 0.5), make())
        return page

    def written(self, page):
        width = self.random.choice([30, 1000, 1000])
        blocks = []
        for kind, entries in page:
            texts = [" ".join(" ".join(words) + "." for words in entry) for entry in entries]
            rows = ["| " + " | ".join(map(" ".join, entry)) + " |" for entry in entries]
            shapes = {
                "prose": "\n\n".join(textwrap.fill(text, width) for text in texts),
                "list": "\n".join(textwrap.fill("- " + text, width, subsequent_indent="  ") for text in texts),
                "steps": "\n".join(f"{n}. {text}" for n, text in enumerate(texts, 1)),
                "table": "\n".join(["| a | b | c |", "|---|---|---|", *rows]),
                "code": "\n".join(["```", *texts, "```"]),
                "heading": "\n\n".join("## " + text for text in texts),
            }
            blocks.append(shapes[kind])
        return "\n\n".join(blocks) + "\n"


def versions(seed):
    author = Author(seed)
    page = author.some(author.block, 5)
    return [author.written(version) for version in (page, author.edited(page), author.edited(page))]


def words(text):
    return re.findall(r"W\d+", text)


def homes(text):
    """The kind of block that each word is in, as a Markdown parser sees it."""
    from markdown_it import MarkdownIt

    found, parents = {}, []
    for token in MarkdownIt().enable("table").parse(text):
        if token.nesting:
            parents = [*parents, token.tag] if token.nesting > 0 else parents[:-1]
        found |= dict.fromkeys(words(token.content), (*parents, token.type))
    return found


@pytest.fixture(scope="module")
def merges():
    return [(seed, *texts, merge_text(*texts)) for seed in SEEDS for texts in [versions(seed)]]


def test_the_sample_has_many_of_both_outcomes(merges):
    assert 0.2 < sum(bool(merge.conflicts) for *_, merge in merges) / len(merges) < 0.6


def test_a_clean_merge_loses_repeats_and_revives_no_word(merges):
    for seed, *texts, merge in merges:
        if not merge.conflicts:
            base, local, wiki = (set(words(text)) for text in texts)
            assert Counter(words(merge.text)) == Counter((local & wiki) | ((local | wiki) - base)), seed


def test_a_clean_merge_keeps_each_word_in_its_kind_of_block(merges):
    for seed, _, local, wiki, merge in merges[:500]:
        if not merge.conflicts:
            ours, theirs = homes(local), homes(wiki)
            assert all(home in (ours.get(word), theirs.get(word)) for word, home in homes(merge.text).items()), seed


def test_taking_a_side_keeps_all_that_it_wrote_and_all_that_both_kept_once(merges):
    for seed, *texts, merge in merges:
        base, local, wiki = (set(words(text)) for text in texts)
        for side, own in (("local", local), ("wiki", wiki)):
            taken = Counter(words(merge.take(side)))
            assert (own - base) | (local & wiki) <= taken.keys(), seed
            assert max(taken.values(), default=1) == 1, seed
        assert (local | wiki) - base <= set(words(merge.take("both"))), seed


def test_a_choice_decides_only_contested_whole_lines(merges):
    for seed, *_, merge in merges:
        settled = [chunk if isinstance(chunk, str) else "\0\n" for chunk in merge.chunks]
        assert merge.settle(["\0\n"] * len(merge.conflicts)) == "".join(settled), seed
        for conflict in merge.conflicts:
            assert conflict.local != conflict.wiki, seed
            assert all(text[-1:] in ("", "\n") for text in (conflict.base, conflict.local, conflict.wiki)), seed


def test_an_unchanged_side_gives_the_other_side(merges):
    for _, base, local, wiki, _ in merges:
        assert merge_text(base, local, base).chunks == merge_text(base, local, local).chunks == (local,)
        assert merge_text(base, base, wiki).chunks == (wiki,)


def test_whether_edits_conflict_does_not_depend_on_who_made_them(merges):
    for seed, base, local, wiki, merge in merges[:500]:
        assert bool(merge_text(base, wiki, local).conflicts) == bool(merge.conflicts), seed


def test_any_scraps_of_markup_merge_without_losing_a_new_word():
    scraps = [
        "\n",
        "\n",
        "\n\n",
        " ",
        "    ",
        "- ",
        "1. ",
        "> ",
        "```",
        "|",
        "|-|",
        "# ",
        ". ",
        "。",
        "[a]: ",
        "---",
        "\r",
        "\t",
        "`",
    ]
    scraps += ["a", "B", "\\", "\xa0", "\u2028", "<p>", "[ ]", ":"]
    for seed in range(3000):
        chance = random.Random(seed)
        base = chance.choices(scraps, k=chance.randint(0, 25))
        sides = []
        for word in ("LOCAL", "WIKI"):
            side = base.copy()
            for new in (chance.choices(scraps, k=2), [word]):
                at = chance.randint(0, len(side))
                side[at : at + chance.randint(0, 2)] = new
            sides.append("".join(side))
        merge = merge_text("".join(base), *sides)
        assert merge.take("local").count("LOCAL") == merge.take("wiki").count("WIKI") == 1, seed
