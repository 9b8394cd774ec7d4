"""Connecting an agent host, as `wikimem connect` does."""

import shutil
from functools import partial
from pathlib import Path

from ...agent.hosts import HOSTS, Host
from ...agent.hosts.connect import apply, is_connected, plan, start_folder
from ...mirror.workspace import Workspace
from ..base_app import BaseApp
from ..screens.dialogs import Choose, TextDialog
from ..widgets.table import Column, Row
from ..wording import Piece

_COLUMNS = (Column("Agent"), Column("wikimem is added to", 12), Column(""))


def _seen(workspace: Workspace, host: Host) -> str:
    """Return what shows that the host is used here, if anything."""
    folder = start_folder(workspace, host)
    if is_connected(folder, host):
        return "connected"
    sign = Path(host.hooks).parent if host.hooks else Path("AGENTS.md")
    return "used here" if (folder / sign).exists() else "installed" if shutil.which(host.name) else ""


async def choose_and_connect(app: BaseApp) -> list[Piece]:
    """Return what was written and what is left to do, or nothing if no host was chosen."""
    workspace = app.workspace
    seen = await app.jobs.run(lambda: {name: _seen(workspace, host) for name, host in HOSTS.items()})
    rows = [
        Row(
            name,
            (
                host.title,
                (host.hooks or "AGENTS.md", "dim"),
                (seen[name] or "not seen", "good" if seen[name] else "dim"),
            ),
        )
        for name, host in HOSTS.items()
    ]
    likeliest = min(seen, key=lambda name: (not seen[name], seen[name] == "installed"))
    question = Choose("Connect an agent, to give it the memory", _COLUMNS, rows, likeliest, go="Connect")
    if not (name := await app.push_screen_wait(question)):
        return []
    host = HOSTS[name]
    connection = await app.jobs.run(partial(plan, workspace, host))
    await app.jobs.run(partial(apply, connection))
    pieces: list[Piece] = [(f"✓ Connected {host.title}.", "good")]
    if paths := [edit.path for edit in connection.edits]:
        pieces.append(f" Commit {', '.join(paths)}.")
    pieces += [(f"\n! {note}", "warn") for note in connection.notes]
    pieces.append(f"\n\nStart it in {connection.folder}.")
    pieces += [" Each person must also do this:"] * bool(host.approvals)
    return [*pieces, *(f"\n- {approval}" for approval in host.approvals)]


async def connect(app: BaseApp) -> None:
    if done := await choose_and_connect(app):
        await app.push_screen_wait(TextDialog("Connected", done))
