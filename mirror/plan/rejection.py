"""What a file keeps when a person rejects a held change, and how a push leaves that change alone."""

import unicodedata
from collections.abc import Iterator, Sequence

from ...config.text import bytes_hash, normalize
from ...memory.secrets import new_secrets
from ..convert.clean import unseen
from ..diffs import lines, opcodes
from ..respell import line_key, respelled
from .holds import has_shrunk, safe_to_show

_LEFT_OUT = "+"
"""Ends the name of a line that the wiki added, and for which the file has nothing."""


def without_held(old: str, new: str) -> str:
    """Return `new` without the secrets and hidden text that it adds, or `old` if the page shrank.

    A new line that holds such a thing is left out. A changed line keeps its other words, which replace old ones.
    """
    if has_shrunk(old, new):
        return old
    cleaned, before = new, lines(old)
    for secret in new_secrets(old, new):
        cleaned = cleaned.replace(secret.text, f"[redacted {secret.kind}]")
    known, harmless = set(before), set(lines(new))
    after = [line if line in known or not unseen(line) else _visible(line) for line in lines(cleaned)]
    kept: list[str] = []
    for tag, _, _, j, j_end in opcodes(before, after):
        for n in range(j, j_end):
            if tag != "insert" or after[n] in harmless:
                kept.append(after[n])
            elif kept[-1:] == ["\n"] == after[n + 1 : n + 2]:
                kept.pop()
    return normalize("".join(kept))


def _visible(line: str) -> str:
    return safe_to_show("".join(char for char in line if unicodedata.category(char) not in ("Cf", "Cn")))


def rejected_lines(accepted: str, kept: str) -> list[str]:
    """Return short hashes that name the places in which `kept` differs from the `accepted` text."""
    names: list[str] = []
    for differs, old, new in _hunks(accepted, kept):
        for found in (line_names(old), line_names(new)) if differs else ():
            names += [name + ("" if line_names(new) else _LEFT_OUT) for name in found[:1] + found[-1:]]
    return list(dict.fromkeys(names))


def own_edits(base: str, body: str, rejected: str) -> str:
    """Return the text to push: `base` with the edits of `body`, but for formatting and the `rejected` places."""
    names = set(rejected.split())
    if not names:
        return respelled(body, like=base)
    return "".join(line for _, old, new in _hunks(base, body) for line in _pushable(old, new, names))


def replaced_lines(base: str, body: str, rejected: str) -> tuple[str, ...]:
    """Return the lines of `base` that a push would replace or remove, fit to be quoted."""
    old, new = (safe_to_show(text) for text in (base, own_edits(base, body, rejected)))
    return tuple(row.strip() for differs, rows, _ in _hunks(old, new) if differs for row in rows if row.strip())


def _pushable(old: Sequence[str], new: Sequence[str], names: set[str]) -> Sequence[str]:
    """Return one stretch as it may go to the wiki. An edit that cannot be told from the rejection is left out."""
    if old == new or not names.isdisjoint(line_names([*old, *new])):
        return old
    left_out = [n for n, line in enumerate(old) if any(name + _LEFT_OUT in names for name in line_names([line]))]
    if not left_out:
        return new
    start, end = left_out[0], left_out[-1] + 1
    before, after = line_names(old[:start]), line_names(old[end:])
    if not after and (before or old[0] == "\n"):
        return [*new, *old[start - (old[start - 1] == "\n") :]]
    return old if before else [*old[: end + (old[end : end + 1] == ["\n"])], *new]


def _hunks(old: str, new: str) -> Iterator[tuple[bool, Sequence[str], Sequence[str]]]:
    """Yield whether each stretch differs, and its lines on both sides."""
    a, b = lines(old), lines(respelled(new, like=old))
    return ((tag != "equal", a[i:i_end], b[j:j_end]) for tag, i, i_end, j, j_end in opcodes(a, b))


def line_names(rows: Sequence[str]) -> list[str]:
    """Return a short hash for each line that is not blank. Formatting does not change it."""
    return [bytes_hash(key.encode(errors="replace"))[:6] for key in map(line_key, rows) if key]
