import pytest

from fakes.hosted import html
from support.looks import look, look_at_all, soon
from support.servers import Loopback, Response
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Deadline, Located, PageRequest, SignInError, SourceError
from wikimem.mirror.sources.outline import locate


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("outline")


def test_a_server_that_ignores_the_filter_still_gives_the_right_documents(open_wiki, site_of):
    wiki = open_wiki("outline", old=True)
    names = [wiki.write(title, "Old.\n") for title in ("Alpha", "Beta")]
    known = look_at_all(site_of(wiki), names)
    wiki.write("Beta", "New.\n")
    for title in ("Noise", "More noise"):
        wiki.write(title, "Unrelated.\n")

    assert [page.text for page in look_at_all(site_of(wiki), names, known).values()] == ["Old.\n", "New.\n"]


def test_archived_and_forbidden_documents_are_gone(wiki, site):
    names = [wiki.write(title, "Text.\n") for title in ("Archived", "Forbidden")]
    known = look_at_all(site, names)
    wiki.find("Archived")["archivedAt"] = wiki.now.isoformat()
    wiki.forbidden.add(wiki.find("Forbidden")["id"])

    answers = look_at_all(site, names, known)

    assert "archived" in answers["Archived"].reason
    assert "may not read" in answers["Forbidden"].reason


def test_a_narrow_key_reads_what_it_can_and_buries_nothing(wiki, site):
    names = [wiki.write(title, "Owner: Dana\n\nText.\n") for title in ("Alpha", "Beta")]
    known = look_at_all(site, names)

    wiki.scopes = {"documents.info"}
    assert look_at_all(site, names, known) == known
    wiki.scopes = {"auth.info"}
    with pytest.raises(SignInError, match="scopes"):
        look_at_all(site, names, known)


def test_a_suspended_owner_is_reported_unless_a_namesake_is_active(wiki, site):
    wiki.users += [wiki.user("Kim"), wiki.user("Bo", suspended=True), wiki.user("Bo")]
    first = look(site, wiki.write("Rules", "Owner: Kim\n\nText.\n"))
    wiki.users[1]["isSuspended"] = True

    assert (first.declared.owner, first.disabled) == ("Kim", ())
    assert look(site, "Rules", first, people=("Bo", "Dana", "kim@example.org")).disabled == ("Kim", "kim@example.org")


def test_outlines_own_markup_becomes_plain_markdown(wiki, site):
    wiki.write(
        "Rules",
        "Ask @[Dana](mention://1/user/2) about @[Plan](mention://3/document/4).\n\n\\\n\n"
        "See [this](/doc/this-abcdefghij).\n\n```\nls \\\n\\\n```",
    )

    assert look(site, "Rules").text == (
        f"Ask Dana about [Plan]({wiki.url}/doc/4).\n\nSee [this]({wiki.url}/doc/this-abcdefghij).\n\n"
        "```\nls \\\n\\\n```\n"
    )


def test_a_document_goes_by_id_slug_or_title_but_no_title_is_guessed(wiki, site):
    wiki.write("Onboarding", "Text.\n")
    document = wiki.find("Onboarding")
    for name in (document["id"], document["urlId"], f"old-title-{document['urlId']}", "onboarding"):
        assert (look(site, name).id, look(site, name).moved_to) == (document["id"], None)

    wiki.write("ONBOARDING", "Other.\n")
    assert "2 pages" in look(site, "Onboarding").problem


def test_a_rate_limit_keeps_the_answers_given_so_far(wiki, site):
    names = [wiki.find(wiki.write(title, "Text.\n"))["urlId"] for title in "ABC"]
    wiki.allowance, answered = 2, []

    with pytest.raises(SourceError, match="limiting requests"):
        answered += connect(site).fetch(list(map(PageRequest, names)), soon())

    assert [name for name, _ in answered] == names[:2]


@pytest.mark.parametrize(
    "reply", [html("Not found", 404), Response(200, {"data": {"id": 1}}), Response(200, {"data": None}), Response(502)]
)
def test_a_bad_reply_is_an_error(wiki, site, reply):
    known = look(site, wiki.write("Rules", "Text.\n"))
    wiki.meddle = lambda request: reply

    assert isinstance(look(site, "Rules", known), SourceError)


def test_a_glob_reaches_past_the_first_hundred(wiki, site):
    for n in range(130):
        wiki.write(f"Runbook {n}", "Text.\n")

    assert len(connect(site).pages(soon(), matching="Runbook *")) == 130


def test_pasted_addresses_are_recognised_without_a_credential(wiki):
    assert locate(f"{wiki.url}/s/share/doc/rules-abcdefghij/edit#h-ports", None, soon()) == Located(
        "outline", wiki.url, "rules-abcdefghij", "ports"
    )
    assert not wiki.requests[0].headers.get("authorization")
    assert locate("https://acme.getoutline.com/home", None, Deadline(0)) == Located(
        "outline", "https://acme.getoutline.com"
    )
    with Loopback(lambda request: html("An outline of our docs")) as other:
        assert locate(f"{other.url}/doc/rules-abcdefghij", None, soon()) is None


def test_the_fake_is_held_to_the_specification(wiki, site):
    wiki.checker.require()
    look(site, wiki.write("Rules", "Text.\n"))

    assert wiki.checker.checked == {"POST /documents.search_titles", "POST /documents.info"}


def test_a_key_that_may_only_read_documents_signs_in(wiki, site):
    wiki.scopes = {"documents.info", "documents.list", "documents.search_titles"}
    assert connect(site).whoami(wiki.token, soon())

    wiki.scopes = {"users.list"}
    with pytest.raises(SignInError, match="scopes"):
        connect(site).whoami(wiki.token, soon())
