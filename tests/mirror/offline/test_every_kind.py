"""The offline copy on each kind of wiki: that it follows the wiki, what its scopes mean, and what it costs."""

import gzip

import pytest

from fakes.notion_blocks import from_markdown
from support.servers import Loopback, Response
from wikimem.config.refs import KINDS
from wikimem.mirror.offline import refresh
from wikimem.mirror.offline.linked import Linked

pytestmark = pytest.mark.slow

WIKIS = [kind for kind in KINDS if kind != "base"]


@pytest.mark.parametrize("kind", WIKIS)
def test_the_copy_follows_the_wiki(kind, open_wiki, copying):
    wiki = open_wiki(kind)
    alpha, _, _ = (wiki.write(title, f"All about {title}.\n") for title in ("Alpha", "Beta", "Gamma"))
    project = copying(wiki)
    project.link("alpha", f"wiki:{alpha}")
    first = project.pulled()
    assert first >= {"All about Alpha.", "All about Beta.", "All about Gamma."}
    copy, stamp = project.copy, project.copy.stamp
    [linked] = [entry for entry in copy.entries() if Linked(project.open()).to("wiki", entry)]
    assert "All about Alpha." in copy.text(linked.name)

    assert project.ok("pull").output == "Up to date.\n"
    assert copy.stamp == stamp

    wiki.write("Beta", "News.\n")
    wiki.write("Delta", "A new page.\n")
    wiki.delete("Gamma")
    assert "(2 new or changed, 1 removed)" in project.ok("pull").stderr
    assert project.texts() == first - {"All about Beta.", "All about Gamma."} | {"News.", "A new page."}
    assert copy.stamp != stamp

    entries = copy.entries()
    wiki.stop()
    assert "its offline copy was not updated" in project.run("pull").stderr
    assert copy.entries() == entries  # Their times too: a failure confirms nothing.


@pytest.mark.parametrize("kind", ["folder", "git"])
def test_a_scope_of_files_is_a_glob_or_a_folder(kind, open_wiki, copying):
    wiki = open_wiki(kind)
    for title in ("ops/deploy", "ops/db/backup", "opsec/keys", "eng/style", "eng/old/style"):
        wiki.write(title, f"{title}\n")

    assert copying(wiki, ["ops", "eng/*.md"]).pulled() == {"ops/deploy", "ops/db/backup", "eng/style"}


@pytest.mark.parametrize("kind", ["confluence", "confluence-dc"])
def test_a_scope_of_confluence_is_a_space_or_a_root_page(kind, open_wiki, copying):
    wiki = open_wiki(kind)
    wiki.store("Pager", "<p>Pager</p>", "OPS")
    for title, parent in (("Lunch", None), ("Guides", None), ("Go", "Guides"), ("Errors", "Go")):
        wiki.store(title, f"<p>{title}</p>", parent=parent and wiki.page(parent))

    assert copying(wiki, ["OPS"]).pulled() == {"Pager"}
    assert copying(wiki, ["ENG/Guides"]).pulled() == {"Guides", "Go", "Errors"}
    assert copying(wiki, [wiki.page("Go").id, "OPS"]).pulled() == {"Go", "Errors", "Pager"}


def test_a_scope_of_notion_is_a_root_page_with_all_that_lies_in_it(open_wiki, copying):
    wiki = open_wiki("notion")
    wiki.write("Lunch", "Lunch\n")
    root = wiki.page("Guides", *from_markdown("Guides\n"))
    wiki.page("Row", *from_markdown("Row\n"), parent=wiki.database("Board", parent=root))
    wiki.page("Folded", *from_markdown("Folded\n"))["parent"] = {
        "type": "block_id",
        "block_id": root["children"][0]["id"],
    }
    project = copying(wiki, ["Guides"])
    project.pulled()

    assert {entry.title for entry in project.copy.entries()} == {"Guides", "Row", "Folded"}


def test_a_scope_of_outline_is_a_collection_or_a_root_document(open_wiki, copying):
    wiki = open_wiki("outline")
    for title in ("Pager", "Lunch", "Guides", "Go"):
        wiki.write(title, f"{title}\n")
    wiki.find("Pager")["collectionId"] = wiki.collections[1]["id"]
    wiki.find("Go")["parentDocumentId"] = wiki.find("Guides")["id"]

    assert copying(wiki, ["Ops", "Guides"]).pulled() == {"Pager", "Guides", "Go"}


def test_a_scope_of_bookstack_is_a_book_and_of_wikijs_a_path(open_wiki, copying):
    books = open_wiki("bookstack")
    books.write("Pager", "Pager\n", book="on-call")
    books.write("Lunch", "Lunch\n")
    assert copying(books, ["On call"]).pulled() == {"Pager"}

    paths = open_wiki("wikijs")
    paths.write("Pager", "Pager\n")
    paths.write("Essen", "Essen\n", locale="de")
    assert copying(paths, ["en/team"]).pulled() == {"Pager"}


@pytest.mark.server
def test_a_scope_of_dokuwiki_is_a_namespace(open_wiki, copying):
    wiki = open_wiki("dokuwiki")
    for name in ("ops:pager", "ops:db:backup", "opsec:keys", "lunch"):
        wiki.write(name, f"{name}\n")

    assert copying(wiki, ["ops"]).pulled() == {"ops:pager", "ops:db:backup"}
    assert copying(wiki, ["*"]).pulled() == {"lunch"}


@pytest.mark.server
def test_a_scope_of_mediawiki_is_a_namespace_or_a_root_page(open_wiki, copying):
    wiki = open_wiki("mediawiki")
    for title in ("Help:Editing", "Ops", "Ops/Pager", "Opsec", "Talk:Ops", "User:Kim"):
        wiki.write(title, f"{title}\n")

    assert copying(wiki, ["Help", "ops"]).pulled() == {"Help:Editing", "Ops", "Ops/Pager"}
    assert not copying(wiki).pulled() & {"Talk:Ops", "User:Kim"}


