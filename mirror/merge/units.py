"""Cuts Markdown, without loss, into the units that merge: blocks, and their sentences or cells."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from ...config import fences
from ..diffs import UNSPACED

Kind = Literal[
    "text", "bullet", "step", "heading", "row", "divider", "definition", "fence", "code", "markup",
    "marker", "sentence", "break",
]  # fmt: skip

PROSE = ("text", "bullet", "step", "heading")
ENTRIES = ("bullet", "row", "definition")
LONGEST = 50_000
"""A unit of more characters is compared whole; such a paragraph is compared line by line."""


class Unit(NamedTuple):
    kind: Kind
    text: str
    key: str
    """Equal for units that differ only in padding or wrapping."""


class Split(NamedTuple):
    units: list[Unit]
    gaps: list[str]
    """The white space before each unit, and after the last."""

    def text(self, start: int, end: int) -> str:
        rest = "".join(self.gaps[i] + self.units[i].text for i in range(start + 1, end))
        return self.units[start].text + rest


_START = re.compile(
    r"(?P<prefix>[ \t>]*+)(?:"
    rf"(?P<fence>{fences.OPENING})"
    r"|(?P<markup>[-*_=][-*_= \t]{2,}+$|$|</?[A-Za-z][\w-]*+(?:[\s/>]|$)|<[!%]|\{[%{:](?=.*\}\s*$)|:::|!!!|\[!)"
    r"|(?P<bullet>[-*+](?:[ \t]|$))|(?P<step>\d{1,9}[.)](?:[ \t]|$))|(?P<heading>#{1,6}(?:[ \t]|$))"
    r"|(?P<row>\|)|(?P<definition>\[[^\]]{1,999}\]:)|(?P<text>))"
)
_KINDS: dict[str | None, Kind] = {
    kind: kind for kind in ("fence", "markup", "bullet", "step", "heading", "row", "definition", "text")
}
_DIVIDER = re.compile(r"(?=[^|]*+\|)(?=[^-]*+-)[ \t>]*+[-|: \t]++$")
_PREFIX = re.compile(r"[ \t>]*+")
_MARKER = re.compile(r"[ \t>]*+(?:(?:[-*+]|\d{1,9}[.)])(?:[ \t]+\[[ xX]\](?=\s))?|#{1,6})")
_LABEL = re.compile(r"[*_`]*(\w[^\n:：\[\]]{0,39}?)[*_`]*(?::[*_`]*(?:\s|$)|：)")
_LINK_TEXT = re.compile(r"[*_`]*\[+([^\]]+)\]")
_WIDE = f"[{UNSPACED}\u3000-\u303f\uff00-\uffef]"
_WIDE_WRAP = re.compile(f"(?<={_WIDE})\n[ \t>]*+(?={_WIDE})")
_CLOSERS = r"[\"'”’»)\]*_」』）]{0,8}+"
_STOP = re.compile(rf"[.!?…։؟।]{_CLOSERS}(?=\s|$)|[。！？]{_CLOSERS}(?![。！？])")
_SPACE = re.compile(r"[ \t\r]*+(?:\n[ \t>]*+)?")
_SPAN = re.compile(r"`[^`]{1,500}`|\[[^\[\]]{1,500}\](?:\([^()]{0,500}\))?")
_ABBREVIATIONS = (
    "abbr abs acc admin alt approx apr asst assoc aug avg ca co config corp dec dep dept dev dir doc eng env eq equiv "
    "esp est evtl excl exec ext feb fig fri gen gov inc incl inkl jan jul jun mar max min misc mon no nos nov oct op "
    "opt para prev prod prof ref rel rep req resp rev sat sec sen sep sept sra sun temp thu thur thurs tue tues univ "
    "usw ver vol wed г гг др им макс мин напр рис руб см стр т тыс ул"
)
_CONSONANT = "[b-df-hj-np-tv-xz]"
# An initial, dotted letters, an ordinal number, a word without vowels, or a known abbreviation.
_SHORTENED = re.compile(
    r"(?<![\w'’./-])(?:[^\W\d](?:\. ?[^\W\d])+|[A-ZА-Я]|Ph\.D|\d\d?"
    rf"|(?i:{_CONSONANT}){_CONSONANT}{{1,3}}|(?i:{_ABBREVIATIONS.replace(' ', '|')}))\.$"
)
_SPACED_LETTERS = re.compile(r"(?<!\w)[^\W\d]\.\s[^\W\d]\.")
_RANK = re.compile(
    r"(?i)\W*(?:(?:step|phase|stage|no|p|sev)\W*)?(?:\d{1,2}(?:\.\d\d?)*(?:st|nd|rd|th|[a-z])?|i{1,3}|iv|vi{1,3}|ix"
    r"|first|second|third|fourth|fifth|last|critical|high|medium|low)?\W*"
)
_LETTERED = re.compile(
    r"(?i)\b(?:plan|option|team|tier|type|class|group|part|step|section|appendix|план|вариант) \w\.$"
)


def prefix(unit: Unit) -> str:
    """The indent and quote marks that say what a block belongs to."""
    return unit.text[: _end(_PREFIX, unit.text)]


def _end(pattern: re.Pattern[str], text: str, start: int = 0) -> int:
    return found.end() if (found := pattern.match(text, start)) else start


def blocks(text: str, known: dict[tuple[Kind, str], Unit]) -> Split:
    """Split text that ends in a newline. `known` lets the three versions share their unchanged units."""
    rows = text.split("\n")[:-1]
    units: list[Unit] = []
    gaps: list[str] = []
    done = 0
    for kind, start, end in _spans(rows):
        gaps.append("\n" * bool(units) + "".join([row + "\n" for row in rows[done:start]]))
        found = kind, "\n".join(rows[start:end])
        units.append(known.get(found) or known.setdefault(found, _unit(*found)))
        done = end
    gaps.append("\n" * bool(units) + "".join(row + "\n" for row in rows[done:]))
    return Split(units, gaps)


def _spans(rows: list[str]) -> Iterator[tuple[Kind, int, int]]:
    starts = [_START.match(row) if row and not row.isspace() else None for row in rows]
    header_end = rows.index("---", 1) if rows[:1] == ["---"] and "---" in rows[1:] and ":" in rows[1] else -1
    fence: fences.Fence | None = None
    in_list = False
    last: Kind | None = None
    end = 0
    for i, found in enumerate(starts):
        if i < end:
            continue
        if not found:
            last = None
            continue
        row, kind, end = rows[i], _KINDS[found.lastgroup], i + 1
        if fence:
            kind, fence = ("fence", None) if fence.is_closed_by(row) else ("code", fence)
        elif kind == "fence":
            fence = fences.opening(row)
        elif i <= header_end or (not in_list and last in (None, "code") and row.startswith(("    ", "\t"))):
            kind = "code"
        elif "|" in row and _DIVIDER.match(row):
            kind = "divider"
        elif kind == "text" and "|" in row and (last in ("row", "divider") or _heads_table(rows, i)):
            kind = "row"
        elif kind in ("text", "bullet", "step"):
            in_list = kind != "text" or (in_list and row[0] in " \t")
            quotes = found["prefix"].count(">")
            while end < len(rows) and (more := starts[end]) and more.lastgroup == "text":
                if more["prefix"].count(">") != quotes or _heads_table(rows, end):
                    break
                end += 1
            if end - i > 1 and sum(map(len, rows[i:end])) > LONGEST:
                for line in range(i, end):
                    yield "text", line, line + 1
                continue
        elif kind == "heading":
            in_list = False
        last = kind
        yield kind, i, end


def _heads_table(rows: list[str], i: int) -> bool:
    return "|" in rows[i] and i + 1 < len(rows) and bool(_DIVIDER.match(rows[i + 1]))


def _unit(kind: Kind, text: str) -> Unit:
    lead = "" if kind == "sentence" else text[: _end(_PREFIX, text)]
    if kind == "code" or len(text) > LONGEST:
        content = text
    elif kind == "row":
        content = lead + "|".join(map(unpadded, cells(text)))
    elif kind == "divider":
        content = lead + re.sub("-+", "-", text.replace(" ", ""))
    else:
        content = lead + unpadded(text[len(lead) :])
    return Unit(kind, text, f"{kind} {content}")


def unpadded(text: str) -> str:
    """The text less its padding and wrapping. A hard line break and the spaces in a code span are content."""
    if "\n" in text:
        text = text.replace("  \n", "\\\n")
        text = re.sub(r"\n[ \t>]+", "\n", text if text.isascii() else _WIDE_WRAP.sub("", text))
    if "`" in text and "  " in text:
        text = "`".join(part.replace("  ", "\0\0") if i % 2 else part for i, part in enumerate(text.split("`")))
    return " ".join(text.split())


def cells(row: str) -> list[str]:
    """Split a row at its pipes. Outer pipes give an empty first and last cell."""
    return re.split(r"(?<!\\)\|", row) if "\\" in row else row.split("|")


def body(unit: Unit) -> str:
    """A block without its list or heading marker."""
    return unit.text[_end(_MARKER, unit.text) :] if unit.kind in ("bullet", "step", "heading") else unit.text


def label(unit: Unit) -> str | None:
    """What an entry is about: a row's first cell that is no rank, or the link text or `label:` that opens it."""
    if unit.kind not in (*ENTRIES, "step") or len(unit.text) > LONGEST:
        return None
    text = body(unit).lstrip(" \t>")
    if unit.kind == "row":
        text = next((cell.strip() for cell in cells(text) if not is_rank(cell)), "")
    if found := _LINK_TEXT.match(text) or (unit.kind in ("bullet", "step") and _LABEL.match(text)):
        text = found[1]
    elif unit.kind != "row":
        return None
    return unpadded(text).strip("*_`").casefold() or None


