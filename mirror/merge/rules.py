"""Merges each change or makes it a conflict: first by blocks, then by sentences where both sides edited a block."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress

from .distant import distant_conflicts
from .edits import LOCAL, WIKI, EditGroup, Effort, TooIntricate, changes, keys
from .identity import Facts, may_be_another
from .layout import Chunk, Disputed, Placed, as_one_conflict, joined, pick, side_of, taken
from .result import Conflict
from .units import (
    ENTRIES,
    LONGEST,
    PROSE,
    Kind,
    Split,
    Unit,
    blocks,
    cells,
    label,
    prefix,
    sentences,
    unnumbered,
    unpadded,
)

RESTATED = "one side moved or renamed what this text is about, and the other edited it"

_NEAR_EQUAL = 0.6
_NAMES = {
    "sentence": "sentence",
    "bullet": "list item",
    "step": "step",
    "heading": "heading",
    "row": "table row",
    "definition": "link definition",
    "code": "code",
}

_Outcome = list[Placed] | Disputed


def merge_pages(texts: Sequence[str], effort: Effort) -> tuple[list[Chunk], list[str]]:
    """Return the merge of (base, local, wiki), and notes on it. A change whose subject would differ is a conflict."""
    known: dict[tuple[Kind, str], Unit] = {}
    splits = [blocks(text, known) for text in texts]
    found, outcomes = _outcomes(splits, effort)
    facts = Facts(splits, effort)

    def merged(doubted: Container[int]) -> tuple[list[Chunk], list[str]]:
        decided = [_disputed(found[k], RESTATED) if k in doubted else outcome for k, outcome in enumerate(outcomes)]
        return _assembled(splits, found, decided)

    def is_sound(doubted: Container[int]) -> bool:
        chunks, _ = merged(doubted)
        local, wiki = side_of(chunks, LOCAL), side_of(chunks, WIKI)
        if local == wiki:
            return facts.allow(blocks(local, known), LOCAL, WIKI)
        return facts.allow(blocks(local, known), LOCAL) and facts.allow(blocks(wiki, known), WIKI)

    chunks, notes = merged(() if is_sound(()) else _fewest_in_doubt(len(found), is_sound))
    return as_one_conflict(chunks, RESTATED), notes


def _fewest_in_doubt(count: int, is_sound: Callable[[set[int]], bool]) -> set[int]:
    """Start with every change in doubt, which leaves both sides whole, and clear as many as possible by halves."""
    doubted = set(range(count))
    pending = [range(count)]
    with suppress(TooIntricate):
        while pending:
            batch = pending.pop()
            for half in filter(None, (batch[len(batch) // 2 :], batch[: len(batch) // 2])):
                if is_sound(doubted.difference(half)):
                    doubted.difference_update(half)
                elif len(half) > 1:
                    pending.append(half)
    return doubted


def _outcomes(splits: Sequence[Split], effort: Effort) -> tuple[list[EditGroup], list[_Outcome]]:
    base = splits[0].units
    found = changes([split.units for split in splits], effort)
    outcomes = [_decide(splits, change, effort) for change in found]
    contested = {k: text for k, outcome in enumerate(outcomes) if (text := _contested_text(outcome)) != ""}
    for k, reason in distant_conflicts(base, found, contested, effort).items():
        outcomes[k] = _disputed(found[k], reason)
    return found, outcomes


def _assembled(
    splits: Sequence[Split], found: Sequence[EditGroup], outcomes: Sequence[_Outcome]
) -> tuple[list[Chunk], list[str]]:
    items: list[Placed | Disputed] = []
    notes: list[str] = []
    at = [0, 0, 0]
    for change, outcome in zip(found, outcomes, strict=True):
        items += _same(splits, at, change.spans[0][0] - at[0])
        old, local, wiki = change.units
        if not isinstance(outcome, Disputed):
            items += outcome
            if not old and local and wiki and keys(local) != keys(wiki):
                notes.append(f"Both sides added {_NAMES[wiki[0].kind]}s in one place; all are kept, the wiki's first.")
        elif len(local) == len(wiki) == len(old) == 1 and local[0].kind == wiki[0].kind:
            conflict = Conflict(old[0].text, local[0].text, wiki[0].text, outcome.reason, in_code=outcome.in_code)
            items.append(Placed([conflict], change.spans))
        else:
            items.append(outcome)
        at = [end for _, end in change.spans]
    items += _same(splits, at, len(splits[0].units) - at[0])
    return list(joined(splits, items)), list(dict.fromkeys(notes))


def _contested_text(outcome: _Outcome) -> str | None:
    """Return the text of the conflicts in an outcome, or None if all of it is in conflict."""
    if isinstance(outcome, Disputed):
        return None
    chunks = (chunk for placed in outcome for chunk in placed.chunks)
    return "".join(chunk.base + chunk.local + chunk.wiki for chunk in chunks if isinstance(chunk, Conflict))


def _same(splits: Sequence[Split], starts: Sequence[int], count: int) -> list[Placed]:
    """Merge a run of units that differ only in padding, taking the padding of the side that changed it."""
    if not count:
        return []
    spans = tuple((start, start + count) for start in starts)
    runs = list(zip(splits, spans, strict=True))
    units = zip(*([unit.text for unit in split.units[a:b]] for split, (a, b) in runs), strict=True)
    gaps = zip(*(["", *split.gaps[a + 1 : b]] for split, (a, b) in runs), strict=True)
    return [Placed(["".join([pick(*gap) + pick(*unit) for gap, unit in zip(gaps, units, strict=True)])], spans)]


def _decide(splits: Sequence[Split], change: EditGroup, effort: Effort) -> _Outcome:
    old, local, wiki = change.units
    before, ours, theirs = map(keys, change.units)
    if ours in (theirs, before):
        return _one_side(splits, change, WIKI)
    if theirs == before:
        return _one_side(splits, change, LOCAL)
    if not old:
        return _both_inserted(splits, change, effort)
    if len(change.edits) == 2 and not any(edit.new for edit in change.edits) and not (local and wiki):
        return []  # One side deleted a part of what the other deleted.
    if not local or not wiki:
        edited = any(edit.new and edit.start < edit.end for edit in change.edits)
        deleter, other = ("the wiki", "the local file") if local else ("the local file", "the wiki")
        did = "added to it" if not edited and len(local or wiki) > len(old) else "changed it"
        return _disputed(change, f"{deleter} deleted this text, and {other} {did}")
    size = sum(len(unit.text) for units in change.units for unit in units)
    kinds = {units[0].kind for units in change.units}
    single = len(old) == len(local) == len(wiki) == 1
    if len(kinds) == 1 and size <= 3 * LONGEST and (not single or all(edit.similar for edit in change.edits)):
        if _is_doubtful_pair(splits, change, effort):
            return _disputed(change, RESTATED)
        if single and old[0].kind == "row" and (row := _merge_cells(*(units[0].text for units in change.units))):
            effort.spend(size)
            return [Placed(row, change.spans)]
        if old[0].kind in PROSE and all(unit.kind == "text" for units in change.units for unit in units[1:]):
            effort.spend(500 + size)
            inner = [sentences(split, *span) for split, span in zip(splits, change.spans, strict=True)]
            effort.spend(12 * sum(len(split.units) for split in inner))
            return [Placed(_assembled(inner, *_outcomes(inner, effort))[0], change.spans)]
    return _disputed(change, f"both sides changed this {_NAMES.get(old[0].kind, 'text') if single else 'text'}")


def _is_doubtful_pair(splits: Sequence[Split], change: EditGroup, effort: Effort) -> bool:
    old, *edited = (units[0] for units in change.units)
    if old.kind not in (*PROSE, "row") or any(len(unit.text) > LONGEST for unit in (old, *edited)):
        return False
    for side, other in ((LOCAL, WIKI), (WIKI, LOCAL)):
        only_renumbered = [unnumbered(unit) for unit in change.units[other]] == list(map(unnumbered, change.units[0]))
        if not only_renumbered and may_be_another(splits, old, change.units[side][0], side, effort):
            return True
    return False


def _one_side(splits: Sequence[Split], change: EditGroup, side: int) -> list[Placed]:
    new = change.units[side]
    if not new:
        return []
    # Where a version has the same kinds of unit here, its white space around them still applies.
    spans = tuple(
        span if [unit.kind for unit in units] == [unit.kind for unit in new] else None
        for span, units in zip(change.spans, change.units, strict=True)
    )
    return [Placed([splits[side].text(*change.spans[side])], spans)]


def _disputed(change: EditGroup, reason: str) -> Disputed:
    in_code = all(unit.kind == "code" for units in change.units for unit in units)
    return Disputed(change.spans, reason, in_code)


def _both_inserted(splits: Sequence[Split], change: EditGroup, effort: Effort) -> _Outcome:
    _, local, wiki = change.units
    kind, depth = wiki[0].kind, prefix(wiki[0])
    following = splits[0].units[change.spans[0][1] :][:1]
    siblings = prefix(local[0]) == depth and all(
        unit.kind == kind and prefix(unit).startswith(depth) for unit in (*local, *wiki)
    )
    adopts = any(len(prefix(unit)) > len(depth) for unit in following)
    if kind not in ENTRIES or not siblings or adopts:
        return _disputed(change, "both sides added text in one place")

    ours, theirs = ({tuple(keys(units[a:b])): (a, b) for a, b in _entries(units, depth)} for units in (local, wiki))
    only_ours = [span for entry, span in ours.items() if entry not in theirs]
    only_theirs = [span for entry, span in theirs.items() if entry not in ours]
    if any(_rivals(local[a], wiki[b], effort) for a, _ in only_ours for b, _ in only_theirs):
        return _disputed(change, f"both sides added a {_NAMES[kind]} about the same thing")
    start = change.spans[LOCAL][0]
    if not only_theirs and only_ours:
        return [taken(splits, LOCAL, *change.spans[LOCAL])]
    kept = [(a, b) for a, b in _entries(local, depth) if tuple(keys(local[a:b])) not in theirs]
    return [taken(splits, WIKI, *change.spans[WIKI]), *(taken(splits, LOCAL, start + a, start + b) for a, b in kept)]


def _entries(units: Sequence[Unit], depth: str) -> Iterator[tuple[int, int]]:
    """Each entry at this depth, with the entries nested in it."""
    starts = [i for i, unit in enumerate(units) if prefix(unit) == depth]
    return zip(starts, [*starts[1:], len(units)], strict=True)


def _rivals(a: Unit, b: Unit, effort: Effort) -> bool:
    effort.spend(25)
    name, other = label(a), label(b)
    if name and name == other:
        return True
    if name and other:  # Entries with names of their own often share the rest, such as most of a URL.
        return effort.overlap(Unit("text", name, name), Unit("text", other, other)) >= 0.8
    return effort.overlap(a, b) >= _NEAR_EQUAL


def _merge_cells(base: str, local: str, wiki: str) -> list[Chunk] | None:
    rows = cells(base), cells(local), cells(wiki)
    if len({len(row) for row in rows}) > 1:
        return None
    chunks: list[Chunk] = []
    for old, ours, theirs in zip(*rows, strict=True):
        if unpadded(ours) == unpadded(old):
            chunks.append(pick(old, ours, theirs))
        elif unpadded(theirs) in (unpadded(old), unpadded(ours)):
            chunks.append(ours)
        else:
            chunks.append(Conflict(old, ours, theirs, "both sides changed this table cell"))
        chunks.append("|")
    return chunks[:-1]
