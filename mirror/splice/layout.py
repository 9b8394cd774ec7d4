"""Where the words of a page's Markdown stand in its source."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..diffs import opcodes
from .blocks import Block, plain
from .dialect import Dialect, Patch, PlacedBlock, Role, Span

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"[^\W_{_UNSPACED}]+|\S")
_WINDOW = 20_000


class Piece(NamedTuple):
    """A span of source, and where its text stands in all the text that the source shows."""

    start: int
    end: int
    role: Role
    at: int
    size: int
    whole: bool
    """Whether it can only be replaced as a whole."""


class Word(NamedTuple):
    start: int
    end: int
    """Offsets in the text of the word's cell."""
    at: int | None
    """Its offset in `SourceMap.shown`, if the source has it."""


class SourceMap:
    def __init__(self, source: str, blocks: Sequence[Block], dialect: Dialect) -> None:
        self.source, self.blocks, self.dialect = source, blocks, dialect
        self.pieces: list[Piece] = []
        texts: list[str] = []
        at = 0
        for span in _covering(source, dialect):
            text = span.shows
            if text is None:
                text = {"block": " ", "mark": "", "keep": ""}.get(span.role, source[span.start : span.end])
            whole = span.shows is not None or span.role not in ("text", "raw")
            self.pieces.append(Piece(span.start, span.end, span.role, at, len(text), whole))
            texts.append(text)
            at += len(text)
        self.shown = "".join(texts)
        self._ats = [piece.at for piece in self.pieces]
        self._starts = [piece.start for piece in self.pieces]
        self._offsets = [match.start() for match in WORD.finditer(self.shown)]
        self._first: list[int] = []
        words: list[str] = []
        for block in blocks:
            self._first.append(len(words))
            words += WORD.findall(block.text)
        self._first.append(len(words))
        self._partner = _align(words, WORD.findall(self.shown))
        self._owner = {found: number for number, found in self._partner.items()}

    def words(self, block: int, cell: int) -> list[Word]:
        cells = self.blocks[block].cells
        first = self._first[block] + sum(len(WORD.findall(plain(earlier))) for earlier in cells[:cell])
        found = ((match, self._partner.get(n)) for n, match in enumerate(WORD.finditer(plain(cells[cell])), first))
        return [Word(*match.span(), None if n is None else self._offsets[n]) for match, n in found]

    def lacks(self, block: int, cell: int) -> bool:
        """Whether a cell has words that its source lacks: generated, or repeated from a merged cell."""
        text = plain(self.blocks[block].cells[cell])
        return any(word.at is None and text[word.start].isalnum() for word in self.words(block, cell))

    def bars(self, row: PlacedBlock) -> list[Piece]:
        """Return a row's cell separators, in markups that use one character for them."""
        pieces = self.pieces[bisect_left(self._starts, row.start) : bisect_left(self._starts, row.end)]
        return [piece for piece in pieces if piece.role == "block" and self.source[piece.start : piece.end] in "|^"]

    def index(self, at: int) -> int:
        """Return the index of the piece that shows the character at `at`."""
        return bisect_right(self._ats, at) - 1

    def start_of(self, at: int) -> int:
        piece = self.pieces[self.index(at)]
        return piece.start if piece.whole else piece.start + at - piece.at

    def end_of(self, at: int) -> int:
        """Where the source of the character before `at` ends."""
        piece = self.pieces[self.index(at - 1)]
        return piece.end if piece.whole else piece.start + at - piece.at

    def placed(self, number: int) -> PlacedBlock | None:
        block = self.blocks[number]
        words = [word for cell in range(len(block.cells)) for word in self.words(number, cell)]
        found = [(word.at, word.at + word.end - word.start) for word in words if word.at is not None]
        if not found:
            return None
        start, end = self.start_of(min(found)[0]), self.end_of(max(found)[1])
        return PlacedBlock(block, *self.dialect.extent(self.source, start, end, block))

    def spares(self, patch: Patch, blocks: range) -> bool:
        """Whether `patch` deletes nothing but markup and the visible words of `blocks`."""
        if patch.start == patch.end:
            return True
        own = range(self._first[blocks.start], self._first[blocks.stop])
        first = max(0, bisect_right(self._starts, patch.start) - 1)
        for piece in self.pieces[first : bisect_left(self._starts, patch.end)]:
            if piece.role == "keep":
                return False
            if piece.role in ("text", "raw"):
                start = piece.at + (0 if piece.whole else max(0, patch.start - piece.start))
                end = piece.at + (piece.size if piece.whole else min(piece.size, patch.end - piece.start))
                for number in range(bisect_left(self._offsets, start), bisect_left(self._offsets, end)):
                    owner = self._owner.get(number)
                    if owner not in own if owner is not None else self.shown[self._offsets[number]].isalnum():
                        return False
        return True


def _covering(source: str, dialect: Dialect) -> Iterator[Span]:
    at = 0
    for span in dialect.scan(source):
        if span.start < at or span.start == span.end:
            continue
        if span.start > at:
            yield Span(at, span.start, "text")
        yield span
        at = span.end
    if at < len(source):
        yield Span(at, len(source), "text")


def _align(words: Sequence[str], shown: Sequence[str]) -> dict[int, int]:
    """Pair equal words in order. A second pass pairs what the converter moved, such as footnotes."""
    partner = _paired(words, shown)
    taken = set(partner.values())
    left = [n for n, word in enumerate(words) if n not in partner and word.isalnum()]
    right = [n for n, word in enumerate(shown) if n not in taken and word.isalnum()]
    moved = _paired([words[n] for n in left], [shown[n] for n in right])
    return partner | {left[i]: right[j] for i, j in moved.items()}


def _paired(a: Sequence[str], b: Sequence[str]) -> dict[int, int]:
    return {i + n: j + n for i, j, size in _matches(a, b) for n in range(size)}


def _matches(a: Sequence[str], b: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """Yield equal stretches, a window at a time, since one diff of a long page would exceed its effort limit."""
    i = j = 0
    while i < len(a) and j < len(b):
        steps = opcodes(a[i : i + _WINDOW], b[j : j + _WINDOW])
        found = [(i + x, j + y, end - x) for tag, x, end, y, _ in steps if tag == "equal"]
        if i + _WINDOW >= len(a) and j + _WINDOW >= len(b):
            yield from found
            return
        # A window's end cuts the two sides at different places, so what matches near it is left to the next.
        half = _WINDOW // 2
        sure = [(x, y, size) for x, y, size in found if x < i + half and y < j + half]
        yield from sure
        x, y, size = sure[-1] if sure else (i, j, 0)
        stalled = max(x - i, y - j) + size < half // 4
        i, j = (i + half, j + half) if stalled else (x + size, y + size)
