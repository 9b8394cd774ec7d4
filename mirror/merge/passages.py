"""Cuts a conflict into passages that a person can decide one by one, usually a sentence each.

The passages lose nothing: with one side taken in all of them, they are that side's text to the letter.
"""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from ..diffs import opcodes, words
from . import merge_text
from .result import Conflict
from .units import PROSE, blocks, sentences_of, unpadded

_LONGEST = 20_000
"""A conflict with more characters on a side is decided whole."""
_ALIKE = 0.5
"""The share of words that two sentences have in common if they are versions of each other."""


class Passage(NamedTuple):
    """Contested text, each version with the white space that follows it."""

    base: str
    local: str
    wiki: str
    both: str
    reason: str
    suggestion: str | None = None
    starts_line: bool = True

    def fitted(self, text: str) -> str:
        """Return a person's own text so that it stands between its neighbours as the contested text did."""
        present = self.local or self.wiki
        gap = present[len(present.rstrip()) :]
        if text.strip():
            return text.rstrip() + (gap or "\n" * self.starts_line)
        return gap if "\n" in gap and not self.starts_line else ""


class _Sentence(NamedTuple):
    """A sentence, or a block that has none, such as a table's row."""

    text: str
    ending: int
    """The line breaks between its block and the next, or 0 if its block goes on."""
    marker: str = ""
    """The bullet or heading mark that its text starts with."""

    @property
    def key(self) -> str:
        return f"{self.ending} {unpadded(self.text.strip())}"


class _Run(NamedTuple):
    local: range
    wiki: range
    is_contested: bool


def passages(conflict: Conflict) -> list[str | Passage]:
    """Return the conflict as passages, and between them the text on which both sides agree."""
    whole = Passage(*conflict[:3], conflict.both, conflict.reason, conflict.suggestion)
    if conflict.in_code or max(map(len, conflict[:3])) > _LONGEST:
        return [whole]
    base, local, wiki = map(_sentences, conflict[:3])
    runs = _with_spacing(list(_aligned(local, wiki)), local, wiki) if local and wiki else []
    if len(runs) < 2 or _has_moved_text(runs, local, wiki) or _are_rivals(runs, base, local, wiki):
        return [whole]
    found: list[str | Passage] = []
    to_base = opcodes(_keys(local), _keys(base)), opcodes(_keys(wiki), _keys(base))
    for run in runs:
        if run.is_contested:
            old = _in_base(to_base[0], run.local) or _in_base(to_base[1], run.wiki)
            found.append(_passage(conflict, _text(base, old), run, local, wiki))
        else:
            found.append(_text(local, run.local))
    return found


def _sentences(text: str) -> list[_Sentence]:
    """Return nothing for a text that is not safe to cut: half of a code block's fences could be taken."""
    if not text.endswith("\n") or "\r" in text:
        return []
    split = blocks(text, {})
    if any(block.kind == "fence" for block in split.units):
        return []
    found: list[_Sentence] = []
    for block, after in zip(split.units, split.gaps[1:], strict=True):
        starts, marker = [0], ""
        if block.kind in PROSE:
            inner, at = sentences_of(block), 0
            for gap, unit in zip(inner.gaps, inner.units, strict=False):
                starts += [at + len(gap)] * (unit.kind == "sentence")
                at += len(gap) + len(unit.text)
            marker, starts = block.text[: starts[1]] if starts[1:] else "", [0, *starts[2:]]
        texts = [block.text[start:end] for start, end in pairwise([*starts, len(block.text)])]
        endings = [0] * (len(texts) - 1) + [after.count("\n")]
        texts[-1] += after
        found += [_Sentence(*pair, marker * (n == 0)) for n, pair in enumerate(zip(texts, endings, strict=True))]
    if found:
        found[0] = found[0]._replace(text=split.gaps[0] + found[0].text, marker=split.gaps[0] + found[0].marker)
    return found


def _keys(sentences: Sequence[_Sentence]) -> list[str]:
    return [sentence.key for sentence in sentences]


def _text(sentences: Sequence[_Sentence], span: range) -> str:
    return "".join(sentences[n].text for n in span)


