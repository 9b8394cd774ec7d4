"""Pasted addresses, as `link` takes them."""

import pytest

from fakes.confluence import synced
from support.looks import look
from support.project import Project
from support.servers import Loopback, Response


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("confluence")


@pytest.fixture
def project(wiki, tmp_path):
    return Project(tmp_path, wiki)


@pytest.mark.parametrize(
    ("route", "body"),
    [
        ("/spaces/ENG/pages/98301/Deploy#Deploy-checklist", "## Deploy checklist\n\nB\n"),
        ("/pages/viewpage.action?pageId=98301#Deploy-Checklist", "## Checklist\n\nA\n"),
        ("/spaces/ENG/pages/98301#Checklist.1", "## Checklist\n\nC\n"),
        ("/spaces/ENG/overview#Checklist", "## Checklist\n\nA\n"),
    ],
)
def test_an_anchor_is_resolved_once_the_page_is_read(wiki, project, route, body):
    wiki.write("Deploy", "## Checklist\n\nA\n\n## Deploy checklist\n\nB\n\n## Checklist\n\nC\n")
    wiki.page("Deploy").home = True

    assert project.link("deploy", wiki.url + route).body == body
    assert project.ok("show", wiki.url + route).output.count(body.strip()) == 1


def test_an_heir_links_an_anchor_on_the_wiki_of_its_base(wiki, project):
    wiki.write("Deploy", "## Checklist\n\nA\n\n## Rollback\n\nB\n")
    heir = Project(project.root / "service")
    heir.ok("init", "--extends", "..")

    linked = heir.link("deploy", f"{wiki.url}/pages/viewpage.action?pageId=98301#Deploy-Checklist")

    assert linked.body == "## Checklist\n\nA\n"


def test_a_blog_post_is_mirrored_and_pushed(wiki, project):
    wiki.store("News", "<p>Port 80.</p>", blog=True)

    project.link("news", f"{wiki.url}/spaces/ENG/blog/2026/01/05/98301/News").replace("80", "81")
    project.ok("push", "--yes")

    assert wiki.raw("News") == "<p>Port 81.</p>"


@pytest.mark.parametrize(
    ("route", "told"),
    [
        ("/l/cp/Ab12Cd34", "share link"),
        ("/wiki/spaces/ENG/whiteboard/7", "a whiteboard"),
        ("/wiki/spaces/ENG/folder/7", "a folder"),
    ],
)
def test_what_is_no_page_is_named_and_changes_nothing(wiki, project, tmp_path, route, told):
    before = (tmp_path / "wikimem.yaml").read_text()

    result = project.run("link", "other", wiki.server.url + route)

    assert result.exit_code and told in " ".join(result.output.split())
    assert (tmp_path / "wikimem.yaml").read_text() == before


def test_an_unreadable_web_page_leaves_no_source_behind(project, tmp_path):
    before = (tmp_path / "wikimem.yaml").read_text()

    with Loopback(lambda _: Response(400, "No.")) as server:
        result = project.run("link", "other", server.url + "/page")

    assert result.exit_code
    assert (tmp_path / "wikimem.yaml").read_text() == before


def test_a_synced_block_is_included_and_watched_under_the_same_revision(wiki, site):
    wiki.store("Calendar", synced("b-1", "<p>Freeze on Monday.</p>"), restricted=True)
    name = wiki.store("Rules", "<p>Mind:</p>" + synced("confluence-page/98301/b-1"))
    hidden = look(site, name)
    wiki.page("Calendar").restricted = False
    first = look(site, name, hidden)
    wiki.store("Calendar", synced("b-1", "<p>Freeze on Friday.</p>"))
    second = look(site, name, first)

    assert "Not mirrored: a synced block" in hidden.text
    assert (first.text, second.text) == ("Mind:\n\nFreeze on Monday.\n", "Mind:\n\nFreeze on Friday.\n")
    assert second.revision == "1"
    assert look(site, "ENG/Calendar").text == "Freeze on Friday.\n"


def test_a_check_pulls_a_change_of_a_synced_blocks_original(wiki, project):
    wiki.store("Calendar", synced("b-1", "<p>Monday.</p>"))
    rules = project.link("rules", "wiki:" + wiki.store("Rules", synced("confluence-page/98301/b-1")))
    wiki.store("Calendar", synced("b-1", "<p>Friday.</p>"))

    project.ok("check")

    assert rules.body == "Friday.\n"


def test_text_that_a_style_strikes_out_is_struck(wiki, site):
    name = wiki.store("Rules", '<p>On <span style="text-decoration: line-through;">Friday</span> Monday.</p>')

    assert look(site, name).text == "On ~~Friday~~ Monday.\n"


def test_a_refused_token_is_said_to_have_maybe_expired(wiki, project):
    project.link("rules", "wiki:" + wiki.write("Rules", "Text."))
    wiki.revoked = True

    assert "expired" in project.run("pull").output


@pytest.mark.parametrize(
    ("route", "body"), [("/display/ENG", "Home.\n"), ("/display/ENG/2026/01/05/The+news", "News.\n")]
)
def test_data_center_is_asked_for_a_home_page_and_a_blog_post(open_wiki, tmp_path, route, body):
    wiki = open_wiki("confluence-dc")
    wiki.store("Home", "<p>Home.</p>", home=True)
    wiki.store("The news", "<p>News.</p>", blog=True)

    assert Project(tmp_path, wiki).link("page", wiki.url + route).body == body
