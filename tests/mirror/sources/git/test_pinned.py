"""A source that stays at one commit or tag says so wherever its freshness is shown."""

import pytest

from support.project import Project
from support.screens import opened
from wikis.git import git


@pytest.fixture
def wiki(open_wiki):
    return open_wiki("git")


def test_a_pasted_permalink_follows_the_default_branch(wiki, tmp_path):
    old = wiki.commit({"rules.md": "Port 80.\n"})
    project = Project(tmp_path / "new")
    project.ok("init", f"{wiki.web}/blob/{old}/rules.md", "--yes")
    wiki.commit({"rules.md": "Port 81.\n"})

    report = project.ok("check", "--json").json

    assert old not in project.settings.read_text()
    assert project.file("rules").body == "Port 81.\n"
    assert {each["pinned"] for each in (*report["files"], *report["sources"])} == {None}


@pytest.mark.parametrize("kind", ["commit", "tag"])
def test_a_pinned_source_is_shown_as_pinned(project, wiki, kind):
    commit = wiki.commit({"rules.md": "Port 80.\n"})
    git(wiki.bare, "tag", "v1", "main")
    pin = "tag v1" if kind == "tag" else f"commit {commit[:7]}"
    project.set("sources.wiki.ref", "v1" if kind == "tag" else commit)
    project.link("rules", "wiki:rules.md")
    wiki.commit({"rules.md": "Port 81.\n"})

    report = project.ok("check", "--json").json

    assert [each["pinned"] for each in (*report["files"], *report["sources"])] == [pin, pin]
    for words in [
        ["status"],
        ["brief"],
        ["doctor"],
        ["report"],
        ["report", project.root, project.root],
        ["show", "wiki:rules.md"],
    ]:
        said = project.run(*words).output
        assert (f"pinned to {pin}" in said, "confirmed" in said) == (True, False), said

    project.set("sources.wiki.ref", "main")
    project.ok("check")
    assert "pinned" not in project.ok("status").output + project.ok("brief").output


@pytest.mark.slow
def test_the_tui_shows_the_pin(project, wiki):
    commit = wiki.commit({"rules.md": "Port 80.\n"})
    project.set("sources.wiki.ref", commit)
    project.link("rules", "wiki:rules.md")

    with opened(project.root) as ui:
        assert f"pinned to commit {commit[:7]}" in ui.screen


def test_a_base_at_a_tag_is_shown_as_pinned(wiki, tmp_path):
    wiki.commit({"wikimem.yaml": "version: 1\n", "memory/style.md": "Use tabs.\n"})
    git(wiki.bare, "tag", "v1", "main")
    heir = Project(tmp_path / "heir")
    heir.settings.write_text(f"version: 1\nextends: {{url: '{wiki.url}', ref: v1}}\n")

    heir.ok("check")

    report = heir.ok("status", "--json").json
    assert [each["pinned"] for each in (*report["files"], *report["sources"])] == ["tag v1", "tag v1"]
    assert "pinned to tag v1" in heir.run("doctor").output
