"""Several workspaces in one repository keep their gates."""

import json
import re
import shlex

import pytest

from support.project import Project
from support.repos import Repo
from wikimem.agent.hosts import HOSTS


@pytest.fixture
def top(tmp_path, wiki):
    top = Repo.new(tmp_path / "mono", wiki)
    top.link("rules", "wiki:" + wiki.write("Rules", "Deploy on Tuesday.\n"))
    return top


def service(top, name, settings="version: 1\n"):
    nested = Project(top.root / name)
    nested.settings.write_text(settings)
    nested.file("ports").write(f"The {name} port.\n")
    return nested


def at_a_start(project, host, cwd=None, event="SessionStart"):
    """All that the hook lines in the folder's settings give the model."""
    hooks = json.loads((project.root / HOSTS[host].hooks).read_text())["hooks"][event]
    lines = [hook["command"].partition(" || ")[0].partition(" $")[0] for entry in hooks for hook in entry["hooks"]]
    payload = json.dumps({"hook_event_name": event, "session_id": "one", "cwd": str((cwd or project).root)})
    return "".join(project.ok(*shlex.split(line)[1:], stdin=payload).stdout for line in lines)


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_one_connect_serves_the_nested_heirs(top, host, monkeypatch):
    api = service(top, "api", "extends: ..\nbudget: 20000\n")
    top.ok("connect", host)
    assert (api.root / HOSTS[host].hooks).exists() == (host == "claude")
    assert "Nothing to change" in api.ok("connect", host).stdout
    assert "None is connected" not in api.ok("doctor").stdout

    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(top.root))
    assert re.findall("Tuesday|api port", at_a_start(top, host)) == ["Tuesday"]
    assert re.findall("Tuesday|api port", at_a_start(top, host, cwd=api)) == ["Tuesday", "api port"]
    api.file("rules").write(b"\xff\xfe\xfd")
    assert '"block"' in at_a_start(top, host, cwd=api, event="UserPromptSubmit")
    assert '"block"' not in at_a_start(top, host, event="UserPromptSubmit")

    top.ok("connect", host, "--remove")
    assert list(top.root.rglob(HOSTS[host].hooks)) == []


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_connecting_a_nested_workspace_leaves_the_outer_ones_gate(top, host):
    top.ok("connect", host)
    before = (top.root / HOSTS[host].hooks).read_text()
    api = service(top, "api")
    api.ok("connect", host)
    assert (top.root / HOSTS[host].hooks).read_text() == before
    assert "api port" in at_a_start(api if host == "claude" else top, host, cwd=api)


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_two_workspaces_share_the_folder_in_which_the_host_starts(tmp_path, host):
    top = Repo.new(tmp_path / "mono")
    api, web = service(top, "api"), service(top, "web")
    api.ok("connect", host, "--in", top.root)
    alone = {path: (top.root / path).read_text() for path in (HOSTS[host].hooks, HOSTS[host].mcp)}
    assert "None is connected" in web.ok("doctor").stdout
    web.ok("connect", host)
    assert re.findall(r"The (\w+) port", at_a_start(top, host)) == ["api", "web"]
    assert (top.root / HOSTS[host].mcp).read_text().count('"--workspace"') == 2
    assert "Nothing to change" in api.ok("connect", host).stdout

    web.ok("connect", host, "--remove")
    assert {path: (top.root / path).read_text() for path in alone} == alone


def test_agents_md_keeps_the_first_workspaces_block(tmp_path):
    top = Repo.new(tmp_path / "mono")
    service(top, "api").ok("connect", "agents-md", "--in", top.root)
    refused = service(top, "web").run("connect", "agents-md")
    assert (refused.exit_code, "-C api" in (top.root / "AGENTS.md").read_text()) == (2, True)


def test_gemini_is_let_read_what_git_ignores(top):
    (top.root / ".geminiignore").write_text("build/\n")
    top.ok("connect", "gemini")
    top.ok("init", "--untracked")
    assert "refuse the memory files" in top.ok("doctor").stdout
    top.ok("connect", "gemini")
    assert (top.root / ".geminiignore").read_text().endswith("\n!/memory/**/*.md\n")
    top.ok("connect", "gemini", "--remove")
    assert (top.root / ".geminiignore").read_text() == "build/\n"
