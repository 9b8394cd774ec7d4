"""A workspace that 0.1 made opens whole, and the work that was left in it can go on."""

import json
import os
import re
import shlex
import subprocess

import pytest

from support.project import COMMAND
from wikimem.agent.hosts import HOSTS
from wikimem.agent.hosts.entries import commands_in
from wikimem.agent.hosts.shell import needs_posix
from wikimem.agent.share.consent import Destination
from wikimem.agent.share.ledger import Ledger
from wikimem.memory.blobs import Blobs
from wikimem.memory.history import History
from wikimem.mirror.notify import alerts, webhook
from wikimem.mirror.pages import CONVERTER
from wikimem.mirror.state import heartbeat
from wikimem.mirror.state.records import Records

FILES = ("index", "rules", "cheatsheet", "style", "oncall", "decisions", "pitfalls")


def committed(project):
    """All that a team would commit. With a newer converter, its number in the headers may move."""
    paths = [path for path in project.root.rglob("*") if path.is_file() and ".wikimem" not in path.parts]
    ignored = rb"converter: \d+" if CONVERTER > 1 else rb"\A"
    return {path: re.sub(ignored, b"", path.read_bytes()) for path in paths}


def edit_page(project, name, before, after):
    page = project.root / "wiki" / name
    written = page.stat().st_mtime + 30
    page.write_bytes(page.read_bytes().replace(before.encode(), after.encode()))
    os.utime(page, (written, written))


@pytest.mark.parametrize("days", [0, 400])
def test_check_changes_no_file(old, later, days):
    before = committed(old)
    later(days=days)

    assert old.run("check").exit_code == (1 if days else 0)  # The waiver lasts for 8 hours.

    assert committed(old) == before
    found = {name: old.findings(name) - {"review-due"} for name in FILES}
    assert found == {name: set() for name in FILES} | {
        "rules": {"conflict"},
        "style": {"edited"},
        "oncall": {"held"},
    }


def test_a_changed_page_changes_only_its_file_and_the_index_and_keeps_the_local_edit(old):
    edit_page(old, "style.md", "English", "plain")
    edit_page(old, "runbook.md", "make deploy", "just deploy")
    before = committed(old)

    old.ok("check")

    changed = {path.stem for path, data in committed(old).items() if before[path] != data}
    assert changed == {"style", "cheatsheet", "index"}
    assert "Lines have 120 characters.\n\nNames are plain.\n" in old.file("style").body
    assert re.search(r"(?s)just deploy.*9443", old.file("cheatsheet").body)


@pytest.mark.parametrize(
    ("name", "take", "word", "left"),
    [
        ("rules", "wiki", "Friday", set()),
        ("rules", "local", "Monday", {"edited"}),
        ("oncall", "wiki", "Kim", set()),
        ("oncall", "local", "Dana", {"edited"}),
    ],
)
def test_the_conflict_and_the_held_change_can_be_resolved(old, name, take, word, left):
    old.ok("resolve", name, "--take", take)
    old.ok("check")

    assert word in old.file(name).body
    assert old.findings(name) == left


def test_undo_brings_back_a_version_from_the_history(old):
    assert "9443" in old.file("cheatsheet").body

    old.ok("undo", "cheatsheet")
    old.ok("check")

    assert "8443" in old.file("cheatsheet").body
    assert old.findings("cheatsheet") == {"edited"}


def test_notes_can_be_found_and_closed(old):
    (task,) = old.ok("tasks", "--json").json["entries"]
    assert "four workers" in old.ok("why", "Postgres").stdout
    assert "four workers" in old.ok("search", "workers", "--words").stdout

    old.ok("mark", task["id"], "done")

    assert old.ok("tasks", "--json").json["entries"] == []


def test_headers_are_read_and_written_with_the_same_keys(old):
    for file in map(old.file, FILES[:-1]):
        anew = file.document._replace(yaml="").rewritten(file.document.header, file.body)
        assert anew == file.path.read_text(encoding="utf-8")


def test_records_are_read_and_written_with_the_same_keys(old, tmp_path):
    Records.load(old.root / ".wikimem").save(tmp_path)

    before, after = (json.loads((folder / "records.json").read_bytes()) for folder in (old.root / ".wikimem", tmp_path))
    assert after == before


