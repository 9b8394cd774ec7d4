"""Against a real DokuWiki. What all sources promise is in test_contract.py."""

import html
import os
import re
import time
from collections import Counter
from pathlib import Path

import pytest

from support.edits import measure, share
from support.needs import missing
from support.servers import PASSWORD, TOKEN_VARIABLE, Loopback, Response
from wikimem.mirror.pages import Gone, Unpushable
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Deadline, PageChanged, PageRequest, SignInError, Site, SourceError
from wikimem.mirror.sources.dokuwiki.dialect import DokuWikiDialect
from wikimem.mirror.sources.dokuwiki.links import Links
from wikimem.mirror.sources.dokuwiki.source import locate
from wikimem.mirror.splice.blocks import parse
from wikimem.mirror.splice.prove import splice

pytestmark = pytest.mark.server

SYNTAX = Path("/var/lib/dokuwiki/data/pages/wiki/syntax.txt")
CLOSED = ["$conf['remote'] = 0;", "$conf['remoteuser'] = 'colleague';"]


def soon():
    return Deadline(90)


def site_at(url):
    return Site("wiki", "dokuwiki", url, Path(), Path())


def source_of(wiki):
    return connect(site_at(wiki.url))


def look(wiki, name, known=None):
    try:
        return dict(source_of(wiki).fetch([PageRequest(name, known)], soon()))[name]
    except SourceError as error:
        return error


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("dokuwiki")


def test_an_idle_check_is_one_request_for_a_namespace(wiki):
    names = ["Team:Run Book", "team:ops:Café", "team:ports"]
    for name in names:
        wiki.write(name, f"All about {name}.\n")
    known = dict(source_of(wiki).fetch([PageRequest(name) for name in names], soon()))
    wiki.take_requests()

    assert dict(source_of(wiki).fetch([PageRequest(name, known[name]) for name in names], soon())) == known
    assert wiki.take_requests() == ["dokuwiki.getPagelist"]
    assert known["team:ports"].author == "colleague"


def test_a_second_save_within_one_second_is_seen(wiki):
    wiki.write_raw("ports", "Port 80.")
    first, saved = look(wiki, "ports"), wiki.file("ports").stat().st_mtime
    wiki.write_raw("ports", "Port 81.")
    os.utime(wiki.file("ports"), (saved, saved))

    second = look(wiki, "ports", first)

    assert (second.text, second.as_of) == ("Port 81.\n", first.as_of)
    assert second.revision != first.revision


@pytest.mark.parametrize("setting", ["", *CLOSED])
def test_denied_deleted_and_a_wrong_password_are_told_apart(wiki, monkeypatch, setting):
    for name in ("team:open", "team:closed"):
        wiki.write(name, "Port 80.\n")
    wiki.file("team:_template").with_name("_template.txt").write_text("Fill me in.")
    wiki.grant("team:closed", "@user", 0)
    wiki.configure(setting.replace("colleague", "admin"))
    monkeypatch.setenv(TOKEN_VARIABLE, f"colleague:{PASSWORD}")

    known = look(wiki, "team:open")
    assert known.text == "Port 80.\n"
    assert look(wiki, "team:open", known) == known
    assert look(wiki, "team:closed") == Gone("this account may not read it")
    assert look(wiki, "team:never") == Gone("it was deleted, or never existed")
    assert source_of(wiki).whoami(f"colleague:{PASSWORD}", soon()) == "colleague"

    for credential in ("colleague:wrong", ""):
        monkeypatch.setenv(TOKEN_VARIABLE, credential)
        assert isinstance(look(wiki, "team:open", known), SignInError)
        assert isinstance(look(wiki, "team:never"), SignInError)
        with pytest.raises(SourceError):
            source_of(wiki).pages(soon())


def test_a_wrong_password_is_not_tried_for_each_page(wiki, monkeypatch):
    monkeypatch.setenv(TOKEN_VARIABLE, "admin:wrong")

    with pytest.raises(SignInError):
        list(source_of(wiki).fetch([PageRequest(f"page{number}") for number in range(10)], soon()))
    assert len(wiki.take_requests()) <= 3


