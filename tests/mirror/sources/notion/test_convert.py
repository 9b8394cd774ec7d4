import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fakes.notion import DANA, SOMEONE, field, walk
from fakes.notion_blocks import STYLE, block, hosted, mention, plain, rich, table, text, to_markup
from wikimem.config.errors import InputError
from wikimem.mirror.convert.clean import finish
from wikimem.mirror.sources.notion.blocks import to_markdown
from wikimem.mirror.sources.notion.database import facts
from wikimem.mirror.sources.notion.markup import read_markup
from wikimem.mirror.splice.blocks import parse

PAGE = "a" * 32
HERE = f"https://www.notion.so/{PAGE}#{'b' * 32}"


def converted(*blocks):
    for each in walk(blocks):
        each.setdefault("id", "b" * 32)
    return to_markdown(blocks, PAGE)


def say(*parts, **body):
    return block("paragraph", *parts, **body)


def test_blocks_nest_as_they_do_on_the_page():
    steps = [
        block("numbered_list_item", "Ninth", list_start_index=9),
        block(
            "numbered_list_item",
            "Tenth",
            children=[
                block("to_do", "Done", checked=True),
                block("code", "a\n```\nb", language="bash", caption=rich("Run it")),
            ],
        ),
    ]
    columns = block("column_list", children=[block("column", children=[say(side)]) for side in ("Left", "Right")])

    assert converted(
        block("heading_2", "Setup", children=[say("Folded.")]),
        *steps,
        block(
            "callout",
            "Mind this.",
            icon={"type": "emoji", "emoji": "💡"},
            children=[block("toggle", "More", children=[say("Hidden.")])],
        ),
        say(),
        block("table_of_contents", color="default"),
        columns,
        block("divider"),
        block("equation", expression="e=mc^2"),
    ) == (
        "## Setup\n\nFolded.\n\n9. Ninth\n10. Tenth\n    - [x] Done\n\n    ````bash\n    a\n    ```\n"
        "    b\n    ````\n\n"
        "    Run it\n\n> 💡 Mind this.\n>\n> - More\n>\n>   Hidden.\n\nLeft\n\nRight\n\n---\n\n```math\ne=mc^2\n```\n"
    )


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        (["a ", text("b ", bold=True), text("c", bold=True, italic=True), text(" d", color="red")], "a **b *c*** d"),
        ([text("x`y", code=True), " ", text("[1]", "/" + PAGE)], f"``x`y`` [\\[1\\]](https://www.notion.so/{PAGE})"),
        ([text(" ~x", strikethrough=True)], "~~\\~x~~"),
        ([text("]:b", "https://e.org", code=True)], "[\\]:b](https://e.org)"),
        ([text("Note:", bold=True), "go"], "Note:go"),
        (
            ["run my_file_name at C:\\temp, 2 * 3, ~/bin, [x] & <y>"],
            "run my_file_name at C:\\temp, 2 * 3, ~/bin, [x] & \\<y>",
        ),
        (["# one\n1. two\n\n- three"], "\\# one\\\n1\\. two\\\n\\- three"),
        (
            [mention("user", "@Dana", **DANA), " by ", mention("date", "x", start="2026-05-01", end="2026-05-03")],
            "Dana by 2026-05-01 to 2026-05-03",
        ),
        ([mention("page", "Rollback", id=PAGE)], f"[Rollback](https://www.notion.so/{PAGE})"),
        ([text("click", "javascript:alert(1)"), " @~/.ssh/id_rsa"], "click `@~/.ssh/id_rsa`"),
    ],
)
def test_rich_text(parts, expected):
    assert converted(say(*parts)) == expected + "\n"