@pytest.mark.server
def test_mediawiki_is_followed_by_its_recent_changes(open_wiki, copying):
    wiki = open_wiki("mediawiki", signed_in=False)
    wiki.write_raw("Template:Port", "80")
    for title, text in (("Ops/Web", "Port {{Port}}"), ("Ops/Old", "Old"), ("Ops/Mail", "Mail")):
        wiki.write_raw(title, text)
    project = copying(wiki, ["Ops"])
    assert project.pulled() == {"Port 80", "Old", "Mail"}

    asked = len(wiki.requests)
    project.ok("pull")
    assert len(wiki.requests) == asked + 1

    wiki.write_raw("Template:Port", "81")
    assert project.pulled() == {"Port 81", "Old", "Mail"}
    assert not any("allpages" in request for request in wiki.requests[asked:])

    wiki.write_raw("Ops/Old", "#REDIRECT [[Ops/Web]]")
    assert [entry.name for entry in (project.pulled() and project.copy.entries())] == ["Ops/Mail", "Ops/Web"]
    wiki.rename("Ops/Mail", "Archive/Mail")
    assert project.pulled() == {"Port 81"}


@pytest.mark.parametrize(
    ("kind", "most"),
    [("confluence", 2), ("confluence-dc", 2), ("notion", 1), ("outline", 1), ("bookstack", 1), ("wikijs", 1)],
)
def test_an_unchanged_wiki_costs_one_listing(kind, most, open_wiki, copying):
    wiki = open_wiki(kind)
    for n in range(8):
        wiki.write(f"Page {n}", f"Text {n}.\n")
    if kind == "notion":
        wiki.wait(minutes=5)
    project = copying(wiki)
    project.pulled()
    wiki.requests.clear()

    assert len(project.pulled()) == 8
    assert len(wiki.requests) <= most


def test_a_large_wiki_is_listed_only_down_to_its_unchanged_pages(open_wiki, copying, monkeypatch, later):
    monkeypatch.setattr(refresh, "UNCHANGED_RUN", 3)
    wiki = open_wiki("confluence")
    wiki.most_per_reply = 5
    for n in range(20):
        wiki.write(f"Page {n}", f"Text {n}.\n")
    project = copying(wiki)
    project.pulled()
    wiki.write("Page 0", "News.\n")
    wiki.page("Page 1").restricted = True
    wiki.requests.clear()

    assert {"News.", "Text 1.", "Text 2."} <= project.pulled()
    assert sum("sort=" in request.target for request in wiki.requests) == 1

    later(hours=73)
    assert {"News.", "Text 1.", "Text 2."} - project.pulled() == {"Text 1."}


class Site:
    """A web site without an llms.txt."""

    kind = "http"

    def __init__(self):
        self.files = {}
        self.server = Loopback(self._answer)

    url = property(lambda self: f"{self.server.url}/docs/")

    def _answer(self, request):
        if request.path not in self.files:
            return Response(404, "Not found")
        return Response(200, self.files[request.path], {"Content-Type": "text/plain"})

    def sitemap(self, kind, item, entries):
        items = (
            f"<{item}><loc>{self.server.url}{path}</loc><lastmod>{day}</lastmod></{item}>" for path, day in entries
        )
        return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{"".join(items)}</{kind}>'


def test_a_site_is_listed_by_the_sitemaps_that_its_robots_txt_names(copying):
    site = Site()
    with site.server:
        pages = [("/docs/old.md", "2020-01-01"), ("/docs/today.md", "2999-01-01"), ("/blog/post.md", "")]
        listing = site.sitemap("urlset", "url", [*pages, ("/docs/logo.png", "")])
        site.files = {path: f"{path}\n" for path, _ in pages} | {
            "/robots.txt": f"User-agent: *\nSitemap: {site.server.url}/all.xml\n",
            "/all.xml": site.sitemap("sitemapindex", "sitemap", [("/one.xml.gz", ""), ("/all.xml", "")]),
            "/one.xml.gz": gzip.compress(listing.encode()),
        }
        project = copying(site)
        assert project.pulled() == {"/docs/old.md", "/docs/today.md"}

        site.files["/docs/today.md"] = "Edited on the same day.\n"
        site.server.requests.clear()
        assert project.pulled() == {"/docs/old.md", "Edited on the same day."}
        assert [r.path for r in site.server.requests if r.path.endswith((".md", ".png"))] == ["/docs/today.md"]

        site.files["/one.xml.gz"] = listing[:-40]
        assert "cut off or malformed" in project.run("pull").stderr
        assert len(project.texts()) == 2

        site.files = {}
        assert "has no llms.txt or sitemap" in project.run("pull").stderr


@pytest.mark.parametrize("kind", ["folder", "git"])
def test_the_copy_reads_includes_as_a_mirror_does_and_follows_them(kind, open_wiki, copying):
    wiki = open_wiki(kind)
    wiki.put("mkdocs.yml", "plugins: [macros]\nextra: {host: db1}\n")
    wiki.put("port.txt", "8080\n")
    for title in ("linked", "other"):
        wiki.write(title, "Use {{ host }} at {!port.txt!}.\n")
    project = copying(wiki)
    linked = project.link("linked", "wiki:linked.md")
    assert project.pulled() == {"Use db1 at 8080."}

    wiki.put("port.txt", "9090\n")

    assert project.pulled() == {"Use db1 at 9090."}
    assert project.copy.text("other.md") == linked.body
