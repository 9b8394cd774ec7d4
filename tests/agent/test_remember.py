"""The stop hook of `connect --remember`."""

import time

import pytest

from support import tools
from support.hosts import SUMMARY, Played


def work(project, name="gateway.py"):
    time.sleep(0.02)  # File times advance in ticks.
    (project.root / name).write_text(f"print({time.time()})\n")
    time.sleep(0.02)


@pytest.fixture(params=["git", "plain"])
def agent(request, project, rules):
    work(project, "old.py")
    if request.param == "git":
        project.git("init", "-q")
        project.commit()
    work(project, "unsaved.py")
    agent = Played(project)
    agent.start()
    agent.prompt()
    return agent


def test_a_summary_is_asked_for_once_and_only_after_real_work(project, agent, edit):
    edit("Tuesday", "Friday")
    project.ok("pull")
    tools.ok(project, "record", kind="facts", text="The gateway has two nodes.", project="", details={})
    assert agent.stop() == {}
    work(project, "by-the-person.py")
    agent.prompt()
    assert agent.stop() == {}

    agent.prompt()
    work(project)

    assert agent.stop(stop_hook_active=True) == {}
    assert "save a summary" in agent.stop()["reason"]
    assert agent.stop() == {}
    agent.start("resume")
    work(project)
    assert agent.stop() == {}


@pytest.mark.parametrize("checkpoint", [False, True])
def test_a_saved_summary_is_not_asked_for_but_a_checkpoint_is_not_the_end(project, agent, checkpoint):
    work(project)
    tools.ok(project, "save", **SUMMARY | {"checkpoint": checkpoint})

    assert agent.stop().blocked == checkpoint


@pytest.mark.parametrize("agent", ["git"], indirect=True)
@pytest.mark.parametrize("how", ["committed", "deleted", "ignored"])
def test_work_is_what_git_would_see(project, agent, how):
    (project.root / ".git/info/exclude").write_text("*.log\n")
    work(project, "gateway.py" if how == "committed" else "run.log")
    if how == "committed":
        project.commit()
    elif how == "deleted":
        (project.root / "old.py").unlink()

    assert agent.stop().blocked == (how != "ignored")


@pytest.mark.parametrize("host", ["claude", "gemini"])
def test_a_question_that_the_memory_answers_gets_the_hit_once(project, host):
    project.file("ports").write("# Ports\n\nThe staging database port is 5433.\n")
    agent = Played(project, host)
    agent.start()
    agent.prompt()

    assert agent.stop("What is the colour of the logo?") == {}
    reason = agent.stop("Send me the staging database port.")["reason"]

    assert "memory/ports.md:3" in reason
    assert "5433" in reason
    assert agent.stop("What is the staging database port?") == {}


def test_cursor_gets_a_follow_up_unless_the_turn_was_aborted(project, rules):
    agent = Played(project, "cursor")
    agent.start()
    work(project)

    assert agent.send("stop", status="aborted", loop_count=0) == {}
    assert agent.send("stop", status="completed", loop_count=1) == {}
    assert list(agent.send("stop", status="completed", loop_count=0)) == ["followup_message"]


def test_nothing_is_asked_that_could_not_be_recorded(project, agent):
    work(project)
    stamp = project.root / ".wikimem/agents/sessions/codex-one.json"
    stamp.unlink()
    stamp.mkdir()

    assert agent.stop() == {}
