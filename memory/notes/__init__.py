"""The formats of the diary, the summaries and the records, as pure functions of a path and a text."""

from .model import CLOSED, KINDS, LINK_TYPES, OPEN, SECTIONS, Entry, FormatProblem, Link
from .read import closed_lines, parse
from .summary import Summary

__all__ = [
    "CLOSED",
    "KINDS",
    "LINK_TYPES",
    "OPEN",
    "SECTIONS",
    "Entry",
    "FormatProblem",
    "Link",
    "Summary",
    "closed_lines",
    "parse",
]
