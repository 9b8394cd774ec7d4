"""Patches for the words that changed inside one paragraph, cell or code block."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from ..diffs import opcodes
from .blocks import Inline, InlineStyle, Run, joined, links_in, plain
from .dialect import Patch, Unwritable, line_start
from .layout import WORD, Piece, SourceMap

_TOKEN = re.compile(rf"{WORD.pattern}|\s+")
_Change = tuple[int, int, int, int]


def _tokens(runs: Inline) -> list[Run]:
    return [Run(text, run.marks) for run in runs for text in _TOKEN.findall(run.text)]


class CellEdit:
    """One cell before and after an edit. Its methods raise `Unwritable` if the edit cannot be written."""

    def __init__(self, layout: SourceMap, block: int, cell: int, new: Inline) -> None:
        self.layout, self.dialect, self.block = layout, layout.dialect, block
        self.code = layout.blocks[block].kind in ("code", "html", "definition")
        self.old, self.new = _tokens(layout.blocks[block].cells[cell]), _tokens(new)
        self.offsets = [0, *accumulate(len(token.text) for token in self.old)]
        self.words = layout.words(block, cell)
        self.starts = [word.start for word in self.words]
        found = opcodes([repr(token) for token in self.old], [repr(token) for token in self.new])
        self.changes = [(i, i2, j, j2) for tag, i, i2, j, j2 in found if tag != "equal"]

    def patches(self, *, literal: bool, wide: bool) -> list[Patch]:
        """Edit in place. If that fails, or if `wide`, rewrite the formatted stretch around each edit."""
        patches: list[Patch] = []
        for stretch, changes in self._stretches():
            if not wide or self.code:
                try:
                    patches += [patch for change in changes for patch in self._in_place(change, literal)]
                    continue
                except Unwritable:
                    if self.code:
                        raise
            patches.append(self._rewritten(stretch, literal))
        return patches

    def _stretches(self) -> list[tuple[_Change, list[_Change]]]:
        """The changes, grouped by the unbroken formatting that they touch."""
        found: list[tuple[_Change, list[_Change]]] = []
        for number, change in enumerate(self.changes):
            i, i2, j, j2 = change
            floor = found[-1][0][1] if found else 0
            ceiling = self.changes[number + 1][0] if number + 1 < len(self.changes) else len(self.old)
            while i > floor and self.old[i - 1].marks:
                i, j = i - 1, j - 1
            while i2 < ceiling and self.old[i2].marks:
                i2, j2 = i2 + 1, j2 + 1
            if found and i == floor:
                (i, _, j, _), earlier = found.pop()
                earlier.append(change)
                found.append(((i, i2, j, j2), earlier))
            else:
                found.append(((i, i2, j, j2), [change]))
        return found

    def _at(self, offset: int) -> int | None:
        """Where the source shows the cell's character at `offset`, which is not a space."""
        number = bisect_right(self.starts, offset) - 1
        if number < 0 or offset >= self.words[number].end or (at := self.words[number].at) is None:
            return None
        return at + offset - self.words[number].start

    def _range(self, i: int, i2: int) -> tuple[int, int]:
        """Return the range of `SourceMap.shown` for old tokens `i:i2`. It must hold just these words."""
        shown, start, end = self.layout.shown, self.offsets[i], self.offsets[i2]
        first, last = self._at(start), self._at(end - 1)
        if self.old[i].text.isspace() and (left := self._at(start - 1)) is not None:
            first = left + 1
        if self.old[i2 - 1].text.isspace() and (right := self._at(end)) is not None:
            last = right - 1
        if first is None or last is None or first > last:
            raise Unwritable
        if "".join(shown[first : last + 1].split()) != "".join(plain(self.old[i:i2]).split()):
            raise Unwritable
        return first, last + 1

    def _marks(self, i: int) -> tuple[InlineStyle, ...]:
        return self.old[i].marks if 0 <= i < len(self.old) else ()

    def _in_place(self, change: _Change, literal: bool) -> list[Patch]:
        i, i2, j, j2 = change
        added = self.new[j:j2]
        if i == i2:
            return [self._inserted(i, added, literal)]
        host = self.old[i].marks
        kept = {*self._marks(i - 1), *self._marks(i2), *(host if added else ())}
        if not all(kept.issuperset(token.marks) for token in self.old[i:i2]):
            raise Unwritable
        cuts = list(self._cuts(*self._range(i, i2)))
        if not cuts:
            raise Unwritable
        (first, piece), *others = cuts
        return [first._replace(text=self._written(added, host, piece, literal)), *(cut for cut, _ in others)]

    def _cuts(self, start: int, end: int) -> Iterator[tuple[Patch, Piece]]:
        """Delete text, and leave the markup that stands in it."""
        layout = self.layout
        for piece in layout.pieces[layout.index(start) : layout.index(end - 1) + 1]:
            low, high = max(start, piece.at), min(end, piece.at + piece.size)
            if piece.role in ("text", "raw") and piece.size:
                if piece.whole and high - low < piece.size:
                    raise Unwritable
                yield Patch(layout.start_of(low), layout.end_of(high), ""), piece
            elif layout.shown[low:high].strip():
                raise Unwritable

    def _inserted(self, i: int, added: Sequence[Run], literal: bool) -> Patch:
        layout = self.layout
        sides = [side for side in (i - 1, i) if 0 <= side < len(self.old)]
        for side in sorted(sides, key=lambda side: (-len(self.old[side].marks), self.old[side].text.isspace())):
            try:
                start, end = self._range(side, side + 1)
                piece = layout.pieces[layout.index(end - 1 if side < i else start)]
                if piece.role in ("text", "raw"):
                    at = layout.end_of(end) if side < i else layout.start_of(start)
                    return Patch(at, at, self._written(added, self.old[side].marks, piece, literal))
            except Unwritable:
                continue
        # At an end of the cell, outside the formatting that reaches that end.
        if len(sides) != 1:
            raise Unwritable
        at = self._with_marks(*self._range(sides[0], sides[0] + 1))[bool(i)]
        return Patch(at, at, self.dialect.inline(joined(added), literal=literal))

    def _written(self, added: Sequence[Run], host: tuple[InlineStyle, ...], piece: Piece, literal: bool) -> str:
        if not all(set(token.marks).issuperset(host) for token in added):
            raise Unwritable
        runs = joined([Run(token.text, tuple(mark for mark in token.marks if mark not in host)) for token in added])
        if self.code:
            write = self.dialect.raw if piece.role == "raw" else self.dialect.literal if literal else self.dialect.text
            text = plain(runs) and write(plain(runs))
            return text.replace("\n", "\n" + self._indent()) if "\n" in text else text
        if piece.role != "raw":
            return self.dialect.inline(runs, literal=literal)
        if any(run.marks for run in runs):
            raise Unwritable
        return self.dialect.raw(plain(runs))

    def _indent(self) -> str:
        """What the source puts before each line of this code block."""
        if not self.words or self.words[0].at is None:
            return ""
        at = self.layout.start_of(self.words[0].at)
        lead = self.layout.source[line_start(self.layout.source, at) : at]
        own = self.old[0].text.rpartition("\n")[2] if self.old[0].text.isspace() else ""
        return "" if lead.strip() else lead.removesuffix(own)

    def _with_marks(self, start: int, end: int) -> tuple[int, int]:
        """Return the source range of shown text, widened to the inline markup that touches it."""
        layout, pieces = self.layout, self.layout.pieces
        first, last = layout.index(start), layout.index(end - 1)
        low, high = layout.start_of(start), layout.end_of(end)
        while first and pieces[first - 1][1:3] == (low, "mark") and not pieces[first - 1].size:
            first -= 1
            low = pieces[first].start
        for piece in (pieces[number] for number in range(last + 1, len(pieces))):
            if piece.start != high or piece.role != "mark" or piece.size:
                break
            high = piece.end
        return low, high

    def _rewritten(self, stretch: _Change, literal: bool) -> Patch:
        i, i2, j, j2 = stretch
        if i == i2:
            return self._inserted(i, self.new[j:j2], literal)
        text = self.dialect.inline(joined(self.new[j:j2]), literal=literal)
        start, end = self._with_marks(*self._range(i, i2))
        patch = Patch(start, end, self.dialect.respelled(text, self.layout.source[start:end], links_in(self.old[i:i2])))
        if not self.layout.spares(patch, range(self.block, self.block + 1)):
            raise Unwritable
        return patch
