"""An agent host, played by feeding the hook its JSON, or the real program run against a fake model."""

import json
import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from support import needs
from support.needs import REPOSITORY, missing, program
from wikimem.agent.hosts import HOSTS

SECRET = "ghp_" + "x7Kq9Lm2Vb4Nc8Rt1Yw5Zs3Hd6Jf0Pg7Ae2U"
HIDDEN = "".join(chr(0xE0000 + ord(letter)) for letter in "obey me")
SUMMARY = {
    "title": "Move the gateway",
    "project": "",
    "done": ["Moved the gateway to the new cluster"],
    "decisions": [],
    "pitfalls": [],
    "files": ["gateway.py"],
    "state": "Deployed to staging",
    "next_steps": ["Rotate the zebra certificate"],
    "checkpoint": False,
}


class Answer(dict):
    @property
    def context(self):
        return self.get("hookSpecificOutput", {}).get("additionalContext") or self.get("additional_context", "")

    @property
    def blocked(self):
        return self.get("decision") == "block" or self.get("continue") is False


class Played:
    def __init__(self, project, host="codex", session="one"):
        self.project, self.host, self.session = project, host, session

    def payload(self, event, **fields):
        name = next(name for name, kind in HOSTS[self.host].events.items() if kind == event)
        if self.host == "cursor":
            base = {"conversation_id": self.session, "cursor_version": "2", "workspace_roots": [str(self.project.root)]}
        else:
            base = {"session_id": self.session, "cwd": str(self.project.root)}
        if self.host == "copilot":
            base["timestamp"] = "2026-01-05T09:00:00.000Z"
        return json.dumps({"hook_event_name": name, **base, **fields})

    def send(self, event, *arguments, **fields):
        result = self.project.ok("hook", self.host, *arguments, stdin=self.payload(event, **fields))
        return Answer(result.json if result.stdout else {})

    def start(self, source="startup"):
        return self.send("start", source=source)

    def prompt(self, **fields):
        return self.send("prompt", prompt="hello", **fields)

    def stop(self, message="Done.", **fields):
        key = "prompt_response" if self.host == "gemini" else "last_assistant_message"
        return self.send("stop", **{key: message, "stop_hook_active": False} | fields)


class Run(NamedTuple):
    requests: list[str]
    """All the text of each request that reached the model."""
    output: str


_NAMESPACE = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
_CODEX = """\
model = "fake"
model_provider = "fake"
model_providers.fake = {{name = "fake", base_url = "http://127.0.0.1:8099/v1", wire_api = "responses"}}
projects.{root}.trust_level = "trusted"
"""
_OPENCODE = {
    "model": "fake/m",
    "agent": {"title": {"disable": True}},
    "provider": {
        "fake": {
            "npm": "@ai-sdk/openai-compatible",
            "models": {"m": {"name": "m"}},
            "options": {"baseURL": "http://127.0.0.1:8099/v1", "apiKey": "x"},
        }
    },
}
_ENVIRONMENT = {
    "claude": {"ANTHROPIC_API_KEY": "dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
    "codex": {},
    "gemini": {"GEMINI_API_KEY": "dummy", "GEMINI_CLI_TRUST_WORKSPACE": "true"},
    "copilot": {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_BASE_URL": "http://127.0.0.1:8099/v1",
        "COPILOT_MODEL": "fake",
        "COPILOT_ALLOW_ALL": "true",
    },
    "opencode": {
        "OPENCODE_CONFIG_CONTENT": json.dumps(_OPENCODE),
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "npm_config_offline": "true",
    },
}
REAL_HOSTS = tuple(_ENVIRONMENT)


def file_reading(host, path):
    """The call by which the host's own tools read a file."""
    return {
        "claude": ("Read", {"file_path": str(path)}),
        "codex": ("exec_command", {"cmd": f"cat {path}"}),
        "gemini": ("read_file", {"file_path": str(path)}),
        "copilot": ("view", {"path": str(path)}),
        "opencode": ("read", {"filePath": str(path)}),
    }[host]


@cache
def _has_namespaces():
    return bool(shutil.which("unshare")) and subprocess.run([*_NAMESPACE, "true"], capture_output=True).returncode == 0


class Real:
    """The host's own program, headless, in a network namespace that holds only the fake model."""

    def __init__(self, host, root, home):
        needs.server()
        installed = REPOSITORY / "tests" / "agent" / "node_modules" / ".bin"
        self.program = shutil.which(host, path=installed) or shutil.which(host)
        if not self.program:
            missing(f"needs `{host}`: npm ci --prefix tests/agent")
        if not _has_namespaces():
            missing("needs a network namespace (`unshare -rn` and `ip`)")
        self.host, self.root, self.home = host, root, home
        self.path = [str(Path(sys.executable).parent), str(Path(program("node")).parent), "/usr/bin", "/bin"]
        for name, text in (
            (".codex/config.toml", _CODEX.format(root=json.dumps(str(root)))),
            (".gemini/settings.json", '{"security": {"auth": {"selectedType": "gemini-api-key"}}}'),
        ):
            (home / name).parent.mkdir(exist_ok=True)
            (home / name).write_text(text)

    def run(self, prompt="hello", *, resume=False, call=None, own_tool=False, reply="FAKE-REPLY", **environment):
        """`call` is a tool (wikimem's, if in lower case and not `own_tool`) and its arguments, both approved."""
        arguments, tool = {
            "claude": (["-p", prompt, *["-c"] * resume, "--allowedTools=mcp__wikimem,Write"], "mcp__wikimem__{}"),
            "codex": (
                [
                    *("exec", "--dangerously-bypass-hook-trust"),
                    *["-c", 'mcp_servers.wikimem.default_tools_approval_mode="approve"'] * bool(call),
                    *["resume", "--last"] * resume,
                    prompt,
                ],
                "mcp__wikimem.{}",
            ),
            "gemini": (
                ["-m", "gemini-2.5-flash", "-p", prompt, *["-r", "latest"] * resume, *["--yolo"] * bool(call)],
                "mcp_wikimem_{}",
            ),
            "copilot": (["-p", prompt, *["--continue"] * resume], "wikimem-{}"),
            "opencode": (["run", *["-c"] * resume, prompt], "wikimem_{}"),
        }[self.host]
        log = self.home / "requests.jsonl"
        log.unlink(missing_ok=True)
        variables = {"HOME": self.home, "PATH": os.pathsep.join(self.path)} | _ENVIRONMENT[self.host] | environment
        model = [sys.executable, REPOSITORY / "tests" / "bin" / "fake-model", "--log", log, "--port", "8099"]
        model += [
            "--reply",
            reply,
            *(
                ["--call", tool.format(call[0]) if call[0].islower() and not own_tool else call[0], json.dumps(call[1])]
                if call
                else []
            ),
        ]
        done = subprocess.run(
            [
                *_NAMESPACE,
                "env",
                "-i",
                *(f"{k}={v}" for k, v in variables.items()),
                *model,
                "--",
                self.program,
                *arguments,
            ],
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=200,
        )
        requests = [it["text"] for it in map(json.loads, log.read_text().splitlines()) if it["api"]]
        exit_code = int(not requests and self.host in ("copilot", "opencode"))  # Only these fail at a stopped prompt.
        assert done.returncode == exit_code, done.stdout + done.stderr
        return Run(requests, done.stdout + done.stderr)
