"""The offline copy of a new workspace: begun while the person waits, and finished in the background."""

from collections.abc import Callable

from ..config.refs import EVERYTHING, SourceSpec
from ..mirror import background
from ..mirror.offline import consent
from ..mirror.offline.refresh import Outcome
from ..mirror.offline.store import searched
from ..mirror.report import Notice
from ..mirror.workspace import Workspace
from . import copies

_SECONDS = 15
_GOES_ON = "its offline copy is being made in the background. To wait for it, run: wikimem pull"


def begin_copy(
    workspace: Workspace, agree: Callable[[SourceSpec], bool], progress: Callable[[str, int, int], None]
) -> list[Outcome]:
    """Copy for a few seconds, if the person agrees where that is needed, and leave the rest to another process."""
    sources = searched(workspace)
    for source in sources:
        if consent.is_needed(source) and agree(source):
            consent.give(source)
    # Only listing a part of a large hosted wiki can take minutes.
    if any(
        s.kind not in ("folder", "git") and EVERYTHING not in s.search and not consent.is_needed(s) for s in sources
    ):
        outcomes = [Outcome(source.name) for source in sources]
        unfinished = [source.name for source in sources]
    else:
        outcomes = copies.refresh(workspace, progress=progress, seconds=_SECONDS)
        unfinished = [outcome.source for outcome in outcomes if outcome.waiting and not outcome.error]
    if unfinished:
        background.start(workspace, copies.__name__)
    return [
        outcome._replace(postponed=Notice(f"{outcome.source}: {_GOES_ON}")) if outcome.source in unfinished else outcome
        for outcome in outcomes
    ]
