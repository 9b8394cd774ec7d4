import re
from html import escape
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from wikimem.config.dates import parse_date
from wikimem.config.errors import InputError
from wikimem.memory.secrets import find_secrets, redact
from wikimem.mirror.convert.clean import finish, without_controls
from wikimem.mirror.convert.code import BLOCK, SPAN, fenced, mask
from wikimem.mirror.convert.header import split_header
from wikimem.mirror.convert.html import html_to_markdown, web_page
from wikimem.mirror.convert.links import destination
from wikimem.mirror.convert.markdown import convert_markdown
from wikimem.mirror.convert.sections import headings, outline, replace_section, section
from wikimem.mirror.convert.tree import Element
from wikimem.mirror.sources.http.stand_ins import looks_like_error, looks_like_sign_in
from wikimem.mirror.sources.tree.owners import inherited_owner

pytestmark = pytest.mark.slow


def soup(pieces, size=30):
    return st.lists(st.sampled_from(pieces), max_size=size).map("".join)


MARKS = [*"\\`*_[]()<>&~|#!-+=:. ", "a", "b", "1", "amp;", "  ", "я"]
PIECES = [
    *MARKS,
    *(
        "\n",
        "\n\n",
        "\r",
        "\t",
        "    ",
        "\0",
        "\u202e",
        "\u200e",
        "\ud800",
        "\ufdd0",
        "```",
        "---\n",
        "+++\n",
        "- ",
        "# ",
    ),
    *(
        "<!--",
        "-->",
        "<script>",
        "</script>",
        "<div hidden>",
        "</div>",
        "<b>",
        "</b>",
        '<a href="//[x">',
        "</a>",
        "<br>",
    ),
    *(
        "<table>",
        "</table>",
        "<tr>",
        "<td rowspan=0>",
        "<th colspan=3>",
        "<ul>",
        "<li>",
        "<pre>",
        "</pre>",
        "<sup>",
        "&#0;",
    ),
    *("{%", "%}", "{{<", ">}}", "{{", "}}", "<%=", "%>", "%%", "[[", "]]", "](", "raw", "include ", '"', "'", "<Tab "),
    *("@a/b", "owner: ", "title: ", "review_in: ", "2026-01-31", "[x]: y", "[x]"),
]
many = settings(max_examples=300)


@many
@given(soup(PIECES), st.sampled_from(["a.md", "a.mdx", "a.html.erb"]))
def test_any_text_converts_the_same_each_time_to_finished_markdown(source, path):
    for convert in (
        finish,
        lambda text: convert_markdown(text, path=path, link=str, include=lambda _: text).text,
        lambda text: web_page(text, "https://example.org/").text,
    ):
        text = convert(source)
        assert text == convert(source) == finish(text)
        assert text.encode().decode() == text
    assert len(outline(source, max_lines=5).splitlines()) <= 5
    assert {looks_like_error(source), looks_like_sign_in(source)} <= {True, False}
    assert find_secrets(redact(source)) == []


@many
@given(soup(MARKS, 12), st.sampled_from(["<p>{}</p>", "<ul><li>{}</li></ul>", "<h2>{}</h2>", "<table><tr><th>{}<th>z"]))
def test_text_in_html_renders_as_that_same_text(text, frame):
    markdown = html_to_markdown(frame.format(escape(text)), base_url=None)
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    inline = next((token.children for token in tokens if token.type == "inline"), [])
    assert {token.type for token in inline} <= {"text"}
    assert "".join(token.content for token in inline) == " ".join(text.split())


BLOCKS = [
    "# A\n",
    "## B\n",
    "## C\n",
    "### D\n",
    "\nE\n---\n",
    "\n",
    "\n",
    "See [x].\n",
    "[x]: /x\n",
    "```\n# F\n```\n",
]


@many
@given(soup(BLOCKS, 12))
def test_replacing_a_section_is_the_inverse_of_cutting_it(text):
    for heading in headings(text):
        cut = section(text, heading.title)
        assert replace_section(text, heading.title, cut) == text
        if heading.title in "ABCD":
            new = cut.replace("\n", "\nNew.\n\n", 1).rstrip() + "\n"
            assert section(replace_section(text, heading.title, new), heading.title).split() == new.split()


@given(soup([*"0123456789-/.:T+ ", "2026", "0000", "Jan", "pm", "Z"], 14))
def test_any_text_is_a_date_or_is_refused(text):
    try:
        assert parse_date(text).utcoffset().total_seconds() == 0
    except InputError as error:
        assert error.fix.startswith("Write")


@given(soup([*"*/[]\\!?#- \n:", "**", "a", " @x", "approvers", "filters"]))
def test_any_owner_file_gives_an_owner_or_none(text):
    found = inherited_owner("a/a.md", lambda _: text)
    assert found is None or found[0].strip()


