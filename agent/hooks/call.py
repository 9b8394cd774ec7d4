"""Parse a hook's arguments and input into a call that looks the same for every host."""

import json
import os

from ..hosts import HOSTS, Host, JsonObject

_NAMES = [name for name, host in HOSTS.items() if host.hooks]
_USAGE = f"Usage: wikimem hook {'|'.join(_NAMES)} [--workspace DIR] [--part N/M], with the host's JSON as input."


class BadCall(Exception):
    """The arguments or the input are not what a host sends."""


class HookCall:
    def __init__(self, host: Host, payload: JsonObject, workspace: str, part: int, parts: int) -> None:
        self.payload, self.part, self.parts = host.translated(payload), part, parts
        self.host = host
        self.name = self.text("hook_event_name")
        self.event = host.events.get(self.name)
        self.session = self.text("session_id")
        self.cwd = self.text("cwd")
        # The agent may have changed folder since it started, even into another project.
        started_in = os.environ.get(host.folder_variable, "")
        known = [folder for folder in (started_in, self.cwd, os.curdir, *self._roots()) if folder]
        self.root = next(filter(None, (find_root(folder, workspace) for folder in known)), None)
        inner = find_root(self.cwd) if self.root and self.cwd.startswith(self.root + os.sep) else None
        if inner and inner.startswith(f"{self.root}{os.sep}") and _is_heir(inner):
            self.root = inner

    def text(self, key: str) -> str:
        value = self.payload.get(key)
        return value if isinstance(value, str) else ""

    def _roots(self) -> list[str]:
        roots = self.payload.get("workspace_roots")
        return [str(root) for root in roots] if isinstance(roots, list) else []  # pyright: ignore[reportUnknownArgumentType, reportUnknownVariableType]

    def is_connected(self, *, upwards: bool) -> bool:
        """Return whether the project's settings for this host run wikimem. Those in the home folder do not count."""
        folders = [os.path.realpath(folder) for folder in (os.curdir, *self._roots())]
        for folder in {*folders, *(_upwards(os.curdir) if upwards else ())} - {
            os.path.realpath(os.path.expanduser("~"))
        }:
            try:
                with open(os.path.join(folder, self.host.hooks), "rb") as file:
                    if f"wikimem hook {self.host.name}".encode() in file.read():
                        return True
            except OSError:
                continue
        return False

    def state_file(self, suffix: str) -> str:
        """Return the path of a state file of this session. The id is untrusted, so only plain characters are kept."""
        name = "".join(char for char in self.session if char.isascii() and (char.isalnum() or char == "-"))
        file = f"{self.host.name}-{name[-80:]}.{suffix}"
        return os.path.join(self.root or "", ".wikimem", "agents", "sessions", file)

    def answer(self, *, context: str = "", notice: str = "", block: str = "") -> JsonObject:
        """`context` is for the model and `notice` for the person. `block` is the reason to refuse a prompt or stop."""
        return self.host.answer(self.name, context, notice, block) if self.event else {}

    def was_compacted(self, offset: int) -> bool:
        return self.host.was_compacted(self.text("transcript_path"), offset)


def read_call(arguments: list[str], data: bytes) -> HookCall:
    name, options = arguments[0] if arguments else "", dict(zip(arguments[1::2], arguments[2::2], strict=False))
    part, _, parts = options.pop("--part", "1/1").partition("/")
    workspace = options.pop("--workspace", "")
    numbered = part.isdecimal() and parts.isdecimal() and 0 < int(part) <= int(parts)
    if name not in _NAMES or options or len(arguments) % 2 == 0 or not numbered:
        raise BadCall(_USAGE)
    try:
        payload: JsonObject = {**json.loads(data.decode("utf-8-sig", "replace"))}
    except (ValueError, TypeError, RecursionError):
        raise BadCall(_USAGE) from None
    if host := next((host for host in HOSTS.values() if host.runs_hooks_of == name and host.has_sent(payload)), None):
        call = HookCall(host, payload, workspace, 1, 1)
        if part != "1" or call.is_connected(upwards=False):  # Answer once, however many hooks it has found.
            call.event = None
        return call
    return HookCall(HOSTS[name], payload, workspace, int(part), int(parts))


def find_root(start: str, workspace: str = "") -> str | None:
    """Return the nearest workspace at or above `start`. With `workspace`, look at that path from each folder."""
    for folder in _upwards(start):
        root = os.path.realpath(os.path.join(folder, workspace)) if workspace else folder
        if os.path.isfile(os.path.join(root, "wikimem.yaml")):
            return root
    return None


def _is_heir(root: str) -> bool:
    """Return whether a workspace has `extends`, without the cost of reading YAML."""
    try:
        with open(os.path.join(root, "wikimem.yaml"), encoding="utf-8-sig", errors="replace") as file:
            return any(line.partition(":")[0].strip("\"' ").lower() == "extends" for line in file)
    except OSError:
        return False


def _upwards(start: str) -> list[str]:
    folders = [os.path.realpath(start)]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders
