import textwrap

import pytest

from wikimem.mirror.merge import Conflict, Merge, merge_text

PARAGRAPH = (
    "We deploy on Tuesday after the standup has ended. Logs are kept for 30 days in the archive. Ask Dana first.\n"
)
LIST = "# Tools\n\n- Git for code\n- Jira for tickets\n- Slack for chat\n\nThat is all.\n"
TABLE = "| Service | Owner | Tier |\n|---|---|---|\n| api | Dana | 1 |\n| web | Lee | 2 |\n"
STEPS = "1. Build the image.\n2. Run the tests.\n3. Ship it.\n"
CODE = "```sh\nmake build\nmake test\nmake ship\n```\n"
LINKS = "See [a] and [b].\n\n[a]: https://a.example\n[b]: https://b.example\n"
SECTIONS = "# One\n\nAlpha comes first.\n\nBeta is second.\n\n# Two\n\nGamma follows.\n\nDelta ends it.\n"


def wrapped(text, width, indent=""):
    return textwrap.fill(text, width, subsequent_indent=indent) + "\n"


def edited(text, *edits):
    for old, new in edits:
        assert text.count(old) == 1, old
        text = text.replace(old, new)
    return text


def clean(base, local, wiki):
    merge = merge_text(base, local, wiki)
    assert not merge.conflicts
    return merge.text


INDEPENDENT = {
    "sentences": (PARAGRAPH, ("Tuesday", "Monday"), ("30", "90")),
    "wrapped sentences": (wrapped(PARAGRAPH, 70), ("ended", "finished"), ("Logs", "Traces")),
    "sentences in a quote": ("> Be kind. Be\n> brief. Be right.\n", ("kind", "fair"), ("brief", "short")),
    "sentences in a bullet": ("- Be kind. Be\n  brief.\n", ("kind", "fair"), ("brief", "short")),
    "a letter that ends a sentence": ("Use plan B. Keep 30 days.\n", ("Use", "Try"), ("30", "90")),
    "Cyrillic": ("Релиз во вторник. Логи храним 30 дней.\n", ("вторник", "четверг"), ("30", "90")),
    "Chinese": ("我们周二发布。日志保留三十天。\n", ("周二", "周五"), ("三十", "九十")),
    "wrapped Japanese": ("火曜日に\n公開します。ログは\n三十日残します。\n", ("公開", "配布"), ("ログ", "記録")),
    "a new sentence beside an edit": (PARAGRAPH, ("first.", "first. She is quick."), ("Dana", "Lee")),
    "a deleted sentence beside an edit": (PARAGRAPH, (" Ask Dana first.", ""), ("30", "90")),
    "a split paragraph": (PARAGRAPH, ("ended. ", "ended.\n\n"), ("30", "90")),
    "joined paragraphs": (SECTIONS, ("first.\n\n", "first. "), ("second", "next")),
    "fields": ("Owner: Dana\nStatus: open.\nTier: 1\n", ("Dana", "Lee"), ("open", "done")),
    "bare lines": ("one\ntwo\nthree\n", ("one", "1"), ("two", "2")),
    "a header's keys": ("---\na: 1\nb: 2\n---\nText.\n", ("1", "3"), ("2", "4")),
    "neighbouring bullets": (LIST, ("Git", "Mercurial"), ("Jira", "Linear")),
    "a new bullet beside an edit": (LIST, ("chat\n", "chat\n- Zoom\n"), ("Slack", "Matrix")),
    "a deleted bullet beside an edit": (LIST, ("- Slack for chat\n", ""), ("Jira", "Linear")),
    "neighbouring deletions": (LIST, ("- Slack for chat\n", ""), ("- Jira for tickets\n", "")),
    "a new bullet before a renamed heading": ("- a\n\n# Old\n", ("- a\n", "- a\n- b\n"), ("Old", "New")),
    "a tick and an edit": ("- [ ] Renew the old certificate\n", ("[ ]", "[x]"), ("old", "web")),
    "renumbering and an edit": (STEPS, ("3. Ship", "3. Tag the commit.\n4. Ship"), (" it.", " it today.")),
    "an edit under a heading that gained a word": (
        "## Training\n\nEverybody takes the course once a year and books the time as usual.\n\nAsk Dana.\n",
        ("Training", "Training (yearly)"),
        ("Dana", "Lee"),
    ),
    "an edit and the page's title": ("# Old\n\nAsk Dana.\n", ("Old", "New"), ("Dana", "Lee")),
    "neighbouring rows": (TABLE, ("Dana", "Kim"), ("Lee", "Sam")),
    "cells of one row": (TABLE, ("Dana", "Kim"), ("| 1 |", "| 3 |")),
    "cells without outer pipes": ("a | b | c\n--|--|--\nx | y | z\n", ("y", "1"), ("z", "2")),
    "lines of code": (CODE, ("build", "all"), ("test", "check")),
    "link definitions": (LINKS, ("a.example", "x.example"), ("b.example", "y.example")),
}


