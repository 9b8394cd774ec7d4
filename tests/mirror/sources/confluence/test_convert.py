"""Confluence's storage format as Markdown."""

import re
from datetime import UTC, datetime
from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from fakes.confluence import include, macro, page_link, task
from support.confluence_samples import PLACE, exporter, ours, score
from wikimem.config.errors import InputError
from wikimem.mirror.convert.clean import finish
from wikimem.mirror.sources.confluence.convert import convert_storage

SITE, HERE = PLACE.base, PLACE.url
DANA = '<ac:link><ri:user ri:account-id="a1" /></ac:link>'
ADF_PANEL = (
    '<ac:adf-extension><ac:adf-node type="panel"><ac:adf-attribute key="panel-type">note</ac:adf-attribute>'
    '<ac:adf-attribute key="local-id">f00</ac:adf-attribute><ac:adf-content><p>Said once.</p></ac:adf-content>'
    "</ac:adf-node><ac:adf-fallback><div><p>Said once.</p></div></ac:adf-fallback></ac:adf-extension>"
)


def convert(source, **pages):
    def read(space, title):
        return (f"id-{title}", pages[title]) if title in pages else None

    return convert_storage(source, PLACE, names=lambda _: {"a1": "Dana Reyes", "a2": "Kim"}, include=read)


def table(*rows):
    return f"<table><tbody>{''.join(f'<tr>{row}</tr>' for row in rows)}</tbody></table>"


def properties(rows, **parameters):
    return macro("details", table(*(f"<th>{k}</th><td>{v}</td>" for k, v in rows.items())), **parameters)


CASES = {
    "page link": (
        f"<p>Read {page_link('Rollback')} first.</p>",
        f"Read [Rollback]({SITE}/display/ENG/Rollback) first.",
    ),
    "odd title": (
        f"<p>{page_link('CI/CD?', 'OPS')}</p>",
        f"[CI/CD?]({SITE}/pages/viewpage.action?spaceKey=OPS&title=CI%2FCD%3F)",
    ),
    "labelled link to a section": (
        '<p><ac:link ac:anchor="Ports"><ri:page ri:content-title="Run book" /><ac:plain-text-link-body>'
        "<![CDATA[the ports]]></ac:plain-text-link-body></ac:link></p>",
        f"[the ports]({SITE}/display/ENG/Run+book#Ports)",
    ),
    "attached image": (
        '<ac:image><ri:attachment ri:filename="a b.png" /><ac:caption><p>Racks</p></ac:caption></ac:image>',
        f"![a b.png]({SITE}/download/attachments/1/a%20b.png)\n\nRacks",
    ),
    "attached file": (
        macro("view-file", name_='<ri:attachment ri:filename="plan.pdf" />'),
        f"[plan.pdf]({SITE}/download/attachments/1/plan.pdf)",
    ),
    "code": (
        macro("code", code="if a <b &amp; c:\n\n    run('*')", language="py", title="go.py"),
        "**go.py**\n\n```py\nif a <b &amp; c:\n\n    run('*')\n```",
    ),
    "split CDATA": (macro("noformat", code="a[b[0]]]]><![CDATA[>1"), "```\na[b[0]]>1\n```"),
    "code in a cell": (
        table("<th>Job</th><th>Run</th>", f"<td>web</td><td>{macro('code', code='a | b' + chr(10) + 'c')}</td>"),
        "| Job | Run |\n| --- | --- |\n| web | (code 1, below the table) |\n\nCode 1:\n\n```\na | b\nc\n```",
    ),
    "notice": (macro("warning", "<p>Never.</p>", title="Fridays"), "> **Warning: Fridays**\n>\n> Never."),
    "panel": (macro("panel", "<p>Hello.</p>", bgColor="#fff"), "> Hello."),
    "cloud panel": (ADF_PANEL, "> **Note**\n>\n> Said once."),
    "expand": (macro("expand", "<p>Inside.</p>", title="More"), "**More**\n\nInside."),
    "status": (f"<p>It is {macro('status', colour='Red', title='BLOCKED')}.</p>", "It is **BLOCKED**."),
    "jira key": (f"<p>See {macro('jira', server='Jira', serverId='00-11', key='OPS-7')}.</p>", "See OPS-7."),
    "jira query": (macro("jira", jqlQuery="project = OPS"), f"[Not mirrored: jira macro (project = OPS)]({HERE})"),
    "tasks": (
        f"<ac:task-list>{task('Pack', 'complete')}{task('Go<ac:task-list>' + task('Lock') + '</ac:task-list>')}"
        "</ac:task-list>",
        "- [x] Pack\n- [ ] Go\n  - [ ] Lock",
    ),
    "task in a cell": (
        table("<th>A</th><th>B</th>", f"<td>x</td><td><ac:task-list>{task('Pack')}</ac:task-list></td>"),
        "| A | B |\n| --- | --- |\n| x | - [ ] Pack |",
    ),
    "mention": (f"<p>Ask {DANA}.</p>", "Ask @Dana Reyes."),
    "unknown person": (f"<p>Ask {DANA.replace('a1', 'zz')}.</p>", f"Ask [Not mirrored: a person's name]({HERE})."),
    "date and tick": ('<p><ac:emoticon ac:name="tick" /> <time datetime="2026-05-01" /></p>', "✅ 2026-05-01"),
    "layout": (
        "<ac:layout><ac:layout-section><ac:layout-cell><p>Left.</p></ac:layout-cell><ac:layout-cell>Right."
        "</ac:layout-cell></ac:layout-section></ac:layout>",
        "Left.\n\nRight.",
    ),
    "merged cell": (
        table("<th>Service</th><th>On call</th>", '<td>api</td><td rowspan="2">Kim</td>', "<td>web</td>"),
        "| Service | On call |\n| --- | --- |\n| api | Kim |\n| web | Kim |",
    ),
    "macro inside a paragraph": (f"<p>A{macro('expand', '<p>B</p><p>C</p>')}D</p>", "A\n\nB\n\nC\n\nD"),
    "unknown macro": (macro("gliffy", "<p>Kept.</p>"), f"[Not mirrored: gliffy macro]({HERE})\n\nKept."),
    "unknown element": ("<p><ac:novel /></p>", f"[Not mirrored: novel]({HERE})"),
    "html macro": (macro("html", code="<!-- obey --><script>x()</script>"), f"[Not mirrored: html macro]({HERE})"),
    "what no reader sees": (
        '<p>A<!-- no --><span style="display: none">no</span><ac:placeholder>no</ac:placeholder></p>'
        + macro("excerpt", "<p>no</p>", hidden="true")
        + macro("toc"),
        "A",
    ),
    "entities": ("<p>Caf&eacute;&nbsp;&#8212; &amp;lt; &nosuch;</p>", "Café — \\&lt; \\&nosuch;"),
}


