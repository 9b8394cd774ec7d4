"""What 0.1 accepted and gave still works. Later releases may add, make optional and reword."""

import json
import shlex
from pathlib import Path

import pytest
from released import interface

from support.tools import ok
from wikimem.agent.mcp.server import build
from wikimem.mirror import WikimemError, check, merge_text, open_workspace, pull, status

RELEASED, ANSWERS = (
    json.loads((Path(__file__).with_name("0.1") / f"{name}.json").read_bytes()) for name in ("interface", "answers")
)


def test_commands_accept_what_they_did():
    assert list(interface.command_breaks(RELEASED["commands"], interface.commands())) == []


def test_mcp_tools_accept_what_they_did(old):
    assert list(interface.tool_breaks(RELEASED["tools"], interface.tools(build(old.open)))) == []


def test_python_functions_accept_what_they_did():
    assert list(interface.function_breaks(RELEASED["functions"], interface.functions())) == []


@pytest.mark.parametrize("line", ANSWERS)
def test_exit_codes_and_json_keys_stay(old, line):
    result = old.run(*shlex.split(line))

    assert result.exit_code == ANSWERS[line]["exit_code"], result.output
    if given := ANSWERS[line]["json"]:
        assert interface.json_keys(given) - interface.json_keys(result.json) == set()


@pytest.mark.parametrize("line", ["status --json", "records --status all --json", "timeline billing --json"])
def test_the_workspace_says_what_it_said(old, line):
    assert list(interface.lost_values(ANSWERS[line]["json"], old.run(*line.split()).json)) == []


def test_mcp_calls_in_the_old_form_work(old):
    version = ok(old, "read", file="pitfalls").split("Version: ")[1].split()[0]
    ok(old, "update", file="pitfalls", text="Clear the cache first.\n", version=version)
    ok(old, "record", kind="task", text="Renew the certificate", project="billing", details={"due": "3d"})
    work = {"done": ["Cached the wheels in ci.yml"], "decisions": [], "pitfalls": [], "files": [], "next_steps": []}
    ok(old, "save", title="Speed up builds", project="", state="All 12 tests pass", checkpoint=False, **work)

    assert old.file("pitfalls").body == "Clear the cache first.\n"
    assert "Renew the certificate" in ok(old, "recall", what="tasks", about="project=billing", when="")
    assert "Speed up builds" in ok(old, "recall", what="records", about="", when="")
    assert "120 characters" in ok(old, "diff", file="style")


def test_python_results_keep_their_attributes(old):
    workspace = open_workspace(old.root)
    for report, is_ok in ((status(workspace), True), (check(workspace, strict=True), False), (pull(workspace), True)):
        rules = next(file for file in report.files if file.name == "rules")
        assert (report.ok, report.to_json()["ok"], list(report.errors)) == (is_ok, is_ok, [])
        assert (rules.owner, "conflict" in [finding.code for finding in rules.findings]) == ("dana", True)
        assert [source.name for source in report.sources] == ["wiki"]
        assert "rules" not in [change.name for change in report.changes]
    merged = merge_text("One. Two.\n", "Uno. Two.\n", "One. Dos.\n")
    assert (list(merged.conflicts), merged.text) == ([], "Uno. Dos.\n")
    with pytest.raises(WikimemError) as raised:
        pull(workspace, ["no-such-file"])
    assert "no-such-file" in raised.value.problem
    assert raised.value.fix


@pytest.mark.parametrize(
    ("kind", "path", "value", "is_break"),
    [
        ("command", ["wikimem undo"], None, True),
        ("command", ["wikimem check", "--offline"], None, True),
        ("command", ["wikimem check", "--offline", "takes_value"], True, True),
        ("command", ["wikimem resolve", "--take", "choices"], ["wiki", "local"], True),
        ("command", ["wikimem diff", "argument 1", "required"], True, True),
        ("command", ["wikimem undo", "argument 1", "required"], False, False),
        ("tool", ["read", "properties", "file"], None, True),
        ("tool", ["recall", "properties", "what", "enum"], ["owed"], True),
        ("tool", ["status", "required"], ["file"], True),
        ("tool", ["save", "required"], ["title"], False),
        ("tool", ["save", "properties", "project"], {"type": ["string", "null"]}, False),
        ("function", ["merge_text", 0, 0], "ancestor", True),
        ("function", ["check", 1, 2], "True", True),
        ("function", ["check", 0, 2], "None", False),
    ],
)
def test_the_comparison_tells_a_break_from_an_extension(kind, path, value, is_break):
    released = RELEASED[f"{kind}s"]
    place = changed = json.loads(json.dumps(released))
    for key in path[:-1]:
        place = place[key]
    if value is None:
        del place[path[-1]]
    else:
        place[path[-1]] = value

    assert any(getattr(interface, f"{kind}_breaks")(released, changed)) == is_break
