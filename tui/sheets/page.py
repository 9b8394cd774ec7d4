"""Markdown, rendered."""

import re
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from rich.box import SIMPLE_HEAD
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, JustifyMethod, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement, TableElement
from rich.padding import Padding
from rich.segment import Segment
from rich.style import Style
from rich.syntax import Syntax, SyntaxTheme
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
_SOUGHT = 40
"""How many letters of a passage must match."""
_TONES = {
    **dict.fromkeys(("h1", "h2", "item.bullet", "item.number"), "key"),
    **dict.fromkeys(("h3", "h4", "h5", "h6", "table.header"), "strong"),
    **dict.fromkeys(("block_quote", "hr", "link_url", "table.border"), "dim"),
    **dict.fromkeys(("code", "code_block"), "code"),
    **dict.fromkeys(("link", "list"), ""),
}
_CODE_TONES = {
    **dict.fromkeys(("Keyword", "Tag", "Builtin", "Function", "Class", "Heading"), "key"),
    **dict.fromkeys(("String", "Inserted"), "good"),
    **dict.fromkeys(("Number", "Variable", "Constant", "Attribute", "Decorator"), "code"),
    **dict.fromkeys(("Comment", "Prompt"), "dim"),
    "Deleted": "bad",
}


class _Heading(Heading):
    LEVEL_ALIGN: ClassVar[dict[str, JustifyMethod]] = {f"h{level}": "left" for level in range(1, 7)}


class _CodeColours(SyntaxTheme):
    """The app's own tones, so that code is legible in every theme."""

    def __init__(self, console: Console) -> None:
        self._console = console

    def get_style_for_token(self, token_type: tuple[str, ...]) -> Style:
        kind = next((kind for kind in reversed(token_type) if kind in _CODE_TONES), None)
        return self._console.get_style(f"code.{kind}".lower()) if kind else Style()

    def get_background_style(self) -> Style:
        return Style()


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = self.text.plain.rstrip()
        syntax = Syntax(code, self.lexer_name, theme=_CodeColours(console), word_wrap=True)
        is_known = self.lexer_name != "text" and syntax.lexer
        yield Padding(syntax if is_known else Text(code, "markdown.code_block"), (0, 0, 0, 2))


class _Table(TableElement):
    """No word is broken: a table that is too wide for that is shown row by row."""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        titles = [cell.content for cell in self.header.row.cells] if self.header and self.header.row else []
        rows = [[cell.content for cell in row.cells] for row in (self.body.rows if self.body else ())]
        for title in titles:
            title.stylize("markdown.table.header")
        columns = [[text.plain for text in column] for column in zip(titles, *rows, strict=True)]
        if widths := _column_widths(columns, options.max_width - 2 * (len(columns) - 1)):
            table = Table(box=SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0), style="markdown.hr")
            for title, width in zip(titles, widths, strict=True):
                table.add_column(title, width=width, overflow="fold")
            for row in rows:
                table.add_row(*row)
            yield table
            return
        for n, row in enumerate(rows or [[Text()] * len(titles)]):
            yield from [Text()] * bool(n)
            yield from (Text.assemble(title, ": ", text) for title, text in zip(titles, row, strict=True))


def _column_widths(columns: Sequence[Sequence[str]], room: int) -> list[int] | None:
    """Narrow the widest columns until all fit. Return None if that would break a word."""
    least = [max(map(cell_len, " ".join(column).split()), default=1) for column in columns]
    if sum(least) > room:
        return None
    widths = [min(room, max(1, *map(cell_len, column))) for column in columns]
    for _ in range(sum(widths) - room):
        widths[max((n for n, width in enumerate(widths) if width > least[n]), key=widths.__getitem__)] -= 1
    return widths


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
    with_addresses: bool = False
    """A link shows only its text, unless the reader has to answer for the whole file."""

    def layout(self, width: int, palette: Palette) -> Layout:
        if not self.text.strip():
            return message("There is no text to show.").layout(width, palette)
        is_short = len(self.text) <= _LONGEST
        markdown = _Markdown(printable(self.text), hyperlinks=not self.with_addresses) if is_short else None
        if markdown is None or _drops_text(markdown):
            return plain(self.text).layout(width, palette)
        styles = {f"markdown.{name}": palette[tone] for name, tone in _TONES.items()}
        styles |= {f"code.{kind}".lower(): palette[tone] for kind, tone in _CODE_TONES.items()}
        theme = Theme(styles if self.with_addresses else styles | {"markdown.link_url": Style(underline=True)})
        console = Console(width=width, height=25, theme=theme, markup=False, emoji=False, highlight=False)
        lines = console.render_lines(markdown, pad=False)
        while lines and not any(segment.text.strip() for segment in lines[0]):
            del lines[0]

        def line(y: int) -> Strip:
            """Rich would have the terminal open the address behind a link's text, which the reader cannot see."""
            return Strip(Segment(printable(text), style and style.update_link()) for text, style, _ in lines[y])

        return Layout(len(lines), line)


class OpenedAt(NamedTuple):
    """A rendered page that opens where a passage of its source stands."""

    sheet: MarkdownSheet
    passage: str

    def layout(self, width: int, palette: Palette) -> Layout:
        lines = self.sheet.layout(width, palette)
        for passage in (re.sub(r"\]\([^)]*\)", "", self.passage), self.passage):  # Without and with its addresses.
            wanted, seen = _letters(passage)[:_SOUGHT], ""
            for y in range(lines.height if wanted else 0):
                seen = seen[-_SOUGHT:] + _letters(lines.line(y).text)
                if wanted in seen:
                    return lines._replace(opening=y)
        return lines


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text)


def links_in(text: str) -> dict[str, str]:
    """Return the text of each link that leads to another page, by its address."""
    links: dict[str, str] = {}
    for block in _Markdown(text).parsed:
        address, words = "", ""
        for token in block.children or ():
            if token.type == "link_open":
                address, words = str(token.attrs.get("href", "")), ""
            elif token.type == "link_close" and address and not address.startswith(("#", "mailto:")):
                links.setdefault(address, words)
            words += token.content
    return links


def _drops_text(markdown: Markdown) -> bool:
    """Whether the text has HTML, even `<name>`, which Rich would hide although the agent reads it."""
    tokens = (token for block in markdown.parsed for token in (block, *(block.children or ())))
    return any(token.type in ("html_block", "html_inline") for token in tokens)