@pytest.mark.parametrize(
    ("convert", "unit", "times", "limit"),
    [
        (convert_markdown, "a", 6_000_000, "5 MiB"),
        (convert_markdown, "a\n", 200_000, "lines"),
        (convert_markdown, "[", 200_000, "marks"),
        (web_page, "<div>", 10_000, "nested"),
        (web_page, "<blockquote>" * 100 + "word " * 100_000, 1, "level of nesting"),
        (web_page, "<br>", 60_000, "elements"),
        (web_page, "<table><tr><td colspan=1000 rowspan=0>a<td>" + "<tr>" * 500, 1, "cells"),
        (web_page, "&amp;", 500_000, "attributes and entities"),
        (web_page, "*a", 200_000, "must escape"),
        (convert_markdown, "<h2>a</h2>\n", 2001, "2,000 tables, lists and headings"),
        (finish, "<!" * 8 + "<!-- -->" + "-- -->" * 8, 1, "nested deeper than the limit"),
        (convert_markdown, "<blockquote>\n" * 200 + "<ul>" * 200 + "</ul>" * 200, 1, "150 nested"),
    ],
    ids=range(12),
)
def test_input_past_a_limit_is_refused_by_name(convert, unit, times, limit):
    with pytest.raises(InputError, match=limit):
        convert(unit * times, *(["https://example.org/"] if convert is web_page else []))


@pytest.mark.parametrize("opening", ["<b>", "<ul><li>", "<table><tr><td>x<td>", "<blockquote>", "<sup>", "<dl><dt>"])
def test_nesting_up_to_the_limit_converts(opening):
    depth = 147 // min(opening.count("<"), 3)
    assert "core" in web_page(opening * depth + "core", "https://example.org/").text


@pytest.mark.parametrize("opening", ['<div class="nav">', "<form>", "<sup>", '<b class="sr-only">', "<header>"])
def test_a_deep_page_is_not_read_again_at_each_level(opening, monkeypatch):
    walk, steps = Element.walk, count()
    monkeypatch.setattr(Element, "walk", lambda self: (node for node in walk(self) if next(steps) >= 0))
    web_page(opening * 100 + "<i></i>" * 5000 + "core", "https://example.org/")
    assert next(steps) < 20 * 5000


@given(soup(["---\n", "+++\n", "...\n", "\n", "title", "owner", ": ", " = ", "- ", "  ", *"[]{}&*#@'\"\t", "a"]))
def test_any_header_leaves_the_end_of_the_page_as_its_body(source):
    fields, body = split_header(source + "\nLast line.\n")
    assert (source + "\nLast line.\n").endswith(body) and body.endswith("Last line.\n")
    assert all(key == key.lower() for key in fields)


@given(soup(PIECES))
def test_a_mask_keeps_every_position_and_hides_only_code(source):
    text = without_controls(source)
    assert all(shown in (real, BLOCK, SPAN) for real, shown in zip(text, mask(text), strict=True))
    assert mask(text).count("\n") == text.count("\n")


@given(soup([*"`\n a~", "```", "````"]).filter(str.strip))
def test_any_code_comes_back_from_its_fence(code):
    assert [token.content for token in MarkdownIt().parse(fenced(code, "sh"))] == [code + "\n"]


@given(soup([*'()<> "\\|`?&=#/a%[]\n', "https://", "javascript:", "sig=1"], 12))
def test_any_link_target_stays_one_link(url):
    if target := destination(url, "https://example.org/"):
        [paragraph] = MarkdownIt().parseInline(f"[a]({target})")
        assert [token.type for token in paragraph.children] == ["link_open", "text", "link_close"]


BLOCK_FRAMES = [
    *(f"<{tag}>{{}}</{tag}>" for tag in ("div", "p", "blockquote", "h2", "pre", "details")),
    *("<ul><li>{}</li></ul>", "<ol><li>{}</li></ol>", '<div class="note">{}</div>', "<dl><dt>{}</dt></dl>"),
    *("<table><tr><td>{}</td><td>-</td></tr></table>", " {}<br>", " {} <hr>"),
]
INLINE_FRAMES = [" <b>{}</b> ", " <i>{}</i> ", ' <a href="/">{}</a> ', " <code>{}</code> ", " <span>{}</span> "]
trees = st.recursive(
    st.sampled_from(["<div>W</div>", " W ", "<p>W</p>", "<pre>W\nW</pre>"]),
    lambda inner: st.builds(
        lambda frame, parts: frame.format("".join(parts)),
        st.sampled_from(BLOCK_FRAMES + INLINE_FRAMES),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=8,
)


@many
@given(st.lists(trees, max_size=3).map("".join))
def test_any_nesting_keeps_each_word_in_order_and_leaks_no_markup(html):
    numbers = count()
    html = re.sub("W", lambda _: f"w{next(numbers)}", html)
    rendered = MarkdownIt().enable("table").render(html_to_markdown(html, base_url=None))
    shown = re.sub(r"<[^>]*>|\d+\. |[-;◦]", " ", rendered.replace("&gt;", "!"))
    assert shown.split() == re.findall(r"w\d+", html)
