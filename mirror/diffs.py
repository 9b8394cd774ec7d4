"""Differences between texts. Effort is counted, never timed, so a result is the same on every machine."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

Opcode = tuple[str, int, int, int, int]
_Run = tuple[int, int, int]  # Where it starts in a, where in b, and its length.

_MAX_SCANNED = 300_000
_MAX_SEARCHED = 600_000
_MAX_LINES = 200_000
_MAX_WORD_DIFF = 400_000

UNSPACED = "\u2e80-\u2fdf\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
"""Scripts written without spaces, as the inside of a character class. Each character counts as a word."""


def opcodes(a: Sequence[str], b: Sequence[str]) -> list[Opcode]:
    """Return the steps from `a` to `b`, as difflib does. A stretch too costly to align is one "replace"."""
    steps: list[Opcode] = []
    i = j = 0
    for x, y, size in [*sorted(_common_runs(a, b)), (len(a), len(b), 0)]:
        if i < x or j < y:
            steps.append(("insert" if i == x else "delete" if j == y else "replace", i, x, j, y))
        i, j = x + size, y + size
        if size:
            if steps and steps[-1][0] == "equal":
                _, x, _, y, _ = steps.pop()
            steps.append(("equal", x, i, y, j))
    return steps


def _common_runs(a: Sequence[str], b: Sequence[str]) -> Iterator[_Run]:
    """Patience diff: rare items anchor the alignment, and Myers' search fills the gaps that have none."""
    scanned = searched = 0
    gaps = [(0, len(a), 0, len(b))]
    while gaps:
        i, i_end, j, j_end = gaps.pop()
        head = tail = 0
        most = min(i_end - i, j_end - j)
        while head < most and a[i + head] == b[j + head]:
            head += 1
        while tail < most - head and a[i_end - tail - 1] == b[j_end - tail - 1]:
            tail += 1
        if head:
            yield i, j, head
        if tail:
            yield i_end - tail, j_end - tail, tail
        i, i_end, j, j_end = i + head, i_end - tail, j + head, j_end - tail
        size = i_end - i + j_end - j
        if i == i_end or j == j_end or scanned + size > _MAX_SCANNED:
            continue
        scanned += size
        old, new = a[i:i_end], b[j:j_end]
        if set(old).isdisjoint(new):
            continue
        affordable = searched + size * size <= _MAX_SEARCHED
        if anchors := _anchors(old, new, unique=affordable):
            x_from, y_from = i, j
            for x, y in anchors:
                yield i + x, j + y, 1
                if x_from < i + x and y_from < j + y:
                    gaps.append((x_from, i + x, y_from, j + y))
                x_from, y_from = i + x + 1, j + y + 1
            gaps.append((x_from, i_end, y_from, j_end))
        elif affordable:
            searched += size * size + 100
            yield from _myers(old, new, i, j)


def _anchors(a: Sequence[str], b: Sequence[str], *, unique: bool) -> list[tuple[int, int]]:
    """The longest ordered chain of the rarest items that both sides hold equally often."""
    in_a, in_b = Counter(a), Counter(b)
    rarest = 1 if unique else min((n for item, n in in_a.items() if in_b.get(item) == n), default=0)
    places: dict[str, list[int]] = {}
    for j in reversed(range(len(b))):
        if in_b[b[j]] == rarest == in_a.get(b[j]):
            places.setdefault(b[j], []).append(j)
    pairs = [(i, places[item].pop()) for i, item in enumerate(a) if item in places]
    tops: list[int] = []
    depths: list[int] = []
    for _, j in pairs:
        depth = bisect_left(tops, j)
        tops[depth : depth + 1] = [j]
        depths.append(depth)
    chain: list[tuple[int, int]] = []
    for pair, depth in zip(reversed(pairs), reversed(depths), strict=True):
        if depth == len(tops) - 1 - len(chain):
            chain.append(pair)
    return chain[::-1]


def _myers(a: Sequence[str], b: Sequence[str], i: int, j: int) -> Iterator[_Run]:
    from diff_match_patch import diff_match_patch

    letters: dict[str, str] = {}
    old, new = ("".join(letters.setdefault(item, chr(len(letters))) for item in side) for side in (a, b))
    differ: Any = diff_match_patch()
    differ.Diff_Timeout = 0
    for sign, run in differ.diff_main(old, new, False):
        if sign == 0 and run:
            yield i, j, len(run)
        i += len(run) if sign <= 0 else 0
        j += len(run) if sign >= 0 else 0


