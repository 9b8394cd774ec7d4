"""Confluence Cloud and Data Center, against their fakes."""

import json

import pytest

from fakes.confluence import include, macro
from support.servers import TOKEN_VARIABLE, Response
from wikimem.mirror.pages import Gone, Page
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Deadline, Located, PageRequest, SignInError, Site, SourceError
from wikimem.mirror.sources.confluence import cloud, data_center
from wikis.confluence import SCOPED

on_cloud = pytest.mark.parametrize("wiki", ["confluence"], indirect=True)
on_data_center = pytest.mark.parametrize("wiki", ["confluence-dc"], indirect=True)


@pytest.fixture(params=["confluence", "confluence-dc"])
def wiki(request, open_wiki, site_of):
    wiki = open_wiki(request.param)
    wiki.site = site_of(wiki)
    return wiki


def soon():
    return Deadline(60)


def look_all(wiki, known, **options):
    """`known` maps each name to the last look's page, or None."""
    stored = {name: page and page._replace(memo=json.loads(json.dumps(page.memo))) for name, page in known.items()}
    wiki.requests.clear()
    return dict(connect(wiki.site).fetch([PageRequest(name, page, **options) for name, page in stored.items()], soon()))


def look(wiki, name, known=None, **options):
    return look_all(wiki, {name: known}, **options)[name]


def many(wiki, count):
    for number in range(count):
        wiki.write(f"Page {number}", f"Text {number}.")
    return look_all(wiki, dict.fromkeys(wiki.pages))


def test_fifty_unchanged_pages_cost_one_request_without_bodies(wiki):
    names = [wiki.store(f"Page {n}", f"<p>Ask {wiki.mention('u-dana')}.</p>", owner="u-dana") for n in range(50)]
    known = look_all(wiki, dict.fromkeys(names))

    assert look_all(wiki, known) == known
    assert [page.text for page in known.values()] == ["Ask @Dana Reyes.\n"] * 50
    assert len(wiki.requests) == 1
    assert "body" not in wiki.requests[0].target


def test_a_server_that_lowers_the_limit_is_paged_through(wiki):
    known = many(wiki, 20)
    wiki.most_per_reply = 7

    assert look_all(wiki, known) == known
    assert len(wiki.requests) == 3
    assert len(connect(wiki.site).pages(soon(), matching="ENG/Page *")) == 20


@on_data_center
def test_a_server_that_ignores_ids_is_asked_page_by_page(wiki):
    known = dict(list(many(wiki, 8).items())[5:])
    wiki.ignores_ids = True
    wiki.write("Page 7", "New.")

    assert [page.text for page in look_all(wiki, known).values()] == ["Text 5.\n", "Text 6.\n", "New.\n"]


def test_a_rate_limit_is_waited_out_or_ends_the_look_with_the_first_pages_done(wiki):
    known = many(wiki, 15)
    pauses = iter([Response(429, {}, {"retry-after": "0"})])
    wiki.intercept = lambda _: next(pauses, None)
    assert look_all(wiki, known) == known

    last = list(known)[-1]
    wiki.intercept = lambda r: (
        Response(429, {}, {"retry-after": "600"}) if "body" in r.target and last in r.target else None
    )
    done = []
    with pytest.raises(SourceError, match="limiting requests"):
        done.extend(name for name, _ in connect(wiki.site).fetch([PageRequest(name) for name in known], soon()))
    assert done == list(known)[:10]


def test_a_page_is_found_by_id_by_space_and_title_and_by_title(wiki):
    wiki.write("CI/CD", "Pipelines.")
    wiki.write("2026", "Plans.")

    for name in (wiki.page("CI/CD").id, "ENG/CI/CD", "CI/CD"):
        assert look(wiki, name).text == "Pipelines.\n"
    assert look(wiki, "2026", look(wiki, "2026")).text == "Plans.\n"
    assert isinstance(look(wiki, "ENG/Nothing"), Gone)


def test_a_title_in_two_spaces_is_never_guessed(wiki):
    wiki.write("Rules", "Ours.")
    known = look(wiki, "Rules")
    wiki.store("Rules", "<p>Theirs.</p>", "OPS")

    assert look(wiki, "Rules").fix == "Name one of them: ENG/Rules, OPS/Rules"
    assert look(wiki, "Rules", known) == known
    wiki.rename("Rules", "House rules")
    assert look(wiki, "Rules", known).text == "Ours.\n"
    wiki.purge("House rules")
    assert isinstance(look(wiki, "Rules", known), Gone)


def test_a_move_is_followed_on_a_machine_that_has_only_the_id(wiki):
    name = wiki.write("Rules", "Ours.")
    page = wiki.page("Rules")
    page.space = "OPS"

    assert look(wiki, name, id=page.id).moved_to == "OPS/Rules"


