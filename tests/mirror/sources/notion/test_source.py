from datetime import UTC, datetime
from itertools import pairwise
from types import SimpleNamespace

import pytest

from fakes.hosted import html
from fakes.notion import DANA, SOMEONE, error, field
from fakes.notion_blocks import block, hosted, link_to, rich
from support.looks import again, look, look_at_all, soon
from support.project import Project
from support.servers import TOKEN_VARIABLE, Response
from wikimem.mirror.pages import Gone
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Deadline, Located, PageRequest, SignInError, SourceError
from wikimem.mirror.sources.notion import api, read
from wikimem.mirror.sources.notion.source import locate

ID = "0123456789abcdef0123456789abcdef"


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("notion")


def say(words):
    return block("paragraph", words)


def status(name):
    return field("status", {"id": "s", "name": name, "color": "blue"})


@pytest.mark.parametrize("exports", [True, False])
def test_a_second_edit_in_the_same_minute_is_pulled(wiki, site, exports):
    wiki.exports = exports
    page = wiki.page("Ports", say("Port 80"))
    wiki.wait(seconds=15)
    first = look(site, "Ports")
    wiki.wait(seconds=20)
    wiki.edit(page, say("Port 81"))
    wiki.wait(minutes=5)

    second = look(site, "Ports", first)

    assert (first.text, second.text) == ("Port 80\n", "Port 81\n")
    assert second.as_of == first.as_of
    assert second.revision != first.revision


def test_a_bookmark_changed_in_the_same_minute_is_pulled_though_the_export_hides_it(wiki, site):
    page = wiki.page("Links", block("bookmark", url="https://old.example.org", caption=[]))
    first = look(site, "Links")
    page["children"][0]["bookmark"]["url"] = "https://new.example.org"
    wiki.wait(minutes=5)

    assert "new.example.org" in look(site, "Links", first).text


@pytest.mark.parametrize("reread", [False, True])
def test_a_nested_edit_that_leaves_a_week_old_time_is_pulled(wiki, site, reread):
    page = wiki.page("On call", block("toggle", "Who", children=[say("Call Ann.")]))
    wiki.wait(days=7)
    first = look(site, "On call")
    page["children"][0]["children"][0]["paragraph"]["rich_text"] = rich("Call Bo.")

    assert look(site, "On call", first, reread=reread).text == "- Who\n\n  Call Bo.\n"


def test_a_synced_block_is_followed_and_becomes_a_placeholder_once_out_of_reach(wiki, site):
    home = wiki.page("Calendar", block("synced_block", children=[say("Freeze starts Monday.")]))
    original = home["children"][0]
    page = wiki.page("Rules", block("synced_block", synced_from={"type": "block_id", "block_id": original["id"]}))
    first = look(site, "Rules")
    assert first.text == "Freeze starts Monday.\n"

    original["children"] = wiki.stamped([say("Freeze starts Friday.")])
    second = look(site, "Rules", first)
    assert second.text == "Freeze starts Friday.\n"

    wiki.hidden.add(home["id"])
    third = look(site, "Rules", second)
    assert third.text.startswith("[Not mirrored: a synced block")
    assert f"({link_to(page['id'])}#{page['children'][0]['id'].replace('-', '')})" in third.text


def test_a_change_in_the_part_that_the_export_cuts_off_is_pulled(wiki, site):
    page = wiki.page("Long", say("Top."), block("toggle", "End", children=[say("Port 80")]))
    end = page["children"][1]
    wiki.cut_off.add(end["id"])
    wiki.wait(days=1)
    first = look(site, "Long")
    wiki.requests.clear()
    assert (look(site, "Long", first), len(wiki.requests)) == (first, 3)

    end["children"][0]["paragraph"]["rich_text"] = rich("Port 81")

    assert "Port 81" in look(site, "Long", first).text


def test_signed_addresses_reach_neither_the_text_nor_the_probe(wiki, site):
    file = {"name": "plan.pdf", "type": "file", "file": hosted("file", "plan.pdf")["file"]["file"]}
    wiki.page("Map", hosted("image", "map.png"), hosted("file", "plan.pdf"), Files=field("files", [file]))
    first = look(site, "Map")
    wiki.requests.clear()

    assert look(site, "Map", first) == first
    assert len(wiki.requests) == 2
    assert look(site, "Map").text == first.text
    assert "[Image: map.png](https://www.notion.so/" in first.text
    assert "Amz" not in first.text + str(first.memo)


