"""A file's base is the wiki text that it was last in step with: one `BaseRef` for each linked page or section."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from ...config.text import text_hash
from ...memory.header import BaseRef, Document
from ..state.model import Base, Part


class Step(NamedTuple):
    """A version of a file that somebody or git made of its parents, and that wikimem has not rewritten since."""

    result: Document
    parents: tuple[Document, ...]
    is_committed: bool


class Evidence(NamedTuple):
    """What is known of one file's past. It is gathered before planning, and only as far as this file needs it."""

    texts: Mapping[str, str] = MappingProxyType({})
    """Texts of the wiki, by hash."""
    bases: tuple[Base, ...] = ()
    """The bases that its headers have named, in the order in which it last had them. That may not be the wiki's."""
    saved: tuple[Document, ...] = ()
    """Its hand-edited versions in this machine's history, oldest first."""
    committed: tuple[Document, ...] = ()
    """Its versions on the branch that is checked out, newest first."""
    last: Document | None = None
    """Its last version that had a body, to restore it from."""
    is_deleted: bool = False
    """It is absent because it was deleted in git."""
    steps: tuple[Step, ...] = ()
    """How an edited mirror came about in git, newest first."""
    earlier_edits: tuple[Document, ...] = ()
    """Its hand-edited versions on this machine that had another base, and that a step may have brought back."""

    def text(self, ref: BaseRef) -> str | None:
        return self.texts.get(ref.hash)

    def committed_before(self, first: BaseRef, second: BaseRef) -> bool:
        """Return whether the branch has had both texts as a base, in this order."""
        had = [old.hash for document in reversed(self.committed) for old in document.header.stamp.parts]
        return second.hash in had and first.hash in had[: had.index(second.hash)]


def hashes(base: Sequence[BaseRef]) -> list[str]:
    return [ref.hash for ref in base]


def joined(base: Sequence[BaseRef], evidence: Evidence) -> str | None:
    """Return the parts' texts as one body, or None if one of them is unknown."""
    texts = [evidence.text(ref) for ref in base]
    return None if None in texts else "\n".join(text or "" for text in texts)


def joined_hash(base: Sequence[BaseRef], evidence: Evidence) -> str | None:
    if len(base) == 1:
        return base[0].hash
    text = joined(base, evidence)
    return None if text is None else text_hash(text)


def target_revisions(
    parts: Sequence[Part], have: Sequence[BaseRef], evidence: Evidence
) -> tuple[tuple[BaseRef, ...], tuple[str, ...]]:
    """Return the newer of the recorded text and the file's own for each part, and the links where that is unclear."""
    by_link = {own.ref: own for own in have}
    target: list[BaseRef] = []
    doubted: list[str] = []
    for part in parts:
        own, theirs = by_link.get(str(part.ref)), part.mark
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
        if newest := own if keep else theirs:
            target.append(newest)
    if len(target) < len(parts) and by_link.keys() - {str(part.ref) for part in parts}:
        return tuple(have), ()  # Relinked to a page that has not answered yet: the old text is better than none.
    return tuple(target), tuple(doubted)
