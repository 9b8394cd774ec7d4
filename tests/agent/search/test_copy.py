"""Search in the offline copy of a whole wiki."""

import pytest

from support.handbook import RESTORE, write_handbook
from support.hosts import SECRET
from wikimem.agent.mcp import notes
from wikimem.agent.search import corpus, search, search_as_typed, text_of


@pytest.fixture(autouse=True)
def handbook(project, wiki):
    write_handbook(project, wiki)


def paths(hits):
    return [hit["path"] for hit in hits]


def test_an_unlinked_page_is_found_offline_from_the_command_and_the_tool(project, wiki, find):
    wiki.stop()
    [hit] = find("journal")
    assert (hit["path"], hit["text"], hit["owner"], hit["stale"]) == ("wiki:Backups.md", RESTORE, "dana", False)
    assert dict(text_of(project.open(), hit["path"]))[hit["line"]] == RESTORE
    assert "wiki:Backups.md:" in notes.search(project.open(), "journal")
    assert project.ok("search", "--words", "zebra").stderr == "Nothing found.\n"


def test_a_title_outranks_a_mention_and_one_page_does_not_fill_the_hits(project, wiki, find):
    wiki.write("Deploys", "# Deploys\n\n" + "".join(f"## Step {n}\n\nDeploy part {n}.\n\n" for n in range(9)))
    wiki.write("Friday", "# Friday\n\nWe never deploy, deploy, deploy then.\n")
    project.ok("pull")
    found = paths(find("deploy"))
    assert found[0] == "wiki:Deploys.md"
    assert "wiki:Friday.md" in found[:3]


def test_a_page_is_found_by_a_title_that_its_text_lacks(project, wiki, find):
    wiki.write("p1", "---\ntitle: Walrus care\n---\nTwice a day.\n")
    project.ok("pull")
    assert [(hit["title"], hit["path"]) for hit in find("walrus")] == [("Walrus care", "wiki:p1.md")]


def test_edits_deletions_and_a_narrower_scope_show_after_a_pull(project, wiki, find, edit):
    edit("vault-7", "walrus", "Backups")
    wiki.delete("Holidays")
    project.ok("pull")
    assert (paths(find("walrus")), find("vault"), find("booking")) == (["wiki:Backups.md"], [], [])
    project.set("sources.wiki.search", ["Log*"])
    assert not find("walrus")
    assert "no offline copy of wiki yet" in project.ok("search", "--words", "json").stderr
    project.ok("pull")
    assert find("json")
    project.set("sources.wiki.search", None)
    assert not find("json")


def test_a_page_is_one_hit_as_it_is_linked_and_unlinked(project, find):
    project.link("backups", "wiki:Backups")
    assert paths(find("journal")) == ["memory/backups.md"]
    project.ok("unlink", "backups")
    project.file("backups").path.unlink(missing_ok=True)
    assert paths(find("journal")) == ["wiki:Backups.md"]


def test_a_held_change_does_not_come_out_of_the_copy(project, find, edit):
    project.link("backups", "wiki:Backups")
    edit("vault-7", f"walrus {SECRET}", "Backups")
    project.run("pull")
    assert "held" in project.findings("backups")
    assert not find("walrus")
    assert not corpus.Corpus(project.open()).has("wiki:Backups.md")


def test_an_old_copy_is_marked(find, later):
    later(days=4)
    assert [hit["stale"] for hit in find("journal")] == [True]


def test_an_unchanged_copy_is_not_listed(find, monkeypatch):
    monkeypatch.delattr("wikimem.mirror.offline.store.Copy.entries")
    assert find("journal")


def test_an_unfinished_word_finds_its_page(project):
    for typed in ("jou", "corrupted journ", "migratio"):
        assert search_as_typed(project.open(), typed)
    assert search_as_typed(project.open(), "") == search_as_typed(project.open(), "zebr") == []


@pytest.mark.slow
def test_a_page_is_found_by_its_meaning(project, model):
    assert search(project.open(), "vacation time off", meaning="insist")[0].path == "wiki:Holidays.md"
