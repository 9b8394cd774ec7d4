"""The checks of `doctor` on the agent hosts. A host skips an unapproved hook silently, so these report it."""

import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import timedelta
from itertools import product
from pathlib import Path

from ...config.durations import brief_age
from ...config.errors import WikimemError, command
from ...mirror.actions.doctor import Diagnosis
from ...mirror.workspace import Workspace
from ..hosts import HOSTS, Host, shell
from ..hosts.connect import folders, ignored_folders, is_connected, obstacles, own_commands, read
from ..hosts.entries import needs_tool_hook, parts_needed
from .session import last_run


def diagnose_hosts(workspace: Workspace) -> Iterator[Diagnosis]:
    found = [
        item for host in HOSTS.values() for folder in folders(workspace) for item in _host(workspace, folder, host)
    ]
    yield from found
    for host in HOSTS.values():
        if not any(item.subject == f"agent {host.name}" for item in found):
            yield from _guest(workspace, host)
    if not found:
        message = "None is connected, so nothing checks the memory at a start."
        yield Diagnosis("warn", "agent", message, f"{command('connect', 'HOST')}, with one of: {', '.join(HOSTS)}")


def _guest(workspace: Workspace, host: Host) -> Iterator[Diagnosis]:
    """Report a host that is not connected, but has run the hooks of one that is."""
    other = HOSTS.get(host.runs_hooks_of)
    ran = max(last_run(workspace, host.name, event) or 0 for event in ("start", "prompt"))
    if ran and other and any(is_connected(folder, other) for folder in folders(workspace)):
        message = f"{host.title} is not connected, but last ran the hooks of {other.title} {_ago(ran)}."
        yield Diagnosis("ok", f"agent {host.name}", message)


def _ago(at: float) -> str:
    return f"{brief_age(timedelta(seconds=time.time() - at))} ago"


def _host(workspace: Workspace, folder: Path, host: Host) -> Iterator[Diagnosis]:
    subject, again = f"agent {host.name}", command("connect", host.name)
    if not host.hooks:
        if is_connected(folder, host):
            yield Diagnosis("ok", subject, "AGENTS.md asks the agent to run `wikimem brief`. Nothing enforces it.")
        return
    try:
        commands = own_commands(workspace, folder, host)
        readable = read(folder, host.ignore_file) or "" if host.ignore_file else ""
        settings = read(folder, host.hooks) or ""
    except WikimemError as error:
        yield Diagnosis("warn", subject, error.problem, error.fix)
        return
    if not commands:
        return
    runs = {event: last_run(workspace, host.name, event) for event in ("start", "prompt")}
    if never := [event for event, at in runs.items() if at is None]:
        which = "Its hook" if len(never) == len(runs) else f"Its {never[0]} hook"
        fix = " ".join([f"Start {host.title} in {folder}, and send a prompt.", *host.approvals[:1]])
        yield Diagnosis("warn", subject, f"{which} has never run on this machine.", fix)
    else:
        yield Diagnosis("ok", subject, f"Its hook last ran {_ago(max(filter(None, runs.values())))}.")
    if host.plugin and not (folder / host.plugin).is_file():
        yield Diagnosis("fail", subject, f"{host.plugin} is missing, so no hook runs.", again)
    if sys.platform == "win32" and shell.needs_posix(commands.get("prompt", ()), settings):
        yield Diagnosis("warn", subject, "Its hook lines are a syntax error in Windows PowerShell.", again)
    if lacking := [event for event in ("start", "prompt") if event not in commands]:
        yield Diagnosis("fail", subject, f"{host.hooks} lacks the {' and '.join(lacking)} hook.", again)
    yield from (Diagnosis("warn", subject, problem, again) for problem in _outgrown(workspace, host, commands))
    if host.ignore_file and ignored_folders(folder, [workspace]) and "wikimem connect" not in readable:
        yield Diagnosis("warn", subject, "Its tools refuse the memory files that git ignores.", again)
    yield from (Diagnosis("warn", subject, *obstacle) for obstacle in obstacles(workspace, folder, host))


def outgrown_hooks(workspace: Workspace) -> list[tuple[str, str]]:
    """Return a problem and its fix for each way in which the settings need more than a connected host's hooks do."""
    found: list[tuple[str, str]] = []
    for host, folder in product(HOSTS.values(), folders(workspace)):
        with suppress(WikimemError):  # `doctor` reports it.
            problems = _outgrown(workspace, host, own_commands(workspace, folder, host))
            found += [(f"{host.title}: {problem}", command("connect", host.name)) for problem in problems]
    return found


def _outgrown(workspace: Workspace, host: Host, commands: Mapping[str, Sequence[str]]) -> Iterator[str]:
    if 0 < len(commands.get("start", ())) < parts_needed(host, workspace.settings.budget):
        yield "The budget has grown past what its start hooks can carry."
    if commands and "tool" in host.events.values() and "tool" not in commands and needs_tool_hook(workspace.settings):
        yield "It lacks the tool hook, so on-demand files are only named."