@pytest.mark.parametrize("setting", CLOSED)
def test_without_the_api_a_public_page_is_read_but_not_pushed(open_wiki, setting):
    wiki = open_wiki("dokuwiki", private=False, signed_in=False)
    wiki.write("ports", "Port 80.\n")
    wiki.configure(setting)
    page = look(wiki, "ports")
    wiki.file("ports").write_text("Port 81.\n")

    assert look(wiki, "ports", page).text == "Port 81.\n"
    with pytest.raises(SourceError, match="remote API"):
        source_of(wiki).draft("ports", page, "Port 82.\n", soon())

    wiki.configure("$conf['disableactions'] = 'export_raw';")
    assert "disableactions" in look(wiki, "ports", page).fix


def test_a_file_that_a_script_wrote_is_read(wiki):
    wiki.file("log").write_bytes(b"One\r\n\r\n\x1b[1mTwo\r\n")

    assert look(wiki, "log").text == "One\n\nTwo\n"


@pytest.mark.parametrize(
    "reply",
    [
        Response(200, b"", {"content-type": "text/xml"}),
        Response(200, b"<methodResponse><params><param><value><array><data>", {"content-type": "text/xml"}),
        Response(
            200,
            b"<methodResponse><params><param><value>1</value></param></params></methodResponse>",
            {"content-type": "text/xml"},
        ),
        Response(200, b"<html>Sign in</html>", {"content-type": "text/html"}),
        Response(404, b"<html>Not here</html>", {"content-type": "text/html"}),
        Response(502, "Bad gateway"),
    ],
)
def test_a_broken_reply_is_neither_a_page_nor_a_deletion(reply):
    with Loopback(lambda _: reply) as server:
        assert isinstance(look(server, "ports"), SourceError)


def drafted(wiki):
    wiki.write_raw("ports", "Port 80.\n")
    source = source_of(wiki)
    return source, source.draft("ports", look(wiki, "ports"), "Port 81.\n", soon())


def test_a_colleague_s_open_editor_stops_a_push(wiki):
    source, draft = drafted(wiki)
    wiki.call("dokuwiki.setLocks", {"lock": ["ports"], "unlock": []})

    with pytest.raises(SourceError, match="someone else is editing"):
        source.save(draft, "New port", soon())
    assert wiki.raw("ports") == "Port 80.\n"


def test_a_failed_push_leaves_no_lock_and_revives_no_page(wiki):
    source, draft = drafted(wiki)
    wiki.delete("ports")

    with pytest.raises(PageChanged):
        source.save(draft, "New port", soon())
    assert not wiki.file("ports").exists()
    assert wiki.call("dokuwiki.setLocks", {"lock": ["ports"], "unlock": []})["locked"] == ["ports"]


def test_a_push_keeps_the_revision_of_the_same_second_in_the_history(wiki):
    time.sleep(1 - time.time() % 1)
    source, draft = drafted(wiki)
    source.save(draft, "New port", soon())

    page = look(wiki, "ports")
    assert (page.text, page.author) == ("Port 81.\n", "admin")
    assert source.text_at("ports", page, draft.page.revision, soon()) == "Port 80.\n"


def test_a_save_that_the_wiki_drops_is_an_error(wiki):
    (wiki.server.folder / "conf/wordblock.local.conf").write_text("Port.81\n")
    source, draft = drafted(wiki)

    with pytest.raises(SourceError, match="did not save"):
        source.save(draft, "New port", soon())


def test_a_push_neither_empties_a_page_nor_goes_out_as_a_guest(open_wiki, monkeypatch):
    wiki = open_wiki("dokuwiki", private=False)
    wiki.grant("ports", "@ALL", 2)
    source, draft = drafted(wiki)
    with pytest.raises(Unpushable, match="delete the page"):
        source.draft("ports", draft.page, "", soon())

    monkeypatch.setenv(TOKEN_VARIABLE, "admin:wrong")
    with pytest.raises(SignInError):
        source_of(wiki).save(draft, "New port", soon())
    assert wiki.raw("ports") == "Port 80.\n"


def test_a_glob_stays_within_its_namespace(wiki):
    for name in ("ops:a", "ops:db:b", "top"):
        wiki.write(name, "Text.\n")

    def matching(glob):
        return [page.name for page in source_of(wiki).pages(soon(), matching=glob)]

    assert (matching("ops:*"), matching("ops/**"), matching("*")) == (["ops:a"], ["ops:a", "ops:db:b"], ["top"])