def lines(text: str) -> list[str]:
    """Lines with their ends. Unlike `str.splitlines`, only a line feed ends one."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


@cache
def _word() -> re.Pattern[str]:
    import unicodedata

    marks = "".join(c for c in map(chr, range(0x300, 0x3100)) if unicodedata.category(c)[0] == "M")
    attached = f"[{marks}\ufe00-\ufe0f\u200c\U0001f3fb-\U0001f3ff\U000e0020-\U000e01ef]|\u200d\\S?"
    letters = f"[^\\W{UNSPACED}]++"
    return re.compile(
        f"\\n|[^\\S\\n]++|{letters}(?:{letters}|{attached}|['’](?={letters})|(?<=\\d)[.,:](?=\\d))*+"
        f"|[\U0001f1e6-\U0001f1ff]{{2}}|.(?:{attached})*+"
    )


def words(text: str) -> list[str]:
    """Split into words, spaces and punctuation, without loss. Numbers, accents and emoji stay whole."""
    return _word().findall(text)


def word_diff(old: str, new: str) -> list[tuple[int, str]]:
    """Pieces that were removed (-1), kept (0) and added (1). Very large changes come as whole lines."""
    pieces: list[tuple[int, list[str]]] = []
    for sign, text in _word_pieces(old, new):
        if pieces and pieces[-1][0] == sign:
            pieces[-1][1].append(text)
        elif text:
            pieces.append((sign, [text]))
    return [(sign, "".join(texts)) for sign, texts in pieces]


def _word_pieces(old: str, new: str) -> Iterator[tuple[int, str]]:
    # One diff over all changed lines, with each unchanged stretch as a single item, shares one allowance of effort.
    a, b = _bounded_lines(old), _bounded_lines(new)
    before: list[str] = []
    after: list[str] = []
    room = _MAX_WORD_DIFF
    for tag, i, i_end, j, j_end in opcodes(a, b):
        removed, added = "".join(a[i:i_end]), "".join(b[j:j_end])
        if tag != "equal" and len(removed) + len(added) <= room:
            room -= len(removed) + len(added)
            before += words(removed)
            after += words(added)
        else:
            before += [removed] if removed else []
            after += [added] if added else []
    for tag, i, i_end, j, j_end in opcodes(before, after):
        if tag == "equal":
            yield 0, "".join(before[i:i_end])
        else:
            yield from ((-1, "".join(before[i:i_end])), (1, "".join(after[j:j_end])))


def _bounded_lines(text: str) -> list[str]:
    """Split into lines. Past the limit, the last item holds all the rest."""
    *whole, rest = text.split("\n", _MAX_LINES)
    return [line + "\n" for line in whole] + ([rest] if rest else [])


def distance(a: str, b: str) -> int:
    """The number of words removed plus the number added. Spacing does not count."""
    return sum(
        len(text.split()) if len(text) > 10_000 else sum(not word.isspace() for word in words(text))
        for sign, text in word_diff(a, b)
        if sign
    )


def unified(old: str, new: str, *, context: int = 2) -> str:
    """The hunks of a unified diff, without file names."""
    a, b = _bounded_lines(old), _bounded_lines(new)
    hunks: list[list[Opcode]] = []
    for step in opcodes(a, b):
        if step[0] == "equal":
            continue
        if not hunks or step[1] - hunks[-1][-1][2] > 2 * context:
            hunks.append([])
        hunks[-1].append(step)
    out: list[str] = []
    for hunk in hunks:
        lead, trail = min(context, hunk[0][1]), min(context, len(a) - hunk[-1][2])
        at, end = hunk[0][1] - lead, hunk[-1][2] + trail
        out.append(
            f"@@ -{_span(a[at:end], at)} +{_span(b[hunk[0][3] - lead : hunk[-1][4] + trail], hunk[0][3] - lead)} @@\n"
        )
        for _, i, i_end, j, j_end in hunk:
            out += _signed(" ", a[at:i]), _signed("-", a[i:i_end]), _signed("+", b[j:j_end])
            at = i_end
        out.append(_signed(" ", a[at:end]))
    return "".join(out)


def _span(shown: list[str], start: int) -> str:
    size = sum(line.count("\n", 0, -1) + 1 for line in shown)
    return str(start + 1) if size == 1 else f"{start + bool(size)},{size}"


def _signed(sign: str, shown: list[str]) -> str:
    return sign + "".join(shown).removesuffix("\n").replace("\n", "\n" + sign) + "\n" if shown else ""
