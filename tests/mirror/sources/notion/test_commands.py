"""The API-backed wikis as a user meets them."""

import pytest

from fakes.notion_blocks import block, hosted, rich
from support.project import Project
from support.servers import TOKEN_VARIABLE


@pytest.mark.parametrize("kind", ["notion", "outline", "bookstack", "wikijs"])
def test_a_pasted_page_is_followed_until_it_is_deleted(open_wiki, tmp_path, monkeypatch, kind):
    wiki = open_wiki(kind)
    wiki.write("Team rules", "Port 80.\n")
    project = Project(tmp_path, wiki)
    rules = project.link("rules", wiki.page_url("Team rules"))
    wiki.rename("Team rules", "House rules")
    wiki.write("House rules", "Port 81.\n")

    project.ok("check")
    assert rules.body == "Port 81.\n"

    with monkeypatch.context() as patch:
        patch.setenv(TOKEN_VARIABLE, "revoked:token")
        assert "wikimem login" in project.run("pull").output
        assert "gone" not in project.findings("rules")

    wiki.delete("House rules")
    assert project.run("check").exit_code == 1
    assert "gone" in project.findings("rules")
    assert rules.body == "Port 81.\n"


def test_check_pulls_a_notion_edit_that_moved_no_time_and_then_changes_nothing(open_wiki, tmp_path):
    wiki = open_wiki("notion")
    words = block("paragraph", "Port 80")
    wiki.page("Ports", block("toggle", "Web", children=[words]), hosted("image", "map.png"))
    project = Project(tmp_path, wiki)
    ports = project.link("ports", "wiki:Ports")
    words["paragraph"]["rich_text"] = rich("Port 81")
    wiki.wait(minutes=5)

    project.ok("check")
    settled = project.snapshot()
    wiki.requests.clear()
    project.ok("pull")

    assert "Port 81" in ports.body
    assert project.snapshot() == settled
    assert project.findings("ports") <= {"ownerless", "review-due"}
    assert len(wiki.requests) == 2


def test_a_push_changes_one_line_and_the_next_pull_nothing(open_wiki, tmp_path):
    wiki = open_wiki("notion")
    wiki.write("Ports", "Web is 80.\n\n- Mail is 25.\n")
    project = Project(tmp_path, wiki)
    project.link("ports", "wiki:Ports").replace("80", "81")

    project.ok("push", "--yes")
    settled = project.snapshot()
    project.ok("pull")

    assert wiki.raw("Ports") == "Web is 81.\n- Mail is 25."
    assert project.snapshot() == settled
    assert "edited" not in project.findings("ports")


@pytest.mark.parametrize(("theirs", "where"), [("TLS off.", 'at "TLS on."'), ("TLS on.\n\nNew.", "by added text")])
def test_a_page_that_reads_back_changed_outside_the_edit_is_reported(open_wiki, tmp_path, theirs, where):
    wiki = open_wiki("notion")
    wiki.write("Ports", "Web is 80.\n\nTLS on.\n")
    project = Project(tmp_path, wiki)
    ports = project.link("ports", "wiki:Ports")
    ports.replace("80", "81")
    wiki.meddle = lambda request: (
        request.method == "PATCH" and wiki.write("Ports", f"Web is 80.\n\n{theirs}\n") and None
    )

    result = project.run("push", "--yes")

    assert result.exit_code == 1
    assert f"outside your edit, {where}" in " ".join(result.output.split())
    assert ports.body == f"Web is 81.\n\n{theirs}\n"
