"""Markdown, rendered."""

from typing import ClassVar, NamedTuple

from rich.console import Console, ConsoleOptions, JustifyMethod, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement, TableElement
from rich.padding import Padding
from rich.segment import Segment
from rich.table import Table
from rich.text import Text
from rich.theme import Theme
from textual.strip import Strip

from ...config.text import printable
from ..themes import Palette
from . import Layout
from .rows import message, plain

_LONGEST = 60_000
"""A longer text is shown as its source, since rendering it would take seconds."""
_TONES = {
    **dict.fromkeys(("h1", "h2", "item.bullet", "item.number"), "key"),
    **dict.fromkeys(("h3", "h4", "h5", "h6", "table.header"), "strong"),
    **dict.fromkeys(("block_quote", "hr", "link_url", "table.border"), "dim"),
    **dict.fromkeys(("code", "code_block"), "code"),
    **dict.fromkeys(("link", "list"), ""),
}


class _Heading(Heading):
    LEVEL_ALIGN: ClassVar[dict[str, JustifyMethod]] = {f"h{level}": "left" for level in range(1, 7)}


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Padding(Text(self.text.plain.rstrip(), "markdown.code_block"), (0, 0, 0, 2))


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"  # Whoever vouches for a text must be able to see all of it.
            yield table


class _Markdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = {
        **Markdown.elements,
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }


class MarkdownSheet(NamedTuple):
    text: str

    def layout(self, width: int, palette: Palette) -> Layout:
        if not self.text.strip():
            return message("There is no text to show.").layout(width, palette)
        markdown = _Markdown(printable(self.text), hyperlinks=False) if len(self.text) <= _LONGEST else None
        if markdown is None or _drops_text(markdown):
            return plain(self.text).layout(width, palette)
        theme = Theme({f"markdown.{name}": palette[tone] for name, tone in _TONES.items()})
        console = Console(width=width, height=25, theme=theme, markup=False, emoji=False, highlight=False)
        lines = console.render_lines(markdown, pad=False)
        while lines and not any(segment.text.strip() for segment in lines[0]):
            del lines[0]

        def line(y: int) -> Strip:
            return Strip(Segment(printable(segment.text), segment.style) for segment in lines[y])

        return Layout(len(lines), line)


def _drops_text(markdown: Markdown) -> bool:
    """Whether the text has HTML, even `<name>`, which Rich would hide although the agent reads it."""
    tokens = (token for block in markdown.parsed for token in (block, *(block.children or ())))
    return any(token.type in ("html_block", "html_inline") for token in tokens)