@pytest.mark.parametrize(("base", "one", "other"), INDEPENDENT.values(), ids=INDEPENDENT)
def test_edits_to_different_units_merge(base, one, other):
    wanted = edited(base, one, other)
    assert clean(base, edited(base, one), edited(base, other)) == wanted
    assert clean(base, edited(base, other), edited(base, one)) == wanted


BETA = "Beta is second.\n\n"
CLASHING = {
    "one number": (PARAGRAPH, [("30", "90")], [("30", "35")]),
    "one sentence": (PARAGRAPH, [("Logs", "Traces")], [("archive", "vault")]),
    "one sentence, lines apart": (wrapped(PARAGRAPH, 16), [("deploy", "ship")], [("ended", "begun")]),
    "one sentence with e.g.": ("Use a tool, e.g. Git, daily.\n", [("tool", "program")], [("daily", "often")]),
    "one sentence with т. е.": ("Ждём день, т. е. до среды.\n", [("день", "час")], [("среды", "утра")]),
    "one sentence with max.": ("Use max. 5 retries.\n", [("max", "min")], [("5", "50")]),
    "one sentence with Sr.": ("Sr. Engineer approval is needed.\n", [("Sr", "Jr")], [("is", "is not")]),
    "one sentence with Dept.": ("Ask the Dept. Head today.\n", [("Ask", "Tell")], [("today", "soon")]),
    "one sentence with z. B.": ("Nutze einen Cache, z. B. Redis.\n", [("Cache", "Bus")], [("Redis", "Kafka")]),
    "one sentence with a date": ("Der Stopp ist am 3. Mai vorbei.\n", [("Stopp", "Test")], [("Mai", "Juni")]),
    "one sentence with an unknown one": ("Set the conn. timeout high.\n", [("Set", "Keep")], [("high", "low")]),
    "a bullet and a heading that splits its list": (
        "## Allowed\n\n- requests\n- urllib3\n- pycurl\n",
        [("pycurl\n", "pycurl\n- aiohttp\n")],
        [("requests\n", "requests\n\n## Banned\n\n")],
    ),
    "a bullet and its heading turned round": (
        "## Allowed\n\nThese are the libraries that we have looked at in the last year.\n\n- requests\n",
        [("requests\n", "requests\n- aiohttp\n")],
        [("Allowed", "Not allowed")],
    ),
    "a new row and a column's unit": (
        "| Job | Timeout (s) |\n|---|---|\n| build | 600 |\n| test | 0 |\n",
        [("| 0 |\n", "| 0 |\n| lint | 60 |\n")],
        [("(s)", "(min)"), ("600", "10")],
    ),
    "a value and swapped blocks": (
        "```ini\n[staging]\ndebug = true\n[prod]\ndebug = true\n```\n",
        [("true\n```", "false\n```")],
        [("[prod]", "[x]"), ("[staging]", "[prod]"), ("[x]", "[staging]")],
    ),
    "a cell and names swapped in another column": (
        "| Owner | App | Tier |\n|---|---|---|\n| Dana | api | gold |\n| Lee | web | gold |\n",
        [("api | gold", "api | tin")],
        [("Dana | api", "Dana | web"), ("Lee | web", "Lee | api")],
    ),
    "one Chinese sentence": ("我们周二发布，日志保留三十天。\n", [("周二", "周五")], [("三十", "九十")]),
    "one cell": (TABLE, [("Dana", "Dana K")], [("Dana", "Dr Dana")]),
    "one cell with a pipe": ("| a | x \\| y |\n", [("x", "1")], [("y", "2")]),
    "one line of code": ("```\nrun a. Then b.\n```\n", [("a.", "x.")], [("b.", "y.")]),
    "indented code and an edit": (CODE, [("make test", "  make test")], [("test", "check")]),
    "deleted and edited": (LIST, [("- Jira for tickets\n", "")], [("tickets", "bugs")]),
    "a sentence deleted and edited": (PARAGRAPH, [(" Ask Dana first.", "")], [("Dana", "Lee")]),
    "deleted beside an insertion": (LIST, [("- Jira for tickets\n", "")], [("tickets\n", "tickets\n- Zoom\n")]),
    "deleted, a blank line from an insertion": (SECTIONS, [(BETA, "")], [("first.\n\n", "first.\n\nNew.\n\n")]),
    "prose from both": (SECTIONS, [(BETA, BETA + "Ours.\n\n")], [(BETA, BETA + "Theirs.\n\n")]),
    "sentences from both": (PARAGRAPH, [("first.", "first. Ours.")], [("first.", "first. Theirs.")]),
    "code from both": (CODE, [("test\n", "test\n- a\n")], [("test\n", "test\n- b\n")]),
    "steps from both": (STEPS, [("it.\n", "it.\n4. Rest.\n")], [("it.\n", "it.\n4. Tell people.\n")]),
    "near-equal bullets": (
        LIST,
        [("chat\n", "chat\n- Zoom for calls\n")],
        [("chat\n", "chat\n- Zoom for all calls\n")],
    ),
    "bullets of one label": (
        LIST,
        [("chat\n", "chat\n- **CI:** Jenkins\n")],
        [("chat\n", "chat\n- CI: our own one\n")],
    ),
    "bullets of one link text": (LIST, [("chat\n", "chat\n- [CI](a/b/c)\n")], [("chat\n", "chat\n- [CI](x/y/z)\n")]),
    "a child and a sibling": (LIST, [("chat\n", "chat\n  - Be kind\n")], [("chat\n", "chat\n- Zoom\n")]),
    "rows of one first cell": (TABLE, [("2 |\n", "2 |\n| db | Kim | 3 |\n")], [("2 |\n", "2 |\n| db | Sam | 4 |\n")]),
    "such rows apart": (TABLE, [("1 |\n", "1 |\n| db | Kim | 3 |\n")], [("2 |\n", "2 |\n| db | Sam | 4 |\n")]),
    "one link defined twice": (LINKS, [("[a]:", "[c]: /x\n[a]:")], [("b.example\n", "b.example\n[C]: /y\n")]),
    "one line in two places": (SECTIONS, [("first.\n", "first.\n\nBe kind.\n")], [("it.\n", "it.\n\nBe kind.\n")]),
    "one bullet in two places": (LIST, [("code\n", "code\n- Zoom\n")], [("chat\n", "chat\n- Zoom\n")]),
    "one sentence in two paragraphs": (SECTIONS, [("first.", "first. Be kind.")], [("it.", "it. Be kind.")]),
    "moved and deleted": (SECTIONS, [(BETA, ""), ("Delta", BETA + "Delta")], [(BETA, "")]),
    "moved and edited": (SECTIONS, [(BETA, ""), ("it.\n", "it.\n\nBeta is second.\n")], [("second", "next")]),
    "moved to where prose was added": (
        SECTIONS,
        [(BETA, ""), ("it.\n", "it.\n\nBeta is second.\n")],
        [("it.\n", "it.\n\nMore.\n")],
    ),
    "a new column and a new row": (
        TABLE,
        [("Tier |", "Tier | Site |"), ("|---|\n", "|---|---|\n"), ("1 |", "1 | eu |"), ("2 |", "2 | us |")],
        [("2 |\n", "2 |\n| db | Kim | 3 |\n")],
    ),
    "a link to a removed heading": (SECTIONS, [("# Two", "# Three")], [("first.", "first. See [two](#two).")]),
    "a link to a removed definition": (
        "Intro.\n\nText.\n\n[a]: /x\n",
        [("\n[a]: /x\n", "")],
        [("Intro.", "Intro to [this][A].")],
    ),
    "moved, edited and deleted": (SECTIONS, [(BETA, ""), ("Delta", "Beta is now second.\n\nDelta")], [(BETA, "")]),
    "a task replaced and ticked": ("- [ ] Buy milk\n", [("Buy milk", "Call Dana")], [("[ ]", "[x]")]),
}


