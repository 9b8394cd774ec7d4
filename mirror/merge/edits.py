"""Each side's edits to the base's units, grouped where they touch."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..diffs import UNSPACED, opcodes
from .units import ENTRIES, LONGEST, PROSE, Unit, body, cells, label, prefix, sentences_of

LOCAL, WIKI = 1, 2
"""Indexes into (base, local, wiki)."""

SIMILAR = 0.5
_ALLOWANCE = 1_500_000
_WORD = re.compile(f"[^\\W_{UNSPACED}]+|[{UNSPACED}]")


class TooIntricate(Exception):
    """The merge has used up its allowance of effort."""


class Effort:
    """Limits work by counting it (about 1 per character read), since a time limit would differ between machines."""

    def __init__(self) -> None:
        self.left = _ALLOWANCE
        self._words: dict[str, frozenset[str]] = {}

    def spend(self, cost: int) -> None:
        self.left -= cost
        if self.left < 0:
            raise TooIntricate

    def words(self, unit: Unit) -> frozenset[str]:
        if unit.key not in self._words:
            text = body(unit)[:LONGEST]
            self.spend(10 + len(text) // 2)
            self._words[unit.key] = frozenset(_WORD.findall(text.casefold()))
        return self._words[unit.key]

    def overlap(self, a: Unit, b: Unit) -> float:
        """The share of their words that two units have in common."""
        ours, theirs = self.words(a), self.words(b)
        self.spend(5 + min(len(ours), len(theirs)) // 8)
        return 2 * len(ours & theirs) / (len(ours) + len(theirs) or 1)

    def likeness(self, old: Unit, new: Unit) -> float:
        """Return a similarity from 0 to 1. At SIMILAR or above, `new` counts as an edited `old`."""
        self.spend(25)
        if old.kind != new.kind:
            return 0
        if old.kind in ("marker", "divider", "fence"):
            return 1
        before, after = self.words(old), self.words(new)
        score = (self.overlap(old, new) + len(before & after) / (min(len(before), len(after)) or 1)) / 2
        if (name := label(old)) and name == label(new):
            return (1 + score) / 2
        return score


class Edit(NamedTuple):
    """One side replaced the base's units from `start` to `end` with `new`."""

    start: int
    end: int
    side: int
    new: Sequence[Unit]
    similar: bool = False
    """One unit was edited, and is still recognisably itself."""


class EditGroup(NamedTuple):
    """Edits that must be decided together, and the units that they cover in (base, local, wiki)."""

    edits: list[Edit]
    spans: tuple[tuple[int, int], ...]
    units: tuple[Sequence[Unit], ...]


def keys(units: Sequence[Unit]) -> list[str]:
    return [unit.key for unit in units]


def changes(versions: Sequence[list[Unit]], effort: Effort) -> list[EditGroup]:
    base = versions[0]
    effort.spend(8 * sum(map(len, versions)))
    hunks = [
        Edit(i, i_end, side, versions[side][j:j_end])
        for side in (LOCAL, WIKI)
        for tag, i, i_end, j, j_end in opcodes(keys(base), keys(versions[side]))
        if tag != "equal"
    ]
    effort.spend(sum(100 + 10 * (hunk.end - hunk.start + len(hunk.new)) for hunk in hunks))
    touched = {
        side: {at for hunk in hunks if hunk.side == side for at in range(hunk.start, hunk.end + 1)}
        for side in (LOCAL, WIKI)
    }
    edits: list[Edit] = []
    for hunk in hunks:
        alone = touched[LOCAL + WIKI - hunk.side].isdisjoint(range(hunk.start, hunk.end + 1))
        edits += [hunk] if alone else _paired(base, hunk, effort)
    found: list[EditGroup] = []
    shift = [0, 0, 0]
    for group in _groups(base, sorted(edits, key=lambda edit: edit[:3])):
        start, end = group[0].start, max(edit.end for edit in group)
        before = shift.copy()
        for edit in group:
            shift[edit.side] += len(edit.new) - (edit.end - edit.start)
        spans = tuple((start + before[side], end + shift[side]) for side in range(3))
        found.append(EditGroup(group, spans, tuple(units[a:b] for units, (a, b) in zip(versions, spans, strict=True))))
    return found


def _paired(base: list[Unit], hunk: Edit, effort: Effort) -> Iterator[Edit]:
    """Cut a hunk into edits of single units, and what was removed or inserted between them."""
    old, new, at = base[hunk.start : hunk.end], hunk.new, hunk.start
    i = j = 0
    for x, y in [*_whole_pairs(old, new, effort), (len(old), len(new))]:
        if x - i == y - j and all(a.kind == b.kind for a, b in zip(old[i:x], new[j:y], strict=True)):
            effort.spend(50 * (x - i))
            for k, unit in enumerate(new[j:y], i):
                yield Edit(at + k, at + k + 1, hunk.side, [unit], _keeps_a_part(old[k], unit, effort))
        else:
            yield Edit(at + i, at + x, hunk.side, new[j:y])
        if x < len(old):
            yield Edit(at + x, at + x + 1, hunk.side, [new[y]], similar=True)
        i, j = x + 1, y + 1