def is_rank(cell: str) -> bool:
    """Whether a cell is empty or only gives its row's place in an order, as 2, P1 and High do."""
    return len(cell := cell.strip()) < 20 and bool(_RANK.fullmatch(cell))


def unnumbered(unit: Unit) -> str:
    """The unit's key, without the number of a step or the rank that opens a row."""
    if unit.kind == "step":
        return re.sub(r"\d+", "", unit.key, count=1)
    if unit.kind == "row" and len(unit.text) <= LONGEST:
        parts = cells(unit.key.removeprefix("row "))
        named = next((n for n, cell in enumerate(parts) if not is_rank(cell)), 0)
        return "|".join(["row", *[""] * named, *parts[named:]])
    return unit.key


def plain_name(text: str) -> str:
    """The text without what a name can change and stay the same: case, emphasis, link addresses and a final stop."""
    text = re.sub(r"\]\([^()]*\)|[*_`\[\]]", "", text[:1000])
    return " ".join(re.sub(r"(?<=\w)-(?=\w)", " ", text.casefold()).split()).rstrip(".: #")


def sentences(split: Split, start: int, end: int) -> Split:
    """Prose blocks as their markers and sentences, with a "break" unit where one block follows another."""
    units: list[Unit] = []
    gaps = [""]
    for i in range(start, end):
        if i > start:
            units.append(Unit("break", "", "break"))
            gaps.append(split.gaps[i])
        inner = sentences_of(split.units[i])
        gaps[-1] += inner.gaps[0]
        units += inner.units
        gaps += inner.gaps[1:]
    return Split(units, gaps)


