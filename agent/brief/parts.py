"""Cut a brief into parts that each fit a host's limit on one hook's output, naming any file that is left out."""

from collections.abc import Iterable, Iterator, Sequence

from .compose import Attached, Brief

_LABEL_ROOM = 60
_CUT = "\n\nThe rest of this note did not fit. Run `wikimem brief` to read all of it."


def size(text: str) -> int:
    """Return the length in UTF-16 code units, which is how hosts written in JavaScript count."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "replace")) // 2


def split(brief: Brief, cap: int | None, count: int) -> list[str]:
    """Return the brief in at most `count` parts, none longer than `cap`."""
    if cap is None or size(brief.text) <= cap:
        return [brief.text]
    room = cap - _LABEL_ROOM
    sent: list[Attached] = list(brief.files)
    if len(_packed(brief, sent, room, count)) > count:
        # The files come before the end of a long preface.
        brief = brief._replace(preface=_shortened(brief.preface, room if count > 1 else room // 2))
        sent = []
        for file in brief.files:
            if len(_packed(brief, [*sent, file], room, count)) <= count:
                sent.append(file)
    parts = _packed(brief, sent, room, count)
    if len(parts) > count:
        parts = _pack(_lines(_blocks(brief, sent), room - len(_CUT)), room - len(_CUT))[:count]
        parts[-1] += _CUT
    if len(parts) == 1:
        return parts
    return [f"[Project memory, part {n} of {len(parts)}]\n{part}" for n, part in enumerate(parts, 1)]


def _shortened(text: str, room: int) -> str:
    return text if size(text) <= room else _pack(_lines([text], room), room - len(_CUT) - 2)[0] + _CUT


def _blocks(brief: Brief, sent: Sequence[Attached]) -> list[str]:
    left_out = ", ".join(file.path for file in brief.files if file not in sent)
    notice = f"NOT LOADED, since this host takes no more text at once. Read these files now: {left_out}"
    return [f"{block}\n\n" for block in (*([notice] if left_out else ()), brief.preface, *(f.text for f in sent))]


def _packed(brief: Brief, sent: Sequence[Attached], room: int, count: int) -> list[str]:
    """Return parts that end between files or, if that takes more than `count`, between lines."""
    blocks = _blocks(brief, sent)
    units = [unit for block in blocks for unit in ([block] if size(block) <= room else _lines([block], room))]
    parts = _pack(units, room)
    return parts if len(parts) <= count else _pack(_lines(blocks, room), room)


def _lines(blocks: Sequence[str], room: int) -> Iterator[str]:
    for line in "".join(blocks).splitlines(keepends=True):
        if size(line) <= room // 4:
            yield line
            continue
        start, step = 0, room // 8
        while start < len(line):
            end = line.rfind(" ", start, start + step) + 1 or start + step
            yield line[start:end]
            start = end


def _pack(units: Iterable[str], room: int) -> list[str]:
    parts, used = [""], 0
    for unit in units:
        if used + size(unit) > room:
            parts.append("")
            used = 0
        parts[-1] += unit
        used += size(unit)
    return [part.rstrip() for part in parts if part.strip()]
