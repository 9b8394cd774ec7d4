"""Finds conflicts between changes in different places, which a merge by lines would miss."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .edits import LOCAL, SIMILAR, WIKI, EditGroup, Effort, keys
from .units import LONGEST, PROSE, Unit, body, label, prefix, sentences_of

TWICE = "both sides added this, in different places"
MOVED = "one side moved this text, and the other changed it or the place where it went"
UNLINKED = "one side added a link to a heading or definition that the other removed"

_LINK = re.compile(r"\]\((#[^()\s]{1,200})\)|\[([^\[\]]{1,200})\](?![(:\[])|\[([^\[\]]{1,200})\]\[\]")
_NEAR = 0.8
_MAX_PAIRS = 20_000

_Places = dict[str, list[int]]
_Held = list[list[dict[str, Unit]]]  # For each change, the statements in (base, local, wiki).


class _Move(NamedTuple):
    ends: list[tuple[int, Unit]]
    clashes: bool
    """The other side deleted or edited the text where it was."""


def distant_conflicts(
    base: list[Unit], found: list[EditGroup], contested: dict[int, str | None], effort: Effort
) -> dict[int, str]:
    """Return why changes conflict, by their index in `found`.

    `contested` holds those already in conflict, each with the text in conflict if that is only a part.
    """
    if len(found) < 2:
        return {}
    held = [[_statements(units, effort) for units in change.units] for change in found]
    added: dict[int, _Places] = {LOCAL: defaultdict(list), WIKI: defaultdict(list)}
    for k, versions in enumerate(held):
        for side, other in ((LOCAL, WIKI), (WIKI, LOCAL)):
            for key in versions[side]:
                if key not in versions[0] and key not in versions[other]:
                    added[side][key].append(k)
    reasons = dict.fromkeys(_unlinked(base, found, effort), UNLINKED)
    reasons |= dict.fromkeys([*_same_label(base, found, effort), *_added_twice(held, added, effort)], TWICE)
    contested = contested | dict.fromkeys(reasons)
    moves = [move for side in (LOCAL, WIKI) for move in _moves(held, added[side], side, contested, effort)]
    return dict.fromkeys(_torn(moves, contested, effort), MOVED) | reasons


def _added_twice(held: _Held, added: dict[int, _Places], effort: Effort) -> Iterator[int]:
    for key in sorted(added[LOCAL].keys() & added[WIKI].keys()):
        places = [(side, k) for side in (LOCAL, WIKI) for k in added[side][key]]
        if not all(_has_kin(held[k][side][key], held[k][0], held[k][side], effort) for side, k in places):
            yield from (k for _, k in places)
    # Almost the same sentence counts too. Short ones, rows and code are often alike by nature.
    ours, theirs = (
        [(k, held[k][side][key]) for key, at in added[side].items() for k in at if len(held[k][side]) > len(held[k][0])]
        for side in (LOCAL, WIKI)
    )
    sizes = Counter(k for k, _ in ours + theirs)
    ours, theirs = (
        [(k, unit) for k, unit in side if unit.kind == "sentence" and unit.text.count(" ") >= 7]
        for side in (ours, theirs)
    )
    alike = Counter((k, m) for k, a in ours for m, b in theirs if effort.overlap(a, b) >= _NEAR and k != m)
    for (k, m), count in alike.items():
        if 2 * count >= max(sizes[k], sizes[m]):  # Two new sections may well share a stock phrase.
            yield from (k, m)


def _moves(held: _Held, added: _Places, side: int, contested: dict[int, str | None], effort: Effort) -> Iterator[_Move]:
    """Statements that one side removed in one place and added in another, as they were or a little edited."""
    other = LOCAL + WIKI - side
    removed: _Places = defaultdict(list)
    for k, versions in enumerate(held):
        for key in versions[0]:
            if key not in versions[side]:
                removed[key].append(k)

    def move(old: str, sources: list[int], new: str, targets: list[int]) -> _Move:
        kept = [(k, held[k][0][old]) for k in sources if old in held[k][other]]
        return _Move(kept + [(k, held[k][side][new]) for k in targets], clashes=len(kept) < len(sources))

    yield from (move(key, removed[key], key, added[key]) for key in added if key in removed)
    left = [(k, held[k][0][key]) for key, at in removed.items() if key not in added for k in at]
    arrived = [(k, held[k][side][key]) for key, at in added.items() if key not in removed for k in at]
    if len(left) * len(arrived) > _MAX_PAIRS:  # Too many: check only those that could spoil a clean merge.
        left = [(k, old) for k, old in left if old.key not in held[k][other] and k not in contested]
    for k, old in left:
        for m, new in arrived:
            effort.spend(1)
            matters = k in contested or m in contested or old.key not in held[k][other]
            if k == m or not matters or old.kind != new.kind or effort.overlap(old, new) < SIMILAR:
                continue
            edited_in_place = _has_kin(old, held[k][side], held[k][0], effort)
            if not edited_in_place and not _has_kin(new, held[m][0], held[m][side], effort):
                yield move(old.key, [k], new.key, [m])


def _torn(moves: list[_Move], contested: dict[int, str | None], effort: Effort) -> set[int]:
    """Return the changes at the other end of a conflicting move. Deciding one end alone loses or repeats text."""

    def is_contested(k: int, unit: Unit) -> bool:
        part = contested.get(k, "")
        effort.spend(1 + len(part or "") // 100)
        return part is None or unit.text in part

    at: defaultdict[int, list[_Move]] = defaultdict(list)
    for move in moves:
        for k, _ in move.ends:
            at[k].append(move)
    pending = [move for move in moves if move.clashes or any(is_contested(*end) for end in move.ends)]
    torn: set[int] = set()
    while pending:
        for k, unit in pending.pop().ends:
            if not is_contested(k, unit) and k not in torn:
                torn.add(k)
                pending += at[k]
    return torn


def _statements(units: Sequence[Unit], effort: Effort) -> dict[str, Unit]:
    """Return the meaningful sentences and lines by key, leaving out fences, braces and tags."""
    said: dict[str, Unit] = {}
    for unit in units:
        effort.spend(15)
        parts = [unit]
        if unit.kind in PROSE and len(unit.text) <= LONGEST:
            effort.spend(30 + len(unit.text) // 3)
            parts = [part for part in sentences_of(unit).units if part.kind == "sentence"]
            effort.spend(20 * len(parts))
        for part in parts:
            is_tag = part.kind == "markup" and len(part.text) < 60
            if (
                part.kind not in ("fence", "divider", "marker")
                and not is_tag
                and any(map(str.isalnum, part.text[:200]))
            ):
                said[part.key] = part
    return said


def _has_kin(unit: Unit, among: dict[str, Unit], own: dict[str, Unit], effort: Effort) -> bool:
    """Whether `among` has a statement that is similar to `unit` and not in `own`."""
    effort.spend(len(among))
    return any(effort.likeness(kin, unit) >= SIMILAR for key, kin in among.items() if key not in own)


def _same_label(base: list[Unit], found: list[EditGroup], effort: Effort) -> Iterator[int]:
    """Yield the changes in which both sides add the same label to a list or table, or define the same link."""
    places: dict[tuple[int, str, str], dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for k, change in enumerate(found):
        names = [{label(unit) for unit in units} for units in change.units]
        for side, other in ((LOCAL, WIKI), (WIKI, LOCAL)):
            units = change.units[side]
            if keys(units) == keys(change.units[other]):
                continue
            leading = True
            for unit in units:
                leading = leading and unit.kind == units[0].kind and prefix(unit) == prefix(units[0])
                if (name := label(unit)) and name not in names[0] and (leading or unit.kind == "definition"):
                    owner = -1 if unit.kind == "definition" else _list_start(base, change.spans[0][0], unit, effort)
                    places[owner, unit.kind, name][side].append(k)
    for sides in places.values():
        if len(sides) == 2 and sides[LOCAL] != sides[WIKI]:
            yield from sides[LOCAL] + sides[WIKI]


def _list_start(base: list[Unit], at: int, entry: Unit, effort: Effort) -> int:
    depth, start = len(prefix(entry)), at
    while start and len(prefix(base[start - 1])) >= depth + (base[start - 1].kind != entry.kind):
        start -= 1
    effort.spend(4 * (at - start))
    return start


def _unlinked(base: list[Unit], found: list[EditGroup], effort: Effort) -> Iterator[int]:
    for side, other in ((LOCAL, WIKI), (WIKI, LOCAL)):
        lost = {
            name: k
            for k, change in enumerate(found)
            for name in _targets(change.units[0]) - _targets(change.units[side])
        }
        if not lost:
            continue
        changed = {i for change in found for i in range(*change.spans[0])}
        remaining = _targets([unit for i, unit in enumerate(base) if i not in changed])
        remaining |= _targets([unit for change in found for unit in change.units[side]])
        remaining |= {name for change in found for name in _targets(change.units[other]) - _targets(change.units[0])}
        dead = lost.keys() - remaining
        for k, change in enumerate(found):
            if new := _links(change.units[other], effort) & dead:
                new -= _links([*change.units[0], *change.units[side]], effort)
                yield from (at for name in new for at in (k, lost[name]))


def _targets(units: Sequence[Unit]) -> set[str]:
    """What a link in the page can lead to: `#anchors` and the labels of definitions."""
    titles = (body(unit)[:200].strip().casefold() for unit in units if unit.kind == "heading")
    anchors = {"#" + re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles}
    return anchors | {name for unit in units if unit.kind == "definition" and (name := label(unit))}


def _links(units: Sequence[Unit], effort: Effort) -> set[str]:
    texts = [unit.text for unit in units if unit.kind != "code" and "]" in unit.text]
    effort.spend(sum(map(len, texts)) // 4)
    return {" ".join("".join(link).split()).casefold() for text in texts for link in _LINK.findall(text)}
