"""What changed between two lists of blocks, and the ways to make each change in the source."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from ..diffs import opcodes
from .blocks import Block, links_in
from .dialect import Neighbours, Patch, PlacedBlock, Unwritable, Ways
from .inline import CellEdit
from .layout import WORD, SourceMap

_LARGEST_PAIRING = 10_000
_SAME_PLACE = 0.4
"""The score of a pair that shares no word. Two such pairs outweigh a poor match, but not a good one."""


class BlockEdit(NamedTuple):
    old: range
    new: range


def edits_between(old: Sequence[Block], new: Sequence[Block]) -> list[BlockEdit]:
    edits: list[BlockEdit] = []
    for tag, i, i2, j, j2 in opcodes([block.key for block in old], [block.key for block in new]):
        if tag == "equal":
            continue
        for a, b in [(i + a, j + b) for a, b in _pairs(old[i:i2], new[j:j2])]:
            edits += [BlockEdit(range(i, a), range(j, b)), BlockEdit(range(a, a + 1), range(b, b + 1))]
            i, j = a + 1, b + 1
        edits.append(BlockEdit(range(i, i2), range(j, j2)))
    return [edit for edit in edits if edit.old or edit.new]


def _pairs(old: Sequence[Block], new: Sequence[Block]) -> list[tuple[int, int]]:
    """Each old block with its edited form: the pairing, in order, that shares most words."""
    if len(old) * len(new) > _LARGEST_PAIRING:
        return [(n, n) for n, (a, b) in enumerate(zip(old, new, strict=False)) if a.shape == b.shape]
    ours, theirs = ([set(WORD.findall(block.text)) for block in side] for side in (old, new))
    best = [[0.0] * (len(new) + 1) for _ in range(len(old) + 1)]
    for i in reversed(range(len(old))):
        for j in reversed(range(len(new))):
            shared = _SAME_PLACE + len(ours[i] & theirs[j]) / (len(ours[i] | theirs[j]) or 1)
            paired = best[i + 1][j + 1] + shared if old[i].shape == new[j].shape else 0
            best[i][j] = max(paired, best[i + 1][j], best[i][j + 1])
    pairs: list[tuple[int, int]] = []
    i = j = 0
    while i < len(old) and j < len(new):
        if best[i][j] == best[i + 1][j]:
            i += 1
        elif best[i][j] == best[i][j + 1]:
            j += 1
        else:
            pairs.append((i, j))
            i, j = i + 1, j + 1
    return pairs


def ways(layout: SourceMap, new: Sequence[Block], edit: BlockEdit) -> Ways:
    """Different ways to make one edit, the smallest first."""
    blocks = new[edit.new.start : edit.new.stop]
    makers: list[Callable[[], Iterable[Sequence[Patch]]]] = []
    if len(edit.old) == len(blocks) == 1 and layout.blocks[edit.old.start].shape == blocks[0].shape:
        tries = [(wide, literal) for wide in (False, True) for literal in (False, True)]
        makers += [partial(_edited, layout, edit.old.start, blocks[0], wide, literal) for wide, literal in tries]
    makers.append(partial(_whole_blocks, layout, edit.old, blocks))
    seen: list[Sequence[Patch]] = []
    for make in makers:
        try:
            for way in make():
                if way and way not in seen:
                    seen.append(way)
                    yield way
        except Unwritable:
            continue


def _edited(layout: SourceMap, number: int, new: Block, wide: bool, literal: bool) -> Ways:
    old = layout.blocks[number]
    patches: list[Patch] = []
    if old.task != new.task:
        item = layout.placed(number)
        both = old.task is not None and new.task is not None
        tick = layout.dialect.tick(layout.source, item, bool(new.task)) if item and both else None
        if not tick:
            raise Unwritable
        patches.append(tick)
    for cell, (before, after) in enumerate(zip(old.cells, new.cells, strict=True)):
        if before == after:
            continue
        if old.kind == "row" and not before:
            patches.append(_filled(layout, number, cell, layout.dialect.inline(after, literal=literal)))
            continue
        try:
            patches += CellEdit(layout, number, cell, after).patches(literal=literal, wide=wide)
        except Unwritable:
            # The copy of a merged cell changes with its original, which the proof will show.
            if old.kind != "row" or not layout.lacks(number, cell):
                raise
    yield patches


def _filled(layout: SourceMap, row: int, cell: int, text: str) -> Patch:
    placed = layout.placed(row)
    bars = layout.bars(placed) if placed else []
    if len(bars) != len(layout.blocks[row].cells) + 1 or layout.source[bars[cell].end : bars[cell + 1].start].strip():
        raise Unwritable
    start, end = bars[cell].end, bars[cell + 1].start
    return Patch(start, end, f" {text} ".ljust(end - start))


def _whole_blocks(layout: SourceMap, old: range, new: Sequence[Block]) -> Ways:
    dialect, source = layout.dialect, layout.source
    placed = [found for number in old if (found := layout.placed(number))]
    if not old:
        after = _nearest(layout, reversed(range(old.start)))
        between = Neighbours(after, _nearest(layout, range(old.start, len(layout.blocks))))
        plain, escaped = (list(dialect.insert(source, new, between, literal=flag)) for flag in (False, True))
        offered = [way for both in zip(plain, escaped, strict=False) for way in both]
    elif not placed:
        return
    elif not new:
        offered = list(dialect.remove(source, placed))
    elif any(layout.lacks(number, cell) for number in old for cell in range(len(layout.blocks[number].cells))):
        return  # Generated text would be written into the page, or a merged cell split.
    else:
        links = [link for old_one in placed for cell in old_one.block.cells for link in links_in(cell)]
        offered = [
            [Patch(start, end, dialect.respelled(text, source[start:end], links)) for start, end, text in way]
            for flag in (False, True)
            for way in dialect.replace(source, placed, new, literal=flag)
        ]
    yield from (way for way in offered if all(layout.spares(patch, old) for patch in way))


def _nearest(layout: SourceMap, numbers: Iterable[int]) -> PlacedBlock | None:
    return next((placed for number in numbers if (placed := layout.placed(number))), None)
