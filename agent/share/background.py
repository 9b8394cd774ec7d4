"""Shares after a write and at a start, in a process of its own, so that nothing waits for the network."""

from contextlib import ExitStack, suppress

from ...config.errors import WikimemError
from ...memory.disk import locked
from ...mirror import background
from ...mirror.workspace import Workspace, open_workspace


def share_soon(workspace: Workspace) -> None:
    """Start a delivery if a person has agreed to sharing. A failure shows in the outbox, and never here."""
    if workspace.settings.share:
        from . import consent

        with suppress(OSError, WikimemError):
            if consent.is_given(consent.destination(workspace)):
                background.start(workspace, __name__)


def _deliver_in_turn(workspace: Workspace) -> None:
    """One delivery runs and one waits. A third ends at once, since the waiting one will take its notes along."""
    from .delivery import deliver_if_agreed

    folder = workspace.make_state() / "share"
    with ExitStack() as running:
        with locked(folder / "waiting.lock", wait=0):
            running.enter_context(locked(folder / "running.lock", wait=600))
        deliver_if_agreed(workspace.reopened())


if __name__ == "__main__":
    with suppress(OSError, WikimemError):
        _deliver_in_turn(open_workspace())
