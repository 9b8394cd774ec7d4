"""Edits that were proposed on a branch, and how they give way to the wording that the wiki's maintainer chose."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...config.text import text_hash
from ...memory.header import SyncMetadata
from ..diffs import UNSPACED, Opcode, lines, opcodes
from ..merge import Merge
from ..pages import Outcome, Proposed
from ..respell import line_key, merge_formatted, respelled
from ..state.model import Part
from .rejection import line_names
from .undone import asking

_REMOVED = "-"
"""Ends the name of a line that the proposal takes out."""


class Proposal(NamedTuple):
    """A file's latest proposal, as its header records it."""

    source: str
    at: Proposed
    names: Sequence[str]
    """Short hashes of the lines that it changes, or the `page_name` of a new page."""

    def __str__(self) -> str:
        return " ".join([self.source, *self.at, *self.names])

    def outcome(self, parts: Iterable[Part]) -> Outcome:
        """Return what this machine last heard of it."""
        heard = {dict(part.record.proposals).get(self.at.commit) for part in parts}
        return "merged" if "merged" in heard else "closed" if "closed" in heard else "open"


def proposal_in(metadata: SyncMetadata) -> Proposal | None:
    found = re.fullmatch(r"(\S+) (\S+) ([0-9a-f]{40,64})((?: \S+)*)", metadata.proposed)
    return found and Proposal(found[1], Proposed(found[2], found[3]), found[4].split())


def changed_lines(old: str, new: str) -> list[str]:
    """Return the names of the lines that an edit adds and removes."""
    a, b = lines(old), lines(respelled(new, like=old))
    return [name for _, i, i_end, j, j_end in _hunks(a, b) for name in _names(a[i:i_end], b[j:j_end])]


def page_name(ref: str, body: str) -> str:
    return text_hash(f"{ref}\n{body}")


def merge_proposed(base: str, body: str, wiki: str, proposal: Proposal, outcome: Outcome) -> Merge:
    """Merge as usual, but let proposed lines go where the wiki has answered them. A doubt is a conflict."""
    usual = merge_formatted(base, body, wiki)
    old, local, new = lines(base), lines(respelled(body, like=base)), lines(wiki)
    theirs, names, rows = _hunks(old, new), set(proposal.names), local.copy()
    for hunk in reversed(_hunks(old, local)):
        _, i, i_end, j, j_end = hunk
        is_answered = outcome == "merged" or any(
            _is_rewording(old, local, hunk, new, other) or (outcome == "closed" and _is_in_place(old, hunk, new, other))
            for other in theirs
        )
        if is_answered:
            rows[j:j_end] = _withdrawn(old[i:i_end], local[j:j_end], names)
    merge = merge_formatted(base, "".join(rows), wiki)
    if merge.chunks == usual.chunks:
        return usual
    if outcome != "open":
        return Merge(merge.chunks, (*merge.notes, "the wiki's wording replaces what was proposed"))
    if usual.conflicts:
        return usual
    return asking(usual.text, merge.text, "this was proposed, and the wiki may now have it in other words")


def _withdrawn(old: Sequence[str], new: Sequence[str], names: set[str]) -> Sequence[str]:
    """Return one edited stretch without its proposed part. It stays whole if a later edit is mixed into that part."""
    if names.issuperset(_names(old, new)):
        return old
    proposed = [n for n, line in enumerate(new) if names.intersection(line_names([line]))]
    later = [line for n, line in enumerate(new) if n not in proposed]
    is_apart = len(proposed) >= len(line_names(old)) and not any(_is_alike(_words(old), _words([row])) for row in later)
    if not (proposed and is_apart and names.issuperset(_names(old, ()))):
        return new
    return lines(re.sub(r"\n{3,}", "\n\n", "".join([*later[: proposed[0]], *old, *later[proposed[0] :]])))


def _is_rewording(old: Sequence[str], local: Sequence[str], ours: Opcode, new: Sequence[str], theirs: Opcode) -> bool:
    """Return whether a line of the wiki's change brings many of the words that a line of ours brings."""

    def brought(rows: Sequence[str], hunk: Opcode, other: Sequence[str]) -> list[set[str]]:
        had, shared = _words(old[hunk[1] : hunk[2]]), set(map(line_key, other))
        return [_words([row]) - had for row in rows[hunk[3] : hunk[4]] if line_key(row) not in shared]

    proposed, arrived = brought(local, ours, new), brought(new, theirs, local)
    return any(_is_alike(words, other) for words in proposed for other in arrived)


def _is_in_place(old: Sequence[str], ours: Opcode, new: Sequence[str], theirs: Opcode) -> bool:
    """Return whether the wiki changed the lines that we changed, or added some beside our edit."""
    start, end = max(ours[1], theirs[1]), min(ours[2], theirs[2])
    has_grown = len(line_names(new[theirs[3] : theirs[4]])) > len(line_names(old[theirs[1] : theirs[2]]))
    return start < end or (has_grown and not line_names(old[end:start]))


def _is_alike(words: set[str], other: set[str]) -> bool:
    return len(words & other) >= max(2, 0.6 * len(words))


def _words(rows: Iterable[str]) -> set[str]:
    """Return the beginnings of the longer words, so that "deploys" is "deploying"."""
    return {word[:5] for word in re.findall(rf"[{UNSPACED}]|[^\W_{UNSPACED}]{{4,}}|\d+", "".join(rows).casefold())}


def _hunks(old: Sequence[str], new: Sequence[str]) -> list[Opcode]:
    return [step for step in opcodes(old, new) if step[0] != "equal"]


def _names(old: Sequence[str], new: Sequence[str]) -> list[str]:
    return [*(name + _REMOVED for name in line_names(old)), *line_names(new)]
