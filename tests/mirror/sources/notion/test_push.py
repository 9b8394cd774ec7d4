import pytest

from fakes.notion import DANA, error, field
from fakes.notion_blocks import block, hosted, mention, rich, table, text
from support.edits import measure, share
from support.looks import look, soon
from wikimem.mirror.pages import Unpushable
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import PageChanged, SignInError
from wikimem.mirror.sources.notion.push import replacements
from wikimem.mirror.splice.blocks import same_document

pytestmark = pytest.mark.slow


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("notion")


def say(*words, **body):
    return block("paragraph", *words, **body)


@pytest.fixture
def runbook(wiki):
    shared = wiki.page("Calendar", block("synced_block", children=[say("Freeze starts Monday.")]))["children"][0]
    return wiki.page(
        "Runbook",
        block("heading_1", "Deploys", color="red"),
        say("Ask ", mention("user", "@Dana", **DANA), " before ", text("every", bold=True), " release."),
        block("callout", "Never on Friday.", icon={"type": "emoji", "emoji": "⚠️"}),
        block("numbered_list_item", "Tag the commit.", children=[block("code", "git tag v1", language="bash")]),
        block("numbered_list_item", "Watch the ", text("dashboard", "https://example.org/d"), " for errors."),
        hosted("image", "graph.png"),
        say("Costs $5 per run, ", text("roughly", color="gray"), ".\nSecond line."),
        block("toggle", "Rollback", children=[say("Revert the tag."), block("bulleted_list_item", "Tell support.")]),
        table(["Service", "Port"], ["web", "80"], ["mail", "25"]),
        block("synced_block", synced_from={"type": "block_id", "block_id": shared["id"]}),
        block("to_do", "Rotate keys"),
        block("to_do", "Rotate keys"),
        block("quote", "Slow is smooth."),
        block("bookmark", url="https://example.org/more", caption=[]),
        say("The end."),
        Team=field("rich_text", rich("Platform")),
    )


def push(site, name, change):
    page, source = look(site, name), connect(site)
    wanted = change(page.text)
    assert wanted != page.text
    source.save(source.draft(name, page, wanted, soon()), "Edit", soon())
    return wanted, look(site, name, page)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Deploys", "Releases"),
        ("before", "after"),
        ("every", "each"),
        ("Friday", "Sunday"),
        ("git tag v1", "git tag -s v1 # <sign>"),
        ("dashboard", "graphs"),
        ("roughly", "about"),
        ("Second", "Другая"),
        ("Rollback", "Undo"),
        ("support", "**support** and `ops`"),
        ("80", "8080"),
        ("Slow", "Calm"),
    ],
)
def test_only_the_edited_words_change(wiki, site, runbook, old, new):
    before = wiki.raw("Runbook")

    wanted, after = push(site, "Runbook", lambda text: text.replace(old, new))

    assert wiki.raw("Runbook") == before.replace(old, new)
    assert after.text == wanted


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("- [ ] Rotate keys\n\n", "- [x] Rotate keys\n\n"),
        ("- [ ] Rotate keys\n\n", "- [ ] Rotate keys\n- [ ] Renew the $5 {domain}\n\n"),
        ("- [ ] Rotate keys\n\n", "\n"),
        ("Tell support.\n", "Tell support.\n  - Tell sales.\n    - By mail.\n"),
        ("Tell support.\n", "Tell support.\n- A bullet after the toggle\n"),
        ("2. Watch", "2. Push it.\n3. Watch"),
        ("| mail | 25 |\n", "| mail | 25 |\n| ssh | 22 |\n"),
        ("| web | 80 |\n", ""),
        ("| mail | 25 |\n", "| mail | 25 |\n\nBelow the table.\n"),
        ("Friday.\n", "Friday.\n\nBelow the callout.\n"),
        ("Friday.\n", "Friday.\n>\n> Inside the callout.\n"),
        ("smooth.\n", "smooth.\n>\n> Smooth is fast.\n"),
        ("smooth.\n", "smooth.\n\n> Another quote.\n"),
        ("> Slow is smooth.\n\n", ""),
        ("# Deploys\n", "An opening.\n\n# Deploys\n"),
        (
            "The end.\n",
            "The end.\n\n## More\n\n```python\nx = 1\n```\n\n| a | b |\n| - | - |\n| 1 | 2 |\n\n---\n\n1\\. Text\n",
        ),
        ("Revert the tag.", "Revert [the tag](https://example.org/t)."),
        ("git tag v1\n", "git tag v1\n   git push\n"),
    ],
)
def test_blocks_are_added_ticked_and_removed(site, runbook, old, new):
    wanted, after = push(site, "Runbook", lambda text: text.replace(old, new))

    assert same_document(after.text, wanted)


@pytest.mark.parametrize(
    ("old", "new"),
    [("Dana", "Kim"), ("Monday", "Tuesday"), ("graph.png", "chart.png"), ("Platform", "Data"), ("Never", "<u>No</u>")],
)
def test_what_is_not_the_pages_own_text_is_refused_by_line(wiki, site, runbook, old, new):
    with pytest.raises(Unpushable) as refusal:
        push(site, "Runbook", lambda text: text.replace(old, new))

    assert new in refusal.value.line
    assert not [request for request in wiki.requests if request.method == "PATCH"]