def test_a_page_that_is_made_again_under_its_title_is_the_page(wiki):
    name = wiki.write("Rules", "Old.")
    known = look(wiki, name)
    wiki.delete("Rules")
    wiki.write("Rules", "New.")

    assert look(wiki, name, known).text == "New.\n"


@pytest.mark.parametrize(
    ("change", "reason"), [({"status": "trashed"}, "trash"), ({"restricted": True}, "may no longer read")]
)
def test_a_trashed_or_restricted_page_is_gone_until_it_is_back(wiki, change, reason):
    name = wiki.write("Rules", "Ours.")
    known = look(wiki, name)

    vars(wiki.page("Rules")).update(change)
    assert reason in look(wiki, name, known).reason
    vars(wiki.page("Rules")).update(status="current", restricted=False)
    assert look(wiki, name, known) == known


@on_cloud
def test_an_archived_page_is_gone(wiki):
    name = wiki.store("Rules", "<p>Ours.</p>", status="archived")

    assert look(wiki, name) == Gone("it is archived")


@pytest.mark.parametrize(
    "reply",
    [None, Response(404, {}), Response(401, {}), Response(200, "<html>Sign in</html>", {"content-type": "text/html"})],
    ids=["as a guest", "404", "401", "sign-in page"],
)
def test_a_revoked_token_is_never_gone_and_confirms_nothing(wiki, reply):
    known = many(wiki, 3)
    wiki.revoked, wiki.intercept = True, lambda _: reply
    wiki.requests.clear()

    with pytest.raises(SignInError) as error:
        next(connect(wiki.site).fetch([PageRequest(name, page) for name, page in known.items()], soon()))
    assert error.value.fix == "wikimem login wiki"
    assert len(wiki.requests) <= 3


def test_a_token_revoked_during_a_look_is_never_gone(wiki):
    name = wiki.write("Rules", "Ours.")
    wiki.intercept = lambda request: setattr(wiki, "revoked", wiki.revoked or "body" in request.target)

    with pytest.raises(SignInError):
        look(wiki, name)


def test_a_public_wiki_needs_no_sign_in_but_a_guest_never_drops_what_a_member_saw(wiki, monkeypatch):
    wiki.public = True
    wiki.store("Secret", "<p>Call Ann.</p>", restricted=False)
    plain, whole = wiki.write("Rules", "Ours."), wiki.store("Runbook", include("Secret"))
    known = look(wiki, whole)
    monkeypatch.delenv(TOKEN_VARIABLE)
    wiki.page("Secret").restricted = True

    as_guest = look(wiki, plain)
    assert as_guest.text == "Ours.\n"
    assert isinstance(look(wiki, whole, known), SignInError)
    assert isinstance(look(wiki, "ENG/Secret"), SignInError)
    wiki.purge("Rules")
    assert isinstance(look(wiki, plain, as_guest), Gone)


@pytest.mark.parametrize(
    "reply", [{}, [], {"results": None}, {"results": [{"id": "1"}]}, {"results": [], "_links": {"next": "/x"}}, b""]
)
def test_a_reply_of_another_shape_fails_the_source(wiki, reply):
    known = many(wiki, 2)
    wiki.intercept = lambda request: None if "user" in request.path else Response(200, reply)

    with pytest.raises(SourceError):
        look_all(wiki, known)


def test_one_unreadable_page_does_not_hold_up_the_others(wiki):
    deep, fine = look_all(wiki, {wiki.store("Deep", "<div>" * 500): None, wiki.write("Rules", "Ours."): None}).values()

    assert "100 nested elements" in deep.problem
    assert fine.text == "Ours.\n"


def test_the_newest_version_is_read_whatever_search_says_and_an_older_reply_is_refused(wiki):
    for number in range(1, 5):
        name = wiki.write("Rules", f"Port {number}.")
    fourth = look(wiki, name)
    wiki.write("Rules", "Port 5.")

    fifth = look(wiki, name, fourth)
    assert (fifth.text, fifth.revision) == ("Port 5.\n", "5")
    assert fifth.sequence > fourth.sequence
    assert not any("search" in request.path for request in wiki.requests)
    wiki.behind = 1
    assert "version 4" in look(wiki, name, fifth).problem


def test_versions_renumbered_by_a_deletion_hide_no_edit(wiki):
    wiki.write("Rules", "Port 1.")
    name = wiki.write("Rules", "Port 2.")
    known = look(wiki, name)
    del wiki.page("Rules").versions[0]
    assert look(wiki, name, known).sequence == known.sequence

    wiki.write("Rules", "Port 3.")
    assert look(wiki, name, known).text == "Port 3.\n"


