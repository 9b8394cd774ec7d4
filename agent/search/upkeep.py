"""Bring the index up to date ahead of a search: after a copy was refreshed, or for the prompt hook."""

import time
from collections.abc import Callable
from contextlib import suppress

from ...config.errors import WikimemError
from ...memory.disk import Busy, locked
from ...mirror import background
from ...mirror.sync import Examination
from ...mirror.workspace import Workspace, open_workspace
from .corpus import Corpus
from .index import Index, ignore, with_index

_TURN = 2
"""Seconds for which the index is worked on at a time. In between, other processes can lock it."""


def update_index(workspace: Workspace, progress: Callable[[str, int, int], None] = ignore) -> None:
    """Index all that is new, however long it takes. Does nothing unless a source has `search`, or `suggest` is on."""
    if workspace.settings.suggest or any(source.search for source in workspace.settings.sources.values()):
        while not _work_on(workspace, wait=180, progress=progress):
            time.sleep(0.03)


def update_index_briefly(workspace: Workspace, if_current: Callable[[], Examination | None] = ignore) -> bool:
    """Return whether the index is current after a few seconds. If not, the rest is done in the background.

    `if_current` returns what the caller has read of the workspace, unless that has changed since. It is called with
    the index locked, so that an older reading never replaces a newer one.
    """
    with suppress(Busy):
        if _work_on(workspace, wait=0.5, if_current=if_current):
            return True
    background.start(workspace, __name__)
    return False


def suggestion_mode(workspace: Workspace) -> str:
    """Return what prompts get from the wiki: `sections`, `titles`, or an empty string for nothing."""
    mode = workspace.settings.suggest or ""
    return "titles" if mode and workspace.settings.defaults.review else mode


def _work_on(
    workspace: Workspace,
    *,
    wait: float,
    progress: Callable[[str, int, int], None] = ignore,
    if_current: Callable[[], Examination | None] = ignore,
) -> bool:
    def work(index: Index) -> bool:
        examined = if_current()
        corpus = Corpus(workspace if examined else workspace.reopened(), examined)
        # An index in memory is lost with its connection, so there is nothing to prepare.
        is_done = not index.is_stored or index.update(corpus, seconds=_TURN, tell=ignore, progress=progress)
        if is_done:
            index.set_quotable(corpus.quotable())
        return is_done

    return with_index(workspace, work, wait=wait)


if __name__ == "__main__":
    with suppress(WikimemError):
        here = open_workspace()
        with locked(here.make_state() / "indexing.lock", wait=0):
            update_index(here)
