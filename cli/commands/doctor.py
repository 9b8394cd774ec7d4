import sys

import click

from ...agent.diagnose_path import diagnose_path
from ...agent.hooks.diagnosis import diagnose_hosts
from ...agent.share.diagnosis import diagnose_sharing
from ...mirror.actions.diagnose_copies import diagnose_copies
from ...mirror.actions.diagnose_settings import diagnose_settings
from ...mirror.actions.doctor import diagnose
from ...mirror.scheduler.diagnosis import diagnose_scheduler
from ...mirror.workspace import open_workspace
from ..output import out
from ..params import examples

_EXAMINATIONS = (
    diagnose,
    diagnose_copies,
    diagnose_hosts,
    diagnose_path,
    diagnose_scheduler,
    diagnose_sharing,
    diagnose_settings,
)
_STYLES = {"ok": "green", "off": "dim", "warn": "yellow", "fail": "red"}


@click.command(epilog=examples("wikimem doctor"))
def doctor() -> None:
    """Find out why something does not work.

    Tries the settings, this machine's state and each source. Changes no memory file, and exits 1 if anything fails.
    """
    workspace = open_workspace()
    failed = False
    for examine in _EXAMINATIONS:
        for level, subject, message, fix in examine(workspace):
            out((f"{level:<5}", _STYLES[level]), (subject, "bold"), ": ", message)
            if fix:
                out(("     fix: ", "dim"), fix)
            failed |= level == "fail"
    sys.exit(int(failed))
