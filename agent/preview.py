"""What an agent would be given now, for a person to read. Nothing counts as delivered, and no memory file changes."""

import sqlite3
from typing import NamedTuple

from ..config.errors import WikimemError, command
from ..mirror import sync
from ..mirror.report import Report
from ..mirror.state.warned import warnings_for
from ..mirror.workspace import Workspace
from .brief.compose import compose
from .brief.parts import split
from .hooks import gate, scoped, session
from .hooks.suggest import needed
from .hooks.update import told_by
from .hosts import HOSTS, Host
from .hosts.connect import is_connected, own_commands, start_folder
from .search.suggestions import message
from .search.upkeep import suggestion_mode, update_index


class Preview(NamedTuple):
    texts: tuple[str, ...]
    """What the agent gets. A host that caps each hook's output gets the brief in several parts."""
    stopped_by: tuple[str, ...]
    """The files for which the gate would stop a prompt, apart from those `to_pull`."""
    to_pull: tuple[str, ...]
    """The files that a start would first bring up to date. Until they are, the texts are not the final ones."""


def connected_hosts(workspace: Workspace) -> list[Host]:
    """Return the hosts that are connected to the workspace, the one that ran last first."""
    hosts = [host for host in HOSTS.values() if is_connected(start_folder(workspace, host), host)]
    return sorted(hosts, key=lambda host: -(session.last_run(workspace, host.name, "prompt") or 0))


def preview(workspace: Workspace, host: Host | None, prompt: str | None = None) -> Preview:
    """Return the brief of a start or, given a prompt, what is added to it as the first of a conversation.

    It goes by what the wiki last said. Without a host that has hooks, the brief is that of `wikimem brief`.
    """
    report = sync.check(workspace, offline=True, pull=False)
    to_pull = tuple(change.name for change in sync.pull(workspace, dry_run=True, offline=True).changes)
    can_stop = gate.stops(workspace, report) and (host is None or bool(host.hooks))
    stopped_by = tuple(file.name for file in report.files if can_stop and file.blocked and file.name not in to_pull)
    if prompt is None:
        texts = _at_a_start(workspace, report, host)
    else:
        texts = [] if stopped_by or (host and not host.hooks) else [_for_prompt(workspace, report, prompt)]
    return Preview(tuple(filter(None, texts)), stopped_by, to_pull)


def _at_a_start(workspace: Workspace, report: Report, host: Host | None) -> list[str]:
    folder, heard = start_folder(workspace, host) if host else workspace.root, warnings_for(workspace, report, "start")
    if not (host and host.hooks):
        seen = session.last_seen(workspace, "brief" if host else None)
        return [compose(workspace, report, seen, standing=folder, heard=heard).text]
    seen, arrive = session.last_seen(workspace, host.name), scoped.arrive_by_themselves(workspace, host)
    brief = compose(workspace, report, seen, standing=folder, arrive=arrive, heard=heard)
    if not host.delivers_at_start:
        return split(brief, host.prompt_cap, 1)
    hooks = own_commands(workspace, folder, host).get("start", ())
    return split(brief, host.start_cap, len(hooks)) if hooks else []


def _for_prompt(workspace: Workspace, report: Report, prompt: str) -> str:
    if not (mode := suggestion_mode(workspace)):
        return ""
    update_index(workspace)
    try:
        return message(needed(str(workspace.root), prompt, told_by(report)), quoting=mode == "sections")
    except (OSError, sqlite3.Error) as error:
        raise WikimemError(f"The search index cannot be read: {error}.", fix=command("doctor")) from None
