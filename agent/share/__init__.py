"""Team sharing: each author's notes go to a folder on the team's git server, and the teammates' come back."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ...config.errors import WikimemError
from ...mirror.state import outbox
from ...mirror.workspace import Workspace

if TYPE_CHECKING:
    from .delivery import Delivery


def enqueue(workspace: Workspace, path: Path) -> None:
    """Note that `path` waits to be shared. It never fails: a delivery finds every changed file by itself."""
    if workspace.settings.share:
        with suppress(OSError, WikimemError):
            outbox.add(workspace, str(workspace.root / path))


def deliver(workspace: Workspace, *, dry_run: bool = False, interactive: bool = False) -> "Delivery":
    """Send this machine's new entries and fetch the teammates'. Without consent it raises, and asks no server."""
    from .delivery import exchange

    return exchange(workspace, dry_run=dry_run, interactive=interactive)


def deliver_if_agreed(workspace: Workspace) -> None:
    """For the scheduler, to which a machine that does not share is no failure."""
    if workspace.settings.share:
        from . import consent

        if consent.is_given(consent.destination(workspace)):
            deliver(workspace)