@pytest.mark.parametrize(("base", "one", "other"), CLASHING.values(), ids=CLASHING)
def test_clashing_edits_conflict_and_either_side_can_be_had_whole(base, one, other):
    sides = edited(base, *one), edited(base, *other)
    for local, wiki in (sides, sides[::-1]):
        merge = merge_text(base, local, wiki)
        assert merge.conflicts
        assert merge.text == local
        assert merge.take("wiki") == wiki


@pytest.mark.parametrize(
    ("base", "after", "local", "wiki"),
    [
        (LIST, "chat\n", "- Zoom for calls\n", "- Figma\n  - with a plugin\n"),
        (LIST, "Tools\n\n", "- Zoom for calls\n", "- Figma\n"),
        ("- a\n\n- b\n\n- c\n", "a\n\n", "- Zoom\n\n", "- Figma\n\n"),
        (TABLE, "2 |\n", "| db | Kim | 3 |\n", "| cdn | Kim | 3 |\n"),
        (LINKS, "b.example\n", "[c]: https://x.example/c\n", "[d]: https://x.example/d\n"),
    ],
)
def test_entries_from_both_sides_are_kept_with_the_wikis_first(base, after, local, wiki):
    merge = merge_text(base, edited(base, (after, after + local)), edited(base, (after, after + wiki)))
    assert merge.chunks == (edited(base, (after, after + wiki + local)),)
    assert "all are kept" in merge.notes[0]


