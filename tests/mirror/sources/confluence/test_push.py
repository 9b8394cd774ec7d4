"""Writing to Confluence Cloud and Data Center, against their fakes."""

import pytest

from fakes.confluence import include, macro
from wikimem.mirror.pages import Unpushable
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Deadline, PageChanged, PageRequest, SourceError

NAME = "ENG/Rules"
TWO = "<p>Deploy on Tuesday.</p><p>Port 80.</p>"


class Author:
    def __init__(self, wiki, site):
        self.wiki, self.source = wiki, connect(site)

    def pull(self):
        [(_, self.page)] = self.source.fetch([PageRequest(NAME, getattr(self, "page", None))], Deadline(60))
        return self.page

    def start(self, body, **fields):
        self.wiki.store("Rules", body, **fields)
        self.pull()
        return self.wiki.page("Rules")

    def draft(self, old, new):
        return self.source.draft(NAME, self.page, self.page.text.replace(old, new), Deadline(60))

    def save(self, draft):
        self.source.save(draft, "From memory", Deadline(60))


@pytest.fixture(params=["confluence", "confluence-dc"])
def author(request, open_wiki, site_of):
    wiki = open_wiki(request.param)
    return Author(wiki, site_of(wiki))


@pytest.mark.parametrize("when", ["before the draft", "while the person is asked"])
def test_an_inline_comment_made_since_the_pull_stays_on_the_page(author, when):
    stored = author.start(TWO)
    early = author.draft("80", "81")
    author.wiki.comment_on("Rules", "Tuesday")
    commented = stored.body

    author.save(author.draft("80", "81") if when == "before the draft" else early)

    assert "inline-comment-marker" in stored.body
    assert stored.body == commented.replace("80", "81")


def test_the_servers_respelling_makes_one_version_and_no_difference(author):
    stored = author.start(macro("info", "<p>Shop opens at 8.</p>"))
    wanted = author.page.text.replace("Shop opens at 8", "Café opens at 9")

    author.save(author.draft("Shop opens at 8", "Café opens at 9"))
    assert author.pull().text == wanted
    author.save(author.draft("", ""))

    assert "Caf&eacute;" in stored.body
    assert "macro-id" in stored.body
    assert [version.message for version in stored.versions] == ["", "From memory"]


def test_an_edit_at_the_last_moment_wins_the_race(author):
    stored = author.start(TWO)
    author.wiki.intercept = lambda request: request.method == "PUT" and author.wiki.write("Rules", "Theirs.") and None

    with pytest.raises(PageChanged):
        author.save(author.draft("80", "81"))
    assert "Theirs" in stored.body


def test_a_push_does_not_bring_a_page_back_from_the_trash(author):
    stored = author.start(TWO)
    draft = author.draft("80", "81")
    author.wiki.delete("Rules")

    with pytest.raises(SourceError, match="deleted"):
        author.save(draft)
    assert stored.status == "trashed"


def test_a_push_without_permission_says_so(author):
    author.start(TWO, read_only=True)

    with pytest.raises(SourceError, match='does not let your account edit "Rules"'):
        author.save(author.draft("80", "81"))


def test_included_text_is_not_written_into_the_including_page(author):
    author.wiki.write("Phones", "Call Ann.")
    stored = author.start(include("Phones") + "<p>Ann has port 80.</p>")

    with pytest.raises(Unpushable) as refusal:
        author.draft("Call Ann", "Call Bo")
    assert refusal.value.line == "Call Bo."

    author.save(author.draft("Ann has", "Bo has"))
    assert stored.body.endswith("</ac:structured-macro><p>Bo has port 80.</p>")
    assert author.pull().text == "Call Ann.\n\nBo has port 80.\n"


@pytest.mark.parametrize("author", ["confluence"], indirect=True)
def test_a_live_doc_is_not_written_to(author):
    author.start(TWO, live=True)

    with pytest.raises(Unpushable, match="live doc"):
        author.draft("80", "81")


@pytest.mark.parametrize(("name", "named"), [("Traps", "needs a space"), ("NONE/Traps", "NONE")])
def test_a_new_page_needs_a_space_that_exists(author, name, named):
    with pytest.raises((Unpushable, SourceError), match=named):
        author.source.create(name, "Text.\n", "Publish", Deadline(60))
    assert not author.wiki.pages
