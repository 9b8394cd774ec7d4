"""The values that go into the planner and come out of it."""

from typing import TYPE_CHECKING, NamedTuple

from ...config.settings import FileSpec
from ...memory.header import BaseRef, Document
from ..state.model import Part
from .base import Evidence, hashes
from .disk_file import DiskFile
from .owners import Owner

if TYPE_CHECKING:
    from ..merge import Merge


class Plan(NamedTuple):
    body: str
    """The body to have. While there is a conflict, the one that is there."""
    marks: tuple[BaseRef, ...] = ()
    """The base to record with that body."""
    base: tuple[BaseRef, ...] = ()
    """The base that the present body grew from."""
    wiki: tuple[BaseRef, ...] = ()
    """The newest text of each part, held ones included."""
    merge: "Merge | None" = None
    held: tuple[str, ...] = ()
    """Why a change waits for a person."""
    doubted: tuple[str, ...] = ()
    """References whose text in the file may be older or newer than the record's."""
    edited: bool = False
    undone: bool = False
    """The body lacks changes that its base has, because git took them out."""
    ends_proposal: bool = False
    """The wiki's change comes after the file's proposal was merged or closed."""
    notes: tuple[str, ...] = ()
    """What to tell a person when the plan is applied."""
    next_marks: tuple[BaseRef, ...] = ()
    """While `undone` is a conflict, the base that a pull moves to once it is settled."""

    @property
    def conflict(self) -> bool:
        return bool(self.merge and self.merge.conflicts)


class FileState(NamedTuple):
    """A file, and all that is known about it."""

    spec: FileSpec
    found: DiskFile
    document: Document
    """The one that was found or, where git left markers, its two sides merged."""
    parts: tuple[Part, ...]
    evidence: Evidence
    plan: Plan
    owner: Owner
    git_merge: "Merge | None" = None

    @property
    def contested(self) -> "Merge | None":
        """The merge that waits for a person: git's first, then the wiki's."""
        return next((merge for merge in (self.git_merge, self.plan.merge) if merge and merge.conflicts), None)

    @property
    def behind(self) -> bool:
        plan = self.plan
        return plan.undone or hashes(plan.wiki if self.spec.mode == "digest" else plan.marks) != hashes(plan.base)