def test_an_included_page_is_probed_with_its_includer(wiki):
    wiki.store("C", "<p>Call Ann.</p>", "OPS")
    wiki.store("B", include("C"), "OPS")
    name = wiki.store("A", include("B", "OPS"))
    first = look(wiki, name)
    assert look(wiki, name, first) == first
    assert len(wiki.requests) == 1

    wiki.store("C", "<p>Call Bo.</p>", "OPS")
    second = look(wiki, name, first)
    assert (first.text, second.text) == ("Call Ann.\n", "Call Bo.\n")
    assert second.revision != first.revision
    assert second.as_of > first.as_of
    assert connect(wiki.site).text_at(name, second, first.revision, soon()) == first.text


def test_an_include_that_comes_and_goes_is_seen(wiki):
    name = wiki.store("A", include("B"))
    missing = look(wiki, name)
    assert look(wiki, name, missing) == missing

    wiki.write("B", "Call Bo.")
    there = look(wiki, name, missing)
    assert there.text == "Call Bo.\n"

    wiki.delete("B")
    assert look(wiki, name, there).text == f"[Not mirrored: included page B]({wiki.url}/display/ENG/B)\n"


@on_cloud
def test_a_live_doc_is_read_at_every_look_and_its_empty_body_is_no_text(wiki):
    name = wiki.store("Board", "<p>Port 80.</p>", live=True)
    first = look(wiki, name)

    wiki.page("Board").versions[-1].body = "<p>Port 81.</p>"
    second = look(wiki, name, first)
    assert second.text == "Port 81.\n"
    assert second.revision != first.revision

    wiki.page("Board").versions[-1].body = ""
    assert "live doc" in look(wiki, name, second).problem


@on_cloud
def test_the_owner_field_is_followed_without_a_new_version(wiki):
    name = wiki.store("Rules", "<p>Ours.</p>", owner="u-dana")
    first = look(wiki, name)
    assert (first.declared.owner, first.author, first.disabled) == ("Dana Reyes", "Kim", ())

    wiki.page("Rules").owner = "u-kim"
    wiki.deactivated.add("u-kim")
    second = look(wiki, name, first)
    assert (second.declared.owner, second.disabled) == ("Kim", ("Kim",))


def test_a_deactivated_owner_in_the_page_properties_is_reported_and_changes_no_text(wiki):
    rows = f"<table><tbody><tr><th>Owner</th><td>{wiki.mention('u-dana')}</td></tr></tbody></table>"
    name = wiki.store("Rules", macro("details", rows), owner="u-kim")
    first = look(wiki, name)
    wiki.deactivated.add("u-dana")

    second = look(wiki, name, first, reread=True)

    assert (first.declared.owner, first.disabled) == ("Dana Reyes", ())
    assert (second.text, second.disabled) == (first.text, ("Dana Reyes",))


@on_data_center
def test_owners_named_in_the_settings_are_checked_by_user_name(wiki):
    wiki.deactivated.add("u-dana")

    page = look(wiki, wiki.write("Rules", "Ours."), people=("dana", "kim", "dana, kim", "platform-team"))

    assert page.disabled == ("dana",)


def test_hidden_profiles_leave_a_placeholder_and_a_failing_lookup_no_page(wiki):
    name = wiki.store("Rules", f"<p>Ask {wiki.mention('u-dana')}.</p>")
    wiki.profiles_hidden = True
    assert "Not mirrored: a person's name" in look(wiki, name).text

    wiki.intercept = lambda request: Response(500) if request.path.endswith(("/user", "/users-bulk")) else None
    with pytest.raises(SourceError, match="500"):
        look(wiki, name)


def test_listed_names_survive_a_reference_and_search_words_stay_words(wiki):
    wiki.write("C# style", "Braces.")
    wiki.write("CI/CD", "Pipelines.")
    wiki.store("Pager", "<p>Loud.</p>", "OPS")
    source = connect(wiki.site)

    assert [each.name for each in source.pages(soon(), matching="ENG/*")] == [wiki.page("C# style").id, "ENG/CI/CD"]
    assert source.pages(soon(), matching="NONE/*") == []
    assert [each.name for each in source.search('"loud\\"', soon())] == ["OPS/Pager"]


@pytest.fixture
def gateway(wiki, monkeypatch):
    monkeypatch.setattr(cloud, "gateway_for", lambda _: wiki.gateway.url)
    monkeypatch.setenv(TOKEN_VARIABLE, SCOPED)
    with wiki.gateway:
        yield wiki.gateway


@on_cloud
def test_a_scoped_token_goes_through_the_gateway_and_then_straight_there(wiki, gateway, monkeypatch):
    wiki.most_per_reply = 2
    known = many(wiki, 3)
    assert all(isinstance(page, Page) and page.url.startswith(wiki.url) for page in known.values())

    gateway.requests.clear()
    assert look_all(wiki, known) == known
    assert (len(wiki.requests), len(gateway.requests)) == (0, 2)

    monkeypatch.setenv(TOKEN_VARIABLE, wiki.credential)
    assert look_all(wiki, known) == known


