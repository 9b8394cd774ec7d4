"""Splicing into a markup of nested tags on one line, with entities and spans inside words."""

import html
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.edits import Edit, judge
from wikimem.mirror.pages import Unpushable
from wikimem.mirror.splice.dialect import Dialect, Patch, Span
from wikimem.mirror.splice.prove import splice

MARKUP = re.compile(r"(?P<block></?p>)|(?P<mark></?b>)|(?P<keep><!--.*?-->|<[^>]*>)|(?P<text>&\w+;)")


class Tags(Dialect):
    gap = ""

    def scan(self, source):
        for match in MARKUP.finditer(source):
            yield Span(*match.span(), match.lastgroup, html.unescape(match[0]) if match["text"] else None)

    def text(self, text):
        return html.escape(text)

    def wrap(self, mark, inner):
        return f"<b>{inner}</b>" if mark.kind == "strong" else None

    def block(self, block, cells):
        return f"<p>{cells[0]}</p>" if block.kind == "paragraph" else None

    def extent(self, source, start, end, block):
        return source.rindex("<p>", 0, start), source.index("</p>", end) + 4

    def remove(self, source, blocks):
        yield [Patch(blocks[0].start, blocks[-1].end, "")]


def render(source):
    text = re.sub(r"</?b>", "**", source.replace("</p>", "\n\n").replace("<today/>", "Monday"))
    return html.unescape(re.sub(r"<!--.*?-->|<[^>]*>", "", text)).rstrip() + "\n"


def pushed(source, old, new, render=render):
    markdown = render(source)
    return splice(source, markdown, markdown.replace(old, new), Tags(), render)


@pytest.mark.parametrize(
    ("source", "old", "new", "result"),
    [
        ("<p>Caf&eacute; at 9</p>", "9", "9 & 10", "<p>Caf&eacute; at 9 &amp; 10</p>"),
        ("<p>Caf&eacute; at 9</p>", "Café", "Bar", "<p>Bar at 9</p>"),
        ("<p>Re<span>start it</span></p>", "Restart", "Stop", "<p>Stop<span> it</span></p>"),
        ("<p><!-- port -->port <a port>80</a></p>", "port", "host", "<p><!-- port -->host <a port>80</a></p>"),
        ("<p>a b<!-- why --> c d</p>", "b c ", "", "<p>a <!-- why -->d</p>"),
        ("<p>go</p><p>go</p><p>go on</p>", "go on", "stay on", "<p>go</p><p>go</p><p>stay on</p>"),
        ("<p>One</p><p>Two</p>", "One\n\n", "", "<p>Two</p>"),
        ("<p>One</p><p>Two</p>", "One\n\n", "One\n\n**New**\n\n", "<p>One</p><p><b>New</b></p><p>Two</p>"),
    ],
)
def test_markup_in_and_around_a_word_stays(source, old, new, result):
    assert pushed(source, old, new) == result


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        ("<p>One<!-- why --></p><p>Two</p>", "One\n\n", ""),
        ("<p>Due <today/> at 9</p>", "Monday", "Friday"),
        ("<p>Due <today/> at 9</p>", "Due Monday", "Due"),
        ("<p>A <b>b<!-- why --> c</b></p>", "**b c**", "b c"),
        ("<p>One</p>", "One", "# One"),
    ],
)
def test_an_edit_that_would_lose_hidden_markup_is_refused(source, old, new):
    with pytest.raises(Unpushable):
        pushed(source, old, new)


def test_many_edits_cost_one_render():
    source = "".join(f"<p>Port {number} is open</p>" for number in range(50))
    renders = []

    def counting(candidate):
        renders.append(candidate)
        return render(candidate)

    result = pushed(source, "open", "shut", counting)

    assert renders == [source, result]
    assert result == source.replace("open", "shut")


def test_a_word_is_found_in_a_page_longer_than_one_diff_allows():
    source = "".join(f"<p><today/> {number} {'and so on ' * 100}end</p>" for number in range(520))
    assert pushed(source, " 400 and", " 400 or") == source.replace(" 400 and", " 400 or")


WORDS = st.lists(st.sampled_from(["go", "stop", "80", "é", "&", "-"]), min_size=1, max_size=8)


@given(st.lists(WORDS, min_size=1, max_size=4), st.data())
def test_any_change_of_words_is_accepted_and_keeps_every_comment(paragraphs, data):
    texts = ["<!-- go --> ".join(map(html.escape, words)) for words in paragraphs]
    source = "".join(f"<p>Step {number} {text}</p>" for number, text in enumerate(texts))
    changed = [data.draw(st.one_of(st.just(words), WORDS)) for words in paragraphs]
    new = "\n\n".join(f"Step {number} {' '.join(words)}" for number, words in enumerate(changed)) + "\n"

    result = splice(source, render(source), new, Tags(), render)

    assert render(result) == new
    assert result.count("<!-- go -->") == source.count("<!-- go -->")


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        ("<p>zq<i></i> now<!--x--></p>", "accepted"),
        ("<p>zq now<!--x--></p>", "damaged"),
        ("<p>zq<i></i> now</p>", "damaged"),
        ("<p>zq<i></i> now<!--x--></p><p></p>", "damaged"),
    ],
)
def test_the_judge_notices_any_other_difference(result, verdict):
    assert judge("<p>Caf<i>&eacute;</i> now<!--x--></p>", Edit("", "Café", "zq", ""), lambda _: result) == verdict
