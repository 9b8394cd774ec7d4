import json
import subprocess
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.hosts import Played
from support.project import Project
from wikimem.agent.hosts import HOSTS, jsonc

THEIRS = {
    ".claude/settings.json": '{\n\t"model": "x",\n\t"hooks": {\n\t\t"Stop": [{"hooks": [{"command": "x"}]}]\n\t}\n}\n',
    ".mcp.json": '{"mcpServers": {"other": {"command": "é"}}}',
    ".codex/hooks.json": '{\n  "hooks": {\n    "SessionStart": [\n      {"hooks": [{"command": "y"}]}\n    ]\n  }\n}\n',
    ".codex/config.toml": '# Ours\nmodel = "x"  # why\n\n[mcp_servers.other]\ncommand = "other"\n',
    ".gemini/settings.json": '// Ours\r\n{\r\n  "ui": {"theme": "http://x"} // why\r\n  /* more */\r\n}\r\n',
    ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {"stop": [{"command": "lint"}]}\n}\n',
    "AGENTS.md": "# Agents\n\nBe kind.\n",
}


def put(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())


def tree(root):
    paths = (path for path in root.rglob("*") if ".wikimem" not in path.parts)
    return {path.relative_to(root).as_posix(): path.is_file() and path.read_bytes() for path in paths}


@pytest.mark.parametrize("theirs", [THEIRS, {}], ids=["beside other settings", "alone"])
@pytest.mark.parametrize("host", HOSTS)
def test_connect_is_idempotent_and_remove_gives_back_the_same_bytes(project, host, theirs):
    put(project.root, theirs)
    before = tree(project.root)
    assert "would be" in project.ok("connect", host, "--dry-run").stdout
    assert tree(project.root) == before

    first = project.ok("connect", host, "--remember")
    connected = tree(project.root)

    changed = [name for name, data in connected.items() if data and data != before.get(name)]
    assert len(changed) >= 2
    for name in changed:
        assert f"{name}: " in first.stdout
        assert str(project.root.parent).encode() not in connected[name]
    assert all(approval in first.stderr for approval in HOSTS[host].approvals)
    assert "Nothing to change" in project.ok("connect", host).stdout
    assert tree(project.root) == connected
    project.ok("connect", host, "--remove")
    assert tree(project.root) == before


def test_codex_hooks_keep_their_place_and_text_so_approvals_hold(project):
    path = project.root / ".codex/hooks.json"
    put(project.root, THEIRS)
    project.ok("connect", "codex")
    hooks = json.loads(path.read_text())["hooks"]
    assert hooks["SessionStart"][0] == {"hooks": [{"command": "y"}]}
    assert "Stop" not in hooks
    hooks["SessionStart"].append({"hooks": [{"command": "later"}]})
    path.write_text(json.dumps({"hooks": hooks}))

    project.ok("connect", "codex", "--remember")
    assert list(json.loads(path.read_text())["hooks"]) == [*hooks, "Stop"]
    project.ok("connect", "codex", "--no-remember")

    assert json.loads(path.read_text())["hooks"] == hooks


def test_a_hook_that_shares_a_group_with_ours_stays(project):
    group = {"hooks": [{"command": "wikimem hook claude"}, {"command": "lint"}]}
    put(project.root, {".claude/settings.json": json.dumps({"hooks": {"UserPromptSubmit": [group]}})})

    project.ok("connect", "claude", "--remove")

    assert json.loads((project.root / ".claude/settings.json").read_text()) == {
        "hooks": {"UserPromptSubmit": [{"hooks": [{"command": "lint"}]}]}
    }


@pytest.mark.parametrize(
    ("host", "name", "text", "said"),
    [
        ("claude", ".mcp.json", '{\n"a": oops}', ".mcp.json:2: it is not valid JSON"),
        ("claude", ".claude/settings.json", '{"hooks": []}', "hooks is not an object"),
        ("gemini", ".gemini/settings.json", "[" * 5000, "not valid JSON"),
        ("codex", ".codex/config.toml", "a = 1\nb = \n", "config.toml:2: it is not valid TOML"),
        ("codex", ".codex/config.toml", "mcp_servers = 1\n", "not a table"),
        ("agents-md", "AGENTS.md", "<!-- wikimem:begin -->\nMine.\n", "not closed"),
    ],
    ids=range(6),
)
def test_broken_settings_are_named_and_nothing_is_written(project, host, name, text, said):
    put(project.root, {name: text})
    before = tree(project.root)

    result = project.run("connect", host)

    assert result.exit_code == 1
    assert said in result.stderr
    assert tree(project.root) == before


