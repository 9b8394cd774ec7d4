"""An edit made while wikimem runs survives, and many processes may run at once."""

import os
import signal
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest

from faults import scenes
from faults.scenes import RULES, TYPED, Saved, is_kept, publish, visible
from support.project import COMMAND, Project
from wikimem.memory.header import parse

pytestmark = pytest.mark.slow

LATE = "- Typed meanwhile.\n"


def points_of(run, project, saved, command):
    saved.restore()
    return list(enumerate(run(project, *command).points, 1))


def assert_has_both(project, *lines, where=None):
    assert project.run("pull").exit_code == 0, where
    body = project.file("rules").body
    assert sorted(body.splitlines(True)) == sorted([*RULES.replace("80", "81").splitlines(True), *lines]), where
    assert project.ok("check", "--json").json["changes"] == [], where
    assert sorted(visible(project)) == ["memory/rules.md", "wikimem.yaml"], where


@pytest.mark.parametrize("edit", ["append", "save"])
def test_an_edit_at_any_write_of_a_pull_stays_in_the_file(run, project, wiki, edit, record_property):
    scene, saved = scenes.merge(project, wiki), Saved(project, wiki)
    points = points_of(run, project, saved, scene.command)
    record_property("points", len(points))
    for n, point in points:
        saved.restore()
        assert run(project, "pull", faults={n: [edit, project.file("rules").path, LATE]}).exit_code == 0
        assert_has_both(project, TYPED, LATE, where=point)


@pytest.mark.parametrize("edit", ["append", "save"])
@pytest.mark.parametrize("then", ["kill", "interrupt", "fail", "append", "save"])
def test_an_edit_in_the_instant_before_the_exchange_survives_whatever_follows(
    run, project, wiki, edit, then, record_property
):
    scene, saved, path = scenes.merge(project, wiki), Saved(project, wiki), project.file("rules").path
    exchanges = [n for n, point in points_of(run, project, saved, scene.command) if point == "exchange"]
    if not exchanges:
        pytest.skip("this system cannot exchange two files")
    later_lines = ["- And another.\n"] if then in ("append", "save") else []
    record_property("points", 4)
    for step in range(1, 5):
        saved.restore()
        run(project, "pull", faults={exchanges[0]: [edit, path, LATE], exchanges[0] + step: [then, path, *later_lines]})
        assert_has_both(project, TYPED, LATE, *later_lines, where=step)


def test_an_edit_at_any_write_of_a_resolve_is_never_overwritten(run, project, wiki, record_property):
    scene, saved, rules = scenes.resolve(project, wiki), Saved(project, wiki), project.file("rules")
    points = points_of(run, project, saved, scene.command)
    record_property("points", len(points))
    for n, point in points:
        saved.restore()
        result = run(project, *scene.command, faults={n: ["append", rules.path, LATE]})
        assert LATE in rules.body, point
        assert ("Friday" if result.exit_code == 0 else "Sunday") in rules.body, point


def test_a_writer_that_keeps_the_file_open_through_a_pull_loses_nothing(project, wiki):
    """As `tee -a` does. What it writes afterwards goes to the file that the pull has displaced."""
    scenes.merge(project, wiki)
    with project.file("rules").path.open("a", buffering=1) as writer:
        project.ok("pull")
        writer.write(LATE)
        assert_has_both(project, TYPED, LATE)
        writer.write("- And another.\n")
    assert_has_both(project, TYPED, LATE, "- And another.\n")


def test_a_slow_redirection_into_the_file_loses_nothing(project, wiki):
    scenes.merge(project, wiki)
    with project.file("rules").path.open("w") as writer:
        project.ok("pull")
        writer.write(RULES + LATE)
    assert_has_both(project, LATE)


def test_a_late_write_that_cannot_be_merged_is_kept_and_pointed_out(project, wiki):
    scenes.merge(project, wiki)
    rules = project.file("rules")
    with rules.path.open("a") as writer:
        project.ok("pull")
        rules.append("\nFreeze in May.\n")
        writer.write("\nFreeze in June.\n")

    result = project.run("check")

    assert "wikimem show rules --version" in result.output
    assert "May" in rules.body
    assert is_kept(project, "rules", "June")
    assert "wikimem show" not in project.ok("check").output


def test_displaced_files_do_not_pile_up(project, wiki, later):
    scenes.merge(project, wiki)
    project.ok("pull")
    later(hours=1)
    project.ok("check")
    assert not list((project.root / ".wikimem" / "swap").iterdir())


