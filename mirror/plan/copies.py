"""Find the lines that "accept both" doubled in a mirror. git puts the lines between two conflicts on both sides."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...config.text import normalize
from ..diffs import lines, opcodes
from ..respell import line_key
from .base import Evidence, Step, joined


class Copies(NamedTuple):
    """Lines, by their keys, that a merge has more often than either of its sides."""

    of_wiki: frozenset[str] = frozenset()
    """Each side has them once, and so has a side's base."""
    of_edits: frozenset[str] = frozenset()
    """Each side has them once."""
    repeated: frozenset[str] = frozenset()
    """A side repeats them, as it does a code fence."""
    is_certain: bool = True


def without_copies(body: str, base: str, merges: Iterable[Step], evidence: Evidence) -> tuple[str, bool]:
    """Return `body` without the copies that merges made, and whether that is certain."""
    found = [_copies(step, evidence) for step in merges]
    of_wiki = {key for each in found for key in each.of_wiki}
    of_edits = {key for each in found for key in each.of_edits}
    repeated = {key for each in found for key in each.repeated}
    rows, old = lines(body), list(map(line_key, lines(base)))
    keys = list(map(line_key, rows))
    in_place = {n for tag, _, _, j, j_end in opcodes(old, keys) if tag == "equal" for n in range(j, j_end)}
    others = [(n, key) for n, key in enumerate(keys) if n not in in_place]
    present, copies = {keys[n] for n in in_place} | of_wiki.difference(old), set[int]()
    for n, key in others:
        if key in present and (key in of_wiki or key in of_edits):
            copies.add(n)
        present.add(key)
    typed = {n for n, key in others if key and n not in copies and key not in repeated}
    copies -= _needed_headings(keys, copies, typed)
    if not copies:
        return body, True
    copies |= {n for n, key in others if key in repeated and {n - 1, n + 1} & copies}
    copies |= {n for n, key in others if not key and {n - 1, n + 1} <= copies}
    kept: list[str] = []
    for n, row in enumerate(rows):
        if not (n in copies or (n - 1 in copies and row == "\n" and kept[-1:] == ["\n"])):
            kept.append(row)
    loses_parent = any(n - 1 in copies and _introduces(rows[n - 1], rows[n]) for n in typed)
    return normalize("".join(kept)), not loses_parent and all(each.is_certain for each in found)


def _needed_headings(keys: Sequence[str], copies: set[int], typed: set[int]) -> set[int]:
    """Return the copies of headings without which a typed line would stand under another heading."""
    needed: set[int] = set()
    own = kept = None
    for n, key in enumerate(keys):
        if key.startswith("#"):
            own, kept = n, kept if n in copies else key
        elif n in typed and own is not None and keys[own] != kept:
            needed.add(own)
            kept = keys[own]
    return needed


def _introduces(row: str, following: str) -> bool:
    is_nested = len(following) - len(following.lstrip()) > len(row) - len(row.lstrip())
    return is_nested or row.rstrip().endswith((":", "**"))


def _copies(step: Step, evidence: Evidence) -> Copies:
    """Only a doubled line of the wiki shows that it happened, since both sides may have typed any other."""
    sides = [_counted(side.body) for side in step.parents]
    bases = [_counted(joined(side.header.stamp.parts, evidence) or "") for side in step.parents]
    shared = {key: n for key, n in _counted(step.result.body).items() if all(side[key] for side in sides)}
    doubled = {key for key, n in shared.items() if n > max(side[key] for side in sides)}
    single = frozenset(key for key in doubled if all(side[key] == 1 for side in sides))
    of_wiki = frozenset(key for key in single if any(base[key] == 1 for base in bases))
    is_certain = doubled <= single and any(all(base[key] == 1 for base in bases) for key in single)
    return Copies(of_wiki, single - of_wiki, frozenset(doubled - single), is_certain) if of_wiki else Copies()


def _counted(text: str) -> Counter[str]:
    return Counter(filter(None, map(line_key, lines(text))))
