import inspect
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys

import pytest

import wikimem.mirror
from support.project import COMMAND, Project
from wikimem.cli import frequent
from wikimem.cli.app import COMMANDS
from wikimem.cli.ending import exit_code_of

pytestmark = pytest.mark.slow

NAMES = [name for section in COMMANDS.values() for name in section]


@pytest.fixture
def demo(tmp_path):
    Project(tmp_path).ok("demo", "demo")
    return Project(tmp_path / "demo")


def test_the_demo_shows_the_findings_and_its_fixes_clear_them(demo):
    report = demo.run("status", "--json").json
    assert len(report["files"]) == 7
    codes = {finding["code"] for file in report["files"] for finding in file["findings"]}
    assert codes == {"conflict", "behind", "held", "ownerless", "review-due"}
    for fix in ("resolve rules --take wiki", "resolve log-format --take local", "pull"):
        demo.ok(*fix.split())
    assert "may start" in demo.ok().stdout


def test_the_demo_never_writes_into_a_folder_that_is_in_use(demo):
    assert demo.run("demo", ".").exit_code == 2


def test_status_in_a_fresh_clone_cuts_no_name_and_offers_one_pull_for_all(project, wiki):
    names = [f"a-policy-with-a-long-name-{number}" for number in range(9)]
    for name in names:
        project.link(name, "wiki:" + wiki.write(name, f"The text of {name}.\n"))
    assert "at once" not in project.ok("status").stdout
    shutil.rmtree(project.root / ".wikimem")

    _, findings, verdict = project.run("status").stdout.split("\n\n")

    shown = f"{', '.join(names[:7])} and 2 more"
    assert verdict == f"Blocked by {shown}.\n"
    assert findings.splitlines() == [
        f"{shown}: unconfirmed: The wiki has not yet confirmed it on this machine.",
        "  fix: wikimem pull",
        f"{shown}: ownerless: No owner has been named.",
        f"  fix: wikimem own {' '.join(names)} OWNER",
    ]
    project.ok("pull")
    project.ok("status")


def test_status_keeps_findings_apart_whose_words_or_fixes_differ(project, wiki, later):
    for name in ("a", "b"):
        project.link(name, "wiki:" + wiki.write(name, f"The text of {name}.\n"))
        project.file(name).replace("text", "words")
    later(days=4)

    shown = project.run("status").stdout

    for name in ("a", "b"):
        assert f"  fix: wikimem pull {name}\n" in shown
        assert f"  fix: wikimem push {name}\n" in shown
    assert "To pull all 2 at once: wikimem pull" in shown


def test_resolve_shows_the_only_file_that_waits_but_decides_only_for_a_named_one(demo):
    demo.ok("resolve", "log-format", "--take", "local")
    assert "rules: conflict 1 of 1" in demo.run("resolve").stdout
    assert demo.run("resolve", "--take", "wiki").exit_code == 2
    assert "conflict" in demo.findings("rules")


def test_the_json_keys_are_promised(demo):
    for command in ("status", "check"):
        report = demo.run(command, "--json").json
        rules = report["files"][1]
        assert (report["version"], report["ok"], rules["path"]) == (1, False, "memory/rules.md")
        assert {"name", "path", "owner", "mode", "as_of", "checked_at", "findings"} <= rules.keys()
        assert {"code": "conflict", "blocking": True, "fix": "wikimem resolve rules"}.items() <= rules["findings"][
            0
        ].items()
        assert {"name": "wiki", "reachable": True, "error": None}.items() <= report["sources"][0].items()


def test_the_public_api_is_small_and_works(demo):
    api = wikimem.mirror
    assert api.__all__ == ["WikimemError", "check", "merge_text", "open_workspace", "pull", "status"]
    workspace = api.open_workspace(demo.root / "memory")
    (demo.root / "memory" / "pitfalls.md").write_text("# Pitfalls\n\nThe index quotes this sentence.\n")
    assert [change.name for change in api.pull(workspace, ["cheatsheet"]).changes] == ["cheatsheet", "index"]
    assert not api.check(workspace).ok
    assert api.status(workspace).files[1].findings[0].code == "conflict"
    merged = api.merge_text("One. Two.\n", "Uno. Two.\n", "One. Dos.\n")
    assert (merged.text, len(merged.conflicts)) == ("Uno. Dos.\n", 0)
    with pytest.raises(api.WikimemError):
        api.pull(workspace, ["nope"])


