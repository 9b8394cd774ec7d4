"""Merge the two sides of a file in which git left its conflict markers."""

import re
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from ...config import fences
from ...config.errors import InputError
from ...config.text import text_hash
from ...config.yamledit import assign
from ...memory.header import Document, Header, parse
from ..merge import Merge, merge_text
from ..respell import merge_formatted
from ..state.model import Part
from .base import Evidence, hashes, joined
from .find_base import find_base

_T = TypeVar("_T")
_MARKER = re.compile(r"(<{7}|\|{7}|>{7})(?: .*)?|(={7})")


class Sides(NamedTuple):
    ours: Document
    theirs: Document
    ancestor: Document | None
    whole: bool
    """Each side is a file as somebody committed it. Sides rebuilt from markers mix the two."""


def split_at_markers(text: str) -> tuple[str, str, int]:
    """The text with our half of each block, with their half, and the number of blocks."""
    ours: list[str] = []
    theirs: list[str] = []
    block: list[list[str]] = []
    raw: list[str] = []
    count, closed = 0, False
    for line in text.split("\n"):
        found = _MARKER.fullmatch(line)
        marker = found[0][0] if found else ""
        if marker == "<":
            ours += raw
            theirs += raw
            block, raw, closed = [list[str]()], [], False
        elif block and marker == ">" and closed:
            ours += block[0]
            theirs += block[-1]
            block, raw, count = [], [], count + 1
            continue
        elif block and marker in ("|", "=") and not closed:
            block.append([])
            closed = marker == "="
        elif block:
            block[-1].append(line)
        raw.append(line)
    return "\n".join(ours + raw), "\n".join(theirs + raw), count


def fenced_examples(text: str) -> int:
    """Count the blocks of markers that stand inside closed code fences.

    An indented or quoted fence does not count: an example in it would be indented too, so git left those markers.
    """
    lines = text.split("\n")
    shown = (lines[start:end] for fence, start, end in fences.blocks(lines) if not fence.prefix and end < len(lines))
    return sum(split_at_markers("\n".join(block))[2] for block in shown)


def sides_of(text: str, staged: dict[int, str]) -> Sides:
    """Return a conflict's sides from git's index, or from the markers if somebody has typed into the file."""
    ours, theirs, _ = split_at_markers(text)
    if 2 in staged and 3 in staged:
        committed = {line for side in staged.values() for line in side.split("\n")}
        if committed >= {*ours.split("\n"), *theirs.split("\n")} - {""}:
            return Sides(parse(staged[2]), parse(staged[3]), _ancestor(staged), True)
    return Sides(parse(ours), parse(theirs), None, False)


def _ancestor(staged: dict[int, str]) -> Document | None:
    """Return the common ancestor, or None. After criss-cross merges, git's own may have markers in its header."""
    try:
        return parse(staged[1]) if 1 in staged else None
    except InputError:
        return None


def merge_git_conflict(sides: Sides, parts: Sequence[Part], evidence: Evidence, mode: str) -> tuple[Document, Merge]:
    """One document on the newer side's base. Its body keeps the local text where the merge has conflicts."""
    mirror = mode == "mirror"
    if mirror and sides.whole:
        ancestor = sides.ancestor and _anchored(sides.ancestor, parts, evidence)
        ours, theirs = (_anchored(side, parts, evidence) for side in (sides.ours, sides.theirs))
        sides = Sides(ours, theirs, ancestor, True)
    ours, theirs, ancestor, _ = sides
    older, newer = _by_age(sides, parts)
    merge = _mirrors(sides, older, newer, evidence) if mirror and newer.header.stamp.parts else None
    merge = merge or merge_formatted(ancestor.body if ancestor else None, ours.body, theirs.body)
    if mode == "digest":
        newer = digested_as(sides, parts, merge.text)
    before = ancestor.header if ancestor else Header()
    typed = _changed(before.typed_owner, ours.header.typed_owner, theirs.header.typed_owner)
    vouched = max(
        (ours.header, theirs.header), key=lambda side: side.verified_at.timestamp() if side.verified_at else 0
    )
    metadata = newer.header.stamp._replace(
        owner=newer.header.stamp.owner if not typed else "",
        typed="",
        verified=vouched.stamp.verified,
        by=vouched.stamp.by,
        words=vouched.stamp.words,
        rejected=" ".join(sorted({*ours.header.stamp.rejected.split(), *theirs.header.stamp.rejected.split()})),
        chosen=text_hash(merge.text) if mirror else "",
    )
    header = Header(typed or metadata.owner or None, newer.header.as_of, vouched.verified_at, metadata)
    others = merge_text(_other_keys(ancestor) if ancestor else "", _other_keys(ours), _other_keys(theirs)).text
    return parse(Document(yaml=others).rewritten(header, merge.text)), merge


def digested_as(sides: Sides, parts: Sequence[Part], body: str) -> Document:
    """The side whose base a merged digest may claim: the newer only if all that it added is in `body`."""
    older, newer = _by_age(sides, parts)
    if sides.ancestor and not older.header.stamp.parts:  # Saved without its header, it covers nothing new.
        older = older._replace(header=sides.ancestor.header)
    if body in (newer.body, older.body):
        return newer if body == newer.body else older
    added = set(newer.body.split("\n")) - set((sides.ancestor or older).body.split("\n"))
    return newer if added <= set(body.split("\n")) else older


def _by_age(sides: Sides, parts: Sequence[Part]) -> list[Document]:
    current = [part.mark.hash for part in parts if part.mark]
    first_base = hashes(sides.ancestor.header.stamp.parts) if sides.ancestor else []

    def newness(side: Document) -> tuple[bool, str, bool]:
        marks = side.header.stamp.parts
        at = max((mark.at for mark in marks), default="")
        return hashes(marks) == current, at, bool(marks) and hashes(marks) != first_base

    return sorted((sides.ours, sides.theirs), key=newness)


def _anchored(side: Document, parts: Sequence[Part], evidence: Evidence) -> Document:
    """Return the side with the base that its body was written from. People commit stale copies and drop headers."""
    metadata = side.header.stamp
    if metadata.mode:
        return side
    metadata = metadata._replace(parts=find_base(side, parts, evidence))
    return side._replace(header=side.header._replace(stamp=metadata))


def _mirrors(sides: Sides, older: Document, newer: Document, evidence: Evidence) -> Merge | None:
    """Merge a mirror's two sides after bringing both to one base, so that only what people typed can collide."""
    target = joined(newer.header.stamp.parts, evidence)
    if target is None:
        return None

    def base_of(side: Document) -> str | None:
        return joined(side.header.stamp.parts, evidence) if side.header.stamp.parts else None

    if base_of(older) is None:
        return merge_formatted(None, sides.ours.body, sides.theirs.body)
    caught_up = merge_formatted(base_of(older), older.body, target)
    if caught_up.conflicts:
        return merge_formatted(base_of(older), older.body, newer.body)
    common = target if sides.whole else None
    if (
        sides.ancestor
        and not (start := merge_formatted(base_of(sides.ancestor), sides.ancestor.body, target)).conflicts
    ):
        common = start.text
    ours, theirs = (caught_up.text, newer.body) if older is sides.ours else (newer.body, caught_up.text)
    return merge_formatted(common, ours, theirs)


def _changed(before: _T, ours: _T, theirs: _T) -> _T:
    return theirs if ours == before else ours


def _other_keys(document: Document) -> str:
    text = document.yaml
    for key in ("owner", "as_of", "verified_at", "mirror"):
        text = assign(text, [key], None)
    return text