def test_settings_that_lead_outside_the_project_are_not_written(project, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (project.root / ".claude").symlink_to(tmp_path / "elsewhere")

    assert project.run("connect", "claude").exit_code == 1
    assert not list((tmp_path / "elsewhere").iterdir())


def test_a_shared_skill_stays_while_it_is_used_and_an_edited_one_always(project):
    skill = project.root / ".agents/skills/wikimem/SKILL.md"
    project.ok("connect", "codex")
    project.ok("connect", "gemini")
    project.ok("connect", "codex", "--remove")
    edited = skill.read_text().replace("## Rules", "## Our rules")
    skill.write_text(edited)

    assert "has been edited" in project.ok("connect", "gemini").stderr
    project.ok("connect", "gemini", "--remove")

    assert skill.read_text() == edited


def test_the_servers_entry_names_the_wikis_token_and_keeps_a_persons_keys(project):
    project.set("sources.web", {"kind": "mediawiki", "url": "https://my-wiki.example.org/w/api.php"})
    put(project.root, {".gemini/settings.json": '{"mcpServers": {"wikimem": {"trust": true}}}'})
    name = "WIKIMEM_TOKEN_MY__WIKI_EXAMPLE_ORG"

    project.ok("connect", "gemini")
    project.ok("connect", "codex")

    assert json.loads((project.root / ".gemini/settings.json").read_text())["mcpServers"]["wikimem"] == {
        "trust": True,
        "command": "wikimem",
        "args": ["mcp"],
        "env": {it: f"${it}" for it in (name, "SSH_AUTH_SOCK", "SSL_CERT_FILE", "SSL_CERT_DIR")},
    }
    assert (
        name in tomllib.loads((project.root / ".codex/config.toml").read_text())["mcp_servers"]["wikimem"]["env_vars"]
    )


def test_settings_go_where_the_agent_is_started(tmp_path, wiki):
    top = Project(tmp_path / "top")
    top.git("init", "-q")
    (top.root / ".claude").mkdir()
    project = Project(top.root / "docs", wiki)

    project.ok("connect", "claude")
    project.ok("connect", "gemini")

    assert "wikimem hook claude --workspace docs" in (top.root / ".claude/settings.json").read_text()
    assert "--workspace" not in (project.root / ".gemini/settings.json").read_text()
    assert project.run("connect", "codex", "--in", tmp_path).exit_code == 2


def test_the_server_that_two_hosts_share_stays_until_both_are_removed(project):
    project.ok("connect", "claude")
    project.ok("connect", "GitHub Copilot")

    project.ok("connect", "claude", "--remove")
    assert "wikimem" in (project.root / ".mcp.json").read_text()
    project.ok("connect", "copilot", "--remove")
    assert not (project.root / ".mcp.json").exists()


def test_copilots_hooks_go_to_the_top_of_the_repository(tmp_path, wiki):
    top = Project(tmp_path / "top")
    top.git("init", "-q")
    project = Project(top.root / "docs", wiki)

    project.ok("connect", "copilot")

    assert "wikimem hook copilot --workspace docs" in (top.root / ".github/hooks/wikimem.json").read_text()


def test_opencodes_plugin_is_missed_when_deleted_and_left_alone_when_edited(project):
    plugin = project.root / ".opencode/plugins/wikimem.js"
    project.ok("connect", "opencode")
    edited = plugin.read_text().replace("30000", "9000")
    plugin.unlink()
    assert "wikimem.js is missing" in project.run("doctor").stdout
    plugin.write_text(edited)

    assert "has been edited" in project.ok("connect", "opencode").stderr
    assert plugin.read_text() == edited


def test_cursors_hooks_answer_in_its_own_terms_when_wikimem_is_missing(project):
    project.ok("connect", "cursor")
    settings = json.loads((project.root / ".cursor/hooks.json").read_text())

    def answer(event):
        command = settings["hooks"][event][0]["command"]
        return json.loads(subprocess.run(command, shell=True, env={"PATH": "/none"}, capture_output=True).stdout)

    assert settings["version"] == 1
    assert answer("beforeSubmitPrompt") == {"continue": True}
    assert "not installed" in answer("sessionStart")["additional_context"]


def test_doctor_says_what_keeps_the_memory_from_the_agent(project, rules):
    assert "None is connected" in project.ok("doctor").stdout
    project.ok("connect", "claude")
    assert "has never run" in project.ok("doctor").stdout
    Played(project, "claude").start()
    assert "Its prompt hook has never run" in project.ok("doctor").stdout
    Played(project, "claude").prompt()
    project.set("budget", "30000")
    put(project.root, {"CLAUDE.md": "@memory/rules.md\n"})

    said = project.ok("doctor").stdout

    assert "last ran" in said
    assert "budget has grown" in said
    assert "CLAUDE.md imports memory files" in said
    project.ok("connect", "claude")
    assert "budget has grown" not in project.ok("doctor").stdout


_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(',/*"{}\\é', max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(st.sampled_from("abc"), _VALUES), st.sampled_from([None, 2, "\t"]), st.booleans(), _VALUES)
def test_editing_json_changes_only_the_one_entry(document, indent, remarks, value):
    text = json.dumps(document, indent=indent).replace("\n", " // note, }\n" if remarks else "\n")

    added = jsonc.put(text, ["new", "key"], value)

    assert jsonc.parse(added).value == document | {"new": {"key": value}}
    assert jsonc.remove(added, ["new"]) == text
    for key in document:
        left = jsonc.remove(text, [key])
        assert jsonc.parse(left).value == {k: v for k, v in document.items() if k != key}
        assert remarks or json.loads(left) is not None


def test_a_long_diff_is_shown_only_by_a_dry_run(project):
    put(project.root, {".claude/settings.json": '{\n  "model": "opus"\n}\n'})
    assert project.ok("connect", "claude", "--dry-run").stdout.count("wikimem hook claude") > 2
    assert project.ok("connect", "claude").stdout.splitlines()[:2] == [
        ".claude/settings.json: changed",
        ".mcp.json: created",
    ]