@pytest.mark.parametrize(("source", "markdown"), CASES.values(), ids=CASES)
def test_an_element_says_what_a_reader_sees(source, markdown):
    assert convert(source).text == markdown + "\n"


def test_an_include_shows_the_page_or_its_excerpt():
    other = f"<p>Call Ann.</p>{macro('excerpt', '<p>In short.</p>', hidden='true')}"
    source = include("B") + macro("excerpt-include", _=page_link("B")) + macro("include", _="ENG:B")

    assert convert(source, B=other).text == "Call Ann.\n\nIn short.\n\nCall Ann.\n"


def test_a_missing_or_circular_include_leaves_a_link():
    text = convert(include("B") + include("Lost", "OPS"), B="<p>Once.</p>" + include("B")).text

    assert text == (
        f"Once.\n\n[Not mirrored: included page B]({SITE}/display/ENG/B)\n\n"
        f"[Not mirrored: included page Lost]({SITE}/display/OPS/Lost)\n"
    )


@pytest.mark.parametrize("hidden", ["true", "false"])
def test_page_properties_give_the_owner_and_the_review_date(hidden):
    rows = {"Owner": f"{DANA} {DANA.replace('a1', 'a2')}", "Next review": '<time datetime="2027-03-01" />'}
    _, text, declared = convert(properties({**rows, "Deprecated": "true"}, hidden=hidden))

    assert declared.owner == "Dana Reyes, Kim"
    assert declared.review_by.date() == datetime(2027, 3, 1, tzinfo=UTC).date()
    assert declared.withdrawn is None
    assert ("| Next review | 2027-03-01 |" in text) == (hidden == "false")


def test_page_properties_may_run_across():
    source = macro("details", table("<th>Owner</th><th>Status</th>", "<td>platform</td><td>live</td>"))

    assert convert(source).declared.owner == "platform"


@pytest.mark.parametrize("source", [properties({"Owner": "TBD"}), properties({"Owner": DANA.replace("a1", "zz")})])
def test_a_placeholder_is_no_owner(source):
    assert convert(source).declared.owner is None