def test_an_unchanged_page_costs_two_requests_however_deep(wiki, site):
    names = [wiki.page("Deep", *(block("toggle", "Open", children=[say("x")]) for _ in range(3)))["id"] for _ in "abc"]
    known = look_at_all(site, names)
    wiki.requests.clear()

    assert look_at_all(site, names, known) == known
    assert len(wiki.requests) == 6


def test_a_database_is_a_table_in_a_stable_order(wiki, site):
    wiki.page_size = 2
    board = wiki.database("Tasks")
    rows = []
    for title, state in (("Ship | sign", "Done"), ("Rotate keys", "Doing"), ("Old", "Done"), ("Write docs", "To do")):
        rows.append(wiki.page(title, parent=board, Status=status(state), Assignee=field("people", [DANA])))
        wiki.wait(minutes=1)
    rows[2]["is_archived"] = True
    first = look(site, board["id"])

    assert first.title == "Tasks"
    assert first.text.split("\n")[2:] == [
        "| Name | Assignee | Status |",
        "| --- | --- | --- |",
        f"| [Ship \\| sign]({link_to(rows[0]['id'])}) | Dana | Done |",
        f"| [Rotate keys]({link_to(rows[1]['id'])}) | Dana | Doing |",
        f"| [Write docs]({link_to(rows[3]['id'])}) | Dana | To do |",
        "",
    ]
    assert look(site, "Tasks").text == first.text
    assert first.as_of == datetime(2026, 3, 2, 10, 3, tzinfo=UTC)


def test_a_row_of_an_inline_database_changes_the_page_that_shows_it(wiki, site):
    page = wiki.page("Sprint", say("This week:"))
    row = wiki.page("Rotate keys", parent=wiki.database("Tasks", parent=page), Status=status("Doing"))
    first = look(site, "Sprint")
    row["properties"]["Status"] = status("Done")

    assert "| Doing |" in first.text
    assert look(site, "Sprint", first).text == first.text.replace("Doing", "Done")


def test_a_long_database_keeps_its_newest_rows_and_says_so(wiki, site, monkeypatch):
    monkeypatch.setattr(read, "MAX_ROWS", 2)
    board = wiki.database("Tasks")
    for title in ("First", "Second", "Third"):
        wiki.page(title, parent=board)
        wiki.wait(minutes=1)

    text = look(site, board["id"]).text

    assert ["First" in text, "Second" in text, "Third" in text] == [False, True, True]
    assert "[Not mirrored: the rows older than these 2]" in text


def test_an_unshared_database_and_a_subpage_are_links(wiki, site):
    page = wiki.page("Home")
    wiki.hidden.add(wiki.database("Payroll", parent=page)["id"])
    child = wiki.page("Runbook", say("Not part of Home."), parent=page)

    text = look(site, "Home").text

    assert "[Not mirrored: the database Payroll](" in text
    assert text.endswith(f"[Runbook]({link_to(child['id'])})\n")


def test_owner_and_verification_come_from_the_properties(wiki, site):
    dates = {"start": "2026-01-05T09:00:00.000Z", "end": "2026-04-05", "time_zone": None}
    verified = field("verification", {"state": "verified", "date": dates, "verified_by": SOMEONE})
    page = wiki.page("Rules", say("Hi."), Owner=field("people", [DANA]), Verification=verified)
    first = look(site, "Rules")

    assert (first.declared.owner, first.author) == ("Dana", "Dana")
    assert first.declared.reviewed_at == datetime(2026, 1, 5, 9, tzinfo=UTC)
    assert first.declared.review_by == datetime(2026, 4, 5, tzinfo=UTC)

    page["properties"]["Owner"] = field("people", [])
    wiki.may_read_users = False
    second = look(site, "Rules", first)
    assert (second.declared.owner, second.author) == (None, None)


@pytest.mark.parametrize(("flag", "reason"), [("in_trash", "trash"), ("is_archived", "archived")])
def test_a_trashed_or_archived_page_is_gone(wiki, site, flag, reason):
    page = wiki.page("Rules", say("Hi."))
    known = look(site, page["id"])
    page[flag] = True

    assert reason in look(site, page["id"], known).reason


