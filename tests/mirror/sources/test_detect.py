"""Any pasted address gives its kind, or an error: never a wrong kind."""

import pytest

from support.servers import Loopback, Response
from wikimem.config.errors import UsageError
from wikimem.mirror.sources import connect, net
from wikimem.mirror.sources.base import Deadline, Located, PageRequest, SourceError
from wikimem.mirror.sources.detect import detect


@pytest.mark.parametrize(
    "kind", ["folder", "mediawiki", "dokuwiki", "confluence-dc", "outline", "bookstack", "wikijs", "http"]
)
def test_a_pasted_page_is_enough_to_read_it(open_wiki, site_of, tmp_path, kind):
    wiki = open_wiki(kind)
    wiki.write("Team rules", "Deploy on Tuesday.\n")

    found = detect(wiki.page_url("Team rules"), Deadline(60), root=tmp_path)

    assert found.kind == kind
    [(_, page)] = connect(site_of(wiki)._replace(url=found.url)).fetch([PageRequest(found.page)], Deadline(60))
    assert "Deploy on Tuesday." in page.text


@pytest.mark.parametrize(
    ("address", "kind"),
    [
        ("git@example.org:team/handbook.git", "git"),
        ("https://github.com/acme/handbook/wiki/Team-rules", "git"),
        ("https://acme.atlassian.net/wiki/spaces/ENG/pages/123/Team+rules", "confluence"),
        (" https://www.notion.so/acme/Team-rules-0123456789abcdef0123456789abcdef\n", "notion"),
    ],
)
def test_hosted_addresses_are_recognised_offline(monkeypatch, tmp_path, address, kind):
    monkeypatch.setattr(net, "_send", lambda *_: pytest.fail("a request was about to be sent"))

    assert detect(address, Deadline(30), root=tmp_path).kind == kind


def test_a_relative_folder_is_spelled_from_the_workspace(tmp_path, monkeypatch):
    for folder in ("notes", "project/src"):
        (tmp_path / folder).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project/src")

    assert detect("../../notes", Deadline(30), root=tmp_path / "project") == Located("folder", "../notes")


def test_a_page_that_only_mentions_wikis_is_a_web_page(tmp_path):
    page = "<html><title>Tools</title><body>We tried MediaWiki, DokuWiki, Confluence, Outline, BookStack and Wiki.js."
    with Loopback(lambda _: Response(200, page, {"Content-Type": "text/html"})) as server:
        assert detect(f"{server.url}/wiki/Tools", Deadline(30), root=tmp_path).kind == "http"


@pytest.mark.parametrize("status", [404, 502])
def test_a_wiki_that_is_down_is_an_error(tmp_path, status):
    with Loopback(lambda _: Response(status)) as server, pytest.raises(SourceError):
        detect(f"{server.url}/wiki/Rules", Deadline(30), root=tmp_path)
    with pytest.raises(SourceError, match="cannot be reached"):
        detect(f"{server.url}/wiki/Rules", Deadline(30), root=tmp_path)


@pytest.mark.parametrize(
    "address", ["", "no/such/folder", "wiki.invalid/Rules", "http://", "a\0b", "gopher://me:secret@x"]
)
def test_nonsense_is_a_usage_error(tmp_path, address):
    with pytest.raises(UsageError) as error:
        detect(address, Deadline(30), root=tmp_path)

    assert "secret" not in error.value.problem
