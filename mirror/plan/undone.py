"""Find wiki changes that git took out of a mirror although its header says that it has them.

`merge -X ours`, "accept both" and a rebase can all leave old lines under a new header, where they look like local
edits. The remedy is a merge from the text that the body really grew from: the base, without those changes.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from ...memory.header import Document
from ...memory.sameness import same_text
from ..diffs import lines, opcodes
from ..merge import Conflict, Merge
from ..respell import line_key, merge_formatted
from .base import Evidence, Step, hashes, joined
from .copies import without_copies

_REASON = "the file has an earlier wording of the wiki here"
_EARLIER_BASES = 10

_Lines = Sequence[str]


def restore_changes(body: str, base: str, evidence: Evidence) -> Merge | None:
    """Return `body` with the wiki changes that it lost, or None if it lost none. A doubt is a conflict."""
    trusted = body
    for step in evidence.steps:
        trusted = _without_unknown_side(step, trusted, evidence)
    present = _keys(lines(body))
    merges = [step for step in evidence.steps if len(step.parents) > 1]
    tidy = [step for step in merges if not any(_has_header(side, present) for side in step.parents)]
    single, is_certain = without_copies(trusted, base, tidy, evidence)  # The other merges are redone as a whole.
    merge = _restored(single, base, evidence) or (None if single == trusted else Merge((single,)))
    # One question must hold every doubt, since its answer settles the whole body.
    if not same_text(body, trusted):
        return asking(body, merge.take("wiki") if merge else trusted, "this came from a branch whose base is unknown")
    return merge if is_certain or not merge else asking(body, merge.take("wiki"), "a merge in git doubled these lines")


def _restored(body: str, base: str, evidence: Evidence) -> Merge | None:
    present = _keys(lines(body))
    real_base, doubtful, is_certain = base, set[str](), True
    earlier = [text for old in evidence.bases[: -_EARLIER_BASES - 1 : -1] if (text := joined(old.marks, evidence))]
    for step in evidence.steps:
        result = _keys(lines(step.result.body))
        for old, side, other in _sides(step, base, evidence):
            if _has_header(side, present) and _has_header(side, result):
                return _redone(step, body, merge_formatted(old, side.body, other))
            lost = _Lost(present, result, other)
            lost.follow(old, side.body)
            real_base = _taken_back(old, real_base, body, lost.in_merge)
            doubtful |= lost.doubtful
        if step.is_committed and len(step.parents) == 1:  # It may be a squashed or rebased merge, or be meant.
            lost = _Lost(present, result, step.parents[0].body)
            in_commit = partial(lost.in_commit, step)
            copied = next((old for old in earlier if same_text(step.result.body, old)), None)
            if copied and _taken_back(copied, real_base, body, in_commit) != real_base:
                real_base = _taken_back(copied, real_base, body, lost.in_merge)  # A whole old copy is never an edit.
                continue
            for old in earlier:
                before, real_base = real_base, _taken_back(old, real_base, body, in_commit)
                is_certain &= before == real_base
    if real_base == base:
        return None
    merge = merge_formatted(real_base, body, base)
    if merge.conflicts:
        return merge
    text = "".join(line for line in lines(merge.text) if line_key(line) not in doubtful)
    if _words(text) == _words(body):
        return None  # Whoever settled the conflict took the wiki's change along.
    return merge if is_certain and text == merge.text else asking(body, text)


def _without_unknown_side(step: Step, body: str, evidence: Evidence) -> str:
    """Return `body` without what a merge took from a side whose base is nowhere: an edit, or the wiki's old text."""
    own = hashes(step.result.header.stamp.parts)
    same = [side for side in step.parents if hashes(side.header.stamp.parts) == own]
    others = [side for side in step.parents if side not in same and joined(side.header.stamp.parts, evidence) is None]
    if not (same and others):
        return body
    ours, theirs, result = (_keys(lines(one.body)) for one in (same[0], others[0], step.result))
    if not (ours ^ theirs) & (ours ^ result):
        return body  # The merge took nothing from that side, so the differences were typed.
    without = merge_formatted(step.result.body, body, same[0].body).take("wiki")
    return body if same_text(body, without) else without


def _redone(step: Step, body: str, proper: Merge) -> Merge:
    """Replace a merge that was so mixed up that one side's header stands in the body, keeping the edits since."""
    merge = merge_formatted(step.result.body, body, proper.take("wiki"))
    return asking(body, merge.take("wiki")) if proper.conflicts else merge


def asking(body: str, text: str, reason: str = _REASON) -> Merge:
    """Return a merge in which each difference between the two is a conflict."""
    chunks = merge_formatted(None, body, text).chunks
    return Merge(tuple(chunk._replace(reason=reason) if isinstance(chunk, Conflict) else chunk for chunk in chunks))


