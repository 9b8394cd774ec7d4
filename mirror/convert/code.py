"""Tells code from prose in Markdown, in linear time, so that rewriting never touches code."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache

from ...config.errors import InputError
from ...config.fences import Fence, opening
from ...config.patterns import lazy_pattern
from ...config.text import MAX_BYTES

BLOCK = "\x01"
SPAN = "\x02"
MAX_LINES = 150_000
MAX_MARKS = 100_000

_QUOTES = lazy_pattern(r"(?: {0,3}> ?)++")
_MARKER = lazy_pattern(r"(?:(?:[-*+]|\d{1,9}[.)]|\[\^[^\]]{1,40}\]:)(?: {1,4}(?! )| |$))++")
_INLINE = lazy_pattern(r"\\[\\`<]|`++|<!--")
_PARAGRAPH_END = lazy_pattern(r"\n(?=[ \t>]*+(?:\n|[-*+] |\d{1,9}[.)] |#{1,6} |\||\x01|<!--))")


def check_size(text: str, *, marks: str = "") -> None:
    """Refuse a text that is too large to convert quickly. `marks` are more characters to count as markup."""
    fix = "Split the page into smaller ones."
    if len(text) > MAX_BYTES:
        raise InputError("it is larger than the limit of 5 MiB.", fix=fix)
    if text.count("\n") > MAX_LINES:
        raise InputError(f"it is longer than the limit of {MAX_LINES:,} lines.", fix=fix)
    if sum(map(text.count, "<[{`@\\%" + marks)) > MAX_MARKS:
        raise InputError(f"it has more than the limit of {MAX_MARKS:,} tags, links and code marks.", fix=fix)


@lru_cache(maxsize=2)
def mask(text: str, *, indented: bool = True) -> str:
    """Overwrite code blocks with BLOCK and code spans with SPAN, keeping length and line breaks."""
    if "```" in text or "~~~" in text or "    " in text or "\t" in text:
        text = _mask_blocks(text, indented)
    return _mask_spans(text) if "`" in text else text


def rewrite(text: str, pattern: re.Pattern[str], replace: Callable[[re.Match[str]], str | None]) -> str:
    """Like `pattern.sub`, outside code. `replace` gets a match on the masked text; None keeps the match."""
    edits = [(*match.span(), new) for match in pattern.finditer(mask(text)) if (new := replace(match)) is not None]
    return edited(text, edits)


def edited(text: str, edits: list[tuple[int, int, str]]) -> str:
    """Apply ordered (start, end, new) edits, and remove the lines that they leave blank."""
    if not edits:
        return text
    pieces: list[str] = []
    position = 0
    for start, end, new in edits:
        pieces += text[position:start], new or "\0"
        position = end
    pieces.append(text[position:])
    lines: list[str] = []
    dropped = False
    for line in "".join(pieces).split("\n"):
        if "\0" in line and not line.strip("\0 \t>"):
            dropped = True
            continue
        if not (dropped and not line.strip() and lines and not lines[-1].strip()):
            lines.append(line.rstrip("\0 ") if line.endswith("\0") else line)
        dropped = False
    return "\n".join(lines).replace("\0", "")


def fenced(code: str, language: str) -> str:
    fence = _ticks(code).ljust(3, "`")
    return f"{fence}{language}\n{code}\n{fence}"


def code_span(text: str) -> str:
    ticks = _ticks(text)
    pad = " " if text.startswith("`") or text.endswith("`") else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def _ticks(code: str) -> str:
    return "`" * (max(map(len, re.findall("`+", code)), default=0) + 1)


def _mask_blocks(text: str, indented: bool) -> str:
    lines = text.split("\n")
    last_closer = text.count("\n", 0, max(text.rfind("-->"), 0))
    indents = [0]  # Where the content of each open list item starts.
    fence: Fence | None = None
    fence_quoted, fence_indent = False, 0
    in_paragraph = in_comment = False
    for number, line in enumerate(lines):
        if in_comment:
            in_comment = "-->" not in line
            continue
        quotes = _QUOTES.match(line) if fence_quoted or not fence else None
        rest = line[quotes.end() :] if quotes else line
        body = rest.lstrip(" \t")
        indent = len(rest[: len(rest) - len(body)].expandtabs(4))
        if fence and ((fence_quoted and not quotes) or (body and indent < indents[-1] and body[0] != fence.marks[0])):
            fence = None  # Its quote or list item has ended.
        if fence:
            lines[number] = BLOCK * len(line)
            if fence.is_closed_by(body) and indent < fence_indent + 4:
                fence = None
            continue
        if not body:
            in_paragraph = False
            continue
        while indent < indents[-1]:
            indents.pop()
        deep = indent >= indents[-1] + 4
        if deep and indented and not in_paragraph:
            lines[number] = BLOCK * len(line)
            continue
        if marker := _MARKER.match(body):
            indents.append(indent + min(marker.end(), 4) if body[0] == "[" else indent + marker.end())
            body = body[marker.end() :]
        elif body.startswith(("!!! ", "??? ", '=== "')):
            indents.append(indent + 4)
        in_paragraph = not body.startswith("#")
        if fence := opening(body):
            fence_quoted, in_paragraph = bool(quotes) or body[0] == ">", False
            fence_indent = indent if deep else indents[-1]
            lines[number] = BLOCK * len(line)
        elif body.startswith("<!--"):
            in_comment = number < last_closer and "-->" not in body
    return "\n".join(lines)


def _mask_spans(text: str) -> str:
    runs: dict[int, list[int]] = {}
    for run in re.finditer("`+", text):
        runs.setdefault(run.end() - run.start(), []).append(run.start())
    last_closer = text.rfind("-->")
    pieces: list[str] = []
    copied = position = paragraph_end = 0
    while token := _INLINE.search(text, position):
        start, position = token.span()
        if token[0] == "<!--" and start + 2 <= last_closer:
            position = text.index("-->", start + 2) + 3
        elif token[0][0] == "`":
            if paragraph_end <= start:
                boundary = _PARAGRAPH_END.search(text, start)
                paragraph_end = boundary.start() if boundary else len(text)
            same = runs.get(len(token[0]), [])
            index = bisect_right(same, start)
            if index < len(same) and same[index] < paragraph_end:
                position = same[index] + len(token[0])
                pieces += text[copied:start], "\n".join(SPAN * len(row) for row in text[start:position].split("\n"))
                copied = position
    return "".join(pieces) + text[copied:]
