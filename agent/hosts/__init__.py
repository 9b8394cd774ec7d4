"""The agent hosts. All that differs between them is here, so a new host is one more subclass in `HOSTS`.

The idle hook imports this module, which is why it uses plain classes: `typing` would slow every prompt.
"""

# ruff: noqa: RUF012 (ClassVar needs typing)

import json
import os
import time

JsonObject = dict[str, object]

_MISSING = "wikimem is not installed or failed, so the memory files of this project were not checked."
_PATCH_LINES = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")


class Host:
    """The defaults are Claude Code's hook protocol, which most hosts follow."""

    name: str
    title: str
    hooks = ""
    """The settings file for hooks, relative to the folder that the host starts in. Likewise `mcp` and `skills`."""
    mcp = ""
    skills = ".agents/skills"
    plugin = ""
    """For a host that has no hooks of its own: where the plugin goes that runs those in `hooks`."""
    events = {
        "SessionStart": "start",
        "SubagentStart": "subagent",
        "UserPromptSubmit": "prompt",
        "PostToolUse": "tool",
        "Stop": "stop",
    }
    """wikimem's name for each event, by the host's name."""
    matchers = {"tool": "Read|Edit|MultiEdit|Write|NotebookEdit|Bash"}
    """What narrows an event, by wikimem's name for it."""
    required_keys: dict[str, int] = {}
    """Top-level keys that the hooks file must have."""
    groups_hooks = True
    """Whether an event's entry holds a list of hooks. If not, it is the hook."""
    shell_lines = {"command": "portable"}
    """Which of `shell.Lines` each key of a hook gets."""
    timeout = 30
    start_cap: int | None = None
    """How many characters of context one start hook may give."""
    prompt_cap: int | None = None
    tool_cap: int | None = None
    path_keys: tuple[str, ...] = ("file_path", "notebook_path")
    """The arguments by which its tools name a file."""
    command_keys: tuple[str, ...] = ("command",)
    """The arguments that hold a shell command or a patch."""
    delivers_at_start = True
    """Whether a start hook's context reaches the model. If not, the first prompt delivers the memory."""
    prompt_races_start = False
    """Whether it runs the first prompt's hook without waiting for the start hook."""
    folder_variable = ""
    """The environment variable that names the folder in which the host was started."""
    looks_upwards = False
    """Whether it also runs a folder's hooks when it is started below that folder."""
    only_at_top = False
    """Whether it reads hooks only at the top of the repository."""
    runs_hooks_of = ""
    """The name of another host, whose hooks it runs too."""
    ignore_file = ""
    """If its tools refuse a file that git ignores: the file in which a `!` pattern lets them read it."""
    withheld: tuple[str, ...] = ()
    """Variables that an MCP server gets only if its entry names them. If there are any, so are the wikis' tokens."""
    mcp_folder = ""
    """If it may start an MCP server outside the project: what it replaces by the project's folder in the arguments."""
    instruction_files: tuple[str, ...] = ()
    """Files in which the host expands `@path` imports."""
    hook_switches: tuple[str, ...] = ()
    """Settings files in which `disableAllHooks` turns the hooks off."""
    how_to_run = "clear the input and type `!{}`"
    """How a person runs a shell command without leaving the host, while prompts are stopped."""
    resets_path = False
    """Whether that command runs in a login shell, whose PATH may lack the program that the hooks find."""
    approvals: tuple[str, ...] = ()
    """What each person must still approve in the host. wikimem grants itself nothing."""

    def hook_entry(self, event: str, commands: list[JsonObject]) -> JsonObject:
        """Return the settings entry for an event. Each of `commands` has the keys of `shell_lines`."""
        hooks = [{"type": "command", **lines, **self.hook_options(event)} for lines in commands]
        return _without_empty(matcher=self.matchers.get(event)) | ({"hooks": hooks} if self.groups_hooks else hooks[0])

    def hook_options(self, event: str) -> JsonObject:
        return {"timeout": self.timeout}

    def translated(self, payload: JsonObject) -> JsonObject:
        """Return a hook's input with Claude Code's keys. It names no event if wikimem has nothing to do."""
        return payload

    def answer(self, name: str, context: str, notice: str, block: str) -> JsonObject:
        """Return a hook's output for the event that the host calls `name`."""
        out = context and {"hookEventName": name, "additionalContext": context}
        return _without_empty(hookSpecificOutput=out, systemMessage=notice, decision=block and "block", reason=block)

    def fallback(self, name: str) -> JsonObject:
        """Return what the shell prints in place of a start or prompt hook when wikimem cannot run."""
        context = _MISSING if self.events[name] == "start" and self.delivers_at_start else ""
        return {"systemMessage": _MISSING, **self.answer(name, context, "", "")}

    def tool_targets(self, payload: JsonObject) -> tuple[list[str], str]:
        """Return the files that a tool call names as such, and its shell command."""
        given = payload.get("tool_input")
        values: JsonObject = given if isinstance(given, dict) else {"command": given}  # pyright: ignore[reportUnknownVariableType]
        texts = {key: value for key, value in values.items() if isinstance(value, str)}
        command = next((texts[key] for key in self.command_keys if key in texts), "")
        patched = [line.partition(": ")[2].strip() for line in command.split("\n") if line.startswith(_PATCH_LINES)]
        return [texts[key] for key in self.path_keys if key in texts] + patched, "" if patched else command

    def has_sent(self, payload: JsonObject) -> bool:
        """Return whether a hook's input is from this host, and not from the one in `runs_hooks_of`."""
        return False

    def was_compacted(self, transcript: str, offset: int) -> bool:
        """Return whether the transcript shows, after `offset`, that the context was dropped without a hook event."""
        return False