def test_twenty_processes_beside_an_agent_and_an_editor(project, wiki):
    """The agent appends to one file, the editor saves another by rename, and the wiki keeps changing both."""
    for name in ("agent", "editor"):
        publish(wiki, name, RULES)
        project.link(name, f"wiki:{name}.md")
    project.ok("link", "index", "--mode", "pointer")
    commands = [["pull"]] * 8 + [["check", "--timeout", "100"]] * 6 + [["status"]] * 2
    commands += [["link", f"copy{n}", "wiki:agent.md"] for n in range(4)]
    options = {"cwd": project.root, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    options["env"] = os.environ | {"WIKIMEM_DEBUG": "1"}
    processes = [subprocess.Popen([*COMMAND, *command], **options) for command in commands]
    lines, draft, port = [], project.root.with_name("draft"), 80
    try:
        while any(process.poll() is None for process in processes):
            lines.append(f"- {os.urandom(8).hex()}\n")
            with project.file("agent").path.open("a") as file:
                file.write(lines[-1])
            text = project.file("editor").path.read_text()
            assert parse(text).header.stamp.parts
            draft.write_text(text + lines[-1])
            draft.replace(project.file("editor").path)
            if len(lines) % 5 == 0:
                port += 1
                for name in ("agent", "editor"):
                    draft.write_text(RULES.replace("80", str(port)))
                    os.utime(draft, (0, 0))
                    draft.replace(wiki.path / f"{name}.md")
            time.sleep(0.02 + len(lines) / 1000)  # At a fixed pace, a slow machine makes the files ever longer.
    finally:
        outputs = [process.communicate()[0] for process in processes]

    assert not [output for output in outputs if "Traceback" in output or "Another wikimem" in output]
    project.ok("pull")
    expected = RULES.replace("80", str(port)).splitlines(True)
    assert sorted(project.file("agent").body.splitlines(True)) == sorted(expected + lines)
    saved = project.file("editor").body.splitlines(True)  # An editor may itself save over a newer version.
    assert [line for line in saved if line not in lines] == expected
    assert all(is_kept(project, "editor", line) for line in lines)
    assert {f"copy{n}" for n in range(4)} <= set(project.open().settings.files)
    assert len(visible(project)) == 8
    assert project.ok("check", "--json").json["changes"] == []


@contextmanager
def stopped_with_the_lock(run, project):
    holder = run(project, "allow", faults={2: ["stop"]})
    assert holder.exit_code is None
    try:
        yield
    finally:
        os.kill(holder.pid, signal.SIGKILL)


@pytest.mark.parametrize("is_behind", [True, False])
def test_a_stopped_process_that_holds_the_lock_neither_hangs_nor_fools_a_check(run, project, wiki, is_behind):
    scenes.merge(project, wiki)
    if not is_behind:
        project.ok("pull")
    before = visible(project)

    with stopped_with_the_lock(run, project):
        start = time.monotonic()
        result = run(project, "check", "--json", "--timeout", "2")
        assert time.monotonic() - start < 2

    assert result.exit_code == is_behind
    assert "Another wikimem process" in result.json["errors"][0]["message"]
    assert visible(project) == before
    assert_has_both(project, TYPED)


@contextmanager
def waiting_for_the_wiki(project, wiki, *command):
    """A process whose first request is answered only at the end of the block."""
    asked, answer, serve = threading.Event(), threading.Event(), wiki.server.handler

    def slowly(request):
        response = serve(request)
        if not asked.is_set():
            asked.set()
            answer.wait()
        return response

    wiki.server.handler = slowly
    with subprocess.Popen([*COMMAND, *command], cwd=project.root, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as p:
        try:
            assert asked.wait(60)
            yield p
        finally:
            answer.set()
        assert b"Traceback" not in p.communicate()[1]


@pytest.fixture
def web(tmp_path, open_wiki):
    wiki = open_wiki("http")
    project = Project(tmp_path / "web", wiki)
    scenes.merge(project, wiki)
    return project, wiki


@pytest.mark.parametrize("command", ["pull", "push --yes", "reset rules", "link other wiki:Rules.md"])
def test_no_lock_is_held_across_the_network(web, command):
    with waiting_for_the_wiki(*web, *command.split()), web[0].open().lock(wait=0):
        pass


def test_a_slow_answer_does_not_undo_a_later_one(web):
    project, wiki = web
    wiki.write("Rules", RULES.replace("80", "79"))
    with waiting_for_the_wiki(project, wiki, "pull"):
        wiki.write("Rules", RULES.replace("80", "81"))
        project.ok("pull")
    assert "port 81" in project.file("rules").body


def test_a_pull_obeys_an_unlink_that_came_while_it_waited(web):
    project, wiki = web
    with waiting_for_the_wiki(project, wiki, "pull"):
        project.ok("unlink", "rules")
    assert project.file("rules").path.read_text() == RULES + TYPED


def test_ctrl_c_ends_a_wait_for_the_wiki_at_once(web):
    before = visible(web[0])
    with waiting_for_the_wiki(*web, "pull") as process:
        process.send_signal(signal.SIGINT)
        assert process.wait(10) == 1
    assert visible(web[0]) == before