def _whole_pairs(old: Sequence[Unit], new: Sequence[Unit], effort: Effort) -> list[tuple[int, int]]:
    """Return `_pairs` without those where a unit was split in two or joined with its neighbour."""
    pairs = _pairs(old, new, effort)
    paired_old, paired_new = {i for i, _ in pairs}, {j for _, j in pairs}

    def spilled(source: Unit, rest: Unit, others: Sequence[Unit], at: int, taken: set[int]) -> bool:
        lost = effort.words(source) - effort.words(rest)
        beside = (effort.words(others[k]) for k in (at - 1, at + 1) if 0 <= k < len(others) and k not in taken)
        return any(lost and 2 * len(lost & words) > max(len(lost), len(words - effort.words(rest))) for words in beside)

    return [
        (i, j)
        for i, j in pairs
        if not spilled(old[i], new[j], new, j, paired_new) and not spilled(new[j], old[i], old, i, paired_old)
    ]


def _pairs(old: Sequence[Unit], new: Sequence[Unit], effort: Effort) -> list[tuple[int, int]]:
    """The ordered pairing of similar units with the highest total likeness. A long hunk pairs only near neighbours."""
    if not old or not new:
        return []
    reach = len(new) if len(old) * len(new) <= 900 else 3
    low, high = min(0, len(new) - len(old)) - reach, max(0, len(new) - len(old)) + reach
    if len(old) * min(len(new), high - low + 1) > 10_000 or len(old) * len(new) > 1_000_000:
        return []
    effort.spend(len(old) * len(new) // 4)
    # best[j] is the top score using new[:j], and its pairs as a linked list.
    best: list[tuple[float, int]] = [(0, -1)] * (len(new) + 1)
    links: list[tuple[int, int, int]] = []
    for i, unit in enumerate(old):
        above = best.copy()
        for j in range(max(0, i + low), min(len(new), i + high + 1)):
            best[j + 1] = max(best[j], above[j + 1], above[j], key=lambda entry: entry[0])
            score = effort.likeness(unit, new[j])
            if score >= SIMILAR and above[j][0] + score > best[j + 1][0]:
                best[j + 1] = above[j][0] + score, len(links)
                links.append((i, j, above[j][1]))
    pairs: list[tuple[int, int]] = []
    link = best[-1][1]
    while link >= 0:
        i, j, link = links[link]
        pairs.append((i, j))
    return pairs[::-1]


def _keeps_a_part(old: Unit, new: Unit, effort: Effort) -> bool:
    """Whether a much changed block still has one of its sentences, or half of its cells."""
    if old.kind not in (*PROSE, "row") or len(old.text) + len(new.text) > LONGEST:
        return False
    effort.spend(100 + len(old.text) + len(new.text))
    if old.kind == "row":
        filled = [(a.strip(), b.strip()) for a, b in zip(cells(old.text), cells(new.text), strict=False) if a.strip()]
        return 2 * sum(a == b for a, b in filled) >= len(filled)
    kept = {part.key for part in sentences_of(old).units if part.kind == "sentence"}
    return not kept.isdisjoint(keys(sentences_of(new).units))


def _groups(base: list[Unit], edits: list[Edit]) -> list[list[Edit]]:
    made = {(edit.start, edit.end, edit.side): keys(edit.new) for edit in edits}
    agreed = [made.get((edit.start, edit.end, LOCAL + WIKI - edit.side)) == keys(edit.new) for edit in edits]
    firsts: list[int] = []
    seen: dict[int, list[int]] = {LOCAL: [], WIKI: []}
    for k, edit in enumerate(edits):
        first = k
        # In this order only three can still touch: one that ends here, an insertion, and one that starts here.
        for earlier in seen[LOCAL + WIKI - edit.side][-3:]:
            other = edits[earlier]
            overlap = other[:2] == edit[:2] or (other.start < edit.end and edit.start < other.end)
            beside = other.end == edit.start and not agreed[k] and not agreed[earlier]
            if overlap or (beside and (_unsettles(base, other, edit) or _unsettles(base, edit, other))):
                first = min(first, earlier)
        while firsts and firsts[-1] > first:
            firsts.pop()
        if first == k:
            firsts.append(k)
        seen[edit.side].append(k)
    return [edits[a:b] for a, b in zip(firsts, [*firsts[1:], len(edits)], strict=False)]


def _unsettles(base: list[Unit], edit: Edit, neighbour: Edit) -> bool:
    """Whether `edit` removes or replaces the unit beside which `neighbour` inserts text."""
    if edit.start == edit.end or not neighbour.new or _one_for_one(base, neighbour):
        return False
    if not _one_for_one(base, edit):
        return True
    old, new = base[edit.start], edit.new[0]
    if prefix(old) != prefix(new):
        return True
    siblings = old.kind in ENTRIES and all(
        unit.kind == old.kind and prefix(unit) == prefix(old) for unit in neighbour.new
    )
    next_section = old.kind == "heading" and neighbour.end <= edit.start
    return not (edit.similar or siblings or next_section)


def _one_for_one(base: list[Unit], edit: Edit) -> bool:
    return edit.end - edit.start == len(edit.new) == 1 and base[edit.start].kind == edit.new[0].kind
