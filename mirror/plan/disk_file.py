"""A memory file as it was found. It is read before the wiki is asked, so it needs none of the planner's modules."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...config.errors import WikimemError
from ...memory.header import Document

if TYPE_CHECKING:
    from .git_conflict import Sides


class DiskFile(NamedTuple):
    """A file as it is on the disk."""

    path: Path
    raw: bytes | None = None
    """None if it is absent, or could not be read at all."""
    document: Document = Document()
    error: WikimemError | None = None
    sides: "Sides | None" = None
    """Set if git left its markers in the file."""
