"""A note file as a list of entries, so that the files of several machines can be joined and subtracted. Pure.

An entry is a list item with what is indented below it, a table row, a paragraph or a fenced block. The header,
headings and table heads are the frame that entries hang in.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias

from ...config import fences
from ...config.text import bytes_hash

Kind: TypeAlias = Literal["header", "heading", "table head", "row", "item", "prose"]

_HEADER = re.compile(r"---[ \t]*\n(?=[\w-]+:)(?:.*\n)*?---[ \t]*\n")
_HEADING = re.compile(r"#{1,6}(\s|$)")
_ITEM = re.compile(r"([-*+]|\d{1,9}[.)])(\s|$)")
_TABLE_RULE = re.compile(r"\|[\s:|-]*-[\s:|-]*")


class NotePart(NamedTuple):
    key: str
    """The same for the same words under the same heading. A repeat has a key of its own."""
    kind: Kind
    text: str
    """With the blank lines that follow it."""
    line: int

    @property
    def is_entry(self) -> bool:
        return self.kind in ("row", "item", "prose")


def split(text: str) -> list[NotePart]:
    """The units' texts add up to `text`, but for blank lines at the top and a missing last line break."""
    units: list[NotePart] = []
    repeats: Counter[str] = Counter()
    heading = ""
    for kind, piece, line in _pieces(text if text.endswith("\n") else text + "\n"):
        words = " ".join(piece.split())
        if kind in ("row", "table head"):
            words = re.sub(r"-{2,}", "-", re.sub(r" ?\| ?", "|", words))
        name = f"{heading}\n{words}" if kind not in ("header", "heading") else words
        heading = words if kind == "heading" else heading
        repeats[name] += 1
        units.append(NotePart(bytes_hash(f"{repeats[name]} {name}".encode("utf-8", "replace"))[:16], kind, piece, line))
    return units


def _pieces(text: str) -> Iterable[tuple[Kind, str, int]]:
    header = _HEADER.match(text)
    pieces: list[tuple[Kind, list[str], int]] = [("header", [header[0]], 1)] if header else []
    lines = [line + "\n" for line in text[header.end() if header else 0 :].split("\n")[:-1]]
    first = header[0].count("\n") + 1 if header else 1
    fence: fences.Fence | None = None
    for n, line in enumerate(lines):
        last = pieces[-1][0] if pieces else None
        after_gap = not n or not lines[n - 1].strip()
        kind: Kind | None = None
        if fence:
            fence = None if fence.is_closed_by(line) else fence
        elif not line.strip() or (line[0] in " \t" and last in ("item", "prose")):
            pass
        elif (opened := fences.opening(line)) and not opened.prefix:
            fence, kind = opened, "prose"
        elif _HEADING.match(line):
            kind = "heading"
        elif _ITEM.match(line):
            kind = "item"
        elif line.startswith("|") and n + 1 < len(lines) and _TABLE_RULE.fullmatch(lines[n + 1]):
            kind = "table head"
        elif line.startswith("|"):
            kind = None if last == "table head" and _TABLE_RULE.fullmatch(line) else "row"
        elif after_gap or last not in ("item", "prose"):
            kind = "prose"
        if kind:
            pieces.append((kind, [line], first + n))
        elif pieces:
            pieces[-1][1].append(line)
    return ((kind, "".join(piece), line) for kind, piece, line in pieces)


def keys(units: Iterable[NotePart]) -> set[str]:
    return {unit.key for unit in units}


def entry_keys(units: Iterable[NotePart]) -> set[str]:
    return {unit.key for unit in units if unit.is_entry}


def without(units: Sequence[NotePart], unwanted: Collection[str]) -> list[NotePart]:
    kept: list[NotePart] = []
    for unit in units:
        if unit.key not in unwanted:
            kept.append(unit)
        elif kept and _has_gap(unit):
            kept[-1] = _gapped(kept[-1], True)
    return kept


def joined(present: Sequence[NotePart], local: Sequence[NotePart], wanted: Collection[str]) -> list[NotePart]:
    """`present`, in its order, with the `wanted` units of `local`. Each goes behind the unit that it follows there,
    and behind whatever another machine has put at that place."""
    known, there = keys(local), keys(present)
    header = [unit for unit in local if unit.kind == "header" and unit.key in wanted and unit.key not in there]
    behind: dict[str | None, list[NotePart]] = {}
    anchor = None
    for unit in local:
        if unit.key in there and unit.kind != "header":
            anchor = unit.key
        elif unit.key in wanted and unit.kind != "header":
            behind.setdefault(anchor, []).append(unit)
    result = header or [unit for unit in present if unit.kind == "header"]
    waiting = behind.get(None, [])
    for unit in (unit for unit in present if unit.kind != "header"):
        if unit.key in known:
            count = len(waiting)
        elif unit.kind in ("heading", "table head"):  # What has no heading of its own must not slip under this one.
            count = next((n for n, new in enumerate(waiting) if new.kind == "heading"), len(waiting))
        else:
            count = 0
        _extend(result, waiting[:count])
        result.append(unit)
        waiting = waiting[count:] + behind.get(unit.key, [])
    _extend(result, waiting)
    return result


def _extend(units: list[NotePart], new: Sequence[NotePart]) -> None:
    if units and new and units[-1].kind == new[0].kind == "item":
        units[-1] = _gapped(units[-1], False)
    elif units and new and units[-1].kind == "heading":
        units[-1] = _gapped(units[-1], True)
    units.extend(new)


def render(units: Sequence[NotePart]) -> str:
    """With the blank lines that keep each unit apart, and none that would cut a table in two."""
    texts: list[str] = []
    for unit, following in zip(units, [*units[1:], None], strict=False):
        if following is None or (following.kind == "row" and unit.kind in ("row", "table head")):
            unit = _gapped(unit, False)
        elif unit.is_entry and not unit.kind == following.kind == "item":
            unit = _gapped(unit, True)
        texts.append(unit.text)
    return "".join(texts)


def _has_gap(unit: NotePart) -> bool:
    return unit.text[len(unit.text.rstrip()) :].count("\n") > 1


def _gapped(unit: NotePart, gap: bool) -> NotePart:
    return unit if _has_gap(unit) == gap else unit._replace(text=unit.text.rstrip() + ("\n\n" if gap else "\n"))
