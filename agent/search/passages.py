"""Cut Markdown into what a search returns: paragraphs, list items, table rows and code blocks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

from ...config.errors import InputError
from ...config.text import one_line
from ...memory.header import Document, parse
from ...memory.notes.blocks import cells
from ...mirror.convert.clean import finish
from ...mirror.diffs import opcodes
from ...mirror.plan.holds import safe_to_show

LONGEST = 1500
"""Characters of one passage. A longer block is cut, at line ends where it has any."""


class Passage(NamedTuple):
    line: int
    text: str
    heading: str
    """The headings above it, outermost first, and for a row the table's own."""
    headings: tuple[str, ...]
    start: int
    """The index in `Readable.lines` at which it begins, with the headings, fence or table head that lead to it."""


class Readable(NamedTuple):
    """A text without its header, secrets and hidden parts."""

    lines: list[str]
    numbers: list[int]
    """Where each of those lines stands in the original."""
    owner: str | None
    labels: str
    """What the header calls it: a title, a description, tags."""


def readable(text: str, *, has_header: bool = True) -> Readable:
    document = Document(body=text, body_line=text.count("\n", 0, len(text) - len(text.lstrip())) + 1)
    if has_header:
        with suppress(InputError):  # A broken header is a finding of its own; the text must still be found.
            document = parse(text)
    original = document.body.lstrip("\n").rstrip().split("\n")
    lines = safe_to_show(finish(_without_markers(document.body))).rstrip().split("\n")
    places: list[int] = list(range(len(lines)))
    if lines != original:
        places.clear()
        for _, start, end, new_start, new_end in opcodes(original, lines):
            places += [min(start + n, max(start, end - 1)) for n in range(new_end - new_start)]
    labels = " ".join(re.findall(r"(?mi)^(?:title|description|summary|tags|aliases):(.*)", document.yaml))
    owner = document.header.owner
    return Readable(
        lines,
        [place + document.body_line for place in places],
        owner and one_line(safe_to_show(owner)),
        one_line(safe_to_show(labels)).strip("\"'"),
    )


def _without_markers(text: str) -> str:
    """Both sides of a conflict in git stay. As Markdown, its markers would make a heading and a quotation."""
    if "<<<<<<<" not in text:
        return text
    kept: list[str] = []
    inside = False
    for line in text.split("\n"):
        if not re.fullmatch(r"(?:[<|>]{7}(?: .*)?|={7})" if inside else r"<{7}(?: .*)?", line):
            kept.append(line)
            continue
        inside = line[0] != ">"
        if not (kept and kept[-1].startswith("|")):  # A gap would end the table.
            kept.append("")
    return "\n".join(kept)


def passages(source: Readable) -> list[Passage]:
    return [
        block._replace(
            line=source.numbers[min(block.line + offset, len(source.numbers) - 1)],
            text=piece,
            heading=block.heading[-LONGEST:],
            start=block.line + offset if number else block.start,
        )
        for block in _blocks(source.lines, source.labels)
        for number, (offset, piece) in enumerate(_pieces(block.text))
    ]


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(["inline", "reference", "text_join"])


def _blocks(lines: list[str], labels: str) -> Iterator[Passage]:
    """Lines count from 0. A heading is no passage. A table's head is one if the table has no rows."""
    above: list[tuple[int, str]] = []
    start: int | None = None
    head, head_line = "", 0
    tokens = _parser().parse("\n".join(lines) + "\n")
    for token, following in pairwise([*tokens, *tokens[-1:]]):
        line, text, columns = token.map[0] if token.map else 0, "", ""
        start = line if start is None and token.map else start
        match token.type:
            case "heading_open":
                level = int(token.tag[1])
                if above and level <= above[-1][0]:
                    start = line  # What came since the last passage was an empty section.
                above = [*(item for item in above if item[0] < level), (level, following.content)]
            case "paragraph_open":
                text = following.content
            case "tr_open" if following.type == "th_open":
                head, head_line = _row(lines[line]), line
            case "tr_open":
                text, columns = _filled(_row(lines[line]), head)
            case "thead_close" if following.type == "table_close":
                line, text = head_line, head
            case "fence" | "code_block" | "html_block":
                line, text = line + (token.type == "fence"), token.content
            case _:
                pass
        if text.strip():
            headings = tuple(title for _, title in above)
            yield Passage(line, text, " > ".join(filter(None, (labels, *headings, columns))), headings, start or 0)
            start = None


def _row(line: str) -> str:
    return re.sub(" {2,}", " ", line.strip())


def _filled(row: str, head: str) -> tuple[str, str]:
    """A row without its empty cells, and the table's head without their columns."""
    values, names = cells(row), cells(head)
    if all(values) and len(values) >= len(names):
        return row, head
    if not any(values):
        return "", ""
    names = [name for name, value in zip(names, values, strict=False) if value]
    return f"| {' | '.join(filter(None, values))} |", f"| {' | '.join(names)} |"


def _pieces(text: str) -> Iterator[tuple[int, str]]:
    """Each piece, with the number of lines before it."""
    start, offset = 0, 0
    while start < len(text):
        end = start + LONGEST
        if end < len(text):
            end = next((at + 1 for gap in "\n " if (at := text.rfind(gap, start + LONGEST // 4, end)) >= 0), end)
        piece = text[start:end]
        if piece.strip():
            yield offset + len(piece) - len(piece.lstrip("\n")), piece.strip("\n").rstrip()
        start, offset = end, offset + piece.count("\n")
