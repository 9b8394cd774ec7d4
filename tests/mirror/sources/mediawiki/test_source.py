"""The MediaWiki source against a real MediaWiki."""

import subprocess
import sys
import time

import pytest

from support.servers import BOT_PASSWORD, TOKEN_VARIABLE, Loopback, Response
from wikimem.config import credentials
from wikimem.mirror.pages import Gone, Unpushable
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Deadline, Located, PageChanged, PageRequest, SignInError, Site, SourceError
from wikimem.mirror.sources.mediawiki import edit as mediawiki_edit
from wikimem.mirror.sources.mediawiki.source import locate
from wikis.mediawiki import RUNBOOK, TEMPLATES

pytestmark = pytest.mark.server

DENY = """$wgHooks['getUserPermissionsErrors'][] = function ( $title, $user, $action, &$result ) {
    if ( $title->getText() === 'Salaries' ) { $result = 'badaccess-group0'; return false; }
};"""


def soon():
    return Deadline(120)


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("mediawiki")


@pytest.fixture
def look(site_of):
    """Looks as successive runs do, each knowing what the last one saw."""
    known = {}

    def look(wiki, *names, url=None, people=()):
        site = site_of(wiki)._replace(url=url or wiki.url)
        wanted = [PageRequest(name, known.get(name), people=people) for name in names]
        before = len(wiki.requests)
        answers = dict(connect(site).fetch(wanted, soon()))
        look.cost = len(wiki.requests) - before
        known.update({name: page for name, page in answers.items() if hasattr(page, "text")})
        return answers[names[0]] if len(names) == 1 else [answers[name] for name in names]

    return look


@pytest.mark.parametrize("private", [False, True])
def test_seven_unchanged_pages_with_templates_and_owners_cost_one_request(open_wiki, look, private):
    wiki = open_wiki("mediawiki", private=private, signed_in=private)
    wiki.write_raw("Template:Note", "Mind this: {{{1}}}")
    names = [wiki.write_raw(f"Page {n}", f"Owner: Person{n}\n\n{{{{Note|item {n}}}}}") for n in range(7)]
    url = wiki.page_url("Page 0")

    first = look(wiki, *names, url=url)
    assert look.cost == 1 + 2 * private + 2 + 7  # Finding the API, signing in, sources, templates, a parse each.
    assert [page.declared.owner for page in first] == [f"Person{n}" for n in range(7)]

    assert look(wiki, *names, url=url) == first
    assert look.cost == 1


