"""A base is a list of marks, one per part. These functions find its text and its newest form."""

from collections.abc import Sequence
from typing import Protocol

from ...config.text import text_hash
from ...memory.header import BaseRef, Document
from ..state.parts import Part
from ..state.records import Base


class Evidence(Protocol):
    """What is known of one file's earlier life. Some answers are costly, so they are only asked for when needed."""

    def text(self, mark: BaseRef) -> str | None: ...

    def bases(self) -> Sequence[Base]:
        """In the order in which the file last had them, which after a branch switch is not the wiki's order."""
        ...

    def committed_before(self, mark: BaseRef, other: BaseRef) -> bool:
        """Whether the branch that is checked out has had both texts as a base, and the one first."""
        ...

    def before_commit_of(self, body: str) -> Sequence[tuple[BaseRef, ...]] | None:
        """The bases that were committed before this body was. None if it never was."""
        ...

    def documents(self) -> Sequence[Document]:
        """Its latest versions that had a text and a base, oldest first."""
        ...

    def bases_of(self, body: str) -> Sequence[tuple[BaseRef, ...]]:
        """The bases that its latest versions with this very body had on this machine."""
        ...

    def last_body(self) -> Document | None:
        """The last version that had any text."""
        ...


def hashes(marks: Sequence[BaseRef]) -> list[str]:
    return [mark.hash for mark in marks]


def joined(marks: Sequence[BaseRef], evidence: Evidence) -> str | None:
    """The parts' texts as one body. None if one of them is nowhere to be found."""
    texts = [evidence.text(mark) for mark in marks]
    return None if None in texts else "\n".join(text or "" for text in texts)


def joined_hash(marks: Sequence[BaseRef], evidence: Evidence) -> str | None:
    if len(marks) == 1:
        return marks[0].hash
    text = joined(marks, evidence)
    return None if text is None else text_hash(text)


def target_revisions(
    parts: Sequence[Part], have: Sequence[BaseRef], evidence: Evidence
) -> tuple[tuple[BaseRef, ...], tuple[str, ...]]:
    """The newest text of each part, be it the record's or the file's own, and the references that are in doubt."""
    by_ref = {mark.ref: mark for mark in have}
    marks: list[BaseRef] = []
    doubted: list[str] = []
    for part in parts:
        own, theirs = by_ref.get(str(part.ref)), part.mark
        keep = own and (
            not theirs
            or own.hash == theirs.hash
            or (own.revision == theirs.revision and own.converter > theirs.converter)
        )
        if own and theirs and not keep:
            follows = part.follows(own)
            keep = not follows
            if follows is None and not evidence.committed_before(theirs, own):
                doubted.append(own.ref)
        if mark := own if keep else theirs:
            marks.append(mark)
    if len(marks) < len(parts) and by_ref.keys() - {str(part.ref) for part in parts}:
        return tuple(have), ()  # Relinked to a page that has not answered yet: the old text is better than none.
    return tuple(marks), tuple(doubted)
