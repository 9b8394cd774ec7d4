import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from ...agent.brief.compose import compose, for_the_user
from ...agent.copies import refresh_in_background
from ...agent.hooks import gate, session
from ...agent.share.background import share_soon
from ...mirror import sync
from ...mirror.state.warned import note_heard, warnings_for
from ...mirror.workspace import open_workspace
from ..output import out, progress, say
from ..params import examples
from ..reports import out_warnings


@click.command(epilog=examples("wikimem brief", "wikimem brief --offline | less"))
@click.option("--offline", is_flag=True, help="Do not ask the wiki.")
@click.option("--start", is_flag=True, help="Count this as an agent's start, for a host without hooks.")
def brief(offline: bool, start: bool) -> None:
    """Print what an agent is given at a start.

    Runs the check first, as the start hook does. Exits 1 if the gate would stop a prompt.
    """
    workspace = open_workspace()
    with progress() as show:
        report = sync.check(workspace, offline=offline, progress=show)
    seen = session.last_seen(workspace, "brief" if start else None)
    warnings = warnings_for(workspace, report, "start")
    message = compose(workspace, report, seen, standing=Path.cwd().resolve(), heard=warnings)
    out(message.text)
    with redirect_stdout(sys.stderr):
        out_warnings(for_the_user(warnings))
    if start and not offline:
        share_soon(workspace)
        refresh_in_background(workspace)
    if start:
        session.note_start(workspace, "brief", message.seen)
        note_heard(workspace, warnings, "start")
    if gate.stops(workspace, report):
        say(("Blocked", "red"), f" by {', '.join(file.name for file in report.files if file.blocked)}.")
        sys.exit(1)
