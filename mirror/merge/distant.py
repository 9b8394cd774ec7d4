"""Changes that clash although they are in different places, which a merge by lines lets through."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from .edits import LOCAL, SIMILAR, WIKI, Change, Effort, keys
from .units import LONGEST, PROSE, Unit, cells, label, prefix, sentences_of

TWICE = "both sides added this, in different places"
MOVED = "one side moved this text, and the other changed it or the place where it went"
RESHAPED = "one side changed the table's columns, and the other its rows"

_NEAR = 0.8
_Places = dict[str, list[int]]


def distant_conflicts(base: list[Unit], found: list[Change], contested: set[int], effort: Effort) -> dict[int, str]:
    """Reasons, by index in `found`, to contest more changes than those that are `contested` on their own."""
    if len(found) < 2:
        return {}
    held = [[_statements(units, effort) for units in change.units] for change in found]
    added: dict[int, _Places] = {LOCAL: defaultdict(list), WIKI: defaultdict(list)}
    removed: dict[int, _Places] = {LOCAL: defaultdict(list), WIKI: defaultdict(list)}
    for k, versions in enumerate(held):
        for side, other in ((LOCAL, WIKI), (WIKI, LOCAL)):
            for key in versions[side].keys() - versions[0].keys() - versions[other].keys():
                added[side][key].append(k)
            for key in versions[0].keys() - versions[side].keys():
                removed[side][key].append(k)

    reasons = dict.fromkeys(_reshaped(base, found), RESHAPED)
    reasons |= dict.fromkeys(_same_label(base, found, effort), TWICE)
    for key in added[LOCAL].keys() & added[WIKI].keys():
        places = [(side, k) for side in (LOCAL, WIKI) for k in added[side][key]]
        if not all(_reworded(held[k], side, key, effort) for side, k in places):
            reasons |= {k: TWICE for _, k in places}

    fresh = {side: _fresh(held, added[side], side) for side in (LOCAL, WIKI)}
    for k, m in _near_equal(fresh[LOCAL], fresh[WIKI], effort):
        reasons |= {k: TWICE, m: TWICE}
    gone = [
        (k, versions[0][key])
        for k, versions in enumerate(held)
        for key in versions[0]
        if key not in versions[LOCAL] and key not in versions[WIKI]
    ]
    moved = {k for k, _ in _near_equal(fresh[LOCAL] + fresh[WIKI], gone, effort)}

    # Both ends of a move are decided together, or taking one side would lose or repeat the text.
    ends: defaultdict[int, list[list[int]]] = defaultdict(list)
    for side, other in ((LOCAL, WIKI), (WIKI, LOCAL)):
        for key in added[side].keys() & removed[side].keys():
            sources = [k for k in removed[side][key] if key in held[k][other]]
            if len(sources) < len(removed[side][key]):
                moved.update(added[side][key])
            both_ends = added[side][key] + sources
            for k in both_ends:
                ends[k].append(both_ends)
    pending = [*contested, *reasons, *moved]
    while pending:
        for both_ends in ends.pop(pending.pop(), []):
            moved.update(both_ends)
            pending += both_ends
            both_ends.clear()
    return dict.fromkeys(moved - contested, MOVED) | reasons


def _statements(units: Sequence[Unit], effort: Effort) -> dict[str, Unit]:
    """The sentences and lines that say something, unlike a fence, a brace or a tag, which any edit may add."""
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


def _reworded(versions: list[dict[str, Unit]], side: int, key: str, effort: Effort) -> bool:
    """Whether a statement is the edited form of one that stood there, rather than a new one."""
    before, after = versions[0], versions[side]
    effort.spend(len(before))
    return any(effort.likeness(unit, after[key]) >= SIMILAR for old, unit in before.items() if old not in after)


def _fresh(held: list[list[dict[str, Unit]]], added: _Places, side: int) -> list[tuple[int, Unit]]:
    """Statements that a side inserted, where it added more than it removed."""
    return [
        (k, held[k][side][key]) for key in sorted(added) for k in added[key] if len(held[k][side]) > len(held[k][0])
    ]


def _near_equal(
    ours: list[tuple[int, Unit]], theirs: list[tuple[int, Unit]], effort: Effort
) -> Iterator[tuple[int, int]]:
    """Places that hold almost the same sentence. Short ones, rows and code are often alike by nature."""
    if not ours or not theirs:
        return
    ours, theirs = (
        [(k, unit) for k, unit in side if unit.kind == "sentence" and unit.text.count(" ") >= 7]
        for side in (ours, theirs)
    )
    for k, a in ours:
        for m, b in theirs:
            if effort.overlap(a, b) >= _NEAR and k != m:
                yield k, m


def _same_label(base: list[Unit], found: list[Change], effort: Effort) -> Iterator[int]:
    """Both sides gave one list or table an entry of one name, or defined one link."""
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


def _reshaped(base: list[Unit], found: list[Change]) -> Iterator[int]:
    """A row written for the old columns would stand under the wrong headings."""
    tables: list[int] = []
    for i, unit in enumerate(base):
        continues = i and unit.kind in ("row", "divider") and base[i - 1].kind in ("row", "divider")
        tables.append(tables[-1] if continues and (i + 1 == len(base) or base[i + 1].kind != "divider") else i)
    members: defaultdict[int, list[int]] = defaultdict(list)
    for k, change in enumerate(found):
        start, end = change.spans[0]
        at = start if start < end else start - 1
        rows = any(units and units[0].kind in ("row", "divider") for units in change.units)
        if rows and at >= 0 and base[at].kind in ("row", "divider"):
            members[tables[at]].append(k)
    for table, within in members.items():
        head = found[within[0]]
        if head.spans[0][0] != table or not all(head.units) or keys(head.units[LOCAL]) == keys(head.units[WIKI]):
            continue
        before = cells(head.units[0][0].key)
        for side, other in ((LOCAL, WIKI), (WIKI, LOCAL)):
            after = cells(head.units[side][0].key)
            shifted = len(after) != len(before) or any(
                a != b and a in before for a, b in zip(after, before, strict=True)
            )
            if shifted and any(edit.side == other and edit.new for k in within for edit in found[k].edits):
                yield from within