def _aligned(local: Sequence[_Sentence], wiki: Sequence[_Sentence]) -> Iterator[_Run]:
    """Pair the sentences up. A stretch that differs is cut only around two versions of one sentence."""

    def are_versions(ours: _Sentence, theirs: _Sentence) -> bool:
        first, second = ([word for word in words(one.text) if word[0].isalnum()] for one in (ours, theirs))
        return ours.ending == theirs.ending and SequenceMatcher(None, first, second).ratio() >= _ALIKE

    for tag, i, x, j, y in opcodes(_keys(local), _keys(wiki)):
        while i < x and j < y and (tag == "equal" or are_versions(local[i], wiki[j])):
            yield _Run(range(i, i + 1), range(j, j + 1), tag != "equal")
            i, j = i + 1, j + 1
        last: list[_Run] = []
        while i + 1 < x and j + 1 < y and local[x - 2].ending == wiki[y - 2].ending:
            if not are_versions(local[x - 1], wiki[y - 1]):
                break
            last.insert(0, _Run(range(x - 1, x), range(y - 1, y), True))
            x, y = x - 1, y - 1
        if i < x or j < y:
            yield _Run(range(i, x), range(j, y), True)
        yield from last


def _with_spacing(runs: Sequence[_Run], local: Sequence[_Sentence], wiki: Sequence[_Sentence]) -> list[_Run]:
    """Join sentences that differ only in wrapping to the nearest passage, whose choice they then follow."""
    joined: list[_Run] = []
    is_open = False
    for run in runs:
        is_rewrapped = not run.is_contested and _text(local, run.local) != _text(wiki, run.wiki)
        earlier = [n for n, other in enumerate(joined) if other.is_contested]
        if earlier and (is_open or is_rewrapped):
            first = joined[earlier[-1]]
            spans = range(first.local.start, run.local.stop), range(first.wiki.start, run.wiki.stop)
            joined[earlier[-1] :] = [_Run(*spans, True)]
            is_open = is_open and not run.is_contested
        else:
            joined.append(run._replace(is_contested=run.is_contested or is_rewrapped))
            is_open = is_rewrapped
    return joined


def _has_moved_text(runs: Sequence[_Run], local: Sequence[_Sentence], wiki: Sequence[_Sentence]) -> bool:
    """Return whether a sentence is in another passage on each side, so that choices could lose or double it."""
    contested = [run for run in runs if run.is_contested]
    places = {unpadded(local[n].text.removeprefix(local[n].marker)): run for run in contested for n in run.local}
    theirs = ((unpadded(wiki[n].text.removeprefix(wiki[n].marker)), run) for run in contested for n in run.wiki)
    return any(places.get(text, run) != run for text, run in theirs)


def _are_rivals(
    runs: Sequence[_Run], base: Sequence[_Sentence], local: Sequence[_Sentence], wiki: Sequence[_Sentence]
) -> bool:
    """Return whether the sides are two different sections or additions, which taking both must not interleave."""

    def has_heading(sentences: Sequence[_Sentence], span: range) -> bool:
        return any("#" in sentences[n].marker for n in span)

    if not base and any(sentence.ending for sentence in (*local[:-1], *wiki[:-1])):
        return True
    return any(run.is_contested and has_heading(local, run.local) and has_heading(wiki, run.wiki) for run in runs)


def _in_base(steps: Sequence[tuple[str, int, int, int, int]], span: range) -> range:
    """Return the base's sentences that those in `span` were made from."""
    found: list[int] = []
    for _, i, x, j, y in steps:
        if shared := range(max(i, span.start), min(x, span.stop)):
            found += [j + n - i for n in shared] if x - i == y - j else range(j, y)
    return range(found[0], found[-1] + 1) if found else range(0)


def _passage(
    conflict: Conflict, base: str, run: _Run, local: Sequence[_Sentence], wiki: Sequence[_Sentence]
) -> Passage:
    ours, theirs = _text(local, run.local), _text(wiki, run.wiki)
    starts_line = not run.local.start or bool(local[run.local.start - 1].ending)
    if not (ours and theirs) or (starts_line and local[run.local[-1]].ending):
        both = Conflict(base, ours, theirs).both
    else:
        both = f"{theirs.rstrip()} {ours.removeprefix(local[run.local.start].marker)}"
    passage = Passage(base, ours, theirs, both, conflict.reason, starts_line=starts_line)
    if base and ours and theirs:
        merge = merge_text(*(text.rstrip() + "\n" for text in (base, ours, theirs)))
        if all(one.suggestion for one in merge.conflicts):
            combined = merge.settle([one.suggestion or "" for one in merge.conflicts])
            if combined.strip() not in (ours.strip(), theirs.strip()):
                return passage._replace(suggestion=passage.fitted(combined))
    return passage