def test_a_cell_follows_its_row_when_the_table_is_renumbered():
    def table(*rows):
        return "| Step | Action | Approval |\n|---|---|---|\n" + "".join(
            f"| {n} | {r} |\n" for n, r in enumerate(rows, 1)
        )

    build, staging, production = "Build | none", "Deploy to staging | lead", "Deploy to production | lead"
    edit = "Deploy to staging | none"
    merged = clean(table(build, staging, production), table(build, edit, production), table(staging, production))
    assert merged == table(edit, production)


def test_an_entry_that_both_added_is_kept_once():
    assert clean("- a\n", "- a\n- same\n- ours\n", "- a\n- same\n- theirs\n") == "- a\n- same\n- theirs\n- ours\n"


def test_one_value_may_be_set_in_two_places():
    base = "# A\n\nThe owner is Dana.\n\n# B\n\nThe owner is Lee.\n"
    assert clean(base, base.replace("Dana", "Kim"), base.replace("Lee", "Kim")).count("Kim") == 2


def test_wrapping_is_not_content():
    local = wrapped(PARAGRAPH.replace("Tuesday", "Monday"), 30)
    merged = clean(wrapped(PARAGRAPH, 50), local, wrapped(PARAGRAPH.replace("30", "90"), 70))
    assert merged.split() == edited(PARAGRAPH, ("Tuesday", "Monday"), ("30", "90")).split()
    assert clean(PARAGRAPH + "\nEnd.\n", wrapped(PARAGRAPH, 30) + "\nEnd.\n", "End.\n") == "End.\n"
    assert clean("周二发布。\n", "周二\n发布。\n", "周五发布。\n") == "周五发布。\n"