def sentences_of(block: Unit) -> Split:
    text = block.text
    at = len(text) - len(body(block))
    units = [_unit("marker", text[:at])] if at else []
    start = _end(_SPACE, text, at) if at else _end(_PREFIX, text)
    gaps = ["", text[at:start]] if at else [text[:start]]
    for stop in [*_sentence_ends(text, start), len(text.rstrip(" \t\r"))]:
        if stop > start:
            units.append(_unit("sentence", text[start:stop]))
            start = _end(_SPACE, text, stop)
            gaps.append(text[stop:start])
    return Split(units, gaps)


def _sentence_ends(text: str, start: int) -> list[int]:
    masked = _SPAN.sub(lambda span: "X" * len(span[0]), text)
    ends: list[int] = []
    for stop in _STOP.finditer(masked, start):
        after = _end(_SPACE, text, stop.end())
        near = text, max(0, stop.start() - 12), stop.end()
        ambiguous = stop[0] == "." and _SHORTENED.search(*near) and not _LETTERED.search(*near)
        ambiguous = ambiguous or (stop.start() and _SPACED_LETTERS.match(text, stop.start() - 1))
        opening = text[after : after + 1]
        runs_on = stop[0] not in "!?。！？" and (opening.islower() or opening.isdigit())
        if not opening or not (ambiguous or runs_on):
            ends.append(stop.end())
    # Lines that are not wrapped prose (fields, an address, bare words) each stand alone.
    at = 0
    punctuated = bool(_STOP.search(masked, start))
    for line, following in pairwise(text.split("\n")):
        opening = following.lstrip(" \t>")
        is_field = not opening[:1].islower() and _LABEL.match(opening) and _LABEL.match(line.lstrip(" \t>"))
        is_wrapped = punctuated or (len(line) >= 50 and opening[:1].islower())
        in_link = masked[at + len(line)] != "\n"
        if not in_link and (is_field or line.endswith(("  ", "\\")) or not is_wrapped):
            ends.append(at + len(line.rstrip(" \t\r")))
        at += len(line) + 1
    return sorted(ends)
