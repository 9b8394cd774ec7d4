"""How an edit is written in Notion's tagged Markdown."""

import re
from collections.abc import Iterator, Sequence

from ...splice.blocks import Block, InlineStyle, plain
from ...splice.dialect import Dialect, Neighbours, Patch, PlacedBlock, Span, Unwritable, Ways, line_end, line_start
from .markup import ENCLOSED, FENCE, INLINE, PREFIX, TAG, closing_line

_SPECIAL = re.compile(r"[\\*~`$\[\]<>{}|^]|(?<![^\W_])_(?=\S.*_)")
_OPENS_BLOCK = re.compile(r"^(?:[-+#]|\d+(?=[.)]))(?=[-#.)]*(?: |$))")
_STRUCTURE = ("table", "tr", "details", "callout")


class Markup(Dialect):
    renders = 24
    gap = "\n"

    def scan(self, source: str) -> Iterator[Span]:
        lines, number, at = source.split("\n"), 0, 0
        while number < len(lines):
            last = closing_line(lines, number)
            end = at + len("\n".join(lines[number : last + 1]))
            yield from _spans(source, at, end)
            number, at = last + 1, end + 1

    def text(self, text: str) -> str:
        return _SPECIAL.sub(r"\\\g<0>", text)

    def literal(self, text: str) -> str:
        return _OPENS_BLOCK.sub(
            lambda found: f"{found[0]}\\" if found[0].isdigit() else f"\\{found[0]}", self.text(text)
        )

    def wrap(self, mark: InlineStyle, inner: str) -> str | None:
        if mark.kind == "link":
            return f"[{inner}]({mark.target})"
        sign = {"strong": "**", "em": "*", "s": "~~", "code": "`"}.get(mark.kind)
        return sign and sign + inner + sign

    def extent(self, source: str, start: int, end: int, block: Block) -> tuple[int, int]:
        start, end = line_start(source, start), line_end(source, end)
        if block.kind == "row":
            opened, closed = source.rfind("<tr", 0, start), source.find("</tr>", end)
        elif block.kind == "code":
            fence = "$$" if block.info == "math" else "```"
            opened, closed = source.rfind(fence, 0, start), source.find(fence, end)
        else:
            return start, end
        return (start, end) if min(opened, closed) < 0 else (line_start(source, opened), line_end(source, closed))

    def write(self, blocks: Sequence[Block], *, literal: bool = False, beside: tuple[Block, str] | None = None) -> str:
        return self._written(blocks, literal, "", 0)

    def insert(self, source: str, blocks: Sequence[Block], between: Neighbours, *, literal: bool) -> Ways:
        """Try each line between the two neighbours, since tags may close and open there."""
        after, before = between
        first, last = after.end if after else -1, before.start - 1 if before else len(source.rstrip("\n"))
        places = [first, *(at for at in range(first + 1, last) if source[at] == "\n"), last]
        for at in dict.fromkeys(places if source.strip() else [-1]):
            above = source[line_start(source, at) : at] if at >= 0 else ""
            if after and at == first:
                shift = _shift(source, after) + _holds_more(source, after)
                ways = [(after.block.path, shift), ("", shift)]
            else:
                shift = _tabs(above) if above.lstrip("\t").startswith("</") or not before else _shift(source, before)
                ways = [(before.block.path if before and at == last else "", shift), ("", shift)]
            for path, by in dict.fromkeys(ways):
                text = self._written(blocks, literal, path, by)
                yield [Patch(0, 0, text + "\n" * bool(source)) if at < 0 else Patch(at, at, "\n" + text)]

    def remove(self, source: str, blocks: Sequence[PlacedBlock]) -> Ways:
        start, end = blocks[0].start, blocks[-1].end
        if _holds_more(source, blocks[-1]):
            return
        yield [_without(source, start, end)]
        if start and end < len(source):  # With the tags around them, once nothing is left inside.
            yield [_without(source, line_start(source, start - 1), line_end(source, end + 1))]
        yield [Patch(placed.start, min(placed.end + 1, len(source)), "") for placed in blocks]

    def replace(self, source: str, old: Sequence[PlacedBlock], new: Sequence[Block], *, literal: bool) -> Ways:
        start, end = old[0].start, old[-1].end
        for path in dict.fromkeys((old[0].block.path, "")):
            yield [Patch(start, end, self._written(new, literal, path, _shift(source, old[0])))]

    def _written(self, blocks: Sequence[Block], literal: bool, path: str, shift: int) -> str:
        """Write blocks as markup. `path` is that of the block above; `shift` adds levels of indent."""
        lines: list[str] = []
        in_table = False
        for number, block in enumerate(blocks):
            below = blocks[number + 1] if number + 1 < len(blocks) else None
            opens_quote = block.path.endswith(">") and not path.startswith(block.path)
            tabs = "\t" * max(0, shift + _depth(block) - opens_quote)
            if opens_quote and block.kind != "paragraph":
                lines.append(f"{tabs}> ")
                tabs += "\t"
            own = self._lines(block, literal)
            if opens_quote and block.kind == "paragraph":
                own = [f"> {own[0]}"]
            if block.kind == "row" and block.level:
                in_table, headed = True, any(block.cells)
                own = [f'<table header-row="{str(headed).lower()}">', *(own if headed else ())]
            if in_table and not (below and below.kind == "row" and not below.level):
                in_table, own = False, [*own, "</table>"]
            lines += [tabs + line for line in own]
            path = block.path if below and below.group == block.group else ""
        return "\n".join(lines)

    def _lines(self, block: Block, literal: bool) -> list[str]:
        if block.kind == "code":
            fences = ("$$", "$$") if block.info == "math" else (f"```{block.info or 'plain text'}", "```")
            return [fences[0], *plain(block.cells[0]).split("\n"), fences[1]]
        cells = [self.inline(cell, literal=literal) for cell in block.cells]
        match block.kind:
            case "paragraph":
                return cells
            case "heading":
                return [f"{'#' * block.level} {cells[0]}"]
            case "item" if block.task is not None:
                return [f"- [{'x' if block.task else ' '}] {cells[0]}"]
            case "item":
                return [f"{block.start or 1}. {cells[0]}" if block.path.endswith("#") else f"- {cells[0]}"]
            case "row":
                return ["<tr>", *(f"<td>{cell}</td>" for cell in cells), "</tr>"]
            case "rule":
                return ["---"]
            case _:
                raise Unwritable