@pytest.mark.parametrize(
    "path", ["doku.php?id=team:rules&do=edit", "doku.php/team:rules", "doku.php/team/rules", "team:rules", "team/rules"]
)
def test_every_style_of_address_names_its_page(path):
    site = site_at("https://w.example/wiki/lib/exe/xmlrpc.php")

    found = locate(f"https://w.example/wiki/{path}#on_call", site, soon())

    assert (found.page, found.section) == ("team:rules", "on call")
    assert locate(f"https://w.example/other/{path}", site, soon()) is None


def test_an_unknown_wiki_is_recognised_by_its_pages(wiki):
    private_page = wiki.client.get(f"{wiki.url}doku.php?id=team:rules", auth=None).content
    with Loopback(lambda request: Response(200, private_page if "team" in request.path else b"<html>")) as rewritten:
        assert locate(f"{rewritten.url}/team/rules", None, soon())[:3] == (
            "dokuwiki",
            f"{rewritten.url}/",
            "team:rules",
        )
        assert locate(f"{rewritten.url}/blog", None, soon()) is None
    assert locate(wiki.url, None, soon())[:3] == ("dokuwiki", wiki.url, None)
    assert locate(wiki.url.replace("//", "//me:secret@") + "doku.php?id=a", None, soon())[1:3] == (wiki.url, "a")


def words(text):
    return Counter(re.findall(r"[A-Za-z]{2,}", text))


def shown(wiki, page):
    """The text of the wiki's own HTML."""
    return html.unescape(
        re.sub(r"(?s)<!--.*?-->|<[^<>]*>", "", wiki.call("wiki.getPageHTML", page).replace("</t", " </t"))
    )


def test_what_the_wiki_hides_in_a_table_is_not_mirrored(wiki):
    wiki.write_raw("table", "^ Name ^\n| api | unseen\n")

    assert words(look(wiki, "table").text) == words(shown(wiki, "table")) == {"Name": 1, "api": 1}


def test_pushed_text_stays_text_on_the_wiki(wiki):
    typed = "Run git push --force // or __not__ with {{a.png}} and [[b]] in ssh://host ((now))."
    wiki.write_raw("notes", "First.\n\nLast.\n")
    source = source_of(wiki)
    edited = "First.\n\n" + typed.replace("_", "\\_") + "\n\nLast.\n"

    source.save(source.draft("notes", look(wiki, "notes"), edited, soon()), "Add a note", soon())

    assert shown(wiki, "notes").split() == f"First. {typed} Last.".split()


@pytest.fixture
def syntax(wiki):
    if not SYNTAX.exists():
        missing("needs the syntax page of the Debian package dokuwiki")
    # Without its feed, which the server would fetch in order to show the page.
    text = re.sub(r"(?m)^\{\{rss>.*\n", "", SYNTAX.read_text(encoding="utf-8"))
    wiki.write_raw("wiki:syntax", text)
    return look(wiki, "wiki:syntax")


def test_the_syntax_page_keeps_the_words_and_blocks_that_the_wiki_shows(wiki, syntax):
    wiki.write_raw("wiki:syntax", wiki.raw("wiki:syntax").replace("\n~~INFO:syntaxplugins~~", ""))
    page, blocks = wiki.call("wiki.getPageHTML", "wiki:syntax"), parse(syntax.text)
    kinds = Counter(block.kind for block in blocks)

    assert not words(shown(wiki, "wiki:syntax")) - words(" ".join(block.text for block in blocks))
    assert kinds["heading"] == len(re.findall(r"<h[1-5]", page))
    assert kinds["code"] == page.count("<pre") + page.count('<code class="code ')
    assert kinds["item"] == page.count("<li ")
    assert sum(block.kind == "row" and any(block.cells) for block in blocks) == page.count("<tr")


def test_most_one_word_edits_of_the_syntax_page_are_accepted_and_none_damages_it(wiki, syntax):
    source = wiki.raw("wiki:syntax")

    def push(new):
        dialect = DokuWikiDialect(Links(wiki.url, "wiki:syntax"))
        return splice(source, syntax.text, new, dialect, dialect.renderer(source))

    tally = measure(source, syntax.text, push, count=int(os.environ.get("WIKIMEM_TEST_EDITS", 30)))
    print(dict(tally))
    assert not tally["damaged"]
    assert share(tally) >= 0.9
