"""Finds the text that Notion would change by itself during an edit.

Any edit makes Notion parse every line of the page again from its Markdown export. The export leaves some markup
unescaped, so such a line would come back as something else.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ....config.text import one_line
from ...pages import Unpushable
from .markup import FENCE, INLINE, closing_line, own_blocks

_OPENS_BLOCK = re.compile(r"(?:#{1,6}|[-+]|\d{1,9}\.)(?: |$)|---$")
_NOT_TEXT = re.compile(r"<[^<>]*+>|\[(?:[^\[\]\\]|\\.)*+\]\((?:[^()\s]|\([^()\s]*+\))*+\)")
_EMPHASIS = re.compile(r"(?<!\w)_++(?=\S).{0,2000}?(?<=\S)_++(?!\w)")
# Notion links whatever ends in a top-level domain, and many file extensions are one.
_ADDRESS = re.compile(
    r"https?://[^\s<]++|(?<![\w.-])(?:[\w-]++\.)+"
    r"(?:com|org|net|edu|gov|info|dev|app|cloud|io|ai|co|uk|de|fr|eu|us|ca|au|nl|ru|py|md|sh|rs|pl|tf|cc|so)\b(?!\.?\w)"
)


def is_stable(source: str, blocks: Sequence[Any]) -> bool:
    """Return whether `source`, the export of `blocks`, reads back as them."""
    return not any(_misread(source, source, blocks))


def require_stable(source: str, result: str, blocks: Sequence[Any]) -> None:
    """Raise `Unpushable` unless Notion would read `result`, the edited export of `blocks`, as it is meant."""
    for words, outcome in _misread(source, result, blocks):
        raise Unpushable(
            f'Notion parses the whole page at every edit, and would turn "{one_line(words)[:80]}" into {outcome}.',
            fix="Format that text as code and push again, or make your change in Notion itself.",
        )


def _misread(source: str, result: str, blocks: Sequence[Any]) -> Iterator[tuple[str, str]]:
    """Yield each endangered text, with what it would become."""
    before, lines = list(_text_lines(source)), list(_text_lines(result))
    for block in own_blocks(blocks):
        if block.get("type") in ("paragraph", "callout") and (items := block[block["type"]]["rich_text"]):
            opening = re.split(r"[\\*~`$\[\]<>{}|^\n]", items[0]["plain_text"])[0]
            styled = items[0].get("href") or True in items[0].get("annotations", {}).values()
            if not styled and _OPENS_BLOCK.match(opening) and any(line.startswith(opening) for line in lines):
                yield opening, "a heading, a list item or a rule"
    linkable = {address for line in before for address in _ADDRESS.findall(_bare_text(line))}
    last_backtick = max((number for number, line in enumerate(lines) if "`" in line), default=0)
    for number, line in enumerate(lines):
        ticks, escaped = line.count("`"), line.count("\\`")
        if 0 < escaped < ticks or (ticks % 2 and (ticks > 1 or number < last_backtick or line not in before)):
            yield line.replace("\\`", "`"), "the start of code that runs to the next backtick"
        text = _bare_text(line)
        if emphasis := _EMPHASIS.search(text):
            yield emphasis[0], "bold or italic text"
        yield from ((address, "a link") for address in _ADDRESS.findall(text) if address in linkable)


def _text_lines(markup: str) -> Iterator[str]:
    """Yield the lines without their indent, but for code blocks and what is included from elsewhere."""
    lines, number = markup.split("\n"), 0
    while number < len(lines):
        line = lines[number].lstrip("\t")
        if not FENCE.match(line) and not line.startswith(("<page ", "<database ")):
            yield line
        number = closing_line(lines, number) + 1


def _bare_text(line: str) -> str:
    """Return a line with `…` in place of its code, links, tags and escaped characters."""
    masked = INLINE.sub(
        lambda found: "…" if found.lastgroup in ("escape", "equation", "code", "mention") else found[0], line
    )
    return _NOT_TEXT.sub("…", masked)
