"""Tries candidate edits until the page converts to what the user wrote, or names the line that prevents it."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from ...config.errors import InputError
from ..diffs import opcodes
from ..pages import Unpushable
from .blocks import Block, parse, readings, same_document
from .dialect import Dialect, Patch, Unwritable
from .edits import BlockEdit, edits_between, ways
from .layout import SourceMap
from .markdown import copy_lines

_FIX = "Make this change on the wiki itself, or take it out of the file and push the rest."
_NO_WAY = "this edit touches text that the wiki generates, or markup that would be lost with it."
_NO_PROOF = "the wiki would not show this edit as it is written."


def splice(source: str, old: str, new: str, dialect: Dialect, render: Callable[[str], str]) -> str:
    """Change `source`, which `render` converts to `old`, only where it must for `render` to give `new`.

    The result may convert to another spelling of `new` (see `same_document`), and is `source` itself if spelling
    is all that changed. Raises `Unpushable`.
    """
    if old == new:
        return source
    if dialect.verbatim:
        copied, expected = copy_lines(source, old, new)
        if copied != source and same_document(shown := _rendered(render, copied), expected):
            if expected == new:
                return copied
            source, old = copied, shown
    before, after = parse(old), parse(new)
    edits = edits_between(before, after)
    if (renumbered := _renumbered(before, after)) is not None:
        raise _refusal("the first number of a list cannot be changed from here.", new, renumbered)
    if not edits:
        if wrong := _mismatches(after, before):
            raise _refusal("a quote or callout cannot be split or joined from here.", new, after[wrong[0].start].line)
        return source

    layout = SourceMap(source, before, dialect)
    options = [ways(layout, after, edit) for edit in edits]
    # An edit that cannot be written may still result from another, as in the rows of a merged cell.
    chosen = [next(option, ()) for option in options]
    failed = list(range(len(edits)))
    merged: Block | None = None
    for _ in range(dialect.renders):
        candidate = _applied(source, (patch for way in chosen for patch in way))
        if candidate != source:
            shown = parse(_rendered(render, candidate))
            wrong = _mismatches(after, shown)
            if not wrong:
                return candidate
            failed = _blamed(edits, wrong)
        failed.sort(key=lambda number: bool(chosen[number]))
        merged = merged or _merged_cell(layout, after, edits[failed[0]])
        further = {} if merged else {number: way for number in failed if (way := next(options[number], None))}
        if not further:
            break
        chosen = [further.get(number, way) for number, way in enumerate(chosen)]

    edit = edits[failed[0]]
    problem = _NO_PROOF if chosen[failed[0]] else _NO_WAY
    if merged:
        columns = " | ".join(merged._replace(cells=(cell,)).text for cell in merged.cells)
        problem = f'this edit changes only part of a merged cell in the table "{columns}".'
    if not edit.new:
        raise _refusal(problem, old, before[edit.old.start].line)
    raise _refusal(problem, new, _first_new_line(old, new, after, edit.new.start))


def compose(markdown: str, dialect: Dialect, render: Callable[[str], str]) -> str:
    """The source of a new page that converts to `markdown`. Raises `Unpushable`."""
    blocks = parse(markdown)
    fix = "Simplify that line, or create the page on the wiki and link the file to it."
    line = 0
    for literal in (False, True):
        try:
            source = dialect.write(blocks, literal=literal) + "\n"
        except Unwritable:
            line = next((block.line for block in blocks if not _writable(block, dialect)), 0)
            break
        wrong = _mismatches(blocks, parse(render(source)))
        if not wrong:
            return source
        line = blocks[min(wrong[0].start, len(blocks) - 1)].line if blocks else 0
    raise Unpushable("the wiki has no way to show this as it is written.", fix=fix, line=markdown.split("\n")[line])


def side_effect(old: str, sent: str, shown: str) -> str | None:
    """Say where `shown`, the page after the edit from `old` to `sent`, differs outside that edit. None if nowhere."""
    if shown in (sent, old):
        return None
    blocks = parse(old)
    before, wanted, got = (Counter(block.key for block in each) for each in (blocks, parse(sent), parse(shown)))
    lost = (before & wanted) - got
    if changed := next((block for block in blocks if block.key in lost), None):
        return f'at "{changed.text}"'
    return "by added text" if not wanted - got and got - (wanted | before) else None


def _rendered(render: Callable[[str], str], candidate: str) -> str:
    """Render a candidate. One that the converter refuses gets a text that matches nothing."""
    try:
        return render(candidate)
    except InputError:
        return "(unreadable)"


def _writable(block: Block, dialect: Dialect) -> bool:
    try:
        dialect.write([block])
    except Unwritable:
        return False
    return True


def _applied(source: str, patches: Iterable[Patch]) -> str:
    parts: list[str] = []
    at = 0
    for patch in sorted(patches, key=lambda patch: (patch.start, patch.end)):
        parts += [source[at : patch.start], patch.text]
        at = max(at, patch.end)
    return "".join(parts) + source[at:]


def _mismatches(wanted: Sequence[Block], shown: Sequence[Block]) -> list[range]:
    found = opcodes(readings(wanted), readings(shown))
    return [range(i, i2) for tag, i, i2, _, _ in found if tag != "equal"]


def _blamed(edits: Sequence[BlockEdit], wrong: Sequence[range]) -> list[int]:
    """The edits whose blocks came out wrong; failing that, the one nearest to the damage."""
    blocks = {number for span in wrong for number in span}
    gaps = {number for span in wrong for number in range(span.start, span.stop + 1)}
    hit = [n for n, edit in enumerate(edits) if (blocks.intersection(edit.new) if edit.new else edit.new.start in gaps)]
    return hit or [min(range(len(edits)), key=lambda n: abs(edits[n].new.start - wrong[0].start))]


def _renumbered(before: Sequence[Block], after: Sequence[Block]) -> int | None:
    """The line of a list whose first number is all that changed. Other numbers follow from the items' order."""
    starts: dict[str, set[int | None]] = {}
    for block in before:
        if block.kind == "item":
            starts.setdefault(block.key, set()).add(block.start)
    lists = (block for block in after if block.start is not None)
    return next((block.line for block in lists if not starts.get(block.key, {None}) & {None, block.start}), None)


