"""Puts decided units back together: the white space between them, and conflicts as whole lines."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..diffs import lines
from .edits import LOCAL, WIKI
from .result import Conflict
from .units import Split

Chunk = str | Conflict
"""Until `whole_lines` has run, a conflict may be part of a line."""
Spans = tuple[tuple[int, int] | None, ...]


class Placed(NamedTuple):
    """Merged text, and the units that it stands for in (base, local, wiki)."""

    chunks: Sequence[Chunk]
    spans: Spans


class Disputed(NamedTuple):
    """Units that differ in kind or number by side, so the white space around them is contested too."""

    spans: tuple[tuple[int, int], ...]
    reason: str
    in_code: bool


def pick(base: str, local: str, wiki: str) -> str:
    """Choose padding or white space: a side that changed it wins, and the wiki if both did."""
    return local if wiki == base else wiki


def taken(splits: Sequence[Split], side: int, start: int, end: int) -> Placed:
    spans = tuple((start, end) if version == side else None for version in range(3))
    return Placed([splits[side].text(start, end)], spans)


def joined(splits: Sequence[Split], items: Sequence[Placed | Disputed]) -> Iterator[Chunk]:
    last = Placed([], ((-1, 0),) * 3)
    end = Placed([], tuple((len(split.units), -1) for split in splits))
    disputed: list[Disputed] = []
    for item in [*items, end]:
        if isinstance(item, Disputed):
            disputed.append(item)
            continue
        if disputed:
            base, local, wiki = (_version(splits, side, last, disputed, item) for side in range(3))
            yield Conflict(base, local, wiki, disputed[0].reason, in_code=disputed[0].in_code)
            disputed = []
        else:
            yield _gap(splits, last, item)
        yield from item.chunks
        last = item


def _version(splits: Sequence[Split], side: int, before: Placed, disputed: list[Disputed], after: Placed) -> str:
    spans = [item.spans[side] for item in disputed]
    row = [before, *(taken(splits, side, start, end) for start, end in spans if start < end), after]
    texts = [splits[side].text(start, end) for start, end in spans if start < end]
    return "".join(_gap(splits, a, b) + text for (a, b), text in zip(pairwise(row), [*texts, ""], strict=True))


def _gap(splits: Sequence[Split], left: Placed, right: Placed) -> str:
    """Return the white space that a side has between two items, or a safe default if none has them adjacent."""
    base, local, wiki = (
        split.gaps[a[1]] if a and b and a[1] == b[0] else None
        for split, a, b in zip(splits, left.spans, right.spans, strict=True)
    )
    if wiki is not None and (local is None or wiki != base):
        return wiki
    if local is not None:
        return local
    if not left.chunks:
        return pick(*(split.gaps[0] for split in splits)) if right.chunks else ""
    if not right.chunks:
        return max((split.gaps[-1] for split in splits), key=len)
    after = [split.gaps[span[1]] for split, span in zip(splits, left.spans, strict=True) if span]
    before = [split.gaps[span[0]] for split, span in zip(splits, right.spans, strict=True) if span]
    ours, theirs = right.spans[LOCAL], left.spans[WIKI]
    if ours and theirs and not left.spans[LOCAL] and not right.spans[WIKI]:
        kinds = splits[WIKI].units[theirs[1] - 1].kind, splits[LOCAL].units[ours[0]].kind
        if kinds[0] == kinds[1] and kinds[0] in ("bullet", "row", "definition"):
            return min(after + before, key=len) or "\n"
    return max(after + before, key=lambda gap: (gap.count("\n"), len(gap)))


def side_of(chunks: Sequence[Chunk], side: int) -> str:
    """Return the text in which every conflict has its base (0), LOCAL or WIKI text."""
    return "".join(c if isinstance(c, str) else (c.base, c.local, c.wiki)[side] for c in chunks)


def as_one_conflict(chunks: list[Chunk], reason: str) -> list[Chunk]:
    """Join the conflicts that have this reason, and the text between them, since they cannot be decided apart."""
    places = [i for i, chunk in enumerate(chunks) if isinstance(chunk, Conflict) and chunk.reason == reason]
    if len(places) < 2:
        return chunks
    run = chunks[places[0] : places[-1] + 1]
    base, local, wiki = (side_of(run, side) for side in range(3))
    in_code = all(chunk.in_code for chunk in run if isinstance(chunk, Conflict))
    return [*chunks[: places[0]], Conflict(base, local, wiki, reason, in_code=in_code), *chunks[places[-1] + 1 :]]


def whole_lines(chunks: Sequence[Chunk]) -> Iterator[Chunk]:
    """Widen each conflict to the lines that it is on, and no further."""
    clean: list[str] = []
    sides: list[list[str]] = []
    first: Conflict | None = None
    for chunk in chunks:
        if first and all(not side or side[-1].endswith("\n") for side in sides):
            yield from _closed(first, sides)
            first = None
        if isinstance(chunk, Conflict):
            if not first:
                done, newline, begun = "".join(clean).rpartition("\n")
                yield done + newline
                first, clean, sides = chunk, [], [[begun] if begun else [] for _ in range(3)]
            texts = chunk[:3]
        elif first:
            rest, newline, following = chunk.partition("\n")
            texts = (rest + newline,) * 3
            clean.append(following)
            if newline:
                yield from _closed(first, [[*side, rest + newline] for side in sides])
                first = None
                continue
        else:
            clean.append(chunk)
            continue
        for side, text in zip(sides, texts, strict=True):
            side += [text] if text else []
    if first:
        yield from _closed(first, sides)
    yield "".join(clean)


def _closed(conflict: Conflict, sides: list[list[str]]) -> Iterator[Chunk]:
    """Yield the conflict, with the lines at its ends on which both sides agree as plain text."""
    base, local, wiki = (lines("".join(side)) for side in sides)
    head = _shared(local, wiki)
    tail = _shared(local[head:][::-1], wiki[head:][::-1])
    yield "".join(local[:head])
    if local != wiki:
        base = base[_shared(base, local[:head]) :]
        base = base[: len(base) - _shared(base[::-1], local[::-1][:tail])]
        yield conflict._replace(
            base="".join(base),
            local="".join(local[head : len(local) - tail]),
            wiki="".join(wiki[head : len(wiki) - tail]),
        )
        yield "".join(local[len(local) - tail :])


def _shared(a: Sequence[str], b: Sequence[str]) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
