"""While git is in the middle of a rebase or the like, a change to a file would stop it. Pulls then wait."""

import os
from contextlib import suppress
from typing import NamedTuple

from ...config.errors import Fix, command
from ..plan.base import hashes
from ..plan.model import FileState
from ..report import Finding
from ..workspace import Workspace

_MARKERS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
    "BISECT_LOG": "bisect",
}


class Operation(NamedTuple):
    name: str
    moved_at: float
    """When git last took a step in it."""


def under_way(workspace: Workspace) -> Operation | None:
    if checkout := workspace.checkout:
        for marker, name in _MARKERS.items():
            with suppress(OSError):
                return Operation(name, os.stat(f"{checkout.git_dir}/{marker}").st_mtime)  # A Path each is slow.
    return None


def waited_for(workspace: Workspace, state: FileState) -> Operation | None:
    """Return the operation that keeps a pull from the file.

    A file that git ignores does not wait, nor one that a merge has left alone. Nor does one of which git is merging two
    pulls: that needs mending.
    """
    checkout, operation = workspace.checkout, under_way(workspace)
    parents = [parent for step in state.evidence.steps if not step.is_committed for parent in step.parents]
    is_merging = len({tuple(hashes(parent.header.stamp.parts)) for parent in parents}) > 1
    if not (checkout and operation) or state.found.sides or is_merging:
        return None
    if checkout.git("check-ignore", "--", str(state.found.path)) or checkout.sides(state.found.path):
        return None
    if operation.name == "merge" and not checkout.git("diff-index", "--cached", "HEAD", "--", str(state.found.path)):
        return None
    return operation


def postponed(finding: Finding, operation: Operation, state: FileState, now: float) -> Finding:
    """Return a finding that a pull would cure as a warning, until the operation has rested for `max_age`."""
    end = operation.moved_at + state.spec.max_age.total_seconds()
    return finding._replace(
        message=f"{finding.message} It is not pulled during git's {operation.name}.",
        fix=Fix(f"Finish or abort the {operation.name} first, then: {command('pull')}"),
        can_block=now > end,
        since=end,
    )
