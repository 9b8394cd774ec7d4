import pytest

from fakes.hosted import html
from support.looks import again, look, look_at_all, soon
from support.needs import shared_data
from support.servers import Loopback, Response
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Located, SignInError, SourceError, TooLarge
from wikimem.mirror.sources.bookstack import locate


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("bookstack")


def test_pages_far_apart_cost_no_more_than_one_request_each(wiki, site):
    names = [wiki.write(f"Page {n}", "Text.\n") for n in range(41)][::20]
    known = look_at_all(site, names)
    wiki.most = 3
    wiki.requests.clear()

    assert look_at_all(site, names, known) == known
    assert len(wiki.requests) == 3
    assert len(connect(site).pages(soon(), matching="handbook/*")) == 41


def test_a_change_in_an_included_page_is_pulled(wiki, site):
    wiki.write("Who", "Call Ann.\n")
    wiki.write_html("Middle", "<p>{{@1}}</p>")
    wiki.write_html("On call", "<p>{{@2}}</p>")
    first = look(site, "On call")
    wiki.write("Who", "Call Bo.\n")

    second = look(site, "On call", first)

    assert (first.text, second.text) == ("Call Ann.\n", "Call Bo.\n")
    assert first.revision != second.revision


def test_a_new_owner_is_seen_without_a_new_revision(wiki, site):
    first = look(site, wiki.write("Rules", "Text.\n"))
    assert (first.declared.owner, first.author) == ("Dana", "Dana")

    wiki.find("Rules")["owned_by"] = {"id": 9, "name": "Kim", "slug": "kim"}
    assert look(site, "Rules", first).declared.owner == "Kim"
    wiki.find("Rules")["owned_by"] = None
    assert look(site, "Rules", first).declared.owner is None
    wiki.find("Rules")["tags"] = [{"name": "Owner", "value": "platform", "order": 0}]
    assert look(site, "Rules").declared.owner == "platform"


def test_a_page_goes_by_path_id_or_title_but_no_title_is_guessed(wiki, site):
    wiki.write("Rules", "Ours.\n")
    wiki.write("Rules", "Theirs.\n", book="sales")

    assert [look(site, name).text for name in ("handbook/rules", "sales/rules", "2")] == ["Ours.\n", *["Theirs.\n"] * 2]
    assert "2 pages" in look(site, "Rules").problem


def test_a_teammate_follows_a_move_by_the_id_alone(wiki, site):
    wiki.write("Rules", "Text.\n")
    wiki.find("Rules")["book_slug"] = "archive"

    assert look(site, "handbook/rules", id="1").moved_to == "archive/rules"


def test_an_expired_token_is_a_failed_sign_in(wiki, site):
    known = look(site, wiki.write("Rules", "Text.\n"))
    wiki.expired = True

    with pytest.raises(SignInError, match="expired"):
        look(site, "Rules", known)


def test_a_rate_limit_still_confirms_the_unchanged_pages(wiki, site):
    names = [wiki.write(title, "Text.\n") for title in "ABC"]
    known = look_at_all(site, names)
    wiki.write("A", "New.\n")
    wiki.allowance, answered = 1, []

    with pytest.raises(SourceError, match="limiting requests"):
        answered += connect(site).fetch([again(name, known[name]) for name in names], soon())

    assert [name for name, _ in answered] == ["B", "C"]


@pytest.mark.parametrize(
    "reply", [html("Not found", 404), Response(200, {"id": 1}), Response(200, b" " * 21 * 2**20)], ids=range(3)
)
def test_a_bad_reply_fails_its_own_page_only(wiki, site, reply):
    names = [wiki.write(title, "Text.\n") for title in "AB"]
    wiki.meddle = lambda request: request.path.endswith("/pages/1") and reply

    answers = look_at_all(site, names)

    assert isinstance(answers["A"], SourceError)
    assert answers["B"].text == "Text.\n"


def test_pasted_addresses_are_recognised_under_a_sub_path(wiki):
    for path, page in (("/books/ops/page/rules#bkmrk-x", "ops/rules"), ("/link/12", "12"), ("/shelves", None)):
        assert locate(wiki.url + path, None, soon()) == Located("bookstack", wiki.url, page)
    with Loopback(lambda request: html("A shop")) as other:
        assert locate(f"{other.url}/books/ops/page/rules", None, soon()) is None


def test_the_fake_is_held_to_the_vendors_examples(wiki, site):
    shared_data("specs", "bookstack")
    look(site, wiki.write("Rules", "Text.\n"))
    connect(site).search("rules", soon())
    assert wiki.checked == {"pages-list", "pages-read", "search-all"}

    wiki.check(wiki.requests[-1], Response(200, {"data": [], "total": "none"}))
    assert wiki.violations.pop() == "search-all.total"


def test_an_oversize_reply_fails_its_page_alone(wiki, site, monkeypatch):
    names = [wiki.write("Big", "word " * 5000), wiki.write("Small", "Text.\n")]
    monkeypatch.setattr("wikimem.mirror.sources.bookstack.MAX_BYTES", 2000)

    big, small = look_at_all(site, names).values()

    assert isinstance(big, TooLarge)
    assert small.text == "Text.\n"
