"""What the agent is told when the code leaves the memory behind."""

import time

import pytest

from support import code, tools
from support.hosts import SUMMARY, Played


@pytest.fixture
def runbook(project, wiki):
    wiki.write("Runbook", "# Runbook\n\nDeploy with `scripts/deploy.sh`.\n\nTest with `make test`.\n")
    file = project.link("runbook", "wiki:Runbook")
    project.ok("own", "runbook", "dana")
    project.set("defaults.check_code", "true")
    code.begin(project)
    return file


def turn(agent):
    time.sleep(0.02)  # File times advance in ticks.
    agent.prompt()
    time.sleep(0.02)


@pytest.fixture
def agent(project, runbook):
    agent = Played(project)
    agent.start()
    turn(agent)
    return agent


@pytest.mark.parametrize("committed", [False, True])
def test_the_stop_hook_says_once_what_the_work_left_behind(project, agent, committed):
    code.write(project, code.MOVE)
    if committed:
        project.commit()

    reason = agent.stop()["reason"]

    assert "names scripts/deploy.sh, which may now be tools/deploy.sh" in reason
    assert "save a summary" in reason
    assert agent.stop() == {}
    turn(agent)
    code.write(project, {"Makefile": "lint:\n\truff check\n", "scripts/more.py": ""})
    reason = agent.stop()["reason"]
    assert ("make test" in reason, "deploy.sh" in reason, "summary" in reason) == (True, False, False)


def test_the_agent_is_not_asked_about_what_others_removed(project, agent, monkeypatch):
    code.write(project, code.MOVE)
    turn(agent)
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")  # As a commit that it pulled.
    code.commit(project, {"Makefile": "lint:\n\truff check\n"})
    assert "names" not in agent.stop().get("reason", "")


def test_without_check_code_the_stop_hook_says_nothing_of_it(project, agent):
    project.set("defaults.check_code", "false")
    code.write(project, code.MOVE)
    assert "deploy.sh" not in agent.stop()["reason"]


@pytest.mark.parametrize("how", ["note", "record", "summary", "digest", "update"])
def test_a_path_that_does_not_exist_is_named_and_the_text_is_saved(project, runbook, how):
    project.set("defaults.check_code", "false")
    code.commit(project, code.MOVE | {".gitignore": "tools/out/\n"})
    text = "Run scripts/sede.py and scripts/deploy.sh, then scripts/seed.py, tools/out/a.txt and other/repo.py."

    if how == "note":
        said = project.ok("note", text).output
    elif how == "record":
        said = project.ok("record", "pitfall", text, "--project", "api").output
    elif how == "summary":
        said = tools.ok(project, "save", **SUMMARY | {"done": [text]})
    elif how == "update":
        project.link("short", "wiki:Runbook", "--mode", "digest")
        version = tools.ok(project, "read", file="short").split("Version: ")[1].split()[0]
        said = tools.ok(project, "update", file="short", text=text, version=version)
    else:
        project.link("short", "wiki:Runbook", "--mode", "digest")
        said = project.ok("digest", "short", "--from", "-", stdin=text).output

    assert "scripts/sede.py, scripts/deploy.sh (now tools/deploy.sh?) do not exist in this repository." in said
    assert any(text.encode() in data for data in project.snapshot().values())


def test_the_brief_marks_the_doubtful_line_where_it_stands_at_every_start(project, runbook):
    code.commit(project, code.MOVE)
    mark = "[OUTDATED, check before you act on this line: scripts/deploy.sh no longer exists, and may now be tools/"

    for session in ("first", "second"):
        brief = Played(project, session=session).start().context
        assert f"\nDeploy with `scripts/deploy.sh`.  {mark}deploy.sh.]\n\nTest with `make test`." in brief
        assert brief.count("OUTDATED") == 1
    assert "OUTDATED" not in runbook.body + tools.ok(project, "read", file="runbook")

    project.set("files.runbook.load", "on-demand")
    assert "OUTDATED where it names scripts/deploy.sh." in project.ok("brief").stdout
    project.ok("verify", "runbook")
    assert "OUTDATED" not in project.ok("brief").stdout