class Claude(Host):
    name, title = "claude", "Claude Code"
    hooks, mcp, skills = ".claude/settings.json", ".mcp.json", ".claude/skills"
    start_cap = prompt_cap = tool_cap = 10_000
    folder_variable = "CLAUDE_PROJECT_DIR"
    instruction_files = ("CLAUDE.md", "AGENTS.md")
    hook_switches = (hooks, ".claude/settings.local.json")
    approvals = (
        "Trust the folder, and approve the wikimem MCP server (the default answer is no).",
        "For `claude -p`, the MCP tools need --allowedTools=mcp__wikimem.",
    )

    def fallback(self, name: str) -> JsonObject:
        """Copilot runs these hooks too, and Claude Code ignores the key that it reads."""
        return super().fallback(name) | HOSTS["copilot"].fallback(name)


class Codex(Host):
    name, title = "codex", "Codex"
    hooks, mcp = ".codex/hooks.json", ".codex/config.toml"
    matchers = {"tool": "Bash|apply_patch"}
    shell_lines = {"command": "posix", "commandWindows": "bare"}  # On Windows its shell may be cmd.exe.
    resets_path = True
    looks_upwards = True
    withheld = (
        *("DBUS_SESSION_BUS_ADDRESS", "SSH_AUTH_SOCK", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "NETRC"),
        *("HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "all_proxy", "no_proxy"),
        *("GIT_SSH_COMMAND", "GIT_SSH", "GIT_SSL_CAINFO", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    )
    approvals = (
        "Trust the folder, and approve each hook. Until then it skips them without a word.",
        'For `codex exec`, MCP tools that write need default_tools_approval_mode = "approve".',
    )

    def hook_options(self, event: str) -> JsonObject:
        return super().hook_options(event) | ({} if event == "stop" else {"additionalContextLimit": 0})


class Gemini(Host):
    name, title = "gemini", "Gemini CLI"
    hooks = mcp = ".gemini/settings.json"
    events = {
        "SessionStart": "start",
        "PreCompress": "compact",
        "BeforeAgent": "prompt",
        "AfterTool": "tool",
        "AfterAgent": "stop",
    }
    matchers = {"compact": "manual", "tool": "read_file|write_file|replace|run_shell_command"}
    timeout = 30_000  # In milliseconds.
    delivers_at_start = False  # It does not wait for the start hook, and easily loses that hook's context.
    folder_variable = "CLAUDE_PROJECT_DIR"
    withheld = ("SSH_AUTH_SOCK", "SSL_CERT_FILE", "SSL_CERT_DIR")
    instruction_files = ("GEMINI.md",)
    ignore_file = ".geminiignore"
    how_to_run = "type `!{}` and leave shell mode with Esc"
    approvals = (
        "Trust the folder. With --skip-trust, no hook runs.",
        'For `gemini -p`, the MCP tools need "trust": true on the server.',
    )

    def translated(self, payload: JsonObject) -> JsonObject:
        if payload.get("trigger") == "auto":  # It announces a compaction at every turn, whether or not one follows.
            return {}
        return payload | {"last_assistant_message": payload.get("prompt_response")}

    def was_compacted(self, transcript: str, offset: int) -> bool:
        try:
            with open(transcript, "rb") as file:
                file.seek(offset)
                return any(b'"removeIds"' in line and b'"$patch"' in line for line in file)
        except (OSError, ValueError):
            return False


class Cursor(Host):
    name, title = "cursor", "Cursor"
    hooks, mcp = ".cursor/hooks.json", ".cursor/mcp.json"
    events = {"sessionStart": "start", "beforeSubmitPrompt": "prompt", "stop": "stop"}
    required_keys = {"version": 1}
    prompt_cap = 10_000
    mcp_folder = "${workspaceFolder}"
    runs_hooks_of = "claude"
    how_to_run = "run `{}` in Cursor's terminal"
    approvals = ("Trust the workspace, and turn on the wikimem MCP server in Cursor's settings.",)

    def hook_entry(self, event: str, commands: list[JsonObject]) -> JsonObject:
        return commands[0] | self.hook_options(event)

    def translated(self, payload: JsonObject) -> JsonObject:
        return {"session_id": payload.get("conversation_id")} | payload

    def answer(self, name: str, context: str, notice: str, block: str) -> JsonObject:
        event, message = self.events.get(name), "followup_message" if name == "stop" else "user_message"
        answer = _without_empty(additional_context=context, **{message: block})
        return answer | {"continue": not block} if event == "prompt" else answer

    def fallback(self, name: str) -> JsonObject:
        return self.answer(name, f"{_MISSING} Tell the user." if self.events[name] == "start" else "", "", "")

    def has_sent(self, payload: JsonObject) -> bool:
        return "cursor_version" in payload


class Copilot(Host):
    """The CLI, the agent in VS Code and the cloud agent, which all read the same file."""

    name, title = "copilot", "GitHub Copilot"
    hooks, mcp = ".github/hooks/wikimem.json", ".mcp.json"
    events = Host.events | {"PreCompact": "compact"}
    matchers = {"tool": "Read|Edit|Write|Bash"}
    required_keys = {"version": 1}
    groups_hooks = False
    tool_cap = 10_000
    path_keys = ("path", "filePath", "file_path")
    command_keys = ("command", "input")
    prompt_races_start = looks_upwards = only_at_top = True
    runs_hooks_of = "claude"
    instruction_files = ("AGENTS.md", "CLAUDE.md")
    hook_switches = (hooks, ".github/copilot/settings.json", ".github/copilot/settings.local.json")
    how_to_run = "run `{}` in a terminal"
    approvals = (
        "Trust the folder. Until then it skips the hooks without a word.",
        "For the cloud agent, install wikimem in .github/workflows/copilot-setup-steps.yml, and let it reach the wiki.",
    )

    def translated(self, payload: JsonObject) -> JsonObject:
        """The CLI's own SubagentStart names no event. Its subagent then sends a prompt, which takes that place."""
        payload = {"hook_event_name": payload.get("hookEventName"), "session_id": payload.get("sessionId")} | payload
        name = str(payload["hook_event_name"])
        if parent := payload.get("parent_agent_id"):
            name = {"UserPromptSubmit": "SubagentStart", "PostToolUse": name}.get(name, "")
            return payload | {"hook_event_name": name, "session_id": parent}
        if name == "Stop":
            message = self._last_message(str(payload.get("transcript_path")), str(payload.get("timestamp")))
            return {"last_assistant_message": message} | payload
        return payload

    def _last_message(self, transcript: str, stopped_at: str) -> object:
        """The CLI writes its transcript in batches, so this waits up to a second for it to reach the stop."""
        try:
            lines: list[bytes] = []
            for _ in range(20):
                with open(transcript, "rb") as file:
                    file.seek(max(0, os.path.getsize(transcript) - 200_000))
                    lines = [line for line in file if line.endswith(b"\n")]
                if json.loads(lines[-1]).get("timestamp", stopped_at) >= stopped_at:
                    break
                time.sleep(0.05)
            said = [line for line in lines if line.startswith(b'{"type":"assistant.message"')]
            return json.loads(said[-1])["data"]["content"]
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return ""

    def answer(self, name: str, context: str, notice: str, block: str) -> JsonObject:
        """The CLI reads only the top level. VS Code reads context and a stop's decision from `hookSpecificOutput`."""
        answer = super().answer(name, context, notice, block) | _without_empty(additionalContext=context)
        if block and name == "Stop":
            answer["hookSpecificOutput"] = {"hookEventName": name, "decision": "block", "reason": block}
        return answer

    def has_sent(self, payload: JsonObject) -> bool:
        # Claude Code sends no time, and keeps transcripts in `projects/`. Variables mislead: one may start the other.
        store = os.path.dirname(os.path.dirname(str(payload.get("transcript_path"))))
        return "timestamp" in payload and os.path.basename(store) != "projects"


class OpenCode(Host):
    """It has no hooks. wikimem's plugin, `opencode.js`, runs them by Claude Code's protocol."""

    name, title = "opencode", "OpenCode"
    hooks = mcp = ".opencode/wikimem.json"
    plugin = ".opencode/plugins/wikimem.js"
    matchers = {"tool": "read|edit|multiedit|write|apply_patch|bash"}
    groups_hooks = False
    shell_lines = {"command": "bare"}
    path_keys = ("filePath",)
    command_keys = ("command", "patchText")
    looks_upwards = True
    how_to_run = "run `{}` in a terminal"


class AgentsMd(Host):
    name, title = "agents-md", "any agent that reads AGENTS.md"


HOSTS: dict[str, Host] = {
    host.name: host for host in (Claude(), Codex(), Gemini(), Cursor(), Copilot(), OpenCode(), AgentsMd())
}


def _without_empty(**values: object) -> JsonObject:
    return {key: value for key, value in values.items() if value}