@pytest.mark.parametrize(
    "typed",
    ["See __init__ here", "_a few_ words", "# apt install foo", "- a", "+ a", "1. a", "---", "a ` b", "Run setup.py"],
)
def test_a_push_never_changes_a_line_that_nobody_edited(wiki, site, monkeypatch, typed):
    wiki.page("Ports", say(typed), say("Call ", text("up", code=True)), say("Port 8080."))

    with pytest.raises(Unpushable, match="would turn"):
        push(site, "Ports", lambda text: text + "\nTLS on.\n")
    assert not [request for request in wiki.requests if request.method == "PATCH"]
    wanted, after = push(site, "Ports", lambda text: text.replace("8080", "9090"))

    assert after.text == wanted
    monkeypatch.setattr("wikimem.mirror.sources.notion.reread._misread", lambda *_: ())  # The danger is real.
    wanted, after = push(site, "Ports", lambda text: text.replace("9090", "7070"))
    assert not same_document(after.text, wanted)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Deploys", "Releases"),
        ("before", "after"),
        ("Friday", "Sunday"),
        ("v1", "v2"),
        ("dashboard", "graphs"),
        ("25", "587"),
        ("roughly", "about"),
        ("apt", "dnf"),
    ],
)
def test_words_are_changed_block_by_block_on_a_page_that_would_not_read_back(wiki, site, runbook, old, new):
    wiki.strict = True
    runbook["children"] += wiki.stamped([say("# apt install foo")])
    before = wiki.raw("Runbook")

    wanted, after = push(
        site, "Runbook", lambda text: text.replace(old, new) if old != "25" else text.replace("| 25", "| 587")
    )

    assert wiki.raw("Runbook") == before.replace(*((old, new) if old != "25" else (">25<", ">587<")))
    assert after.text == wanted


def test_the_right_one_of_equal_blocks_is_reworded_unless_a_colleague_was_first(wiki, site):
    blocks = wiki.page("Ports", say("See __init__"), say("Port 80."), say("Port 80."))["children"]
    page, source = look(site, "Ports"), connect(site)
    draft = source.draft("Ports", page, page.text.removesuffix("80.\n") + "81.\n", soon())

    source.save(draft, "Edit", soon())
    assert wiki.raw("Ports") == "See __init__\nPort 80.\nPort 81."

    blocks[2]["paragraph"]["rich_text"] = rich("Port 82.")
    with pytest.raises(PageChanged):
        source.save(draft, "Edit", soon())


@pytest.mark.parametrize(
    "harmless",
    [
        say("snake_case_name, x _ y _ z, _a_b, config.yaml, 1.2.3, e.g. #5"),
        say("1) a"),
        say("a `` b"),
        say("the last ` on the page"),
        say(text("# a", bold=True)),
        say(text("__init__.py", code=True), " ", text("example.org", "https://example.org/_a_/b")),
        block("code", "# a `\n__init__.py"),
    ],
)
def test_text_that_reads_back_as_itself_stops_no_push(wiki, site, harmless):
    wiki.page("Ports", say("Port 8080."), harmless)

    wanted, after = push(site, "Ports", lambda text: text.replace("8080", "9090"))

    assert after.text == wanted


def test_typed_underscores_are_sent_escaped_and_a_lone_backtick_never(wiki, site):
    wiki.page("Ports", say("Port 8080."))

    with pytest.raises(Unpushable, match="backtick"):
        push(site, "Ports", lambda text: text.replace("8080", "\\`8080"))
    with pytest.raises(Unpushable, match="backtick"):
        connect(site).create("Ports/New", "a \\` b\n\nThen `c`.\n", "Publish", soon())
    wanted, after = push(site, "Ports", lambda text: text.replace("8080", "\\_a b\\_"))

    assert after.text == wanted


@pytest.mark.parametrize(
    ("title", "shown", "shared"), [("A [b] *", "A [b] *", True), ("", "Untitled", True), ("Hidden", "Untitled", False)]
)
def test_a_line_with_a_pages_mention_can_be_edited_and_added_to(wiki, site, title, shown, shared):
    other = wiki.page(title)["id"]
    wiki.hidden |= set() if shared else {other}
    wiki.page("Ports", say("Port 80, see ", mention("page", shown, id=other), "."))

    for change in (lambda text: text.replace("Port 80", "Port 81"), lambda text: text + "\nTLS on.\n"):
        wanted, after = push(site, "Ports", change)

        assert after.text == wanted


def test_a_folded_heading_keeps_what_is_folded_under_it(wiki, site):
    wiki.page("Guide", block("heading_2", "Setup", children=[say("Install.")]))

    push(site, "Guide", lambda text: text.replace("Install.", "Download.\n\nInstall."))

    assert wiki.raw("Guide") == "## Setup\n\tDownload.\n\tInstall."
    with pytest.raises(Unpushable):
        push(site, "Guide", lambda text: text.replace("## Setup\n\n", ""))


