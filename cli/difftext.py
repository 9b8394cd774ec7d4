"""Word-by-word changes as text: in colour on a terminal, and always between [-removed-] and {+added+} marks."""

from collections.abc import Sequence

from ..config.dates import local
from ..mirror.diffs import word_diff
from ..mirror.report import PageLink
from .output import Cell, out

_CONTEXT = 2
_MARKS = {-1: ("[-", "-]", "red"), 0: ("", "", ""), 1: ("{+", "+}", "green")}


def out_diff(old: str, new: str) -> None:
    rows: list[list[Cell]] = [[]]
    numbers = [1]
    changed: set[int] = set()
    for sign, piece in word_diff(old, new):
        opening, closing, style = _MARKS[sign]
        for n, text in enumerate(piece.split("\n")):
            if n:
                if sign and not rows[-1]:
                    changed.add(len(rows) - 1)
                    rows[-1].append((opening + closing, style))
                rows.append([])
                numbers.append(numbers[-1] + (sign >= 0))
            if text:
                rows[-1].append((opening + text + closing, style))
            if sign and (text or piece == "\n"):
                changed.add(len(rows) - 1)
    shown = sorted({n + step for n in changed for step in range(-_CONTEXT, _CONTEXT + 1)} & set(range(len(rows))))
    for at, n in enumerate(shown):
        if not at or shown[at - 1] != n - 1:
            out((f"@@ line {numbers[n]}", "cyan"))
        if rows[n] or n < len(rows) - 1:
            out(*rows[n])


def last_edit(links: Sequence[PageLink]) -> str:
    """Who last changed the pages and when, as far as the wiki says."""
    return "; ".join(
        link.ref
        + (f" by {link.author}" if link.author else "")
        + (f" at {local(link.as_of):%Y-%m-%d %H:%M %Z}" if link.as_of else "")
        for link in links
    )
