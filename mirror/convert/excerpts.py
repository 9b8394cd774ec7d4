"""The part of a file that an include asks for. Each function returns None if the file has no such part."""

import re
from textwrap import dedent

from .header import split_header
from .sections import section

_SNIPPET_MARK = r"(?im)^.*?-8<-++[ \t]++\[[ \t]*+{}[ \t]*+:[ \t]*+{}[ \t]*+\].*+\n?"
_REGION = re.compile(r"(?i)[\s/#<!'*-]{0,200}?#\s?(end ?)?region\b[ \t\"]*+([\w.-]*+)")
_TAGGED = re.compile(r"\s*+(?://|#|--|'|%|;|<!--|/\*|@\*)\s*+<(/?)([\w.-]++)>\s*+(?:-->|\*/|\*@)?\s*+$")
_BLOCK_ID = r"(?m)(?:^|[ \t]|(?<=\]\]))\^{}[ \t]*+$"


def lines(text: str | None, ranges: str) -> str | None:
    """Pick lines by ranges such as `1,3-5,9-`, counted from 1."""
    if text is None or not ranges.strip():
        return text
    rows = text.removesuffix("\n").split("\n")
    picked: list[str] = []
    for part in re.split(r"[,\s]+", ranges.strip())[:100]:
        if not (span := re.fullmatch(r"(\d{0,9})(-?)(\d{0,9})", part)):
            return None
        first = max(int(span[1] or 1), 1)
        picked += rows[first - 1 : int(span[3] or len(rows)) if span[2] else first]
    return "\n".join(picked) if picked else None


def between(text: str | None, start: str, end: str, *, whole_lines: bool = False) -> str | None:
    """Pick what stands after `start` and before `end`. Either may be empty."""
    if text is None or start not in text:
        return None
    if start:
        text = text.partition(start)[2]
        text = text.partition("\n")[2] if whole_lines else text
    if end:
        text, found, _ = text.partition(end)
        return None if not found else text.rpartition("\n")[0] if whole_lines else text
    return text


def snippet(text: str, part: str) -> str | None:
    """Pick a MkDocs snippet's named section or its lines (`3:5`), without the marks of sections."""
    picked: str | None = text
    if re.fullmatch(r"[\d:,]+", part):
        picked = lines(text, ",".join(span.replace(":", "-") for span in part.split(",")) + "-" * part.isdigit())
    elif part:
        after = re.split(_SNIPPET_MARK.format("start", re.escape(part)), text, maxsplit=1)[1:]
        picked = re.split(_SNIPPET_MARK.format("end", re.escape(part)), after[0], maxsplit=1)[0] if after else None
    return picked and re.sub(_SNIPPET_MARK.format("(?:start|end)", r"[\w-]++"), "", picked)


def region(text: str, name: str) -> str | None:
    """Pick a `#region NAME` or a `// <NAME>` of source code, without the marks of the regions inside it."""
    if not name:
        return text
    wanted, depth = (name.lower(), f"snippet{name}".lower()), 0
    picked: list[str] = []
    for line in text.split("\n"):
        mark = _REGION.match(line) or _TAGGED.match(line)
        if not mark:
            picked += [line] * bool(depth)
        elif not depth:
            depth = int(not mark[1] and mark[2].lower() in wanted)
        elif mark.re is _REGION or mark[2].lower() in wanted:
            depth += -1 if mark[1] else 1
            if not depth:
                return dedent("\n".join(picked))
    return None


def note_part(text: str, anchor: str) -> str | None:
    """Pick the heading, or the block marked `^id`, of an Obsidian note."""
    body = split_header(text)[1]
    if not anchor.startswith("^"):
        return section(body, anchor.rpartition("#")[2])
    if not (mark := re.search(_BLOCK_ID.format(re.escape(anchor[1:])), body)):
        return None
    block = body[: mark.start()].rstrip("\n> ").rpartition("\n\n")[2]
    last = block.rpartition("\n")[2].lstrip()
    return last if mark[0][0] != "^" and re.match(r"(?:[-*+]|\d+[.)]) ", last) else block


def definition(text: str | None, name: str) -> str | None:
    """Pick a Python class or function by its dotted name."""
    for part in filter(None, name.split(".")):
        found = re.search(
            rf"(?m)^(?:[ \t]*+@.*+\n){{0,9}}"
            rf"([ \t]*+)(?:async def|def|class) {re.escape(part)}\b.*+(?:\n++\1[ \t)].*+)*+",
            text or "",
        )
        text = found[0] if found else None
    return text