def test_an_addition_with_no_text_beside_it_to_match_is_refused(wiki, site):
    wiki.page("Empty")
    wiki.page("Map", hosted("image", "map.png"))

    for name in ("Empty", "Map"):
        with pytest.raises(Unpushable, match="where on the page"):
            push(site, name, lambda text: text + "\nNew.\n")


def test_a_line_that_the_export_spells_strangely_blocks_only_itself(wiki, site):
    wiki.page(
        "Dates", say("Due ", mention("date", "soon", start="2026-05-01", end=None, time_zone=None)), say("Port 80.")
    )
    export = wiki._export
    wiki._export = lambda page: (reply := export(page))._replace(
        body=reply.body | {"markdown": reply.body["markdown"].replace("2026-05-01", "May 1")}
    )
    page, source = look(site, "Dates"), connect(site)

    draft = source.draft("Dates", page, page.text.replace("80", "81"), soon())

    assert draft.payload[1] == [{"old_str": "Port 80.", "new_str": "Port 81."}]
    with pytest.raises(Unpushable):
        source.draft("Dates", page, page.text.replace("Due", "By"), soon())


@pytest.mark.parametrize(
    ("theirs", "expected"), [("Port 82.\n\nTLS on.\n", None), ("Port 80.\n\nTLS off.\n", "Port 81.\nTLS off.")]
)
def test_an_edit_in_the_last_instant_is_never_overwritten(wiki, site, theirs, expected):
    wiki.write("Ports", "Port 80.\n\nTLS on.\n")

    def colleague(request):
        if request.method == "PATCH":
            wiki.write("Ports", theirs)

    wiki.meddle = colleague
    if expected:
        push(site, "Ports", lambda text: text.replace("80", "81"))
    else:
        with pytest.raises(PageChanged):
            push(site, "Ports", lambda text: text.replace("80", "81"))

    assert wiki.raw("Ports") == (expected or "Port 82.\nTLS on.")


def test_refusals_name_their_cause(wiki, site):
    page = wiki.page("Ports", say("Port 80."))
    wiki.page("Row 80", parent=wiki.database("Tasks"))

    def refused(name, kind, cause):
        with pytest.raises(kind, match=cause):
            push(site, name, lambda text: text.replace("80", "81"))

    refused("Tasks", Unpushable, "database")
    wiki.may_write = False
    refused("Ports", SignInError, "capability")
    wiki.meddle = lambda request: request.method == "PATCH" and error(400, "validation_error", "Too odd.")
    refused("Ports", Unpushable, "Too odd")
    wiki.exports = False
    refused("Ports", Unpushable, "no guarded way")
    page["is_locked"] = True
    refused("Ports", Unpushable, "locked")
    assert wiki.raw("Ports") == "Port 80."


@pytest.mark.parametrize(
    ("source", "result"),
    [
        ("a\na\na\nb", "a\nc\na\nb"),
        ("ab\na\nx", "ab\nc\nx"),
        ("a\nb", "b\nc\nb"),
        ("a\nb\nc\nd", "a\nc"),
        ("a\nx\nb", "b\nx\nc"),
    ],
)
def test_each_replacement_matches_once_whether_made_in_turn_or_together(source, result):
    text = source
    for update in replacements(source, result):
        assert source.count(update["old_str"]) == text.count(update["old_str"]) == 1
        text = text.replace(update["old_str"], update["new_str"])

    assert text == result


def test_a_new_page_goes_under_its_parent(wiki, site):
    home = wiki.page("Home")
    wanted = (
        "# Traps\n\nUse **two** `$HOME` [paths](https://example.org/a_b).\n\n1. One\n   - [x] Done\n2. Two\n\n"
        "> Quoted\n>\n> - listed\n\n```bash\nls *\n```\n\n| a | b |\n| --- | --- |\n| 1 \\| 2 | 3 |\n"
    )

    name = connect(site).create("Home/CI/CD", wanted, "Publish", soon())

    assert (look(site, name).text, look(site, name).title) == (wanted, "CI/CD")
    assert wiki.find("CI/CD")["parent"]["page_id"] == home["id"]
    assert connect(site._replace(url=wiki.page_url("Home"))).create("Notes", "Hi.\n", "Publish", soon())
    for name in ("No parent", "Nowhere/Page", "Home/ "):
        with pytest.raises(Unpushable):
            connect(site).create(name, "Hi.\n", "Publish", soon())


def test_no_one_word_edit_damages_a_page_full_of_markup(wiki, site, runbook):
    page, before, blocks = look(site, "Runbook"), wiki.raw("Runbook"), runbook["children"]

    def pushed(new):
        runbook["children"] = blocks
        source = connect(site)
        source.save(source.draft("Runbook", page, new, soon()), "Edit", soon())
        return wiki.raw("Runbook")

    tally = measure(before, page.text, pushed, count=20)

    assert not tally["damaged"]
    assert share(tally) >= 0.6  # The rest is generated: the properties, a mention, a synced block and a file's name.
