"""Three-way merge of Markdown, by its own units: sentences, list items, table cells and link definitions."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from ..diffs import lines, opcodes, words
from .result import Conflict, Merge

MAX_LINES = 40_000
"""The longest text that is merged when both sides edited it."""

_NO_BASE = "the two sides differ, and no earlier version shows which one changed"
_TOO_LARGE = "the changes are too large to merge safely"


def merge_text(base: str | None, local: str, wiki: str) -> Merge:
    """Combine what `local` and `wiki` each did to `base`. Without a base, every difference is a conflict.

    The result depends on the three texts alone. A merge of two edited texts has the line ends of `local`.
    """
    if local == wiki or wiki == base:
        return _result([local])
    if local == base:
        return _result([wiki])
    old, ours, theirs = (_plain(text) for text in (base or "", local, wiki))
    chunks, notes = (_differences(ours, theirs, _NO_BASE), []) if base is None else _three_way(old, ours, theirs)
    merged = list(_result(chunks).chunks)
    if merged and isinstance(merged[-1], str) and not local.endswith("\n") and not wiki.endswith("\n"):
        merged[-1] = merged[-1].removesuffix("\n")
    if local.count("\r\n") == local.count("\n") > 0:
        merged = [_crlf(chunk) for chunk in merged]
    return _result(merged, notes)


def _plain(text: str) -> str:
    text = text.replace("\r\n", "\n")
    return text + "\n" if text and not text.endswith("\n") else text


def _crlf(chunk: str | Conflict) -> str | Conflict:
    if isinstance(chunk, str):
        return chunk.replace("\n", "\r\n")
    base, local, wiki, suggestion = (text.replace("\n", "\r\n") for text in (*chunk[:3], chunk.suggestion or ""))
    return chunk._replace(base=base, local=local, wiki=wiki, suggestion=suggestion or None)


def _result(chunks: Iterable[str | Conflict], notes: Iterable[str] = ()) -> Merge:
    tidy: list[str | Conflict] = []
    for clean, run in groupby(filter(None, chunks), key=lambda chunk: isinstance(chunk, str)):
        found = list(run)
        tidy += ["".join(map(str, found))] if clean else found
    return Merge(tuple(tidy), tuple(notes))


def _three_way(base: str, local: str, wiki: str) -> tuple[Iterable[str | Conflict], list[str]]:
    # Imported here because compiling their patterns would slow every start, and most runs merge nothing.
    from .edits import Effort, TooIntricate
    from .layout import whole_lines
    from .rules import RESTATED, merge_pages

    if base in (local, wiki) or local == wiki:
        return [wiki if base == local else local], []
    if max(text.count("\n") for text in (base, local, wiki)) > MAX_LINES:
        return _differences(local, wiki, _TOO_LARGE), []
    try:
        chunks, notes = merge_pages((base, local, wiki), Effort())
    except TooIntricate:
        return _differences(local, wiki, _TOO_LARGE), []
    return _with_suggestions(whole_lines(chunks), unless=RESTATED), notes


def _differences(local: str, wiki: str, reason: str) -> Iterator[str | Conflict]:
    if max(local.count("\n"), wiki.count("\n")) > 4 * MAX_LINES:
        yield local if local == wiki else Conflict("", local, wiki, reason)
        return
    ours, theirs = lines(local), lines(wiki)
    for tag, i, i_end, j, j_end in opcodes(ours, theirs):
        text = "".join(ours[i:i_end])
        yield text if tag == "equal" else Conflict("", text, "".join(theirs[j:j_end]), reason)


def _with_suggestions(chunks: Iterable[str | Conflict], *, unless: str) -> Iterator[str | Conflict]:
    room = 20_000
    for chunk in chunks:
        if isinstance(chunk, Conflict) and chunk.reason != unless and all(chunk[:3]):
            size = sum(map(len, chunk[:3]))
            if size <= min(room, 4_000):
                room -= size
                chunk = chunk._replace(suggestion=_combined(chunk))
        yield chunk


def _combined(conflict: Conflict) -> str | None:
    """Merge both sides word by word, or return None if their edits touch."""
    base = words(conflict.base)
    edits = {
        (i, i_end, "".join(side[j:j_end]))
        for side in (words(conflict.local), words(conflict.wiki))
        for tag, i, i_end, j, j_end in opcodes(base, side)
        if tag != "equal"
    }
    text, done = "", -1
    for start, end, new in sorted(edits):
        if start <= done:
            return None
        text += "".join(base[max(done, 0) : start]) + new
        done = end
    text += "".join(base[max(done, 0) :])
    return None if text in (conflict.local, conflict.wiki) else text
