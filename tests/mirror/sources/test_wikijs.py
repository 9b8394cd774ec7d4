import pytest

from fakes.hosted import html
from support.looks import look, look_at_all, soon
from support.needs import shared_data
from support.servers import TOKEN_VARIABLE, Loopback, Response
from wikimem.mirror.pages import Gone
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Located, SignInError, SourceError
from wikimem.mirror.sources.wikijs import locate


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("wikijs")


@pytest.mark.parametrize(
    ("kind", "source", "expected"),
    [
        ("markdown", "One.\n\n---\n\n[Two](/en/two)\n", "One.\n\n---\n\n[Two](URL/en/two)\n"),
        ("html", "<h2>One</h2><p><b>Two</b></p>", "## One\n\n**Two**\n"),
        ("asciidoc", "== One\n", "```asciidoc\n== One\n```\n"),
    ],
)
def test_each_editors_pages_are_read(wiki, site, kind, source, expected):
    assert look(site, wiki.write("Rules", source, kind=kind)).text == expected.replace("URL", wiki.url)


def test_a_page_goes_by_path_id_or_title_but_no_language_is_guessed(wiki, site):
    known = look(site, wiki.write("Rules", "English.\n"))
    assert [look(site, name).id for name in ("en/team/rules", "1", "rules")] == ["1"] * 3
    wiki.write("Rules", "Deutsch.\n", locale="de")

    assert "2 pages" in look(site, "team/rules").problem
    assert look(site, "team/rules", known).text == "English.\n"
    assert look(site, "de/team/rules").text == "Deutsch.\n"


def test_an_unpublished_page_is_gone(wiki, site):
    known = look(site, wiki.write("Rules", "Text.\n"))
    wiki.find("Rules")["isPublished"] = False

    assert look(site, "team/rules", known) == Gone("it is unpublished")


def test_a_revoked_key_a_disabled_api_and_a_missing_right_name_their_fix(wiki, site):
    name = wiki.write("Rules", "Text.\n")
    wiki.rights.remove("read:source")
    assert "read:source" in look(site, name).fix
    wiki.api_enabled = False
    with pytest.raises(SourceError, match="switched off"):
        look(site, name)
    wiki.revoked = True
    with pytest.raises(SignInError):
        look(site, name)


def test_a_guest_tells_a_deleted_page_from_a_hidden_one(wiki, site, monkeypatch):
    monkeypatch.delenv(TOKEN_VARIABLE)
    wiki.public_paths = names = [wiki.write(title, "Text.\n") for title in ("Deleted", "Hidden")]
    known = look_at_all(site, names)
    wiki.delete("Deleted")
    wiki.public_paths = names[:1]

    assert isinstance(look(site, names[0], known[names[0]]), Gone)
    with pytest.raises(SignInError):
        look(site, names[1], known[names[1]])


def test_an_inactive_owner_is_reported_where_the_key_may_list_users(wiki, site):
    wiki.users = [{"name": "Kim", "email": "kim@example.org", "isActive": False}]
    first = look(site, wiki.write("Rules", "Owner: Kim\n\nText.\n"))
    wiki.rights.add("manage:users")

    assert (first.declared.owner, first.disabled) == ("Kim", ())
    assert look(site, "team/rules", first).disabled == ("Kim",)


@pytest.mark.parametrize("kind", ["markdown", "html", "asciidoc"])
@pytest.mark.parametrize("reply", [html("Sign in"), Response(200, b""), Response(404)])
def test_a_bad_download_never_replaces_the_text(wiki, site, kind, reply):
    name = wiki.write("Rules", "Text.\n", kind=kind)
    wiki.meddle = lambda request: request.path.startswith("/d/") and reply

    assert isinstance(look(site, name), SourceError)


def test_a_save_between_list_and_download_keeps_text_and_revision_together(wiki, site):
    name = wiki.write("Rules", "Old.\n")
    wiki.meddle = lambda request: request.path.startswith("/d/") and wiki.write("Rules", "New.\n") and None

    page = look(site, name)

    assert (page.text, page.revision) == ("New.\n", wiki.find("Rules")["updatedAt"])


def test_pasted_addresses_are_recognised(wiki):
    for path, page in (
        ("/en/ops/x", "en/ops/x"),
        ("/e/en/ops", "en/ops"),
        ("/i/12", "12"),
        ("/", None),
        ("/a/api", None),
    ):
        assert locate(wiki.url + path, None, soon()) == Located("wikijs", wiki.url, page)
    with Loopback(lambda request: html("A blog")) as other:
        assert locate(f"{other.url}/en/ops", None, soon()) is None


def test_every_query_fits_the_vendors_schema(wiki, site):
    shared_data("specs", "wikijs")
    name, source = wiki.write("Rules", "Owner: Kim\n"), connect(site)
    page = look(site, name)
    wiki.write("Rules", "New.\n")
    source.text_at(name, page, page.revision, soon())
    source.search("rules", soon())
    source.whoami(wiki.token, soon())
    assert len(wiki.checked) == 6

    source._ask("{ pages { list { content } } }", soon())
    assert wiki.violations.pop()


def test_a_page_that_only_a_tag_rule_grants_is_read_and_followed(wiki, site):
    name = "en/" + wiki.write("Rules", "Port 80.\n")
    wiki.find("Rules")["granted_by_tag"] = True
    first = look(site, name)
    wiki.write("Rules", "Port 81.\n")
    second = look(site, name, first)
    wiki.delete("Rules")

    assert (first.title, first.text, second.text, second.moved_to) == ("Rules", "Port 80.\n", "Port 81.\n", None)
    assert isinstance(look(site, name, second), Gone)


def test_a_diagram_is_a_gap(wiki, site):
    name = wiki.write("Map", f"Our hosts:\n\n```diagram\n{'PHN2Zz4+' * 500}==\n```\n\nThe end.\n")

    assert look(site, name).text == "Our hosts:\n\n[Not mirrored: a diagram]\n\nThe end.\n"