def test_a_table_keeps_its_columns_and_invents_no_header():
    assert converted(table(["a|b", "one\ntwo"], ["", "x"], header=False)) == (
        "|  |  |\n| --- | --- |\n| a\\|b | one<br>two |\n|  | x |\n"
    )


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (block("unsupported", block_type="form"), f"[Not mirrored: form block]({HERE})"),
        (block("hologram", rich_text=rich("Words")), f"[Not mirrored: hologram block]({HERE})\n\nWords"),
        ({"object": "block", "children": []}, f"[Not mirrored: unreadable block]({HERE})"),
        (hosted("image", "a%20b.png"), f"[Image: a b.png]({HERE})"),
        (hosted("pdf", "a.pdf", "The plan"), f"[PDF: The plan]({HERE})"),
        (
            block("video", type="external", external={"url": "https://v.example/1"}, caption=[]),
            "[Video: 1](https://v.example/1)",
        ),
        (block("embed", url="https://e.example/x", caption=rich("Board")), "[Board](https://e.example/x)"),
    ],
)
def test_what_cannot_be_shown_leaves_a_link(given, expected):
    assert converted(given) == expected + "\n"


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("number", 0, "0"),
        ("checkbox", False, "no"),
        ("multi_select", [{"name": "a"}, {"name": "*b*"}], "a, \\*b\\*"),
        ("people", [DANA, SOMEONE], "Dana, Notion user 00000000"),
        ("date", {"start": "2026-05-01T09:00", "end": None, "time_zone": "UTC"}, "2026-05-01T09:00 (UTC)"),
        ("formula", {"type": "boolean", "boolean": True}, "yes"),
        ("rollup", {"type": "array", "array": [field("title", rich("One")), field("number", 2)]}, "One, 2"),
        ("unique_id", {"prefix": "OPS", "number": 7}, "OPS-7"),
        ("relation", [{"id": "c" * 32}], f"[related page](https://www.notion.so/{'c' * 32})"),
        ("novelty", {}, f"[Not mirrored: novelty](https://www.notion.so/{PAGE})"),
    ],
)
def test_properties(kind, value, expected):
    page = {"id": PAGE, "properties": {"It": field(kind, value), "Empty": field("select", None)}}

    assert facts(page).split("\n")[2:] == [f"| It | {expected} |"]


TRAPS = [*"ab é日 \n*_`~[]()<>!#|\\&-=:.+$1", "1. ", "**", "```", "<b>", "<!--", "-->", "&amp;", "](", "[ ] ", "---"]
typed = st.lists(st.sampled_from(TRAPS), max_size=6).map("".join)
styles = st.fixed_dictionaries({}, optional={name: st.just(True) for name in STYLE if name != "color"})
links = st.sampled_from([None, None, "https://example.org/a_(b)"])
runs = st.lists(st.builds(lambda words, link, style: text(words, link, **style), typed, links, styles), max_size=4)
KINDS = ["paragraph", "heading_2", "bulleted_list_item", "numbered_list_item", "toggle", "quote", "callout", "to_do"]


def trees(runs, leaves):
    def parent(children):
        return st.builds(
            lambda k, items, inside: block(k, *items, children=inside), st.sampled_from(KINDS), runs, children
        )

    return st.lists(
        st.recursive(parent(st.just([])) | leaves, lambda inner: parent(st.lists(inner, max_size=3)), max_leaves=5),
        max_size=4,
    )


def squeezed(words):
    return "".join("".join(words).split())


def read(markdown):
    return squeezed("[ ]" * (each.task is False) + each.text for each in parse(markdown))


def written(blocks):
    return squeezed("[ ]" * (b["type"] == "to_do") + plain(b[b["type"]].get("rich_text", ())) for b in walk(blocks))


@settings(max_examples=300)
@given(st.sampled_from([*KINDS, "code"]), runs)
def test_whatever_is_typed_stays_text_in_one_block(kind, items):
    markdown = converted(block(kind, *items))

    assert read(markdown) == written([block(kind, *items)])
    assert len(parse(markdown)) <= 1
    assert finish(markdown) == markdown


@given(st.lists(st.lists(runs, min_size=2, max_size=2), min_size=1, max_size=3))
def test_no_cell_leaves_its_column(rows):
    shown = parse(converted(table(*rows)))

    assert [[squeezed(run.text for run in cell) for cell in row.cells] for row in shown] == [
        [squeezed(plain(cell)) for cell in row] for row in rows
    ]


@settings(max_examples=80)
@given(trees(runs, st.builds(lambda code: block("code", code), typed) | st.builds(lambda: block("divider"))))
def test_nesting_loses_no_word_and_keeps_their_order(blocks):
    assert read(converted(*blocks)) == written(blocks)


@given(trees(st.lists(st.builds(text, typed), max_size=2), st.builds(lambda cell: table([cell, "b"]), typed)))
def test_the_export_reads_as_the_blocks_do(blocks):
    expected = converted(*blocks)

    assert to_markdown(read_markup("\n".join(to_markup(blocks)), blocks), PAGE) == expected


@pytest.mark.parametrize(
    ("unit", "times", "limit"), [("*a", 200, "marks"), ("aa", 3000, "5 MiB"), ("\n", 200, "lines")]
)
def test_a_page_over_a_limit_is_refused_by_name(unit, times, limit):
    with pytest.raises(InputError, match=limit):
        converted(block("toggle", "More", children=[say(unit * 1000)] * times))
