"""The gate and the delivery, with the test in the host's place."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.hosts import Answer, Played
from support.project import COMMAND, Project
from wikimem.mirror import sync

HOSTS = ("claude", "codex", "gemini", "cursor", "copilot", "opencode")


@pytest.fixture
def agent(project, rules):
    """In the middle of a run."""
    agent = Played(project)
    agent.start()
    assert agent.prompt() == {}
    return agent


@pytest.fixture
def looks(monkeypatch):
    """One item for each time that the wiki is asked."""
    asked, check = [], sync.check

    def counting(workspace, **options):
        asked.extend([] if options.get("offline") else [options])
        return check(workspace, **options)

    monkeypatch.setattr(sync, "check", counting)
    return asked


@pytest.mark.parametrize("host", HOSTS)
def test_the_memory_arrives_once_and_a_conflict_stops_prompts_until_it_is_settled(project, rules, edit, host):
    agent = Played(project, host)
    edit("Tuesday", "Friday")
    assert [("Deploy on Friday." in answer.context) for answer in (agent.start(), agent.prompt(), agent.prompt())] == [
        host != "gemini",
        host == "gemini",
        False,
    ]
    rules.replace("Friday", "Monday")
    edit("Friday", "Sunday")

    assert not agent.start("resume").blocked
    for answer in (agent.prompt(), agent.prompt()):
        reason = answer["user_message" if host == "cursor" else "reason"]
        assert answer.blocked
        for words in ("memory/rules.md: conflict", "wikimem resolve rules", "wikimem allow", "WIKIMEM_ON_STALE=warn"):
            assert words in reason

    project.ok("resolve", "rules", "--take", "wiki")
    answer = agent.prompt()
    assert not answer.blocked
    assert "Deploy on Sunday." in answer.context


@pytest.mark.parametrize("how", ["setting", "warn", "misspelt"])
def test_warn_lets_stale_memory_through_marked(project, rules, wiki, later, monkeypatch, how):
    project.set("on_stale", "warn") if how == "setting" else monkeypatch.setenv("WIKIMEM_ON_STALE", how)
    wiki.stop()
    later(days=4)
    agent = Played(project)

    start = agent.start()

    assert "memory/rules.md (STALE, do not trust: unconfirmed)" in start.context
    assert "Stale memory: rules" in start["systemMessage"]
    assert ("must be block or warn" in start["systemMessage"]) == (how == "misspelt")
    assert agent.prompt() == {}


def test_an_idle_prompt_loads_no_engine(project, agent):
    script = "import sys\nfrom wikimem.cli.main import main\ntry: main()\nfinally: print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", script, "hook", "codex"], input=agent.payload("prompt"), capture_output=True, text=True
    )

    assert done.returncode == 0
    assert "wikimem.agent.hooks.stamp" in done.stdout.split()
    assert not {"click", "yaml", "wikimem.mirror", "wikimem.config"} & set(done.stdout.split())


def test_a_hook_that_collects_its_part_loads_no_engine(project, rules):
    agent = Played(project, "claude")
    agent.send("start", "--part", "1/2")
    script = "import sys\nfrom wikimem.cli.main import main\ntry: main()\nfinally: print(*sys.modules)"
    command = [sys.executable, "-c", script, "hook", "claude", "--part", "2/2"]

    loaded = subprocess.run(command, input=agent.payload("start"), capture_output=True, text=True).stdout.split()

    assert "wikimem.agent.hooks.parts" in loaded
    assert not {"wikimem.mirror", "wikimem.config"} & set(loaded)


def test_a_start_without_notes_loads_nothing_that_reads_them(project, rules):
    script = "import sys\nfrom wikimem.cli.main import main\ntry: main()\nfinally: print(*sys.modules)"
    command, given = [sys.executable, "-c", script, "hook", "claude"], Played(project, "claude").payload("start")

    output = subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout

    assert "Deploy on Tuesday." in output
    assert "wikimem.agent.notes.presence" in output.split()
    assert "wikimem.memory.notes" not in output.split()


def test_a_hook_that_cannot_load_fails_so_that_the_shell_can_warn():
    script = "import sys; sys.modules['json'] = None; from wikimem.cli.main import main; main()"

    done = subprocess.run([sys.executable, "-c", script, "hook", "claude"], input=b"{}", capture_output=True)

    assert (done.returncode, done.stdout) == (1, b"")


def test_an_edit_on_disk_is_noticed_even_with_the_same_size_and_time(agent, rules):
    before = rules.path.stat()
    rules.replace("Tuesday", "Someday")
    os.utime(rules.path, ns=(before.st_atime_ns, before.st_mtime_ns))

    assert "+- Deploy on Someday." in agent.prompt().context
    assert agent.prompt() == {}


def test_a_new_file_a_removed_file_and_a_new_link_are_noticed(project, agent, wiki):
    project.file("extra").write("Mind the gap.\n")
    assert "Mind the gap." in agent.prompt().context

    project.file("extra").path.unlink()
    assert "memory/extra.md is no longer part" in agent.prompt().context

    wiki.write("Ports", "Port 81.\n")
    project.set("files.ports.from", "wiki:Ports")
    assert "Port 81." in agent.prompt().context


def test_another_process_pull_reaches_each_running_agent(project, agent, edit, looks):
    other = Played(project, session="two")
    other.start()
    edit("Tuesday", "Friday")
    project.ok("pull")
    looks.clear()

    for one in (agent, other):
        assert "-- Deploy on Tuesday.\n+- Deploy on Friday." in one.prompt().context
    assert not looks


def test_an_old_copy_put_back_is_mended_without_the_wiki(project, agent, rules, edit, wiki):
    old = rules.path.read_bytes()
    edit("Tuesday", "Friday")
    agent.start()
    wiki.stop()
    rules.write(old)

    assert agent.prompt() == {}
    assert "Friday" in rules.body


def test_the_wiki_is_asked_again_once_pull_every_has_passed(agent, edit, later, looks):
    edit("Tuesday", "Friday")
    later(seconds=3500)
    assert agent.prompt() == {}
    assert not looks

    later(seconds=200)
    assert "+- Deploy on Friday." in agent.prompt().context
    assert agent.prompt() == {}
    assert len(looks) == 1


def test_a_digest_that_falls_behind_is_owed_once_and_blocks_when_its_grace_ends(project, agent, wiki, later):
    project.set("defaults.grace", "30m")
    wiki.write("Log", "Use Postgres.\n")
    project.link("log", "wiki:Log", "--mode", "digest")
    project.ok("digest", "log", "--from", "-", stdin="Postgres.\n")
    agent.prompt()
    wiki.write("Log", "Use Redis.\n")
    project.ok("pull")

    assert "+Use Redis." in agent.prompt().context
    later(seconds=120)
    assert agent.prompt() == {}
    later(seconds=1800)
    assert agent.prompt().blocked


def test_a_wiki_that_hangs_does_not_stall_every_prompt(project, agent, wiki, later, looks, monkeypatch):
    monkeypatch.setattr("wikimem.agent.hooks.gate._SLOW", 0)
    project.set("defaults.pull_every", "1s")
    wiki.stop()

    for _ in range(5):
        later(seconds=20)
        assert agent.prompt() == {}
    assert len(looks) == 1

    later(seconds=300)
    agent.prompt()
    assert len(looks) == 2


def test_max_age_runs_out_between_looks_and_the_gate_opens_when_the_wiki_is_back(project, agent, wiki, later):
    project.set("defaults.max_age", "10m")
    assert agent.prompt() == {}
    wiki.stop()
    later(seconds=601)
    assert "unconfirmed" in agent.prompt()["reason"]

    wiki.start()
    assert agent.prompt() == {}


def test_a_waiver_opens_the_gate_with_a_warning_until_it_runs_out(project, agent, rules, edit, later):
    rules.replace("Tuesday", "Monday")
    edit("Tuesday", "Friday")
    project.run("pull")
    assert agent.prompt().blocked

    project.ok("allow", "--for", "10m")
    assert "conflict, allowed for now" in agent.prompt().context
    assert agent.prompt() == {}

    later(seconds=601)
    assert agent.prompt().blocked


@pytest.mark.parametrize("host", HOSTS)
def test_bad_settings_never_lock_the_host_and_the_memory_comes_once_they_are_mended(project, rules, host):
    good = project.settings.read_text()
    project.settings.write_text(good + "on_stale: maybe\n")
    agent = Played(project, host)

    answers = agent.start(), agent.prompt()

    assert not any(answer.blocked for answer in answers)
    assert "did not check" in answers[1].context
    assert "wikimem.yaml:" in answers[1].context
    project.settings.write_text(good)
    assert "Deploy on Tuesday." in agent.prompt().context


@pytest.mark.parametrize(
    ("arguments", "given"),
    [([], "{}"), (["vim"], "{}"), (["claude", "--what"], "{}"), (["claude"], ""), (["claude"], "[1]")],
)
def test_a_bad_call_exits_0_with_a_message(project, arguments, given):
    result = project.spawn("hook", *arguments, stdin=given)

    assert (result.exit_code, result.stderr) == (0, "")
    assert list(result.json) == ["systemMessage"]


@pytest.mark.parametrize("damage", ["", "[]", '{"format": 1}', '{"format": 1, "looks": [], "hits": [], "x": 1}'])
def test_a_damaged_stamp_means_saying_it_all_again(project, agent, damage):
    (project.root / ".wikimem/agents/sessions/codex-one.json").write_text(damage)

    assert "Deploy on Tuesday." in agent.prompt().context


def test_state_that_cannot_be_written_still_gives_the_memory(project, rules):
    (project.root / ".wikimem" / "agents").write_text("in the way")
    agent = Played(project, "claude")

    assert "Deploy on Tuesday." in agent.send("start", "--part", "1/2").context
    assert agent.send("start", "--part", "2/2") == {}
    assert not agent.prompt().blocked


def test_without_a_workspace_the_projects_hook_says_so_and_prompts_pass(project):
    project.ok("connect", "codex")
    project.settings.unlink()
    agent = Played(project)

    assert "no wikimem.yaml" in agent.start()["systemMessage"]
    assert agent.prompt() == {}


def test_a_users_own_hook_is_silent_in_a_project_without_a_workspace(own_home):
    (own_home / ".codex").mkdir()
    (own_home / ".codex/hooks.json").write_text('{"hooks": {"SessionStart": [{"command": "wikimem hook codex"}]}}')
    agent = Played(Project(own_home / "bare"))

    assert (agent.start(), agent.prompt()) == ({}, {})


def test_the_workspace_is_found_from_a_subfolder_and_from_above(project, rules):
    agent = Played(project)
    inner, beside = project.root / "src", project.root.parent / "other"
    inner.mkdir()
    beside.mkdir()

    for answer in (agent.send("start", cwd=str(inner)), agent.send("start", "--workspace", "project", cwd=str(beside))):
        assert "Deploy on Tuesday." in answer.context
        assert f"Paths are from {project.root}" in answer.context


def test_compaction_and_subagents_get_the_memory_again(agent):
    assert "Deploy on Tuesday." in agent.start("compact").context
    answer = agent.send("subagent")
    assert "Deploy on Tuesday." in answer.context
    assert answer["hookSpecificOutput"]["hookEventName"] == "SubagentStart"


def test_gemini_gets_the_memory_again_only_after_a_real_compaction(project, rules, tmp_path):
    agent, transcript = Played(project, "gemini"), tmp_path / "chat.jsonl"
    transcript.write_text("{}\n")

    def delivers():
        return "Deploy on Tuesday." in agent.prompt(transcript_path=str(transcript)).context

    assert delivers()
    agent.send("compact", trigger="auto")
    assert not delivers()
    agent.send("compact", trigger="manual")
    assert delivers()
    transcript.write_text('{}\n{"$patch": {"removeIds": ["a"]}}\n')
    assert delivers()
    assert not delivers()


def test_claudes_parts_run_at_once_and_carry_everything_once(project, wiki):
    for n in range(7):
        project.file(f"f{n}").write("".join(f"File {n} says thing {line:03}, and means it.\n" for line in range(100)))
    given = Played(project, "claude").payload("start", source="startup")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    hooks = [subprocess.Popen([*COMMAND, "hook", "claude", "--part", f"{n}/5"], **pipes) for n in range(1, 6)]
    for hook in hooks:
        hook.stdin.write(given)
        hook.stdin.close()

    parts = [Answer(json.loads(hook.stdout.read() or "{}")).context for hook in hooks]

    assert [hook.wait() for hook in hooks] == [0] * 5
    assert max(map(len, parts)) <= 10_000
    assert ["".join(parts).count(project.file(f"f{n}").body.strip()) for n in range(7)] == [1] * 7
    one_hook = Played(project, "claude").start().context
    assert len(one_hook) <= 10_000
    assert "Read these files now: memory/f2.md, memory/f3.md" in one_hook


def test_parts_left_by_a_killed_hook_are_not_delivered_later(project, rules, edit, later):
    agent = Played(project, "claude")
    agent.send("start", "--part", "2/2")
    edit("Tuesday", "Friday")
    later(seconds=30)

    assert "Friday" in agent.send("start", "--part", "1/2").context


def test_cursor_is_not_served_twice_through_claudes_settings(project, rules):
    given = Played(project, "cursor").payload("start")
    assert "Tuesday" in project.ok("hook", "claude", "--part", "1/5", stdin=given).json["additional_context"]

    project.ok("connect", "cursor")

    assert project.ok("hook", "claude", "--part", "1/5", stdin=given).stdout == ""


@pytest.mark.parametrize(
    "fields", [{}, {"transcript_path": "/code/transcripts/one.jsonl"}], ids=["Copilot CLI", "VS Code"]
)
def test_copilot_is_served_once_through_claudes_settings_and_doctor_names_it(project, rules, fields):
    project.ok("connect", "claude")

    def answers(session, event="start"):
        given = Played(project, "copilot", session).payload(event, **fields)
        parts = ["1/2", "2/2"] if event == "start" else ["1/1"]
        return [json.loads(project.ok("hook", "claude", "--part", n, stdin=given).stdout or "{}") for n in parts]

    first, second = answers("one")
    assert "Tuesday" in first["additionalContext"] == first["hookSpecificOutput"]["additionalContext"]
    assert [second] == answers("one", "prompt") == [{}]
    said = project.ok("doctor").stdout
    assert "agent claude: Its hook has never run" in said
    assert "GitHub Copilot is not connected, but last ran the hooks of Claude Code" in said

    project.ok("connect", "copilot")
    assert answers("two") == [{}, {}]


def test_claude_code_is_not_taken_for_copilot(project, rules, monkeypatch):
    project.ok("connect", "copilot")
    monkeypatch.setenv("COPILOT_CLI", "1")
    fields = {"timestamp": "now", "transcript_path": "/home/.claude/projects/app/one.jsonl"}

    assert "Tuesday" in Played(project, "claude").send("start", **fields).context


@pytest.mark.slow
@pytest.mark.parametrize("delay", [0, 0.5, 4])
def test_the_memory_comes_once_however_late_copilots_start_hook_is(project, rules, delay):
    agent = Played(project, "copilot")
    with ThreadPoolExecutor() as pool:
        prompt = pool.submit(project.spawn, "hook", "copilot", stdin=agent.payload("prompt"))
        prompt.result() if delay > 3 else time.sleep(delay)
        start = project.spawn("hook", "copilot", stdin=agent.payload("start", source="new"))

    # The cloud agent takes context only from the start.
    assert ["Tuesday" in it.stdout for it in (start, prompt.result())] == [delay < 3, delay > 3]


def test_copilot_gets_the_memory_again_after_a_compaction(project, rules):
    agent = Played(project, "copilot")
    agent.start()
    assert agent.prompt() == {}

    agent.send("compact", trigger="auto")

    assert "Tuesday" in agent.prompt().context


def test_old_sessions_are_forgotten(project, agent):
    old = project.root / ".wikimem/agents/sessions/codex-one.json"
    os.utime(old, (time.time() - 20 * 86400,) * 2)

    Played(project, session="two").start()

    assert not old.exists()


@pytest.mark.parametrize("host", ["claude", "codex", "gemini"])
def test_the_command_that_a_stopped_prompt_names_works_in_the_hosts_own_shell(project, wiki, rules, host, monkeypatch):
    monkeypatch.setenv("PATH", os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]))
    wiki.write("Other", "Another page.\n")
    wiki.delete("Rules")
    agent = Played(project, host)
    agent.start()
    typed = agent.prompt()["reason"].partition("`!")[2].partition("`")[0]

    path = {"PATH": os.defpath} if host == "codex" else {}  # Its login shell sets PATH anew.
    subprocess.run(typed, shell=True, cwd=project.root, env=os.environ | path, check=True)

    assert not agent.prompt().blocked