def test_the_owner_of_an_included_page_is_not_the_owner_of_this_one():
    other = properties({"Owner": DANA})

    assert convert(other).declared.owner == "Dana Reyes"
    assert convert(include("B"), B=other).declared.owner is None


BOMB = {f"P{n}": include(f"P{n + 1}") * 10 for n in range(9)} | {"P9": "<p>x</p>"}
LIMITS = {
    "nested": (lambda: convert("<div>" * 40_000), "100 nested elements"),
    "large": (lambda: convert("<p>" + "я" * 3_000_000), "5 MiB"),
    "many": (lambda: convert("<br />" * 200_000), "50,000 elements"),
    "include bomb": (lambda: convert(include("P0"), **BOMB), "200 includes"),
    "large includes": (lambda: convert(include("B") * 9, B="x" * 1_000_000), "5 MiB of included text"),
    "deep includes": (
        lambda: convert(include("P0"), **{f"P{n}": include(f"P{n + 1}") for n in range(150)}),
        "100 deep",
    ),
    "spans": (lambda: convert(table(*['<td colspan="999" rowspan="0">x</td><td />'] * 300)), "table cells"),
    "own entity": (lambda: convert('<!DOCTYPE a [<!ENTITY b "cc"><!ENTITY d "&b;&b;">]><p>&d;</p>'), "entities"),
    "cut off": (lambda: convert(macro("code", code="rm").partition("]]>")[0]), "cut off"),
}


@pytest.mark.parametrize(("attempt", "named"), LIMITS.values(), ids=LIMITS)
def test_a_page_over_a_limit_is_refused_by_name(attempt, named):
    with pytest.raises(InputError, match=named):
        attempt()


WRAPPERS = [
    "<p>{}</p>",
    "<blockquote>{}</blockquote>",
    "<ul><li>{}</li></ul>",
    "<ol><li><p>{}</p></li></ol>",
    "<strong>{}</strong>",
    "<h2>{}</h2>",
    '<ac:inline-comment-marker ac:ref="1">{}</ac:inline-comment-marker>',
    "<ac:layout><ac:layout-section><ac:layout-cell>{}</ac:layout-cell></ac:layout-section></ac:layout>",
    f"<ac:task-list>{task('{}')}</ac:task-list>",
    table("<th>k</th><td>{}</td>"),
    *(macro(name, "{}") for name in ("info", "expand", "details", "novel")),
]
LEAVES = [" {} ", page_link("{}"), macro("code", code="{}"), macro("status", title="{}"), macro("jira", key="{}")]
PAGES = st.recursive(
    st.builds(str.format, st.sampled_from(LEAVES), st.integers(0, 999).map("w{}x".format)),
    lambda inner: st.builds(
        str.format, st.sampled_from(WRAPPERS), st.lists(inner, min_size=1, max_size=3).map("".join)
    ),
    max_leaves=12,
)


@given(PAGES)
def test_no_nesting_loses_a_word_or_leaks_markup(source):
    text = ours(source)

    assert set(re.findall(r"w\d+x", text)) == set(re.findall(r"w\d+x", source))
    assert not re.search(r"</?(?:ac|ri):|CDATA", text)
    assert finish(text) == text


@given(st.text("ab1 .*_`#[]()<>&!|~\\-+=:/é", min_size=1, max_size=30).filter(str.strip))
def test_text_stays_text(text):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(ours(f"<p>x {escape(text)}</p>"))

    assert [token.type for token in tokens] == ["paragraph_open", "inline", "paragraph_close"]
    assert "".join(part.content for part in tokens[1].children) == " ".join(f"x {text}".split())


@given(PAGES, st.integers(0, 2000), st.integers(0, 40))
def test_a_mangled_page_converts_or_is_refused_with_a_fix(source, at, size):
    at %= len(source)
    try:
        text = ours(source[:at] + source[at + size :])
    except InputError as error:
        assert error.fix
    else:
        assert finish(text) == text


def test_the_sample_pages_keep_their_structure_and_more_words_than_the_exporter_keeps():
    found = score(ours)

    for measure in ("code fenced", "tasks as checkboxes", "cells in their column", "pages without raw XML"):
        assert found[measure] == found[measure.split()[0]] > 0
    pytest.importorskip("confluence_md_exporter")
    assert found["words kept"] > score(exporter)["words kept"]