def _merged_cell(layout: SourceMap, after: Sequence[Block], edit: BlockEdit) -> Block | None:
    """Return the table's header if the edit changes only one copy of a merged cell, else None."""
    if len(edit.old) != 1 or len(edit.new) != 1:
        return None
    blocks, number = layout.blocks, edit.old.start
    old, new = blocks[number], after[edit.new.start]
    if old.kind != "row" or old.shape != new.shape:
        return None
    for column, cell in enumerate(old.cells):
        if not cell or cell == new.cells[column]:
            continue
        for down, right in ((-1, 0), (1, 0), (0, -1), (0, 1)):
            row, other, twin = number + down, column + right, edit.new.start + down
            if not (0 <= row < len(blocks) and 0 <= twin < len(after) and other >= 0):
                continue
            if blocks[row].group != old.group or blocks[row].cells[other : other + 1] != (cell,):
                continue
            if after[twin].cells[other : other + 1] != (new.cells[column],) and (
                layout.lacks(number, column) or layout.lacks(row, other)
            ):
                return next(blocks[n] for n in range(number, -1, -1) if blocks[n].kind == "row" and blocks[n].level)
    return None


def _first_new_line(old: str, new: str, after: Sequence[Block], number: int) -> int:
    lines, known = new.split("\n"), set(old.split("\n"))
    start = after[number].line
    end = after[number + 1].line if number + 1 < len(after) else len(lines)
    return next((line for line in range(start, end) if lines[line] not in known), start)


def _refusal(problem: str, text: str, line: int) -> Unpushable:
    return Unpushable(problem, fix=_FIX, line=text.split("\n")[line])
