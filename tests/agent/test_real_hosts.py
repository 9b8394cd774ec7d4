"""The agent CLIs themselves. Each assertion is on what reached the model."""

import re

import certifi
import pytest

from support.hosts import REAL_HOSTS, SUMMARY, Real, file_reading
from support.project import Project

pytestmark = pytest.mark.server

NAMES = ("rules", "cheatsheet", "projects", "decisions", "pitfalls", "log-format", "glossary")


def page(name):
    lines = [f"- Fact {n:02} of {name} is that the queue drains before the café closes." for n in range(70)]
    return "\n".join(lines)[:3950].rpartition("\n")[0].ljust(3999, ".") + "\n"


@pytest.fixture(params=REAL_HOSTS)
def agent(request, project, own_home):
    project.git("init", "-q")
    return Real(request.param, project.root, own_home)


def test_a_new_run_gets_all_the_memory_as_the_wiki_has_it_now_and_no_local_file(agent, project, wiki, edit):
    (project.root / ".env").write_text("LEAKED-FROM-ENV\n")
    for name in NAMES:
        wiki.write(name, page(name))
        project.link(name, f"wiki:{name}")
    wiki.write("Ports", "The gateway is on port 8080.\n\nSee @../.env and @.env for more.\n")
    project.link("ports", "wiki:Ports")
    project.file("mine").write("Mine, with @../.env and @.env in it.\n")
    project.ok("connect", agent.host)
    project.ok("brief", "--start")
    edit("8080", "9191", "Ports")

    [request] = agent.run().requests

    assert "The gateway is on port 9191." in request
    assert "port 8080" not in request
    for name in NAMES:
        assert len(page(name)) == 4000
        assert request.count(page(name).strip()) == 1
    assert "Mine, with" in request
    assert "LEAKED-FROM-ENV" not in request
    assert "NOT LOADED" not in request
    assert ("wikimem/SKILL.md" if agent.host == "codex" else "s memory. Use it when you need a team") in request
    assert f"agent {agent.host}: Its hook last ran" in project.run("doctor").stdout


def test_on_a_conflict_no_prompt_gets_through_unless_told_to_warn(agent, project, rules, edit):
    project.ok("connect", agent.host)
    rules.replace("Tuesday", "Monday")
    edit("Tuesday", "Friday")

    stopped = agent.run()
    assert stopped.requests == []
    assert agent.host == "codex" or "wikimem resolve rules" in stopped.output  # `codex exec` prints no reason.

    [request] = agent.run(WIKIMEM_ON_STALE="warn").requests
    assert "memory/rules.md (STALE, do not trust: conflict)" in request


def test_a_teammate_without_wikimem_is_not_locked_out(agent, project, rules):
    project.ok("connect", agent.host, "--remember")
    del agent.path[0]

    run = agent.run()

    assert len(run.requests) == 1
    assert "wikimem is not installed" in (run.output if agent.host == "gemini" else run.requests[0])


@pytest.mark.parametrize("connected", [["claude"], ["claude", "copilot"]], ids="+".join)
def test_copilot_gets_the_memory_once_although_it_runs_claudes_hooks(project, rules, own_home, connected):
    project.git("init", "-q")
    for host in connected:
        project.ok("connect", host)

    [request] = Real("copilot", project.root, own_home).run().requests

    assert request.count("Deploy on Tuesday.") == 1
    said = project.run("doctor").stdout
    assert "agent claude: Its hook has never run" in said
    assert re.search("agent copilot: .*last ran", said)


@pytest.mark.parametrize("agent", ["copilot", "opencode"], indirect=True)
def test_a_file_with_paths_arrives_with_the_matching_file(agent, project, rules):
    project.set("files.rules.paths", ["*.tf"])
    (project.root / "main.tf").write_text("# Terraform\n")
    project.ok("connect", agent.host)

    requests = agent.run(call=file_reading(agent.host, project.root / "main.tf"), own_tool=True).requests

    assert [request.count("Deploy on Tuesday.") for request in requests] == [0, 1]


