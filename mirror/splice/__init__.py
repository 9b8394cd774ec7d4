"""Put an edit of a page's Markdown into the page's own source, and prove it. A page is never converted back.

`Dialect` shows how to teach this a markup.
"""

from .blocks import Block, Mark, Run, parse, plain, same_document
from .dialect import Dialect, Patch, Placed, Span, Unwritable, line_end, line_start, spans_of
from .markdown import MARKDOWN, Markdown
from .prove import compose, splice

__all__ = [
    "MARKDOWN",
    "Block",
    "Dialect",
    "Mark",
    "Markdown",
    "Patch",
    "Placed",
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
