"""Text that is fit for an agent. Whatever the brief, a hook or an MCP tool quotes passes through here."""

import re
from functools import lru_cache

from ...mirror.convert import code
from ...mirror.convert.clean import quote_imports, without_controls
from ...mirror.plan.holds import safe_to_show

_MARKER = r"(?m)^(?:(?:<{7}|\|{7}|>{7})(?: \S+(?: \(.*\))?)?|={7})(?:\n|\Z)"
_JOINED_MARKER = r"(?:<{7}|\|{7}|>{7}) \S+ ?|(?<= )={7} "
"""A conflict marker that the notes' parser joined to a heading or an entry."""


@lru_cache(64)  # A start needs each file's text several times.
def for_agent(text: str) -> str:
    """Return the text without secrets or hidden text, and with each `@path` quoted so that no host expands it."""
    return quote_imports(safe_to_show(without_controls(text)))


def line_for_agent(text: str, width: int = 600) -> str:
    """Return `for_agent(text)` as one short line, so that it cannot pose as a section of the brief."""
    line = " ".join(for_agent(without_markers(text)).split())
    # Joining and cutting can each undo a code span, and so bare a path.
    return quote_imports(line if len(line) <= width else line[: width - 1] + "…")


def without_markers(text: str) -> str:
    """Remove git's conflict markers and keep both sides. Notes need this, since no check blocks on them."""
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return text
    return re.sub(_JOINED_MARKER, "", re.sub(_MARKER, "", text))


def fenced(text: str, language: str = "") -> str:
    return code.fenced(text.rstrip(), language)
