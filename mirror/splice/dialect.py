"""What `splice` needs to know about a markup."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias

from .blocks import OBJECT, Block, InlineStyle, Run, plain

Role: TypeAlias = Literal["text", "raw", "mark", "block", "keep"]


class Span(NamedTuple):
    """A stretch of source. Whatever lies between spans is ordinary text.

    - `text` with `shows`: an entity or escape that stands for those characters.
    - `raw`: text that is taken literally (code, CDATA, nowiki). Edits there go through `Dialect.raw`.
    - `mark`: inline markup that `Dialect.wrap` can write again, such as `<b>` or `[[Target|`. It does not part words.
      With `shows`, markup that yields those words, such as a link without a label; editing them rewrites it whole.
    - `block`: markup that parts words and may go when its block is deleted, such as `<li>`, `==` or a cell's bar.
    - `keep`: a comment, macro, template, colour, anchor or anything unknown. It is never deleted. It does not part
      words, unless it `shows` a space.
    """

    start: int
    end: int
    role: Role
    shows: str | None = None


class Patch(NamedTuple):
    start: int
    end: int
    text: str


class PlacedBlock(NamedTuple):
    """A block of the old Markdown, and its `Dialect.extent` in the source."""

    block: Block
    start: int
    end: int


class Neighbours(NamedTuple):
    """New blocks go `after` one old block and `before` another. None stands for an end of the page."""

    after: PlacedBlock | None
    before: PlacedBlock | None


Ways: TypeAlias = Iterator[Sequence[Patch]]


def spans_of(pattern: re.Pattern[str], source: str) -> Iterator[Span]:
    """Scan with one pattern whose groups are named for roles. A suffix tells twins apart: `keep`, `keep_2`."""
    roles: dict[str, Role] = {"text": "text", "raw": "raw", "mark": "mark", "block": "block", "keep": "keep"}
    for match in pattern.finditer(source):
        found = sorted((match.span(name), name) for name, text in match.groupdict().items() if text)
        yield from (Span(*span, roles[name.partition("_")[0]]) for span, name in found)


def line_start(source: str, at: int) -> int:
    return source.rfind("\n", 0, at) + 1


def line_end(source: str, at: int) -> int:
    end = source.find("\n", at)
    return len(source) if end < 0 else end


class Dialect:
    r"""How a markup writes text, inline markup and new blocks. Every guess is proved, so none has to be certain.

    A markup made of lines needs four methods:

        class Wikitext(Dialect):
            bullet = re.compile(r"[*#:]+ *")

            def scan(self, source):
                markup = re.compile(r"(?m)(?P<keep><!--.*?-->)|(?P<mark>'{2,3})|(?P<block>^[*#=]+|=+$)")
                return spans_of(markup, source)

            def literal(self, text):
                return f"<nowiki>{text}</nowiki>"

            def wrap(self, mark, inner):
                return {"em": f"''{inner}''", "link": f"[{mark.target} {inner}]"}.get(mark.kind)

            def block(self, block, cells):
                return {"paragraph": cells[0], "item": f"{block.path} {cells[0]}"}.get(block.kind)

    A markup made of nested tags overrides `extent`, `insert`, `remove` and `write` instead of `block`.
    Whatever a dialect offers, a patch that would drop a `keep` span or another block's words is never used.
    """

    renders = 6
    """How many candidates may be rendered for one page."""
    verbatim = False
    """Whether lines of the Markdown may be copied into the source as they are."""
    line_break = "<br>"
    bullet: re.Pattern[str] | None = None
    """Matches a list item's prefix, which a new item copies from its neighbour."""
    gap = "\n\n"
    """What separates two blocks, other than items of one list and rows of one table."""

    def scan(self, source: str) -> Iterable[Span]:
        """Yield all that is not ordinary text, in order and without overlaps."""
        return ()

    def text(self, text: str) -> str:
        """Write text as a person would type it. This is tried first."""
        return text

    def literal(self, text: str) -> str:
        """Write text so that it cannot be read as markup. This is tried second."""
        return self.text(text)

    def raw(self, text: str) -> str:
        """Text inside a `raw` span."""
        return text

    def wrap(self, mark: InlineStyle, inner: str) -> str | None:
        """`inner` under `mark`, or None if the markup has no such thing. `inner` is source already, except for `code`,
        `image` and `html`, where it is the bare text."""
        return None

    def block(self, block: Block, cells: Sequence[str]) -> str | None:
        """A new block's lines, given the source of its cells (for `code`, the bare text). None if there is no way."""
        return None

    def respelled(self, text: str, was: str, links: Sequence[InlineStyle]) -> str:
        """Return `text`, which replaces `was`, with the `links` of `was` written as before (usually relative)."""
        return text

    def tick(self, source: str, item: PlacedBlock, done: bool) -> Patch | None:
        """Set an item's checkbox."""
        box = re.compile(r"\[[ xX]\]").search(source, item.start, item.end)
        return Patch(*box.span(), "[x]" if done else "[ ]") if box else None

    def inline(self, runs: Sequence[Run], *, literal: bool = False) -> str:
        """Source for formatted text. Raises `Unwritable`."""
        parts: list[str] = []
        for outer, grouped in groupby(runs, key=lambda run: run.marks[:1]):
            inside = [Run(run.text, run.marks[1:]) for run in grouped]
            if not outer:
                write = self.literal if literal else self.text
                parts.append(self.line_break.join(line and write(line) for line in plain(inside).split("\n")))
                continue
            bare = outer[0].kind in ("code", "image", "html")
            inner = plain(inside).replace(OBJECT, "") if bare else self.inline(inside, literal=literal)
            parts.append(_required(self.wrap(outer[0], inner)))
        return "".join(parts)

    def write(self, blocks: Sequence[Block], *, literal: bool = False, beside: tuple[Block, str] | None = None) -> str:
        """Source for new blocks. Items as deep as the one `beside` them take its prefix. Raises `Unwritable`."""
        parts: list[str] = []
        for number, block in enumerate(blocks):
            bare = block.kind in ("code", "html", "definition")
            cells = [plain(cell) if bare else self.inline(cell, literal=literal) for cell in block.cells]
            if number:
                parts.append(self.between(blocks[number - 1], block))
            if beside and block.kind == "item" and block.path == beside[0].path and block.task is None:
                parts.append(beside[1] + cells[0])
            else:
                parts.append(_required(self.block(block, cells)))
        return "".join(parts)

    def between(self, above: Block, below: Block) -> str:
        if above.kind == below.kind == "row" and not below.level:
            return "\n"
        listed = above.path.strip(">") and below.kind == "item"
        return "\n" if listed and (above.path[0] == below.path[0]) else self.gap

    def extent(self, source: str, start: int, end: int, block: Block) -> tuple[int, int]:
        """All the source of `block`, given where its first word starts and its last word ends."""
        return line_start(source, start), line_end(source, end)

    def insert(self, source: str, blocks: Sequence[Block], between: Neighbours, *, literal: bool) -> Ways:
        """Ways to put `blocks` between two old ones, likeliest first."""
        after, before = between
        beside = self._prefix(source, blocks, after) or self._prefix(source, blocks, before)
        text = self.write(blocks, literal=literal, beside=beside)
        ways: list[Patch] = []
        if after:
            lead = self.between(after.block, blocks[0])
            # The neighbour's own end, then past whatever closes the table or macro that it stands in.
            closed = source.find("\n\n", after.end, before.start if before else len(source))
            ends = [after.end, closed if closed >= 0 else after.end if before else len(source.rstrip("\n"))]
            for end in ends if lead == "\n" or after.block.kind not in ("row", "code") else reversed(ends):
                crowded = before and before.start <= end + 1
                tail = self.between(blocks[-1], before.block)[1:] if before and crowded else ""
                ways.append(Patch(end, end, lead + text + tail))
        if before:
            tail = self.between(blocks[-1], before.block)
            joins = tail == "\n" and not (after and self.between(after.block, blocks[0]) == "\n")
            ways.insert(0 if joins else len(ways), Patch(before.start, before.start, text + tail))
        if not after:
            ways.append(Patch(0, 0, text + (self.gap if source.strip() else "\n")))
        return ([way] for way in ways)

    def _prefix(self, source: str, blocks: Sequence[Block], near: PlacedBlock | None) -> tuple[Block, str] | None:
        if near and self.bullet and near.block.kind == "item" and any(new.path == near.block.path for new in blocks):
            prefix = self.bullet.match(source, near.start)
            return (near.block, prefix[0]) if prefix else None
        return None

    def remove(self, source: str, blocks: Sequence[PlacedBlock]) -> Ways:
        """Ways to delete neighbouring blocks, likeliest first."""
        yield [_whole_lines(source, blocks[0].start, blocks[-1].end)]
        yield [Patch(placed.start, min(placed.end + 1, len(source)), "") for placed in blocks]

    def replace(self, source: str, old: Sequence[PlacedBlock], new: Sequence[Block], *, literal: bool) -> Ways:
        """Ways to write blocks anew where their words cannot be edited in place: a new level, an empty cell."""
        yield [Patch(old[0].start, old[-1].end, self.write(new, literal=literal))]


class Unwritable(Exception):
    """The markup cannot express this."""


def _required(text: str | None) -> str:
    if text is None:
        raise Unwritable
    return text


def _whole_lines(source: str, start: int, end: int) -> Patch:
    """Delete lines, and one of the blank lines that would otherwise meet."""
    blank_above = start == 0 or source.endswith("\n\n", 0, start)
    if not source[end : end + 2].strip("\n") and end + 1 >= len(source):
        return Patch(max(0, start - 1 - blank_above), end, "")
    return Patch(start, end + (2 if blank_above and source.startswith("\n\n", end) else 1), "")
