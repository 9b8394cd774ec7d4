"""The hook lines that `connect` writes, in the shells that the hosts use."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support.hosts import Answer, Played
from support.needs import program
from support.project import Project
from wikimem.agent.hosts import HOSTS

SHELLS = ["sh", "bash", pytest.param("pwsh", marks=pytest.mark.slow)]
NOT_IN_WINDOWS_POWERSHELL = "AndAnd|OrOr|QuestionQuestion|QuestionMark|QuestionDot"
"""The tokens that PowerShell 7 added."""
WITH_A_SHELL = [name for name, host in HOSTS.items() if host.hooks and not host.plugin]


def lines(project, host, shell):
    """The first command of each event."""
    hooks = json.loads((project.root / HOSTS[host].hooks).read_text())["hooks"]
    firsts = {HOSTS[host].events[name]: entry.get("hooks", [entry])[0] for name, [entry] in hooks.items()}
    return {
        event: (shell == "pwsh" and hook.get("commandWindows")) or hook["command"] for event, hook in firsts.items()
    }


def run(shell, line, folder, given="", *, installed=True):
    path = [str(Path(sys.executable).parent)] * installed + [os.defpath]
    options = ["-NoProfile", "-NonInteractive", "-Command"] if shell == "pwsh" else ["-c"]
    offline = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    environment = os.environ | offline | {"PATH": os.pathsep.join(path)}
    command = [program(shell), *options, line]
    return subprocess.run(command, cwd=folder, env=environment, input=given, capture_output=True, text=True)


@pytest.mark.slow
@pytest.mark.parametrize("shell", ["bash", "pwsh"])
@pytest.mark.parametrize("host", WITH_A_SHELL)
def test_they_give_the_memory_and_stop_a_prompt(tmp_path, wiki, host, shell):
    top = Project(tmp_path / "top")
    top.git("init", "-q")
    project = Project(top.root / ("Dana's café, too" if host == "claude" else "team docs"), wiki)
    rules = project.link("rules", "wiki:" + wiki.write("Rules", "Deploy on Tuesday.\n"))
    project.ok("connect", host, "--in", top.root)

    def answer(event):
        done = run(shell, lines(top, host, shell)[event], top.root, Played(top, host).payload(event))
        assert (done.returncode, done.stderr) == (0, "")
        return Answer(json.loads(done.stdout))

    assert "Deploy on Tuesday." in answer("start" if HOSTS[host].delivers_at_start else "prompt").context
    rules.write(b"\xff\xfe\xfd")
    assert answer("prompt").blocked


@pytest.mark.parametrize("shell", SHELLS)
@pytest.mark.parametrize("host", WITH_A_SHELL)
def test_without_wikimem_they_say_so_and_stop_nothing(project, host, shell):
    project.ok("connect", host)
    written = lines(project, host, shell)

    start, prompt = (run(shell, written[event], project.root, installed=False) for event in ("start", "prompt"))

    if (host, shell) == ("codex", "pwsh"):  # Its line also serves cmd.exe. At exit code 1, Codex reports and goes on.
        assert (start.returncode, prompt.returncode, prompt.stdout) == (1, 1, "")
    else:
        assert (start.returncode, prompt.returncode) == (0, 0)
        assert "wikimem is not installed" in str(json.loads(start.stdout))
        assert not Answer(json.loads(prompt.stdout)).blocked


@pytest.mark.parametrize("shell", SHELLS)
def test_a_wikimem_that_fails_does_not_pass_on_the_exit_code_that_blocks(project, shell):
    project.ok("connect", "gemini")
    line = lines(project, "gemini", shell)["prompt"].replace("wikimem hook", "wikimem no-such-command", 1)

    done = run(shell, line, project.root)

    assert (done.returncode, list(json.loads(done.stdout))) == (0, ["systemMessage"])


@pytest.mark.slow
def test_they_use_no_syntax_that_windows_powershell_lacks(project):
    for host in WITH_A_SHELL:
        project.ok("connect", host, "--remember")
    written = [line for host in WITH_A_SHELL for line in lines(project, host, "pwsh").values()]
    script = f"""foreach ($line in $input) {{
        $tokens = $errors = $null
        $null = [Management.Automation.Language.Parser]::ParseInput($line, [ref]$tokens, [ref]$errors)
        $errors.Count + @($tokens.Kind -match '{NOT_IN_WINDOWS_POWERSHELL}').Count
    }}"""

    done = run("pwsh", script, project.root, "\n".join(["wikimem || echo 1", *written]))

    assert done.stdout.split() == ["1"] + ["0"] * len(written)
