"""An edit of the Markdown changes storage format only where it must."""

from collections import Counter

import pytest

from fakes.confluence import macro, page_link, task, well_formed
from support.confluence_samples import PLACE, ours, samples
from support.edits import judge, one_word_edits, share
from wikimem.mirror.pages import Unpushable
from wikimem.mirror.sources.confluence.edit import edit_storage, new_storage

LINK = page_link("Rollback")
LAYOUT = "<ac:layout><ac:layout-section><ac:layout-cell>{}</ac:layout-cell></ac:layout-section></ac:layout>"
TABLE = '<table><tbody><tr><th>Service</th><th>On call</th></tr><tr><td class="x">api</td>{}</tr>{}</tbody></table>'
MERGED = TABLE.format('<td rowspan="2">Kim</td>', "<tr><td>web</td></tr>")
NEW_TASK = "<ac:task><ac:task-status>incomplete</ac:task-status><ac:task-body>Go</ac:task-body></ac:task>"
PERSON = '<ac:link><ri:user ri:username="dana" /></ac:link>'


def push(source, old, new):
    text = ours(source)
    assert old in text
    return edit_storage(source, text, text.replace(old, new, 1), PLACE, ours)


# The source, an edit of its Markdown, and the one change that this makes in the source.
EDITS = {
    "beside entities": ("<p>Caf&eacute;&nbsp;opens at 9.</p>", "9", "10 & <more", "9", "10 &amp; &lt;more"),
    "in a colour": ('<p><span style="color: red">Port 80</span></p>', "80", "81", "80", "81"),
    "in code": (macro("code", code="a[b] = 1", title="t"), "1", "c[d[0]]>1", "1", "c[d[0]]]]><![CDATA[>1"),
    "a status": (f"<p>It is {macro('status', colour='Red', title='OPEN')}</p>", "OPEN", "DONE", "OPEN", "DONE"),
    "beside a mention": (f"<p>Ask {PERSON} first.</p>", "first", "last", "first", "last"),
    "after a mention": (f"<p>Ask {PERSON}</p>", "@dana", "@dana first", "</p>", " first</p>"),
    "before a date": ('<p><time datetime="2026-05-01" /></p>', "2026", "Due 2026", "<p>", "<p>Due "),
    "new bold": ("<p>Never on Friday.</p>", "Never", "**Never**", "Never", "<strong>Never</strong>"),
    "a link's label": (
        f"<p>Read {LINK}.</p>",
        "[Rollback]",
        "[this]",
        "</ac:link>",
        "<ac:link-body>this</ac:link-body></ac:link>",
    ),
    "a tick": (f"<ac:task-list>{task('Pack')}</ac:task-list>", "[ ]", "[x]", "incomplete", "complete"),
    "a new task": (
        f"<ac:task-list>{task('Pack')}</ac:task-list>",
        "Pack",
        "Pack\n- [ ] Go",
        "</ac:task>",
        "</ac:task>" + NEW_TASK,
    ),
    "a new item": ("<ol><li>A</li></ol>", "A", "A\n2. B", "</ol>", "<li><p>B</p></li></ol>"),
    "a first item": ("<p>Z</p><ul><li>A</li></ul>", "- A", "- B\n- A", "<ul>", "<ul><li><p>B</p></li>"),
    "a new sublist": ("<ul><li>A</li></ul>", "A", "A\n  - B", "</li>", "<ul><li><p>B</p></li></ul></li>"),
    "an item after a sublist": (
        "<ul><li>A<ol><li>B</li></ol></li></ul>",
        "B",
        "B\n- C",
        "</ul>",
        "<li><p>C</p></li></ul>",
    ),
    "a paragraph after a macro": (
        macro("expand", "<p>A</p>"),
        "A",
        "A\n\nB",
        "</ac:structured-macro>",
        "</ac:structured-macro><p>B</p>",
    ),
    "a paragraph in a notice": (macro("info", "<p>A</p>"), "> A", "> A\n>\n> B", "<p>A</p>", "<p>A</p><p>B</p>"),
    "a section in a layout": (LAYOUT.format("<p>A</p>"), "A", "A\n\n## B", "</p>", "</p><h2>B</h2>"),
    "a paragraph between placeholders": (
        macro("one") + macro("two"),
        "\n\n",
        "\n\nB\n\n",
        macro("one"),
        macro("one") + "<p>B</p>",
    ),
    "a new row": (
        TABLE.format("<td>Kim</td>", ""),
        "Kim |",
        "Kim |\n| db | Bo |",
        "</tbody>",
        "<tr><td><p>db</p></td><td><p>Bo</p></td></tr></tbody>",
    ),
    "an empty cell": (TABLE.format("<td><p /></td>", ""), "api |  |", "api | Bo |", "<p />", "<p>Bo</p>"),
    "all of a merged cell": (MERGED, "Kim |\n| web | Kim", "Bo |\n| web | Bo", "Kim", "Bo"),
    "a heading's level": ('<h2 id="a">A</h2>', "##", "###", "h2", "h3"),
    "a paragraph to an item": ("<p>A</p><p>B</p>", "B", "- B", "<p>B</p>", "<ul><li><p>B</p></li></ul>"),
    "a deleted item": ("<ul><li>A</li><li><p>B</p></li></ul>", "- B\n", "", "<li><p>B</p></li>", ""),
    "a deleted list": ("<p>A</p><ul><li>B</li></ul>", "\n- B\n", "", "<ul><li>B</li></ul>", ""),
    "a deleted task": (f"<ac:task-list>{task('A')}{task('B')}</ac:task-list>", "- [ ] B\n", "", task("B"), ""),
    "deleted code": ("<p>A</p>" + macro("code", code="b"), "\n```\nb\n```\n", "", macro("code", code="b"), ""),
}


