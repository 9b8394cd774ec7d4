"""HTML tables, lists, headings and code blocks inside a Markdown page."""

import re
from html import escape

from .code import BLOCK, SPAN, edited, mask
from .html import html_to_markdown
from .tree import ATTRIBUTES, too_complex

_MAX_BLOCKS = 2000
_TAG = re.compile(rf"(?im)(?:^( *+))?<(/?)(table|ul|ol|dl|pre|h[1-6])(?=[\s>]){ATTRIBUTES}>")
_CODE = re.compile(f"{SPAN}++(?:\n{SPAN}++)*+|{BLOCK}++(?:\n++{BLOCK}++)*+")
_GAP = re.compile(r"\n *+\n|\Z")


def convert_blocks(text: str) -> str:
    """Convert the HTML blocks that start a line. Other tags are left to `finish`."""
    if "<" not in text:
        return text
    masked = mask(text)
    tags = list(_TAG.finditer(masked))
    waiting: dict[str, list[int]] = {}
    ends: dict[int, int] = {}
    for tag in tags:
        starts = waiting.setdefault(tag[3].lower(), [])
        if not tag[2]:
            starts.append(tag.start())
        elif starts:
            ends[starts.pop()] = tag.end()
    edits: list[tuple[int, int, str]] = []
    for tag in tags:
        start, indent = tag.start(), tag[1]
        if tag[2] or indent is None or (edits and start < edits[-1][1]):
            continue
        end = ends.get(start)
        if end is None and tag[3].lower() == "table" and (gap := _GAP.search(text, start)):
            end = (
                gap.start()
                if re.match(r"(?i)\s*+<(?:tr|thead|tbody|caption)", text[tag.end() : tag.end() + 99])
                else None
            )
        if end is None:
            continue
        if len(edits) == _MAX_BLOCKS:
            raise too_complex(f"{_MAX_BLOCKS:,} tables, lists and headings")
        html = text[start:end] if tag[3].lower() == "pre" else _as_html(text[start:end], masked[start:end])
        lines = html_to_markdown(html, base_url=None, escape=False).splitlines()
        follows = bool(edits) and edits[-1][1] + 1 == start
        before = "" if follows or text.endswith("\n\n", 0, start) else "\n"
        after = "" if text.startswith("\n\n", end) else "\n" if text.startswith("\n", end) else "\n\n"
        margin = indent if _in_list(text, start) else ""
        edits.append(
            (start, end, before + "\n".join(line and margin + line for line in lines) + after if lines else "")
        )
    return edited(text, edits)


def _in_list(text: str, start: int) -> bool:
    """Whether `start` is in a list item. Elsewhere a kept indent would turn the Markdown into code."""
    above = [line for line in text[max(0, start - 2000) : start].split("\n") if line[:1].strip()]
    return bool(above) and re.match(r"(?:[-*+]|\d+[.)]) ", above[-1]) is not None


def _as_html(source: str, masked: str) -> str:
    """Protect the Markdown code and line breaks inside HTML from HTML's folding of white space."""
    pieces: list[str] = []
    position = 0
    for run in _CODE.finditer(masked):
        code = source[run.start() : run.end()]
        pieces.append(_with_breaks(source[position : run.start()]))
        position = run.end()
        if run[0][0] == SPAN:
            pieces.append(f"<code>{escape(code.strip('`'))}</code>")
        elif code.lstrip().startswith(("```", "~~~")):
            rows = [row for row in code.split("\n") if not row.lstrip().startswith(("```", "~~~"))]
            pieces.append("<pre>" + escape("\n".join(rows)) + "</pre>")
        else:
            pieces.append(code)
    return "".join(pieces) + _with_breaks(source[position:])


def _with_breaks(text: str) -> str:
    return re.sub(r"(?<=[^>\s])\n(?:\n(?=[^<\s])|(?= {0,8}(?:[-*]|\d+\.) ))", "<br>", text)
