"""Team sharing: each author's notes go to a folder on the team's git server, and the teammates' come back."""

from typing import TYPE_CHECKING

from ...mirror.workspace import Workspace

if TYPE_CHECKING:
    from .delivery import Delivery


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