def _has_header(side: Document, body_keys: set[str]) -> bool:
    return bool(_keys(lines(side.yaml)[-1:]) & body_keys)


def ask_about_copies(old: str, body: str, new: str, merge: Merge) -> Merge:
    """Return the clean `merge`, or ask if it keeps a second copy of a line that the wiki has changed or removed."""
    had, has = Counter(map(line_key, lines(old))), Counter(map(line_key, lines(body)))
    gone = _keys(line for line in lines(old) if len(_words(line)) > 2) - _keys(lines(new))
    doubled = {key for key in gone if has[key] > had[key]}
    text = "".join(line for line in lines(merge.text) if line_key(line) not in doubled)
    return merge if text == merge.text else asking(merge.text, text)


def _sides(step: Step, base: str, evidence: Evidence) -> Iterator[tuple[str, Document, str]]:
    """Yield each version with another base that went into the step, as that base, the version and the other body."""
    own = [ref.hash for ref in step.result.header.stamp.parts]
    is_merge = len(step.parents) > 1
    for side in step.parents if is_merge else evidence.earlier_edits:
        refs = side.header.stamp.parts
        old = joined(refs, evidence)
        if not old or (hashes(refs) == own and not _has_header(side, _keys(lines(step.result.body)))):
            continue
        other = "".join(parent.body for parent in step.parents if parent is not side)
        typed = _keys(lines(side.body)) - _keys(lines(old + base + other))
        if is_merge or typed & _keys(lines(step.result.body)):  # A rebase or a stash brought that edit here.
            yield old, side, other


class _Lost:
    """Tells whether one step lost a change of the wiki, and the present body still lacks it."""

    def __init__(self, present: set[str], result: set[str], newer: str) -> None:
        had = _keys(lines(newer))
        self._removed, self._added = had - result - present, (result & present) - had
        self._retyped: dict[str, set[str]] = {}
        self.doubtful: set[str] = set()
        """Edited versions of old lines that stand beside the wiki's new ones."""

    def follow(self, old_base: str, old_body: str) -> None:
        """Note which lines of the older side's base live on in an edited form."""
        old, new = lines(old_base), lines(old_body)
        for tag, i, i_end, j, j_end in opcodes(list(map(line_key, old)), list(map(line_key, new))):
            if tag == "replace" and (typed := _keys(new[j:j_end]) & self._added):
                self._retyped |= dict.fromkeys(_keys(old[i:i_end]), typed)

    def in_merge(self, old: _Lines, new: _Lines) -> bool:
        lacking = _keys(new) & self._removed
        typed = {line for key in _keys(old) for line in self._retyped.get(key, ())}
        if not lacking:
            self.doubtful |= typed
        return bool(lacking or typed or _keys(old) & self._added)

    def in_commit(self, step: Step, old: _Lines, new: _Lines) -> bool:
        """Return whether the commit put back words that the wiki had replaced. Deleting a line proves nothing."""
        revived = [line for line in old if line_key(line) in self._added]
        if not _keys(new) & self._removed:
            return any(len(_words(line)) > 2 for line in revived)
        was, now = _words("".join(old)), _words("".join(new))
        changed = (was[max(i - 1, 0) : i_end + 1] for tag, i, i_end, _, _ in opcodes(was, now) if tag != "equal")
        before, after = (_phrase(_words(document.body)) for document in (step.parents[0], step.result))
        phrases = (_phrase(words) for words in changed if len(words) > 1)
        return bool(revived) or any(after.count(phrase) > before.count(phrase) for phrase in phrases)


def _taken_back(old_base: str, base: str, body: str, is_lost: Callable[[_Lines, _Lines], bool]) -> str:
    """Return `base` without those of its changes since `old_base` that are lost."""
    old, new, rows = lines(old_base), lines(base), lines(body)
    places = {line_key(row): n for n, row in enumerate(rows)}
    result: list[str] = []
    for tag, i, i_end, j, j_end in opcodes(list(map(line_key, old)), list(map(line_key, new))):
        was, now = old[i:i_end], new[j:j_end]
        if tag == "equal" or not is_lost(was, now):
            result += now
            continue
        kept = [line for line in now if line_key(line) in places and line_key(line)]
        both = _keys(was + kept)
        found = sorted(places[key] for key in both if key in places)
        together = rows[found[0] : found[-1] + 1] if kept and len(found) == len(both) else []
        result += together if together and _keys(together) == both else was + kept
    return "".join(result)


def _keys(rows: Iterable[str]) -> set[str]:
    return set(map(line_key, rows)) - {""}


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+|[^\w\s*+|\\-]", text)


def _phrase(words: Sequence[str]) -> str:
    return f" {' '.join(words)} "