def test_a_missing_page_is_gone_only_once_the_token_is_proved(wiki, site):
    page = wiki.page("Rules", say("Hi."))
    known = look(site, page["id"])
    wiki.hidden.add(page["id"])
    assert isinstance(look(site, page["id"], known), Gone)

    wiki.meddle = lambda request: error(401, "unauthorized") if request.path.endswith("/me") else None
    with pytest.raises(SignInError):
        look(site, page["id"], known)


@pytest.mark.parametrize(
    "reply", [html("Sign in"), html("Not found", 404), Response(200, b""), Response(200, {}), Response(200, [1])]
)
@pytest.mark.parametrize("where", ["/v1/pages/", "/markdown", "/children"])
def test_a_bad_reply_neither_confirms_nor_replaces_nor_buries(wiki, site, reply, where):
    wiki.write("Rules", "Hi.\n")
    known = look(site, "Rules")
    wiki.meddle = lambda request: reply if where in request.path else None

    try:
        answer = look(site, "Rules", known, reread=True)
    except SourceError as raised:
        answer = raised

    assert isinstance(answer, SourceError)


def test_one_failing_page_does_not_stop_the_others(wiki, site):
    bad, good = wiki.page("Bad", say("a")), wiki.page("Good", say("b"))
    wiki.meddle = lambda r: error(500, "internal_server_error") if bad["id"].replace("-", "") in r.path else None

    answers = look_at_all(site, [bad["id"], good["id"]])

    assert "HTTP 500" in answers[bad["id"]].problem
    assert answers[good["id"]].text == "b\n"


def test_a_title_is_never_guessed_and_a_lagging_search_buries_nothing(wiki, site):
    page = wiki.page("Rules", say("Ours."))
    known = look(site, "Rules")
    twin = wiki.page("rules", say("Theirs."))
    assert "2 pages" in look(site, "Rules").problem
    assert look(site, "Rules", known).text == "Ours.\n"

    wiki.unindexed |= {page["id"], twin["id"]}
    assert "finds no page" in look(site, "Rules").problem
    assert look(site, "Rules", id=known.id).text == "Ours.\n"


def test_a_rate_limit_keeps_the_answers_given_so_far(wiki, site):
    names = [wiki.page(title, say(title))["id"] for title in "ABC"]
    known = look_at_all(site, names)
    wiki.allowance, answered = 5, []

    with pytest.raises(SourceError, match="limiting requests"):
        answered += connect(site).fetch([again(name, known[name]) for name in names], soon())

    assert [name for name, _ in answered] == names[:2]


@pytest.mark.parametrize("code", [429, 529])
def test_a_short_pause_is_waited_out(wiki, site, code):
    wiki.write("Rules", "Hi.\n")
    pauses = [Response(code, wiki.limited(), {"retry-after": "0"})] * 2
    wiki.meddle = lambda request: pauses and pauses.pop()

    assert look(site, "Rules").text == "Hi.\n"


@pytest.mark.parametrize("edited", [False, True])
def test_a_page_too_deep_for_one_run_is_finished_by_the_next(wiki, site, edited):
    page = wiki.page("Deep", *(block("toggle", f"Part {n}", children=[say("Before.")]) for n in range(8)))
    wiki.allowance = 8
    with pytest.raises(SourceError):
        look(site, page["id"])
    if edited:
        page["children"][0]["children"][0]["paragraph"]["rich_text"] = rich("After.")
    wiki.allowance = None if edited else 8

    text = look(site, page["id"]).text

    assert (text.count("Before."), text.count("After.")) == (8 - edited, edited)
    assert not list(site.cache.iterdir())


def test_requests_are_paced_after_a_burst_and_stop_before_the_deadline(wiki, site, monkeypatch):
    clock, sent = [0.0], []
    monkeypatch.setattr(api, "BURST", 2)
    monkeypatch.setattr(
        api, "time", SimpleNamespace(monotonic=lambda: clock[0], sleep=lambda s: clock.insert(0, clock[0] + s))
    )
    names = [wiki.page(title, say(title))["id"] for title in "AB"]
    wiki.meddle = lambda request: sent.append(clock[0])

    look_at_all(site, names)

    assert [round(later - earlier, 2) for earlier, later in pairwise(sent)] == [0] + [0.33] * 6
    monkeypatch.setattr(api, "RATE", 0.01)
    with pytest.raises(SourceError, match="time ran out"):
        list(connect(site).fetch([PageRequest(names[0])], Deadline(30)))