def test_padding_is_not_content_but_is_kept():
    padded = TABLE.replace(" |", "   |").replace("---", "------")
    assert clean(TABLE, padded, TABLE.replace("Lee", "Sam")) == edited(padded, ("web   | Lee   | 2  ", "web | Sam | 2"))


def test_a_contested_line_already_holds_the_clean_changes():
    base = "Intro.\n\nShip on Monday. Keep 30 days. Ask Dana.\n\nEnd.\n"
    merge = merge_text(
        base, edited(base, ("Monday", "Friday"), ("30", "90")), edited(base, ("30", "35"), ("Dana", "Lee"))
    )
    before, conflict, after = merge.chunks
    assert (before, after) == ("Intro.\n\n", "\nEnd.\n")
    assert conflict.local == "Ship on Friday. Keep 90 days. Ask Lee.\n"
    assert conflict.wiki == "Ship on Friday. Keep 35 days. Ask Lee.\n"
    assert conflict.suggestion is None


def test_conflicts_are_as_small_as_whole_lines_allow():
    base = wrapped(PARAGRAPH, 16)
    (conflict,) = merge_text(base, base.replace("30", "90"), base.replace("30", "35")).conflicts
    assert [text.count("\n") for text in (conflict.base, conflict.local, conflict.wiki)] == [1, 1, 1]
    merge = merge_text(TABLE, edited(TABLE, ("Dana", "A"), ("Lee", "B")), edited(TABLE, ("Dana", "C"), ("Lee", "D")))
    assert merge.settle([merge.conflicts[0].local, merge.conflicts[1].wiki]) == edited(
        TABLE, ("Dana", "A"), ("Lee", "D")
    )


def test_a_combination_is_only_suggested():
    merge = merge_text("Keep logs 30 days.\n", "Keep logs 90 days.\n", "Keep traces 30 days.\n")
    assert merge.conflicts[0].suggestion == "Keep traces 90 days.\n"
    assert merge.text == "Keep logs 90 days.\n"


def test_taking_both_keeps_paragraphs_apart_and_lists_and_code_together():
    assert merge_text("A.\n", "A.\n\nOurs.\n", "A.\n\nTheirs.\n").take("both") == "A.\n\nTheirs.\n\nOurs.\n"
    assert merge_text("- a 1\n", "- a 2\n", "- a 3\n").take("both") == "- a 3\n- a 2\n"
    assert merge_text("```\na\n```\n", "```\nb\n```\n", "```\nc\n```\n").take("both") == "```\nc\nb\n```\n"


def test_without_a_base_every_difference_is_a_conflict():
    merge = merge_text(None, "a\nb\nc\n", "a\nc\nd\n")
    assert [(conflict.local, conflict.wiki) for conflict in merge.conflicts] == [("b\n", ""), ("", "d\n")]
    assert merge_text(None, "a\n", "a\n").chunks == ("a\n",)


def test_line_ends_are_not_content():
    assert clean("A a.\n\nB b.\n", "A x.\r\n\r\nB b.\r\n", "A a.\n\nB y.") == "A x.\r\n\r\nB y.\r\n"
    assert clean("A a. B b.", "A x. B b.", "A a. B y.") == "A x. B y."


def test_a_choice_never_runs_into_the_next_line():
    merge = Merge((Conflict("a\n", "b\n", "c\n"), "rest\n"))
    assert merge.settle(["typed"]) == "typed\nrest\n"
    with pytest.raises(ValueError, match="as many choices"):
        merge.settle([])