@pytest.mark.parametrize(("source", "old", "new", "gone", "came"), EDITS.values(), ids=EDITS)
def test_an_edit_changes_only_its_own_place(source, old, new, gone, came):
    assert gone in source
    assert push(source, old, new) == source.replace(gone, came)


COMMENTED = '<p>A</p><p><ac:inline-comment-marker ac:ref="1">B</ac:inline-comment-marker></p>'
REFUSED = {
    "a placeholder": (macro("drawio", title="Racks"), "Racks", "Rows"),
    "a person's name": (f"<p>Ask {PERSON}.</p>", "dana", "kim"),
    "a mention made plain text": (f"<p>Ask {PERSON}.</p>", "Ask", "- Ask"),
    "a commented paragraph's deletion": (COMMENTED, "\nB\n", ""),
    "raw HTML": ("<p>A</p>", "A", "A\n\n<div>B</div>"),
}


@pytest.mark.parametrize(("source", "old", "new"), REFUSED.values(), ids=REFUSED)
def test_an_edit_that_would_lose_something_is_refused_with_its_line(source, old, new):
    with pytest.raises(Unpushable) as refusal:
        push(source, old, new)

    assert refusal.value.line


@pytest.mark.parametrize("row", ["api", "web"])
def test_an_edit_of_one_row_of_a_merged_cell_is_refused_naming_the_table(row):
    with pytest.raises(Unpushable, match=r'merged cell in the table "Service \| On call"'):
        push(MERGED, f"{row} | Kim", f"{row} | Bo")


def test_a_new_page_converts_back_to_its_markdown():
    text = (
        "# Traps\n\nUse **care** & `a <b`, see [docs](https://example.org/?a=1&b=2).\n\n1. One\n   - Inner\n2. Two\n\n"
        "> Quoted.\n\n- [ ] Open\n- [x] Done\n\n```sh\necho ']]>'\n```\n\n| A | B |\n| --- | --- |\n| 1 | 2 |\n\n---\n"
    )
    source = new_storage(text, PLACE, ours)

    assert ours(source) == text
    assert well_formed(source)
    assert source.count("<ac:task>") == 2


def was(edit):
    return edit.line.replace(edit.replacement, edit.word)


@pytest.mark.slow
def test_nine_in_ten_one_word_edits_of_the_samples_are_accepted_and_none_does_damage():
    """A twentieth of the words, without those of placeholders. The benchmark edits every word."""
    tally = Counter()
    for source in samples().values():
        old = ours(source)
        every = [edit for edit in one_word_edits(old, count=10_000) if "Not mirrored" not in was(edit)]
        for edit in every[: round(len(every) / 20)]:
            tally[judge(source, edit, lambda new, s=source, o=old: edit_storage(s, o, new, PLACE, ours))] += 1

    assert not tally["damaged"]
    assert share(tally) >= 0.9