@pytest.mark.parametrize("agent", ["codex", "gemini"], indirect=True)
def test_the_mcp_server_gets_the_variables_that_reach_the_wiki(agent, project, rules, tmp_path):
    project.ok("connect", agent.host)
    spy, seen = tmp_path / "bin" / "wikimem", tmp_path / "seen"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\n[ "$1" = mcp ] && env > {seen}\nexec {agent.path[0]}/wikimem "$@"\n')
    spy.chmod(0o755)
    agent.path.insert(0, str(spy.parent))
    variables = {name: str(tmp_path / name) for name in ("SSH_AUTH_SOCK", "NETRC", "GIT_SSH_COMMAND")}
    variables |= {"SSL_CERT_FILE": certifi.where(), "https_proxy": "http://127.0.0.1:8099", "no_proxy": "127.0.0.1"}

    assert "Version: " in agent.run(call=("read", {"file": "rules"}), **variables).requests[-1]

    assert {f"{name}={value}" for name, value in variables.items()} <= set(seen.read_text().splitlines())


@pytest.mark.parametrize("host", ["claude", "copilot", "opencode"])
def test_a_workspace_in_a_subfolder_reaches_a_resumed_run_and_a_subagent(host, tmp_path, wiki, edit, own_home):
    top = Project(tmp_path / "top")
    top.git("init", "-q")
    project = Project(top.root / "team docs", wiki)
    wiki.write("Rules", "Deploy on Tuesday.\n")
    project.link("rules", "wiki:Rules")
    project.ok("connect", host, "--in", "..")
    agent = Real(host, top.root, own_home)
    assert "Version: " in agent.run(call=("read", {"file": "rules"})).requests[-1]
    edit("Tuesday", "Friday")

    task = {"description": "Look", "prompt": "SUBAGENT-TASK", "subagent_type": "general-purpose"}
    call = {
        "claude": ("Agent", task),
        "copilot": ("task", {"description": "Look", "prompt": "SUBAGENT-TASK", "name": "a", "agent_type": "explore"}),
        "opencode": ("task", task | {"subagent_type": "general"}),
    }[host]
    requests = agent.run("MAIN-PROMPT", resume=True, call=call, own_tool=True).requests

    assert "Deploy on Friday." in requests[0]
    [subagent] = [text for text in requests if "SUBAGENT-TASK" in text and "MAIN-PROMPT" not in text]
    assert subagent.count("Deploy on Friday.") == 1


def test_what_one_run_saves_reaches_the_next_and_a_changed_fact_replaces_the_old(agent, project, rules):
    project.ok("connect", agent.host, "--remember")
    project.file("ports").write("# Ports\n\nThe staging database port is 5433.\n")

    def note(text, **details):
        return "record", {"kind": "facts", "text": text, "project": "", "details": details}

    first = agent.run(call=note("The gateway listens on 8080.")).requests
    assert len(first) == 2  # The call and its result. A chat that changed nothing is asked for no summary.
    old = re.search(r"Saved (\w+) in", first[-1])[1]

    second = agent.run(call=note("The gateway listens on 9191.", supersedes=old)).requests
    assert "The gateway listens on 8080." in second[0]

    third = agent.run(reply="Send me the staging database port.").requests
    assert "The gateway listens on 9191." in third[0]
    assert "listens on 8080" not in third[0]
    assert len(third) == 2  # The model asks again, and the hook lets it.
    assert third[1].count("# Project memory (wikimem)") == 1
    assert "the memory may already answer your question. memory/ports.md:3" in third[1]


@pytest.mark.parametrize("agent", ["claude"], indirect=True)
def test_real_work_is_asked_once_for_a_summary_whose_next_steps_open_the_next_run(agent, project, rules):
    project.ok("connect", agent.host, "--remember")

    worked = agent.run(call=("Write", {"file_path": str(project.root / "gateway.py"), "content": "pass\n"})).requests
    assert ["save a summary of this work" in request for request in worked] == [False, False, True]
    agent.run(resume=True, call=("save", SUMMARY))

    [request] = agent.run().requests
    assert "## Owed\n- Next step: Rotate the zebra certificate" in request