def test_help_opens_with_the_daily_commands_and_each_has_examples(project):
    assert project.ok("--help").stdout.split("Every day:")[1].split()[0] == "status"
    assert [name for name in NAMES if "Examples:" not in project.ok(name, "--help").stdout] == []
    assert project.ok("--version").stdout.startswith("wikimem 0.")


def test_a_workspace_is_found_above_or_by_option(demo, tmp_path):
    assert Project(demo.root / "memory").ok("show", "rules.md").stdout.startswith("# Team rules")
    outside = Project(tmp_path)
    assert outside.ok("-C", demo.root, "show", "memory/rules.md").stdout.startswith("# Team rules")
    result = outside.run("status")
    assert (result.exit_code, "wikimem init" in result.stderr, result.stdout) == (2, True, "")


def test_a_typo_gets_the_nearest_word(demo):
    for arguments, wanted in ((["statsu"], "status"), (["verify", "rulez"], "rules"), (["login", "wikki"], "wiki")):
        result = demo.run(*arguments)
        assert (result.exit_code, f"Did you mean {wanted}?" in result.stderr) == (2, True)


def test_doctor_names_a_source_that_fails(demo):
    assert "ok   source wiki" in demo.ok("doctor").stdout
    (demo.root / "wiki").rename(demo.root / "unmounted")
    result = demo.run("doctor")
    assert (result.exit_code, "fail source wiki" in result.stdout) == (1, True)