@on_cloud
def test_a_missing_scope_is_named(wiki, gateway):
    wiki.out_of_scope = "/users-bulk"

    with pytest.raises(SignInError, match="read:user:confluence"):
        look(wiki, wiki.write("Rules", "Ours."))
    with pytest.raises(SignInError, match="did not accept"):
        connect(wiki.site).whoami("tester@example.org:wrong", soon())


def test_only_a_credential_for_a_site_of_atlassian_may_go_to_its_gateway():
    assert cloud.gateway_for("acme.atlassian.net") == "https://api.atlassian.com"
    for host in ("wiki.example.org", "atlassian.net.example.org", "notatlassian.net", "127.0.0.1"):
        assert cloud.gateway_for(host) is None


ADDRESSES = {
    "/spaces/ENG/pages/98301/Team+rules?focusedCommentId=5": ("98301", None),
    "/spaces/ENG/pages/98301": ("98301", None),
    "/spaces/~712020abc/pages/edit-v2/98301": ("98301", None),
    "/spaces/ENG/pages/98301/Team+rules#Open-ports": ("98301", "Open-ports"),
    "/spaces/ENG/overview?homepageId=98301": ("98301", None),
    "/pages/viewpage.action?pageId=98301#comment-7": ("98301", None),
    "/pages/editpage.action?pageId=98301": ("98301", None),
    "/pages/viewpage.action?spaceKey=ENG&title=CI%2FCD": ("ENG/CI/CD", None),
    "/display/ENG/Team+rules#Teamrules-Openports": ("ENG/Team rules", "Openports"),
    "/display/ENG/C%2B%2B+%D1%8F/": ("ENG/C++ я", None),
    "/x/-X8B": ("98301", None),
    "/pages/tinyurl.action?urlIdentifier=-X8B": ("98301", None),
}


def test_every_form_of_address_names_the_site_and_the_page(wiki):
    own, other = (cloud, data_center) if wiki.kind == "confluence" else (data_center, cloud)
    for path, (page, section) in ADDRESSES.items():
        for site in (None, wiki.site):
            assert own.locate(wiki.url + path, site, soon()) == Located(wiki.kind, wiki.url, page, section), path
        assert other.locate(wiki.url + path, None, soon()) is None, path
    assert own.locate(wiki.url.replace("//", "//me:secret@") + "/", None, soon()) == Located(wiki.kind, wiki.url)
    assert not any(request.headers["authorization"] for request in wiki.requests)


def test_an_address_of_atlassian_is_recognised_without_a_request(monkeypatch, tmp_path):
    for module in (cloud, data_center):
        monkeypatch.setattr(module, "peek", lambda *_: pytest.fail("asked the network"))
    site = "https://acme.atlassian.net"
    settings = Site("wiki", "confluence", site, tmp_path, tmp_path)

    assert cloud.locate(site, None, soon()) == Located("confluence", site + "/wiki")
    assert cloud.locate(site + "/wiki/x/-X8B", settings, soon()).page == "98301"
    assert cloud.locate(site + "/browse/OPS-1", None, soon()) is None
    assert data_center.locate(site + "/wiki/spaces/ENG/pages/1", None, soon()) is None
    for address in ("../notes", "http://", "git@example.org:a/b.git", ""):
        assert cloud.locate(address, None, soon()) is data_center.locate(address, None, soon()) is None


@on_data_center
def test_another_site_with_a_similar_address_is_not_taken_for_confluence(wiki):
    wiki.intercept = lambda _: Response(200, "A shop")

    assert data_center.locate(wiki.url + "/display/tv/large", None, soon()) is None


def test_every_call_is_held_to_the_spec(wiki):
    for checker in wiki.checkers.values():
        checker.require()
    source, name = connect(wiki.site), wiki.store("Rules", f"<p>Ask {wiki.mention('u-dana')}.</p>")
    page = look(wiki, name)
    source.save(source.draft(name, page, "Call @Dana Reyes.\n", soon()), "Reword", soon())
    source.text_at(name, page, "1", soon())
    source.create("ENG/New", "Text.\n", "Publish", soon())
    source.search("rules", soon())

    assert sum(len(checker.checked) for checker in wiki.checkers.values()) >= 7
    for checker in wiki.checkers.values():
        checker.verify()
    checker.exchange("GET", wiki.context + "/rest/api/user/current?bogus=1", None, 200, {"type": 1})
    with pytest.raises(AssertionError, match=r"(?s)unknown parameter bogus.*reply 200"):
        checker.verify()
    checker.violations.clear()
