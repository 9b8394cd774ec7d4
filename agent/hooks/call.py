"""One call from a host, in the same terms for all of them, and the answer in the host's own."""

import json
import os

EVENTS = {
    "claude": {"SessionStart": "start", "SubagentStart": "subagent", "UserPromptSubmit": "prompt", "Stop": "stop"},
    "codex": {"SessionStart": "start", "SubagentStart": "subagent", "UserPromptSubmit": "prompt", "Stop": "stop"},
    "gemini": {"SessionStart": "start", "PreCompress": "compact", "BeforeAgent": "prompt", "AfterAgent": "stop"},
    "cursor": {"sessionStart": "start", "beforeSubmitPrompt": "prompt", "stop": "stop"},
}
_USAGE = f"Usage: wikimem hook {'|'.join(EVENTS)} [--workspace DIR] [--part N/M], with the host's JSON as input."


class BadCall(Exception):
    """The command line or the input is not a host's."""


class HookCall:
    def __init__(self, host: str, payload: dict[str, object], workspace: str, part: int, parts: int) -> None:
        self.payload, self.part, self.parts = payload, part, parts
        self.host = host
        self.name = self.text("hook_event_name")
        self.event = EVENTS[host].get(self.name)
        self.session = self.text("session_id") or self.text("conversation_id")
        self.cwd = self.text("cwd")
        # The agent may have changed folder since it started, even into another project.
        started_in = os.environ.get("CLAUDE_PROJECT_DIR", "") if host in ("claude", "gemini") else ""
        known = [folder for folder in (started_in, self.cwd, os.curdir, *self._roots()) if folder]
        self.root = next(filter(None, (find_root(folder, workspace) for folder in known)), None)

    def text(self, key: str) -> str:
        value = self.payload.get(key)
        return value if isinstance(value, str) else ""

    def _roots(self) -> list[str]:
        roots = self.payload.get("workspace_roots")
        return [str(root) for root in roots] if isinstance(roots, list) else []  # pyright: ignore[reportUnknownArgumentType, reportUnknownVariableType]

    def state_file(self, suffix: str) -> str:
        """This session's own file. The id comes from outside, so only its plain characters are used."""
        name = "".join(char for char in self.session if char.isascii() and (char.isalnum() or char == "-"))
        return os.path.join(self.root or "", ".wikimem", "agents", "sessions", f"{self.host}-{name[-80:]}.{suffix}")

    def answer(self, *, context: str = "", notice: str = "", block: str = "") -> dict[str, object]:
        """`context` is for the model and `notice` for the person. `block` stops a prompt, or a stop."""
        answer: dict[str, object]
        if self.host != "cursor":
            output = {"hookEventName": self.name, "additionalContext": context} if context else None
            answer = {"hookSpecificOutput": output, "systemMessage": notice, "decision": block and "block"}
            answer["reason"] = block
        else:
            answer = {
                "additional_context": context,
                "followup_message" if self.event == "stop" else "user_message": block,
            }
        answer = {key: value for key, value in answer.items() if value}
        return answer | {"continue": not block} if (self.host, self.event) == ("cursor", "prompt") else answer


def read_call(arguments: list[str], data: bytes) -> HookCall:
    host, options = arguments[0] if arguments else "", dict(zip(arguments[1::2], arguments[2::2], strict=False))
    part, _, parts = options.pop("--part", "1/1").partition("/")
    workspace = options.pop("--workspace", "")
    numbered = part.isdecimal() and parts.isdecimal() and 0 < int(part) <= int(parts)
    if host not in EVENTS or options or len(arguments) % 2 == 0 or not numbered:
        raise BadCall(_USAGE)
    try:
        payload: dict[str, object] = {**json.loads(data.decode("utf-8-sig", "replace"))}
    except (ValueError, TypeError, RecursionError):
        raise BadCall(_USAGE) from None
    if host == "claude" and "cursor_version" in payload:  # Cursor also runs the hooks in Claude Code's settings.
        call = HookCall("cursor", payload, workspace, 1, 1)
        if part != "1" or _cursor_has_own_hooks(call):
            call.event = None
        return call
    return HookCall(host, payload, workspace, int(part), int(parts))


def find_root(start: str, workspace: str = "") -> str | None:
    """The nearest workspace at or above `start`. With `workspace`, the one at that path from such a folder."""
    for folder in _upwards(start):
        root = os.path.realpath(os.path.join(folder, workspace)) if workspace else folder
        if os.path.isfile(os.path.join(root, "wikimem.yaml")):
            return root
    return None


def _upwards(start: str) -> list[str]:
    folders = [os.path.realpath(start)]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _cursor_has_own_hooks(call: HookCall) -> bool:
    """Cursor reads its hooks from the project's root, which is where it runs them."""
    try:
        with open(os.path.join(call.cwd or os.getcwd(), ".cursor", "hooks.json"), "rb") as file:
            return b"wikimem hook cursor" in file.read()
    except OSError:
        return False
