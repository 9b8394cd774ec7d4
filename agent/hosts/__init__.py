"""The agent hosts. All that differs between them is here, so a new host is one more subclass in `HOSTS`.

The idle hook imports this module, which is why it uses plain classes: `typing` would slow every prompt.
"""

# ruff: noqa: RUF012 (ClassVar needs typing)

JsonObject = dict[str, object]

_MISSING = "wikimem is not installed or failed, so the memory files of this project were not checked."


class Host:
    """The defaults are Claude Code's hook protocol, which most hosts follow."""

    name: str
    title: str
    hooks = ""
    """The settings file for hooks, relative to the folder that the host starts in. Likewise `mcp` and `skills`."""
    mcp = ""
    skills = ".agents/skills"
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
    timeout = 30
    start_cap: int | None = None
    """How many characters of context one start hook may give."""
    prompt_cap: int | None = None
    delivers_at_start = True
    """Whether a start hook's context reaches the model. If not, the first prompt delivers the memory."""
    folder_variable = ""
    """The environment variable that names the folder in which the host was started."""
    looks_upwards = False
    """Whether it also runs a folder's hooks when it is started below that folder."""
    ignore_file = ""
    """If its tools refuse a file that git ignores: the file in which a `!` pattern lets them read it."""
    filters_mcp_environment = False
    """Whether an MCP server gets only the secrets that its entry names."""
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

    def hook_entry(self, event: str, commands: list[str]) -> JsonObject:
        """Return the settings entry that runs `commands` at an event."""
        hooks = [{"type": "command", "command": line, **self.hook_options(event)} for line in commands]
        return _without_empty(matcher=self.matchers.get(event), hooks=hooks)

    def hook_options(self, event: str) -> JsonObject:
        return {"timeout": self.timeout}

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
        values: JsonObject = given if isinstance(given, dict) else {}  # pyright: ignore[reportUnknownVariableType]
        texts = {key: value for key, value in values.items() if isinstance(value, str)}
        return [texts[key] for key in ("file_path", "notebook_path") if key in texts], texts.get("command", "")

    def is_running_hooks_of(self, other: "Host", payload: JsonObject) -> bool:
        """Return whether this host sent `payload` to a hook that it found in the settings of `other`."""
        return False

    def was_compacted(self, transcript: str, offset: int) -> bool:
        """Return whether the transcript shows, after `offset`, that the context was dropped without a hook event."""
        return False


class Claude(Host):
    name, title = "claude", "Claude Code"
    hooks, mcp, skills = ".claude/settings.json", ".mcp.json", ".claude/skills"
    start_cap = prompt_cap = 10_000
    folder_variable = "CLAUDE_PROJECT_DIR"
    instruction_files = ("CLAUDE.md", "AGENTS.md")
    hook_switches = (hooks, ".claude/settings.local.json")
    approvals = (
        "Trust the folder, and approve the wikimem MCP server (the default answer is no).",
        "For `claude -p`, the MCP tools need --allowedTools=mcp__wikimem.",
    )


class Codex(Host):
    name, title = "codex", "Codex"
    hooks, mcp = ".codex/hooks.json", ".codex/config.toml"
    matchers = {"tool": "Bash|apply_patch"}
    resets_path = True
    looks_upwards = True
    filters_mcp_environment = True
    approvals = (
        "Trust the folder, and approve each hook. Until then it skips them without a word.",
        'For `codex exec`, MCP tools that write need default_tools_approval_mode = "approve".',
    )

    def hook_options(self, event: str) -> JsonObject:
        return super().hook_options(event) | ({} if event == "stop" else {"additionalContextLimit": 0})

    def tool_targets(self, payload: JsonObject) -> tuple[list[str], str]:
        """Codex reads through its shell, and writes by a patch that it passes as the command."""
        named, command = super().tool_targets(payload)
        starts = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
        patched = [line.partition(": ")[2].strip() for line in command.split("\n") if line.startswith(starts)]
        return named + patched, "" if patched else command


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
    filters_mcp_environment = True
    instruction_files = ("GEMINI.md",)
    ignore_file = ".geminiignore"
    how_to_run = "type `!{}` and leave shell mode with Esc"
    approvals = (
        "Trust the folder. With --skip-trust, no hook runs.",
        'For `gemini -p`, the MCP tools need "trust": true on the server.',
    )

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
    how_to_run = "run `{}` in Cursor's terminal"
    approvals = ("Trust the workspace, and turn on the wikimem MCP server in Cursor's settings.",)

    def hook_entry(self, event: str, commands: list[str]) -> JsonObject:
        return {"command": commands[0], **self.hook_options(event)}

    def answer(self, name: str, context: str, notice: str, block: str) -> JsonObject:
        event, message = self.events.get(name), "followup_message" if name == "stop" else "user_message"
        answer = _without_empty(additional_context=context, **{message: block})
        return answer | {"continue": not block} if event == "prompt" else answer

    def fallback(self, name: str) -> JsonObject:
        return self.answer(name, f"{_MISSING} Tell the user." if self.events[name] == "start" else "", "", "")

    def is_running_hooks_of(self, other: Host, payload: JsonObject) -> bool:
        return isinstance(other, Claude) and "cursor_version" in payload


class AgentsMd(Host):
    name, title = "agents-md", "any agent that reads AGENTS.md"


HOSTS: dict[str, Host] = {host.name: host for host in (Claude(), Codex(), Gemini(), Cursor(), AgentsMd())}


def _without_empty(**values: object) -> JsonObject:
    return {key: value for key, value in values.items() if value}
