"""Build wikimem's hook and MCP entries, and add them to or remove them from a host's settings text."""

import json
import re
import shlex
from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from ...config import credentials
from ...config.errors import InputError
from ...config.settings import Settings
from . import Host, JsonObject, jsonc, shell

_PREFACE = 14_000
"""Characters allowed for the brief's own text, and for parts that are not filled to the cap."""
_MAX_PARTS = 24
_GRACE = "mcp_optional_startup_grace_ms = 10000  # For wikimem: the first turn waits for MCP tools.\n"
"""Codex waits 1 s by default, less than the SDK takes to load. `required` would lock out a teammate without wikimem."""


class HostSetup(NamedTuple):
    host: Host
    settings: Settings
    workspace: str
    """The path from the host's folder to the workspace. Empty if wikimem finds it by searching upwards."""
    remember: bool
    others: tuple[str, ...] = ()
    """The like paths of other workspaces that are connected in the same folder. Their entries are left alone."""

    @property
    def arguments(self) -> list[str]:
        return ["--workspace", self.workspace] if self.workspace else []


def parts_needed(host: Host, budget: int) -> int:
    return min(_MAX_PARTS, -(-(budget * 4 + _PREFACE) // host.start_cap)) if host.start_cap else 1


def needs_tool_hook(settings: Settings) -> bool:
    """Return whether the tool hook is needed. It runs after most tool calls, so it is not added otherwise."""
    files = settings.files.values()
    return any(spec.paths or (spec.load == "on-demand" and spec.block_on is not None) for spec in files)


def hooks_for(setup: HostSetup) -> dict[str, JsonObject]:
    """Return the entries by the host's event name. Codex approves an entry by its hash, so avoid changing them."""
    host = setup.host
    wanted: dict[str, JsonObject] = {}
    for name, event in host.events.items():
        if {"stop": setup.remember, "tool": needs_tool_hook(setup.settings)}.get(event, True):
            count = parts_needed(host, setup.settings.budget) if event in ("start", "subagent") else 1
            wanted[name] = host.hook_entry(event, [_command(setup, name, part, count) for part in range(1, count + 1)])
    return wanted


def _command(setup: HostSetup, name: str, part: int, count: int) -> JsonObject:
    host = setup.host
    fallback = host.fallback(name) if part == 1 and host.events[name] in ("start", "prompt") else {}
    words = ["wikimem", "hook", host.name, *setup.arguments, *(["--part", f"{part}/{count}"] if count > 1 else [])]
    lines = shell.lines(words, json.dumps(fallback))
    return {key: getattr(lines, kind) for key, kind in host.shell_lines.items()}


def commands_in(text: str, host: Host, others: Container[str] = ()) -> dict[str, list[str]]:
    """Return wikimem's hook commands in a settings file, by event, but for those of the `others`."""
    found = {event: _commands(jsonc.get(text, ["hooks", name]), host, others) for name, event in host.events.items()}
    return {event: commands for event, commands in found.items() if commands}


def _commands(value: Any, host: Host, others: Container[str]) -> list[str]:
    commands = map(json.loads, re.findall(r'"command": ("(?:[^"\\]|\\.)*")', json.dumps(value)))
    return [it for it in commands if re.search(rf"\bwikimem hook {host.name}\b", it) and way_in(it) not in others]


def way_in(command: str) -> str:
    """Return the path that a command gives as its workspace, which is empty if it gives none."""
    with suppress(ValueError, IndexError):
        words = shlex.split(command)
        return words[words.index("--workspace") + 1]
    return ""


def _server_name(servers: Any, setup: HostSetup) -> str:
    """Return `wikimem`, unless another workspace has that name or this one has had to take another."""
    own = "wikimem-" + (re.sub(r"[^A-Za-z0-9]+", "-", setup.workspace).strip("-") or "top")
    with suppress(LookupError, TypeError):
        if own in servers or way_in(shlex.join(servers["wikimem"]["args"])) in setup.others:
            return own
    return "wikimem"


def with_hooks(text: str, host: Host, wanted: Mapping[str, JsonObject], others: Container[str] = ()) -> str:
    """Replace wikimem's hooks in place, and append new ones: Codex withdraws its approval from a hook that moves."""
    for key, value in host.required_keys.items():
        if wanted and jsonc.get(text, [key]) is None:
            text = jsonc.put(text, [key], value)
    for name in host.events:
        keys: list[str | int] = ["hooks", name]
        entry = wanted.get(name)
        for number in reversed(range(_length(text, keys))):
            group = [*keys, number]
            if not _commands(jsonc.get(text, group), host, others):
                continue
            inner = [[*group, "hooks", n] for n in range(_length(text, [*group, "hooks"]))]
            ours = [hook for hook in inner if _commands(jsonc.get(text, hook), host, others)]
            if len(ours) < len(inner):
                for hook in reversed(ours):
                    text = jsonc.remove(text, hook)
            elif entry:
                text, entry = jsonc.put(text, group, entry), None
            else:
                text = _pruned(jsonc.remove(text, group), keys)
        if entry:
            text = jsonc.put(text, [*keys, _length(text, keys)], entry)
    return text


def _length(text: str, keys: jsonc.Keys) -> int:
    value = jsonc.get(text, keys)
    return len(value) if type(value) is list else 0  # pyright: ignore[reportUnknownArgumentType]


def _pruned(text: str, keys: jsonc.Keys) -> str:
    while keys and jsonc.get(text, keys) in ([], {}):
        text, keys = jsonc.remove(text, keys), keys[:-1]
    return text


def _passed_on(setup: HostSetup) -> list[str]:
    """Return the environment variables that the MCP entry must name: the sources' tokens and `Host.withheld`."""
    names: set[str] = set()
    for source in setup.settings.sources.values() if setup.host.withheld else ():
        with suppress(ValueError):
            url = urlsplit(source.url)
            if url.scheme in ("http", "https") and url.hostname and url.hostname.isascii():
                names.add(credentials.variable(url.hostname))
    return [*sorted(names), *setup.host.withheld]


def with_server(text: str, setup: HostSetup, *, remove: bool) -> str:
    """Set the MCP entry in JSON settings, or remove it. Added keys, such as `trust`, stay."""
    keys = ["mcpServers", _server_name(jsonc.get(text, ["mcpServers"]), setup)]
    if remove:
        return text if jsonc.get(text, keys) is None else _pruned(jsonc.remove(text, keys), keys[:1])
    text = jsonc.put(text, [*keys, "command"], "wikimem")
    folder = ["-C", setup.host.mcp_folder] if setup.host.mcp_folder else []
    text = jsonc.put(text, [*keys, "args"], [*folder, "mcp", *setup.arguments])
    for name in _passed_on(setup):
        if jsonc.get(text, [*keys, "env", name]) is None:
            text = jsonc.put(text, [*keys, "env", name], f"${name}")
    return text


def with_toml_server(text: str, setup: HostSetup, *, remove: bool) -> str:
    """Like `with_server`, for Codex's config.toml."""
    import tomlkit
    from tomlkit.exceptions import TOMLKitError

    try:
        document: Any = tomlkit.parse(text)
        name = _server_name(document.get("mcp_servers"), setup)
        if remove:
            if name not in document.get("mcp_servers", {}):
                return text
            del document["mcp_servers"][name]
            if not document["mcp_servers"]:
                del document["mcp_servers"]
            return _ended(tomlkit.dumps(document).replace(_GRACE, _GRACE if setup.others else ""))  # pyright: ignore[reportUnknownMemberType]
        if "mcp_servers" not in document:
            document["mcp_servers"] = tomlkit.table(is_super_table=True)
        if name not in document["mcp_servers"]:
            document["mcp_servers"][name] = {}
        server = document["mcp_servers"][name]
        variables: Sequence[Any] = list(server.get("env_vars", ()))
        variables = [*variables, *(n for n in _passed_on(setup) if n not in variables)]
        for key, value in (("command", "wikimem"), ("args", ["mcp", *setup.arguments]), ("env_vars", variables)):
            if server.get(key) != value:
                server[key] = value
        return _GRACE * (_GRACE.split()[0] not in document) + tomlkit.dumps(document)  # pyright: ignore[reportUnknownMemberType]
    except (TOMLKitError, TypeError, AttributeError) as error:
        problem = (
            "it is not valid TOML." if isinstance(error, TOMLKitError) else "mcp_servers is not a table of tables."
        )
        raise InputError(
            problem, fix="Mend it, and run the command again.", line=getattr(error, "line", None)
        ) from None


def _ended(text: str) -> str:
    return text.rstrip("\n") + "\n" if text.strip() else ""