def test_an_idle_look_loads_no_converter():
    code = (
        "import sys, wikimem.mirror.sources.mediawiki.source, wikimem.mirror.sources.http.source; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()

    assert not [name for name in loaded if name.startswith(("wikimem.mirror.convert", "markdown_it", "html_to_"))]


def test_a_session_is_kept_privately_and_renewed_when_it_ends(open_wiki, look):
    wiki = open_wiki("mediawiki", private=True)
    look(wiki, wiki.write("Rules", "Be kind."))
    [session] = [path for path in credentials.user_folder().rglob("*") if path.is_file()]
    assert session.stat().st_mode & 0o777 == 0o600
    assert BOT_PASSWORD not in session.read_text()

    credentials.keep_session("127.0.0.1", wiki.url, wiki.env[TOKEN_VARIABLE], "wiki_BPsession=" + "a" * 32)

    assert look(wiki, "Rules").text == "Be kind.\n"
    look(wiki, "Rules")
    assert look.cost == 1


def test_a_private_wiki_asks_for_a_sign_in(open_wiki, look):
    wiki = open_wiki("mediawiki", private=True, signed_in=False)

    with pytest.raises(SignInError, match="needs a sign-in"):
        look(wiki, wiki.write("Rules", "Be kind."))


def test_a_changed_template_changes_the_page_even_if_nested_or_new(wiki, look):
    wiki.write_raw("Template:Contact", "Call {{Name}}.{{Later}}")
    wiki.write_raw("Template:Name", "Ann")
    first = look(wiki, wiki.write_raw("Rules", "{{Contact}}"))
    assert first.text.startswith("Call Ann.")

    wiki.write_raw("Template:Name", "Bo")
    second = look(wiki, "Rules")
    assert second.text.startswith("Call Bo.")
    assert second.revision != first.revision

    wiki.write_raw("Template:Later", "&#32;Or {{:Desk}}.")
    wiki.write_raw("Desk", "the desk")
    assert look(wiki, "Rules").text == "Call Bo. Or the desk.\n"

    wiki.write_raw("Desk", "the hotline")
    assert look(wiki, "Rules").text == "Call Bo. Or the hotline.\n"


def test_more_templates_than_fit_a_request_still_cost_one_and_are_still_watched(wiki, look):
    wiki.write_raw("Template:T59", "old")
    wiki.write_raw("Desk", "desk")
    look(wiki, wiki.write_raw("Rules", "{{:Desk}} " + " ".join(f"{{{{T{n}}}}}" for n in range(60))))
    look(wiki, "Rules")
    assert look.cost == 1

    wiki.write_raw("Template:T59", "new")
    assert look(wiki, "Rules").text.endswith(" new\n")
    wiki.write_raw("Desk", "hotline")
    assert look(wiki, "Rules").text.startswith("hotline")
    wiki.delete("Template:T59")
    assert "Template:T59" in look(wiki, "Rules").text


def test_more_than_fifty_long_titles_are_asked_in_batches(wiki, look):
    names = [wiki.write(f"Очень длинное название страницы номер {n}", f"Text {n}.") for n in range(52)]

    assert [page.text for page in look(wiki, *names)] == [f"Text {n}.\n" for n in range(52)]
    look(wiki, *names)
    assert look.cost == 2


def test_redirects_lead_to_their_page_and_section(wiki, look):
    wiki.write("Runbook", "Intro.\n\n## Deploy steps\n\nShip it.\n")
    wiki.write("Other", "Elsewhere.")
    wiki.write_raw("Deploying", "#REDIRECT [[Runbook#Deploy steps]]")
    wiki.write_raw("Shipping", "#REDIRECT [[Deploying]]")

    page = look(wiki, "shipping")
    assert (page.title, page.section, page.moved_to) == ("Runbook", "Deploy steps", None)

    wiki.write_raw("Deploying", "#REDIRECT [[Other]]")
    page = look(wiki, "shipping")
    assert (page.text, page.section, page.moved_to) == ("Elsewhere.\n", None, None)


def test_one_bad_name_never_stops_the_others(wiki, look):
    wiki.write_raw("Ping", "#REDIRECT [[Pong]]")
    wiki.write_raw("Pong", "#REDIRECT [[Ping]]")
    bad = ["Ping", "a|b", "a[b]", "Special:Version", " "]

    good, *answers = look(wiki, wiki.write("Café menu", "Soup.").replace("é ", "e\u0301_"), *bad)

    assert good.text == "Soup.\n"
    assert all(isinstance(answer, SourceError) for answer in answers)


@pytest.mark.parametrize("redirect", [True, False])
def test_a_move_is_followed_and_leaves_the_header_alone(wiki, look, site_of, redirect):
    first = look(wiki, wiki.write("Rules", "Be kind."))
    wiki.rename("Rules", "House rules", redirect=redirect)
    wiki.api("protect", by="Admin", title="House rules", protections="edit=sysop")

    moved = look(wiki, "Rules")
    assert moved.moved_to == "House rules"
    assert (moved.revision, moved.sequence, moved.as_of) == (first.revision, first.sequence, first.as_of)
    assert moved.author == "Colleague"
    assert look(wiki, "Rules").moved_to == "House rules"
    assert look.cost == 1

    [(_, cloned)] = connect(site_of(wiki)).fetch([PageRequest("Rules", id=first.id)], soon())
    assert (cloned.revision, cloned.text) == (first.revision, first.text)


def test_a_page_restored_without_its_last_edit_is_not_taken_for_a_lagging_replica(wiki, look):
    good = look(wiki, wiki.write("Rules", "Be kind."))
    time.sleep(1.1)  # Revisions are picked for restoring by their second.
    look(wiki, wiki.write("Rules", "Be rude."))
    wiki.delete("Rules")
    wiki.api("undelete", by="Admin", title="Rules", timestamps=good.as_of.strftime("%Y%m%d%H%M%S"))

    page = look(wiki, "Rules")

    assert (page.text, page.sequence) == ("Be kind.\n", None)


def test_gone_says_why(wiki, look):
    for title in ("Deleted", "Moved", "Salaries", "Open"):
        wiki.write(title, "Text.")
    wiki.write_raw("Pointer", "#REDIRECT [[Deleted]]")
    wiki.delete("Deleted")
    wiki.rename("Moved", "Away", redirect=False)
    wiki.configure(DENY)

    *gone, page = look(wiki, "Deleted", "Moved", "Never", "Pointer", "Salaries", "Open")

    assert gone == [
        Gone("it was deleted"),
        Gone("it was moved to Away"),
        Gone("it does not exist"),
        Gone("it redirects to Deleted, which was deleted"),
        Gone("your account may not read it"),
    ]
    assert page.text == "Text.\n"


def test_a_page_that_is_closed_later_is_no_longer_confirmed(open_wiki, look):
    wiki = open_wiki("mediawiki", signed_in=False)
    look(wiki, wiki.write("Salaries", "Text."))
    wiki.configure(DENY)

    assert isinstance(look(wiki, "Salaries"), SignInError)


def test_an_owner_who_is_blocked_for_good_is_disabled(wiki, look):
    wiki.write_raw("Rules", "Owner: [[User:Colleague|Our colleague]]\n\nBe kind.")
    people = ("@colleague", "platform-team", "Admin, Colleague")
    wiki.api("block", by="Admin", user="Colleague", expiry="1 day")
    assert look(wiki, "Rules", people=people).disabled == ()

    wiki.api("block", by="Admin", user="Colleague", expiry="infinite", reblock=1)

    assert set(look(wiki, "Rules", people=people).disabled) == {"Our colleague", "@colleague", "Colleague"}
    assert look.cost == 1


def test_a_lagging_database_confirms_nothing(wiki, look, site_of):
    known = look(wiki, wiki.write("Rules", "Be kind."))
    wiki.configure("$wgHooks['ApiMaxLagInfo'][] = function ( &$info ) { $info['lag'] = 60; };")

    with pytest.raises(SourceError, match="pause of 5 s"):
        list(connect(site_of(wiki)).fetch([PageRequest("Rules", known)], Deadline(4)))


@pytest.mark.parametrize("reply", [{}, [], {"query": []}, {"query": {"pages": [{"title": "Rules"}]}}, {"error": "no"}])
def test_other_json_is_an_error_and_not_gone(tmp_path, reply):
    with Loopback(lambda _: Response(200, reply)) as server, pytest.raises(SourceError, match="as a MediaWiki does"):
        list(
            connect(Site("w", "mediawiki", f"{server.url}/api.php", tmp_path, tmp_path)).fetch(
                [PageRequest("Rules")], soon()
            )
        )


def test_a_realistic_page_keeps_its_meaning_and_its_bytes_when_a_red_link_turns_blue(wiki, look, site_of):
    for title, source in TEMPLATES.items():
        wiki.write_raw(title, source)
    text = look(wiki, wiki.write_raw("Runbook", RUNBOOK)).text

    assert f"[rollback guide]({wiki.page_url('Rolling back')})" in text
    assert "```bash\ngit push --force-with-lease origin main\n" in text
    assert "| api | 8080 | Kim |" in text
    assert "Is it green? Then ship." in text
    assert not [chrome for chrome in ("action=edit", "Contents", "↑", "do not remove", "\xa0") if chrome in text]

    wiki.write("Rolling back", "Press undo.")
    [(_, again)] = connect(site_of(wiki)).fetch([PageRequest("Runbook")], soon())
    assert again.text == text


@pytest.mark.parametrize("private", [False, True])
def test_any_address_of_the_wiki_is_recognised(open_wiki, private):
    wiki = open_wiki("mediawiki", private=private)
    wiki.write("Équipe/Rules & more", "Be kind.")
    addresses = {
        "/": (None, None),
        "/w/api.php": (None, None),
        "/wiki/%C3%89quipe/Rules_%26_more#On_call": ("Équipe/Rules & more", "On call"),
        "/w/index.php?title=Team_rules&action=history": ("Team rules", None),
        "/w/index.php?curid=2": (None if private else "Équipe/Rules & more", None),
    }

    for path, (page, section) in addresses.items():
        assert locate(wiki.server.url + path, None, soon()) == Located("mediawiki", wiki.url, page, section), path

    wiki.configure("$wgArticlePath = '/wiki/pages/$1';")
    assert locate(f"{wiki.server.url}/wiki/pages/Team_rules", None, soon()).page == "Team rules"


def test_the_most_linked_and_edited_pages_come_first_without_cached_reports(wiki, site_of):
    wiki.configure("$wgMiserMode = true;")
    for title in ("Aardvark", "Busy", "Zebra", "Ops/Deploy", "Ops/Old/Deploy", "Help:Ops"):
        wiki.write_raw(title, "See [[Zebra]] and [[Nowhere]].")
    for turn in range(3):
        wiki.write_raw("Busy", f"Edit {turn}.")
    wiki.write_raw("Template:Box", "A box.")
    wiki.write_raw("Alias", "#REDIRECT [[Aardvark]]")
    source = connect(site_of(wiki))

    pages = source.pages(soon())

    assert [(page.name, page.links, page.edits) for page in pages[:2]] == [("Zebra", 4, 1), ("Busy", 0, 4)]
    assert {page.name for page in pages[2:]} == {"Aardvark", "Ops/Deploy", "Ops/Old/Deploy", "Help:Ops"}
    assert [page.name for page in source.pages(soon(), matching="ops/*")] == ["Ops/Deploy"]
    assert [page.name for page in source.pages(soon(), matching="help:*")] == ["Help:Ops"]


@pytest.fixture
def push(wiki, look, site_of):
    for title, source in TEMPLATES.items():
        wiki.write_raw(title, source)
    page, source = look(wiki, wiki.write_raw("Runbook", RUNBOOK)), connect(site_of(wiki))

    def push(old, new, meanwhile=lambda: None):
        assert page.text.count(old) == 1
        draft = source.draft("Runbook", page, page.text.replace(old, new), soon())
        meanwhile()
        source.save(draft, "From a test", soon())
        return wiki.raw("Runbook")

    return push


@pytest.mark.parametrize(
    ("old", "new", "old_source", "new_source"),
    [
        ("8080", "8081", "8080", "8081"),
        ("origin main", "origin trunk", "origin main", "origin trunk"),
        ("rollback guide", "undo guide", "rollback guide", "undo guide"),
        ("on Fridays", "on Mondays", "on Fridays", "on Mondays"),
        ("## Ports", "## Open ports", "== Ports", "== Open ports"),
        ("Then ship.", "Then **ship** `v2`.", "Then ship.", "Then '''ship''' <code>v2</code>."),
        ("- Tell the channel.\n", "- Tell the channel.\n- Rest.\n", "channel.\n", "channel.\n* Rest.\n"),
        ("| web | 443 | Lee |\n", "", "|-\n| web\n| 443\n| Lee\n", ""),
        ("| Lee |\n", "| Lee |\n| db | 5432 | Mo |\n", "| Lee\n", "| Lee\n|-\n| db || 5432 || Mo\n"),
    ],
)
def test_a_push_changes_only_what_was_edited(push, old, new, old_source, new_source):
    assert push(old, new) == RUNBOOK.replace(old_source, new_source)


def test_pushed_text_never_becomes_live_wikitext(wiki, look, push):
    push("Then ship.", "Then ship {{Note}} as ''one''.")

    assert "Then ship {{Note}} as ''one''." in look(wiki, "Runbook").text


def test_text_that_a_template_wrote_is_refused_by_line(wiki, push):
    with pytest.raises(Unpushable) as refusal:
        push("Take care", "Watch out")

    assert "Watch out" in refusal.value.line
    assert wiki.raw("Runbook") == RUNBOOK


@pytest.mark.parametrize("edit", [("8080", "8081"), ("on Fridays", "on Mondays")], ids=["same line", "other line"])
def test_an_edit_made_meanwhile_is_reported_even_if_it_is_ones_own(wiki, push, edit):
    theirs = RUNBOOK.replace("8080", "9090")
    with pytest.raises(PageChanged):
        push(*edit, lambda: wiki.write_raw("Runbook", theirs, by="Admin"))
    assert wiki.raw("Runbook") == theirs


def test_an_edit_in_the_last_moment_is_not_overwritten(wiki, push, monkeypatch):
    theirs, write = RUNBOOK.replace("8080", "9090"), mediawiki_edit._write

    def after_a_colleague(*arguments, **fields):
        wiki.write_raw("Runbook", theirs)
        write(*arguments, **fields)

    monkeypatch.setattr(mediawiki_edit, "_write", after_a_colleague)
    assert push("on Fridays", "on Mondays") == theirs.replace("Fridays", "Mondays")


def test_a_push_does_not_bring_back_a_deleted_page(wiki, look, push):
    with pytest.raises(PageChanged):
        push("8080", "8081", lambda: wiki.delete("Runbook"))

    assert look(wiki, "Runbook") == Gone("it was deleted")


def test_nothing_is_pushed_anonymously(open_wiki, site_of):
    wiki = open_wiki("mediawiki", signed_in=False)

    with pytest.raises(SignInError):
        connect(site_of(wiki)).create("Notes", "Text.\n", "", soon())


def test_a_published_page_converts_back_to_its_file(wiki, look, site_of):
    text = (
        f"# Traps\n\nSee [Rules]({wiki.page_url('Rules')}) and [the docs](https://example.org/a?b=1).\n\n"
        "1. Run `make {{all}}`.\n2. Wait *quietly*.\n   - Really.\n\n```sh\necho '<a>' && ls\n```\n\n"
        "| Name | Port |\n| --- | --- |\n| api | 80 |\n\nDone.\n"
    )

    assert look(wiki, connect(site_of(wiki)).create("traps", text, "", soon())).text == text