def test_every_version_in_the_history_opens(old):
    state = old.root / ".wikimem"
    history = History(state / "history", Blobs(state / "texts"))
    lines = [line for path in (state / "history").iterdir() for line in path.read_bytes().split(b"\n") if line]

    assert len([version for version in history.everything() if history.data(version) is not None]) == len(lines) > 7


def test_the_heartbeat_is_read_and_written_with_the_same_keys(old):
    path = old.root / ".wikimem/scheduler/pulse.json"
    before = json.loads(path.read_bytes())

    heartbeat.save(old.open(), heartbeat.health(old.open()).pulse)

    assert json.loads(path.read_bytes()) == before


def test_alerts_that_were_sent_are_not_sent_again(old, monkeypatch):
    posted = []
    monkeypatch.setattr(webhook, "find", lambda workspace: "a webhook")
    monkeypatch.setattr(webhook, "post", lambda url, lines: posted.extend(lines))
    old.ok("resolve", "oncall", "--take", "wiki")

    alerts.alert(old.open())

    assert posted[1:] == ["• dana: oncall recovered (was: held)."]


def test_a_consent_and_a_ledger_of_sharing_still_count(tmp_path):
    key = Destination("https://git.example.org/team.git", None, "notes", "memory").key
    ledger = (
        '{"scope": "s", "branch": "b", "memos": {"a.md": ["1 2", "3", "4", "5", "6"]}, "copies": {"kim/a.md": "7"}}'
    )
    (tmp_path / "ledger.json").write_text(ledger)
    memo = Ledger(tmp_path / "ledger.json", "s").memos["a.md"]

    assert key == "145c4db611f702c0c316"
    assert (memo.mine, memo.seen, memo.parked, memo.dropped, memo.settled) == ({"1", "2"}, {"3"}, {"4"}, {"5"}, "6")


@pytest.mark.parametrize(
    ("settings", "start", "prompt"),
    [
        (".claude/settings.json", "SessionStart", "UserPromptSubmit"),
        (".codex/hooks.json", "SessionStart", "UserPromptSubmit"),
        (".gemini/settings.json", "SessionStart", "BeforeAgent"),
        (".cursor/hooks.json", "sessionStart", "beforeSubmitPrompt"),
    ],
)
def test_the_hook_lines_give_the_memory_and_stop_a_prompt(old, settings, start, prompt):
    hooks = json.loads((old.root / settings).read_bytes())["hooks"]
    old.ok("allow", "--for", "0")

    def answer(event):
        first = hooks[event][0]
        line = first.get("hooks", [first])[0]["command"]
        script = f'wikimem() {{ {shlex.join(COMMAND)} "$@"; }}; {line}'
        payload = json.dumps({"hook_event_name": event, "session_id": "first", "prompt": "Go"})
        done = subprocess.run(["sh", "-c", script], cwd=old.root, input=payload, capture_output=True, text=True)
        assert done.returncode == 0
        return json.loads(done.stdout or "{}")

    started, stopped = answer(start), answer(prompt)
    assert stopped.get("decision") in ("block", "deny") or stopped.get("continue") is False
    assert "rules" in json.dumps(stopped)
    if "gemini" in settings:  # It is given the memory with the first prompt that passes.
        for name in ("rules", "oncall"):
            old.ok("resolve", name, "--take", "wiki")
        started = answer(prompt)
    assert "Metrics are on 9100." in json.dumps(started)


@pytest.mark.parametrize("host", ["claude", "codex", "gemini", "cursor"])
def test_connect_renews_the_hook_lines_for_windows_in_their_places(old, host):
    path = old.root / HOSTS[host].hooks
    before = commands_in(path.read_text(), HOSTS[host])
    assert needs_posix(before["prompt"], path.read_text())

    old.ok("connect", host)

    after = commands_in(path.read_text(), HOSTS[host])
    assert not any(needs_posix(lines, path.read_text()) for lines in after.values())
    assert {event: len(lines) for event, lines in after.items()} == {event: len(it) for event, it in before.items()}
