"""Team sharing: each author's notes go to a folder on the team's git server, and the teammates' come back."""

from contextlib import suppress
from pathlib import Path

from ...config.errors import WikimemError
from ...mirror import outbox
from ...mirror.workspace import Workspace


def enqueue(workspace: Workspace, path: Path) -> None:
    """Note that `path` waits to be shared. It never fails: a delivery finds every changed file by itself."""
    if workspace.settings.share:
        with suppress(OSError, WikimemError):
            outbox.add(workspace, str(workspace.root / path))