def test_the_shell_completes_commands_and_files(demo):
    assert "_WIKIMEM_COMPLETE=bash_complete" in demo.ok("completion", "bash").stdout
    for typed, wanted in (("wikimem reso", "resolve"), ("wikimem resolve ru", "rules")):
        asked = {"_WIKIMEM_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
        assert demo.spawn(env=os.environ | asked).stdout == f"plain,{wanted}\n"


def test_a_closed_pipe_gives_no_traceback(demo):
    with subprocess.Popen(
        [*COMMAND, "status"], cwd=demo.root, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("words", ["status", "check", "search deploy on Friday"])
def test_a_command_without_options_does_the_same_without_the_parser(demo, words):
    demo.spawn(*words.split())
    direct, parsed = (demo.spawn(*before, *words.split()) for before in ((), ("-C", ".")))
    assert direct.exit_code == parsed.exit_code
    assert re.sub(r"\d+s ago| +", "", direct.output) == re.sub(r"\d+s ago| +", "", parsed.output)


@pytest.mark.parametrize("words", ["status", "check", "search deploy"])
def test_a_command_without_options_has_the_defaults_of_its_options(demo, words, monkeypatch):
    name, calls = words.split()[0], []
    signature = inspect.signature(getattr(frequent, name))
    monkeypatch.setattr(frequent, name, lambda *given, **named: calls.append(signature.bind(*given, **named)))
    demo.run(*words.split())
    given = {key: value for key, value in calls[0].arguments.items() if key != "query"}
    assert given == {key: each.default for key, each in signature.parameters.items() if key != "query"}


def test_an_interrupt_gives_no_traceback(capsys):
    assert exit_code_of(lambda: signal.raise_signal(signal.SIGINT)) == 1
    assert capsys.readouterr().err == "\nAborted!\n"


def loaded_by(project, *words):
    script = (
        f"import sys, atexit; sys.argv[1:] = {words!r}; from wikimem.cli.main import main;"
        "atexit.register(lambda: print(*(n for n, m in sys.modules.items() if m), file=sys.stderr)); main()"
    )
    return set(
        subprocess.run(
            [sys.executable, "-c", script], cwd=project.root, capture_output=True, text=True, check=True
        ).stderr.split()
    )


def test_status_and_an_idle_check_load_nothing_heavy(open_wiki, tmp_path):
    wiki = open_wiki("http")
    project = Project(tmp_path / "project", wiki)
    project.link("rules", f"wiki:{wiki.write('Rules', 'Deploy on Tuesday.')}")
    project.ok("link", "index", "--mode", "pointer")
    heavy = {"textual", "rich", "mcp", "keyring", "apscheduler", "markdown_it", "html_to_markdown", "httpx._main"}
    heavy |= {"click", "socksio"} if sys.platform == "linux" else {"click"}
    project.ok("check")
    heavy.add("yaml")
    assert not loaded_by(project, "status") & {*heavy, "httpx", "subprocess", "diff_match_patch"}
    assert loaded_by(project, "check") & {*heavy, "httpx"} == {"httpx"}


@pytest.mark.server
def test_login_proves_a_credential_before_it_is_kept(open_wiki, tmp_path, monkeypatch):
    wiki = open_wiki("mediawiki", private=True)
    name = wiki.write("Rules", "Deploy on Tuesday.\n")
    ((variable, credential),) = wiki.env.items()
    monkeypatch.delenv(variable)
    kept = {}
    monkeypatch.setattr("keyring.set_password", lambda _, host, secret: kept.update({host: secret}))
    monkeypatch.setattr("keyring.get_password", lambda _, host: kept.get(host))
    project = Project(tmp_path / "project", wiki)
    assert "wikimem login wiki" in project.run("link", "rules", f"wiki:{name}").stderr
    refused = project.run("login", "wiki", stdin="Admin@wikimem:wrong-secret\n")
    assert (refused.exit_code, kept, "wrong-secret" in refused.output) == (1, {}, False)
    assert "Signed in" in project.ok("login", "wiki", stdin=credential).stderr
    project.ok("check")
    assert project.file("rules").body == "Deploy on Tuesday.\n"


@pytest.mark.parametrize(
    ("line", "code", "wanted"),
    [
        ("help", 0, "Every day:"),
        ("help check", 0, "--no-pull"),
        ("version", 0, "wikimem 0."),
        ("sync", 2, "Did you mean pull?"),
        ("status -C ..", 2, "wikimem -C DIR COMMAND"),
        ("note '--force is dangerous'", 2, "then --, then the text"),
        ("note -- '--force is dangerous'", 0, "Saved"),
        ("check --timeout 5s", 1, "Blocked"),
        ("check --timeout nan", 2, "out of range"),
        ("check --timeout soon", 2, "not a duration"),
        ("own rules", 2, "wikimem own rules OWNER"),
        ("own rules Dana Scully", 2, "Quote an owner"),
        ("own rules TBD", 0, "'TBD' means nobody"),
        ("resolve", 2, "Waiting for a decision: rules, log-format."),
        ("connect Claude-Code", 0, ".claude/settings.json: created"),
        ("connect AGENTS.md", 0, "AGENTS.md: created"),
        ("connect vim", 2, "agents-md"),
        ("report -o out/team.html", 0, ""),
        ("save 'Refactor auth' --checkpoint", 1, "(--next)"),
    ],
)
def test_what_a_newcomer_types_works_or_says_what_would(demo, line, code, wanted):
    result = demo.run(*shlex.split(line))
    assert result.exit_code == code
    assert wanted in result.output


def test_a_project_that_is_nearly_anothers_name_is_pointed_out(project):
    names = ("billing", "biling", "biling", "ui")
    replies = [project.ok("record", "task", f"Ship part {n}", "-p", name).stdout for n, name in enumerate(names)]
    assert ["beside billing" in reply for reply in replies] == [False, True, False, False]


def test_init_below_a_workspace_makes_a_second_one_only_on_request(demo):
    below = Project(demo.root / "src")
    result = below.run("init")
    assert (result.exit_code, str(demo.root) in result.stderr, list(below.root.iterdir())) == (2, True, [])
    below.ok("init", "--yes")
    assert below.settings.exists()


@pytest.mark.parametrize(("side", "afterwards"), [("wiki", "Monday"), ("local", "Friday")])
def test_the_way_back_that_resolve_names_gives_the_other_side(project, wiki, side, afterwards):
    wiki.write("Rules", "Deploy on Tuesday.\n")
    rules = project.link("rules", "wiki:Rules.md")
    rules.replace("Tuesday", "Monday")
    wiki.write("Rules", "Deploy on Friday.\n")
    assert project.run("check").exit_code == 1
    project.ok(*project.ok("resolve", "rules", "--take", side).stderr.rpartition("wikimem ")[2].split())
    assert rules.body == f"Deploy on {afterwards}.\n"
