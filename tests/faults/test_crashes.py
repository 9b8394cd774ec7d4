"""Killed, interrupted or refused by the disk at every write, the next run recovers by itself."""

import signal

import pytest

from faults import scenes
from faults.scenes import Saved, assert_recovers, assert_whole, is_kept, texts, visible

pytestmark = pytest.mark.slow

COMMANDS = ["pull", "resolve", "push", "undo", "link", "unlink", "init", "starters"]
CASES = [(name, "kill") for name in COMMANDS] + [("merge", "interrupt"), ("merge", "fail")]


def pages(wiki):
    return {path.name: path.read_bytes() for path in wiki.path.iterdir()}


@pytest.mark.parametrize(("name", "fault"), CASES)
def test_a_command_may_be_cut_short_at_every_write(run, project, wiki, name, fault, record_property):
    scene = getattr(scenes, name)(project, wiki)
    saved, before, pages_before = Saved(project, wiki), visible(project), pages(wiki)
    saved.restore()
    whole = run(project, *scene.command)
    assert whole.exit_code == 0, whole.output
    after, pages_after = visible(project), pages(wiki)
    project.ok("pull")
    known = texts(project)
    assert after != before
    assert len(whole.points) > 10
    record_property("points", len(whole.points))

    for n, point in enumerate(whole.points, 1):
        where = f"point {n}: {point}"
        saved.restore()
        struck = run(project, *scene.command, faults={n: [fault]})
        assert len(struck.points) >= n, where
        assert struck.exit_code in {"kill": [-signal.SIGKILL], "interrupt": [1], "fail": [0, 1]}[fault], where
        if name == "push":  # It writes the file twice.
            assert project.file("rules").path.read_bytes() in known, where
            assert pages(wiki)["Rules.md"] in (pages_before["Rules.md"], pages_after["Rules.md"]), where
        else:
            assert_whole(project, before, after, where, indexes=known if name == "init" else ())
        if "memory/.gitignore" in after and visible(project).get("wikimem.yaml") == after["wikimem.yaml"]:
            assert visible(project).get("memory/.gitignore") == after["memory/.gitignore"], where

        is_done = visible(project).get("wikimem.yaml") != before.get("wikimem.yaml") and name != "unlink"
        if scene.command != ("pull",) and not is_done and (scene.repeat or visible(project) == before):
            again = project.run(*scene.command)
            assert again.exit_code == 0, f"{where}\n{again.output}"
        assert_recovers(project, after, where)
        assert pages(wiki) == pages_after, where
        assert all(is_kept(project, file, text) for file, text in scene.typed.items()), where
        assert texts(project) <= known, f"a torn version is in the history after {where}"


@pytest.mark.parametrize("name", ["merge", "push"])
def test_a_kill_between_two_runs_of_git_spoils_neither_the_cache_nor_the_server(
    run, tmp_path, open_wiki, name, record_property
):
    wiki = open_wiki("git")
    project = scenes.Project(tmp_path / "project", wiki)
    scene = getattr(scenes, name)(project, wiki)
    if name == "push":
        project.ok("pull")
    saved = Saved(project, wiki)
    whole = run(project, *scene.command)
    body, page, commits = project.file("rules").body, wiki.raw("Rules"), commits_on(wiki)
    points = [n for n, point in enumerate(whole.points, 1) if point.startswith(("subprocess", "os.rename"))]
    record_property("points", len(points))
    assert len(points) > 5
    for n in points:
        saved.restore()
        run(project, *scene.command, faults={n: ["kill"]})
        project.ok(*scene.command)
        project.ok("pull")
        assert (project.file("rules").body, wiki.raw("Rules"), commits_on(wiki)) == (body, page, commits), n
        assert_recovers(project, visible(project), n)


def commits_on(wiki):
    return wiki.git(f"--git-dir={wiki.bare}", "rev-list", "--count", "main")


def test_after_a_kill_nothing_older_comes_back_while_the_wiki_is_down(run, project, wiki):
    """The page returns to an earlier text, so a record that lagged behind the file would look like news."""
    scenes.merge(project, wiki)
    project.ok("pull")
    scenes.publish(wiki, "Rules", scenes.RULES)
    saved = Saved(project, wiki)
    saved.restore()
    for n in range(1, len(run(project, "pull").points) + 1):
        saved.restore()
        run(project, "pull", faults={n: ["kill"]})
        was_pulled = "port 80" in project.file("rules").body

        project.ok("check", "--offline")

        assert not was_pulled or "port 80" in project.file("rules").body, n
