"""Keep the offline copies current: at a pull, from the scheduler, and in the background at a start."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from ..config.errors import WikimemError, command
from ..config.refs import SourceSpec
from ..mirror.workspace import Workspace, open_workspace

if TYPE_CHECKING:
    from ..mirror.offline.refresh import Outcome

_SCHEDULED_SECONDS = 480
"""How long one run of the scheduler reads pages. The next run goes on from there."""


def refresh(
    workspace: Workspace,
    *,
    agree: Callable[[SourceSpec], bool] = lambda _: False,
    progress: Callable[[str, int, int], None] = lambda _source, _done, _total: None,
    seconds: float = float("inf"),
    wait: float = 0,
) -> "list[Outcome]":
    """Refresh the copy of each source that has `search`, and then the maps and the search index.

    `progress` gets what is being done, and the pages done and due. See `refresh_copy` for the other arguments.
    """
    chosen = [source for source in workspace.settings.sources.values() if source.search]
    if not chosen:
        return []
    from ..mirror.actions.maps import update_maps
    from ..mirror.offline.refresh import refresh_copy
    from .search.upkeep import update_index, update_index_briefly

    each = seconds / len(chosen)
    outcomes = [
        refresh_copy(
            workspace, s, agree=agree, progress=partial(progress, f"Copying {s.name}"), seconds=each, wait=wait
        )
        for s in chosen
    ]
    update_maps(workspace)
    if seconds == float("inf"):
        update_index(workspace, progress)
    else:
        update_index_briefly(workspace)
    return outcomes


def refresh_on_schedule(workspace: Workspace) -> None:
    for outcome in refresh(workspace, seconds=_SCHEDULED_SECONDS):
        if outcome.error:
            raise WikimemError(outcome.error.message, fix=outcome.error.fix or command("doctor"))


def refresh_in_background(workspace: Workspace) -> None:
    """Start a refresh if `pull_every` has passed since the last attempt, or `search` has changed."""
    searched = [source for source in workspace.settings.sources.values() if source.search]
    if not searched:
        return
    from ..mirror.offline.store import uses

    every = workspace.settings.defaults.pull_every.total_seconds()
    recent = {name: use.scopes for name, use in uses(workspace).items() if 0 <= time.time() - use.tried_at < every}
    if any(recent.get(source.name) != source.search for source in searched):
        from ..mirror import background

        background.start(workspace, __name__)


if __name__ == "__main__":
    with suppress(WikimemError):
        refresh(open_workspace())