def _tabs(line: str) -> int:
    return len(line) - len(line.lstrip("\t"))


def _shift(source: str, near: PlacedBlock) -> int:
    """Return how many levels of indent come from what Markdown does not show, such as columns."""
    line = source[near.start : near.end]
    return max(0, _tabs(line) - _depth(near.block) + line.lstrip("\t").startswith(">"))


def _holds_more(source: str, near: PlacedBlock) -> bool:
    """Whether a paragraph or heading has blocks folded under it, which Markdown shows as its neighbours."""
    line, below = source[near.start : near.end], source[near.end + 1 : line_end(source, near.end + 1)]
    return near.block.kind != "item" and not line.lstrip("\t").startswith(">") and _tabs(below) > _tabs(line)


def _depth(block: Block) -> int:
    return len(block.path) - (block.kind == "item")


def _without(source: str, start: int, end: int) -> Patch:
    return Patch(start, end + 1, "") if end < len(source) else Patch(max(0, start - 1), end, "")


def _spans(source: str, start: int, end: int) -> Iterator[Span]:
    """Yield the spans of one line, code block or sealed element."""
    at = start + _tabs(source[start:end])
    text = source[at:end]
    if "\n" in text and FENCE.match(text.partition("\n")[0]):
        code, closer = line_end(source, at), line_start(source, end)
        yield from (Span(start, code, "block"), Span(code, closer, "raw"), Span(closer, end, "block"))
    elif cell := ENCLOSED.match(text):
        yield Span(start, at + cell.start(2), "block")
        yield from _inline(cell[2], at + cell.start(2))
        yield Span(at + cell.end(2), end, "block")
    elif (tag := TAG.match(text)) or text.startswith("!["):
        yield Span(start, end, "block") if tag and tag[2] in _STRUCTURE else Span(start, end, "keep", " ")
    else:
        prefix = PREFIX.match(text)
        at += len(text) if text == "---" else prefix.end() if prefix else 0
        yield Span(start, at, "block")
        yield from _inline(source[at:end], at)


def _inline(text: str, offset: int) -> Iterator[Span]:
    for found in INLINE.finditer(text):
        start, end = offset + found.start(), offset + found.end()
        if found["escape"] or found["br"]:
            yield Span(start, end, "text", "\n" if found["br"] else found[0][1])
        elif found["code"]:
            left, right = start + len(found["ticks"]), end - len(found["ticks"])
            yield from (Span(start, left, "mark"), Span(left, right, "raw"), Span(right, end, "mark"))
        elif found["mention"] or found["equation"] or found["style"]:
            yield Span(start, end, "keep", None if found["style"] else " ")
        else:
            yield Span(start, end, "mark")