def test_long_lists_of_blocks_and_pages_are_read_to_their_end(wiki, site):
    wiki.page_size = 2
    text = "".join(f"- Item {n}\n" for n in range(5))
    titles = [wiki.write(f"Runbook {n}", text) for n in range(5)]
    wiki.write("Other", "x\n")

    assert look(site, titles[-1]).text == text
    assert [entry.title for entry in connect(site).pages(soon(), matching="Runbook *")] == titles


def test_without_a_token_nothing_is_sent(wiki, site, monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE)

    with pytest.raises(SignInError, match="needs a sign-in"):
        look(site, ID)
    assert not wiki.requests


def test_the_token_goes_to_the_api_host_and_only_from_an_address_of_notion(site, monkeypatch):
    sent, reply = [], SimpleNamespace(time=lambda: None)
    monkeypatch.setattr(api.Web, "request", lambda self, method, url, *_, **__: sent.append(url) or reply)

    api.NotionApi(site._replace(url="https://acme.notion.site"), "token").send("GET", "users/me", soon())
    with pytest.raises(SourceError, match="not an address of Notion"):
        api.NotionApi(site._replace(url="https://wiki.example.org"), "token").send("GET", "users/me", soon())

    assert sent == ["https://api.notion.com/v1/users/me"]


@pytest.mark.parametrize(
    ("address", "page"),
    [
        (f"https://www.notion.so/acme/Team-rules-{ID}?pvs=4#{'f' * 32}", f"Team-rules-{ID}"),
        (f"https://notion.so/{ID}?v={'e' * 32}", ID),
        (f"https://www.notion.so/{'e' * 32}?v={'d' * 32}&p={ID}&pm=s", ID),
        (f"https://acme.notion.site/Caf%C3%A9-{ID}/", f"Café-{ID}"),
        (f"https://app.notion.com/p/acme/{ID.upper()}", ID),
        ("https://www.notion.so/01234567-89ab-cdef-0123-456789abcdef", ID),
        ("https://www.notion.so/acme", None),
    ],
)
def test_pasted_addresses_are_understood_offline(address, page):
    assert locate(address, None, Deadline(0)) == Located("notion", "https://www.notion.so", page)


def test_init_starts_from_a_pasted_address(wiki, tmp_path, monkeypatch):
    monkeypatch.setattr(api, "API", wiki.url)
    monkeypatch.setenv("WIKIMEM_TOKEN_WWW_NOTION_SO", wiki.token)
    page = wiki.page("Team rules", say("We deploy on Tuesday."))
    project = Project(tmp_path / "project")

    project.ok("init", f"https://www.notion.so/acme/Team-rules-{api.bare(page['id'])}?pvs=4", "--yes")

    assert "We deploy on Tuesday." in project.file("rules").body
    project.ok("check")


@pytest.mark.parametrize("address", [f"https://notion.so.example.org/{ID}", f"docs/{ID}", "https://[", ""])
def test_other_addresses_are_not_claimed(address):
    assert locate(address, None, Deadline(0)) is None


def test_the_fake_is_held_to_the_specification(wiki, site):
    wiki.checker.require()
    wiki.strict = True
    wiki.page("Row", parent=wiki.database("Tasks", parent=wiki.page("Home")))
    look(site, "Home")
    assert len(wiki.checker.checked) == 7

    head = wiki._shown(wiki.find("Home"))
    wiki.checker.exchange("GET", f"/v1/pages/{ID}", None, 200, head | {"properties": {"Name": field("title", 3)}})
    assert wiki.checker.violations.pop()


def test_a_database_whose_original_is_not_shared_is_a_failed_read(wiki, site):
    view = wiki.database("Tasks") | {"data_sources": []}
    wiki.things[view["id"]] = view

    ((_, answer),) = connect(site).fetch([PageRequest(view["id"])], soon())

    assert isinstance(answer, SourceError)
    assert "Share the original" in answer.fix


def test_notions_reason_for_not_listing_blocks_is_passed_on(wiki, site):
    page = wiki.page("Ports")
    reason = "Block type ai_block is not supported via the API."
    wiki.meddle = lambda request: request.path.endswith("/children") and error(400, "validation_error", reason)

    ((_, answer),) = connect(site).fetch([PageRequest(page["id"])], soon())

    assert reason in answer.problem
