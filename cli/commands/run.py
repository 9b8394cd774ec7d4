import os
import shutil
import signal
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import NoReturn

import click

from ...agent.copies import refresh_in_background
from ...agent.hooks import gate
from ...config.errors import WikimemError
from ...mirror import sync
from ...mirror.workspace import open_workspace
from .. import reports
from ..output import progress, say
from ..params import examples, parse_seconds, parsed_by
from ..screen import has_screen, open_app


class _NoProgram(WikimemError):
    exit_code = 127  # As in a shell.


@click.command(
    context_settings={"allow_interspersed_args": False},
    epilog=examples("wikimem run -- claude", "wikimem run --timeout 30 -- codex exec 'fix the build'"),
)
@click.option("--offline", is_flag=True, help="Do not ask the wiki.")
@click.option("--timeout", metavar="S", default="10", callback=parsed_by(parse_seconds), help="Seconds to check (10).")
@click.argument("command", metavar="-- CMD...", nargs=-1, required=True, type=click.UNPROCESSED)
def run(command: tuple[str, ...], offline: bool, timeout: float) -> None:
    """Check, then start the agent.

    CMD takes this process's place, so signals, the terminal and the exit code are its own. If the memory is blocked,
    a terminal shows the review queue, and CMD starts once nothing blocks. Without a terminal, it exits 1.
    With `on_stale: warn` or WIKIMEM_ON_STALE=warn, it prints what is stale and starts CMD.
    """
    workspace = open_workspace()
    if not (program := shutil.which(command[0])):
        raise _NoProgram(f"{command[0]!r} is not a program that can be run.", fix="Check its spelling and PATH.")
    with progress() as show:
        report = sync.check(workspace, offline=offline, timeout=timeout, progress=show)
    if not offline:
        refresh_in_background(workspace)
    with redirect_stdout(sys.stderr):  # Standard output belongs to the command.
        reports.out_changes(report)
    if not gate.stops(workspace, report):
        with redirect_stdout(sys.stderr):
            reports.out_findings(report.files, warnings=False)
        reports.say_notes(report)
        if not report.ok:
            say(gate.notice(workspace, report))
        _become(program, command)
    if has_screen():
        if open_app(workspace, report, command=command):
            _become(program, command)
        report = sync.status(workspace.reopened())
    with redirect_stdout(sys.stderr):
        reports.out_check(workspace, report)
    say(f"{command[0]} was not started." + ("" if report.ok else " To start it anyway, first run: wikimem allow"))
    sys.exit(1)


def _become(program: str, command: Sequence[str]) -> NoReturn:
    if sys.platform == "win32":  # Its exec returns to the shell at once, so stay and pass the exit code on.
        import subprocess

        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call([program, *command[1:]]))
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and the command would inherit that.
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execv(program, list(command))
    except OSError as error:
        raise _NoProgram(f"{program} could not be started: {error.strerror}.", fix="Check its #! line.") from None
