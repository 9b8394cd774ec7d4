"""Put an edit of a page's Markdown into the page's own source, and prove it. A page is never converted back.

`Dialect` shows how to teach this a markup.
"""

from .blocks import Block, InlineStyle, Run, parse, plain, same_document
from .dialect import Dialect, Patch, PlacedBlock, Span, Unwritable, line_end, line_start, spans_of
from .markdown import MARKDOWN, Markdown
from .prove import compose, splice

__all__ = [
    "MARKDOWN",
    "Block",
    "Dialect",
    "InlineStyle",
    "Markdown",
    "Patch",
    "PlacedBlock",
    "Run",
    "Span",
    "Unwritable",
    "compose",
    "line_end",
    "line_start",
    "parse",
    "plain",
    "same_document",
    "spans_of",
    "splice",
]
