import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.edits import measure, share
from wikimem.mirror.convert.markdown import convert_markdown
from wikimem.mirror.pages import Unpushable
from wikimem.mirror.splice.blocks import parse, same_document
from wikimem.mirror.splice.markdown import MARKDOWN, Markdown
from wikimem.mirror.splice.prove import splice

SOURCE = """\
# Deploys <!-- owner: dana -->

Deploy on **Tuesday** after<!-- not before --> the [review](review.md) at the caf&eacute;.

* Build the image
* Push it{% mark %}
    * to `staging` first
* [ ] Tell Kim

| Service | Port |
|---------|------|
| api     | 80   |
| web     |      |

```sh
make build
make push
```

Ask in the channel.
"""


def render(source):
    source = re.sub(r" ?<!--.*?-->|\{%.*?%\}", "", source)
    return source.replace("](review.md", "](https://wiki.example/review").replace("&eacute;", "é")


class ByWords(Markdown):
    verbatim = False


@pytest.fixture(params=[MARKDOWN, ByWords()], ids=["lines", "words"])
def push(request):
    def push(old, new):
        markdown = render(SOURCE)
        assert old in markdown
        return splice(SOURCE, markdown, markdown.replace(old, new, 1), request.param, render)

    return push


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Tuesday", "Friday"),
        ("**Tuesday**", "Tuesday"),
        ("**Tuesday**", "*any day*"),
        (" **Tuesday**", ""),
        ("Deploy on", "Never deploy on"),
        ("Deploys", "Releases"),
        ("[review]", "[second review]"),
        ("staging", "staging --force"),
        ("80", "81"),
        ("[ ]", "[x]"),
        ("the image", "the [image](https://example.org/)"),
        ("* Build the image\n", ""),
        ("* Build the image\n", "* Test\n* Build the image\n"),
        ("* Build the image\n", "* Build the image\n* Sign it\n"),
        ("first\n", "first\n    * then live\n"),
        ("| api     | 80   |\n", ""),
        ("| api     | 80   |\n", "| api     | 80   |\n| db | 5432 |\n"),
        ("make build\n", "make build\n  make test\n"),
        ("make build\n", ""),
        ("make push\n", "make push\nmake tag\n"),
        ("```sh\nmake build\nmake push\n```\n\n", ""),
        ("Ask in", "## Help\n\nRead this.\n\nAsk in"),
        ("channel.\n", "channel.\n\n- Or call.\n"),
        ("\nAsk in the channel.\n", ""),
        ("Ask in", "### Ask in"),
    ],
)
def test_only_the_edit_reaches_the_source(push, old, new):
    assert push(old, new) == SOURCE.replace(old, new, 1)


def test_an_empty_cell_can_be_filled(push):
    assert push("|      |", "| 443  |") == SOURCE.replace("|      |", "| 443  |")


def test_a_comment_inside_replaced_words_survives(push):
    result = push("after the", "before")
    assert "<!-- not before -->" in result
    assert same_document(render(result), render(SOURCE).replace("after the", "before"))


def test_a_line_that_hides_a_tag_is_not_deleted(push):
    with pytest.raises(Unpushable) as refusal:
        push("* Push it\n    * to `staging` first\n", "")
    assert refusal.value.line == "* Push it"


def test_spelling_alone_changes_nothing():
    markdown = render(SOURCE)
    respelled = markdown.replace("* ", "- ").replace("*- ", "** ").replace("     |", " |")
    assert splice(SOURCE, markdown, respelled, ByWords(), render) == SOURCE


def test_every_word_can_be_edited():
    markdown = render(SOURCE)
    tally = measure(SOURCE, markdown, lambda new: splice(SOURCE, markdown, new, ByWords(), render), count=100)
    assert share(tally) == 1


SITE = """\
---
title: "Release rules"
layout: page
---

Read the [runbook](ops/runbook.md) first.

- Ask [the desk]({% page "/desk/" %}) for keys.
- Then deploy.
"""


def site(source):
    return convert_markdown(
        source, path="rules.md", link=lambda target: f"https://site.example/{target.lstrip('/')}"
    ).text


@pytest.mark.parametrize(
    ("old", "new", "was", "now"),
    [
        ("Release", "Deploy", "Release", "Deploy"),
        ("rules\n", "rules\n\nMind these.\n", "Read the", "Mind these.\n\nRead the"),
        ("Read the", "## Read the", "Read the", "## Read the"),
        (r"(\[runbook\S+)", r"**\1**", "[runbook](ops/runbook.md)", "[**runbook**](ops/runbook.md)"),
        ("- Ask", "1. Ask", "- Ask", "1. Ask"),
        ("- Ask.*\n", "", '- Ask [the desk]({% page "/desk/" %}) for keys.\n', ""),
    ],
)
def test_a_site_s_header_and_link_targets_keep_their_spelling(old, new, was, now):
    markdown = site(SITE)
    assert splice(SITE, markdown, re.sub(old, new, markdown), MARKDOWN, site) == SITE.replace(was, now)


@pytest.mark.parametrize("box", ["\\[ ]", "[x\\]", "&#91;x]"])
def test_escaped_brackets_are_text_and_no_checkbox(box):
    [item] = parse(f"- {box} Tell Kim\n")
    assert (item.task, item.text[0], item.text[2:]) == (None, "[", "] Tell Kim")


SCRAPS = [*"*_`[]()<>|#\\& \n", "**", "```", "- ", "1. ", "> ", "[ ] ", "<!--", "-->", "{%", "%}", "\n\n", "word"]


@given(st.integers(0, 300), st.integers(0, 30), st.lists(st.sampled_from(SCRAPS), max_size=5).map("".join))
def test_any_edit_is_proved_or_refused_by_line(at, size, typed):
    old = render(SOURCE)
    new = old[:at] + typed + old[at + size :]
    for dialect in (MARKDOWN, ByWords()):
        try:
            assert same_document(render(splice(SOURCE, old, new, dialect, render)), new)
        except Unpushable as refusal:
            assert refusal.line in (old + "\n" + new).split("\n")
