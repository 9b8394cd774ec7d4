"""The preview is, character for character, what the hooks then give. It uses up nothing."""

import re
import time

import pytest

from support.handbook import NEED, RESTORE, write_handbook
from support.hosts import SECRET, Played
from wikimem.agent.hosts import HOSTS
from wikimem.agent.hosts.connect import hook_commands
from wikimem.agent.preview import connected_hosts, preview


@pytest.fixture(autouse=True)
def still_clock(monkeypatch):
    """The brief gives ages to the second."""
    now = time.time() + 5
    monkeypatch.setattr(time, "time", lambda: now)


def seen(project, host, prompt=None):
    return preview(project.open(), HOSTS.get(host), prompt)


def really_started(project, host, session="one"):
    """Run each start hook that `connect` wrote."""
    agent, lines = Played(project, host, session), hook_commands(project.root, HOSTS[host])["start"]
    answers = [agent.send("start", *re.findall(r"--part|\d+/\d+", line), source="startup") for line in lines]
    return agent, tuple(answer.context for answer in answers if answer.context)


@pytest.mark.parametrize(
    ("host", "suggest"), [("claude", "sections"), ("codex", "titles"), ("gemini", "sections"), ("cursor", "sections")]
)
def test_it_is_what_a_start_and_the_first_prompt_give(project, wiki, rules, edit, host, suggest):
    write_handbook(project, wiki)
    project.set("suggest", suggest)
    project.file("pitfalls").write(f"The token is {SECRET}, and @~/.ssh/config has the host.\n")
    project.ok("connect", host)
    really_started(project, host, "earlier")[0].prompt()
    edit("Tuesday", "Friday")
    project.ok("pull")
    before = project.snapshot()

    start, added = seen(project, host), seen(project, host, NEED)

    assert (seen(project, host), seen(project, host, NEED), project.snapshot()) == (start, added, before)
    assert "Changed on the wiki since your last start" in start.texts[0]
    assert ("Backups.md" in added.texts[0], RESTORE in added.texts[0]) == (True, suggest == "sections")
    agent, parts = really_started(project, host)
    context = agent.send("prompt", prompt=NEED).context
    assert "\n\n".join([*parts, context]) == "\n\n".join(start.texts + added.texts)
    assert parts == (() if host == "gemini" else start.texts)


@pytest.mark.parametrize("prompt", ["rename this variable", f"wikimem: {NEED}", "how do we name branches?"])
def test_a_prompt_that_gets_nothing_is_shown_so(project, wiki, prompt):
    write_handbook(project, wiki)
    project.link("branches", "wiki:Naming branches.md")
    project.ok("connect", "codex")
    assert seen(project, "codex", prompt).texts == ()
    assert really_started(project, "codex")[0].send("prompt", prompt=prompt).context == ""


@pytest.mark.parametrize("connected_at", ["1000", "20000"])
def test_it_is_cut_as_the_hosts_hooks_cut_it(project, connected_at):
    project.set("budget", connected_at)
    project.ok("connect", "claude")
    project.set("budget", "20000")
    for name in "abcd":
        project.file(name).write(f"{name * 7} holds. " * 500 + "\n")
    texts = seen(project, "claude").texts
    assert (len(texts) > 1, "takes no more text" in texts[0]) == (True, connected_at == "1000")
    assert texts == really_started(project, "claude")[1]


def test_a_file_with_paths_is_announced_as_the_hook_does(project, rules):
    project.set("files.rules.paths", "*.tf")
    project.ok("connect", "codex")
    really_started(project, "codex", "earlier")[0].send("tool", tool_input={"file_path": "main.tf"})
    texts = seen(project, "codex").texts
    assert "arrives by itself" in texts[0]
    assert texts == really_started(project, "codex")[1]


def test_blocked_memory_is_marked_at_a_start_and_stops_the_prompt(project, rules, edit):
    project.ok("connect", "codex")
    rules.replace("Tuesday", "Monday")
    edit("Tuesday", "Friday")
    project.run("pull")
    start, added = seen(project, "codex"), seen(project, "codex", "hello")
    agent, parts = really_started(project, "codex")
    assert (start.texts, added.texts, added.stopped_by, agent.prompt().blocked) == (parts, (), ("rules",), True)
    project.set("on_stale", "warn")
    assert (seen(project, "codex", "hello").stopped_by, agent.prompt().blocked) == ((), False)


def test_it_names_what_a_start_would_pull_first_and_pulls_nothing(project, rules, edit):
    edit("Tuesday", "Friday")
    project.run("check", "--no-pull")
    assert seen(project, None)[1:] == ((), ("rules",))
    assert "Tuesday" in rules.body


def test_a_second_look_writes_no_records(project, rules, monkeypatch):
    """The terminal UI previews again whenever they change."""
    project.file("pitfalls").write("Clocks drift.\n")
    seen(project, None)
    records, later = project.root / ".wikimem/records.json", time.time() + 60
    before = records.stat()
    monkeypatch.setattr(time, "time", lambda: later)
    seen(project, None)
    assert (records.stat().st_ino, records.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


def test_without_hooks_it_is_what_brief_prints(project, rules):
    assert connected_hosts(project.open()) == []
    assert seen(project, None).texts == (project.ok("brief").stdout.removesuffix("\n"),)
    project.ok("connect", "agents-md")
    assert connected_hosts(project.open()) == [HOSTS["agents-md"]]
    assert seen(project, "agents-md").texts == (project.ok("brief", "--start").stdout.removesuffix("\n"),)
