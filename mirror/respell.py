"""Undo a formatter's pass on a text that also has real edits, so that only those are merged or pushed."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from ..memory.sameness import MAX_LENGTH, same_text
from .diffs import opcodes
from .merge import Merge, merge_text

_NOTATION = r"[\s*_+\-|:\\<>#=~`\"']+"
_BULLET = r"(?m)^([ \t>]*)([-*+] +)(?=[^-*\s])"
_MAX_PARSED = 2 * MAX_LENGTH
"""How many characters may be parsed for one text. Past that, the rest keeps its formatting."""


def merge_formatted(base: str | None, local: str, wiki: str) -> Merge:
    """Merge as `merge_text` does, after giving all three texts the wiki's formatting."""
    if base is None:
        return merge_text(None, respelled(local, like=wiki), wiki)
    if base in (local, wiki) or local == wiki:
        return merge_text(base, local, wiki)
    local = respelled(local, like=base)
    new_base = respelled(base, like=wiki)
    return merge_text(new_base, local if new_base == base else respelled(local, like=new_base), wiki)


@lru_cache(maxsize=8)
def respelled(text: str, *, like: str) -> str:
    """Return `text` with the bullets, emphasis marks, wrapping and padding of `like`, wherever the two share words.

    The result is always the same text as `text`: each change is kept only if parsing proves that.
    """
    if same_text(text, like, emphasis=True):
        return like
    if max(len(text), len(like)) > MAX_LENGTH:
        return text
    ours, theirs = ({match[2] for match in re.finditer(_BULLET, one)} for one in (text, like))
    if len(theirs) == 1 and ours - theirs:  # New items get the bullet of their list too.
        bullet = theirs.pop()
        trials = (
            re.sub(_BULLET, rf"\g<1>{bullet}", text),
            re.sub(_BULLET, lambda m: m[1] + bullet[0] + m[2][1:], text),
        )
        text = next((trial for trial in trials if same_text(trial, text, emphasis=True)), text)
    pieces, wanted = _pieces(text), _pieces(like)
    line_of = [0]
    for piece in pieces:
        line_of.append(line_of[-1] + piece.count("\n"))
    changes = _changes(pieces, wanted)
    by_line = [list(group) for _, group in groupby(changes, key=lambda change: line_of[change[0]])]
    batches, room = [by_line] if by_line else [], _MAX_PARSED
    while batches and (room := room - len(text)) >= 0:
        batch, trial = batches.pop(), pieces.copy()
        for index, piece in (change for line in batch for change in line):
            trial[index] = piece
        if same_text("".join(trial), text, emphasis=True):
            pieces = trial
        elif len(batch) > 1:
            batches += batch[len(batch) // 2 :], batch[: len(batch) // 2]
    return "".join(pieces)


def _pieces(text: str) -> list[str]:
    """Split into gaps and words, in turn. The first and the last piece are gaps."""
    return re.split(r"([^\W_]+)", text)


def _changes(pieces: Sequence[str], wanted: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the index and the other text's spelling of each gap that differs from it in notation alone."""
    steps = opcodes(pieces[1::2], wanted[1::2])
    for at, (tag, i, i_end, j, _) in enumerate(steps):
        for n in range(i, i_end + 1) if tag == "equal" else ():
            ours, theirs = pieces[2 * n], wanted[2 * (j + n - i)]
            if ours == theirs:
                continue
            if "\n" in ours and "\n" in theirs:  # Beside added or removed lines, only this word's line is shared.
                if n == i and at and steps[at - 1][0] != "replace":
                    theirs = ours[: ours.rindex("\n")] + theirs[theirs.rindex("\n") :]
                elif n == i_end and at + 1 < len(steps) and steps[at + 1][0] != "replace":
                    theirs = theirs[: theirs.index("\n")] + ours[ours.index("\n") :]
            if re.sub(_NOTATION, "", ours) == re.sub(_NOTATION, "", theirs):
                yield 2 * n, theirs


def line_key(line: str) -> str:
    """Return a line without its bullet, emphasis marks and padding."""
    return re.sub(r"^[\s>]*[-+](?=\s)|^[\s|:-]*$|[\s*_\\]+", "", line)
