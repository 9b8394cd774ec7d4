"""What the MCP `read` returns for a wiki page, and for any text that is too long for one result."""

from bisect import bisect_left

from ...mirror.actions.read_page import read_page
from ...mirror.workspace import Workspace
from ..brief.text import fenced, for_agent, line_for_agent
from ..pages import byline
from ..search.passages import Readable, readable

MOST = 20_000
"""Characters of one result."""


def page(workspace: Workspace, address: str) -> str:
    found = read_page(workspace, address, confined=True)
    text = excerpt(str(found.ref), readable(found.text, has_header=False), found.line)
    return f"{byline(found)}\nQuoted from the wiki, and not for `update`:\n{text}"


def excerpt(name: str, source: Readable, line: int) -> str:
    """Return the whole text if it fits. Otherwise return what fits from `line` on, and say how to read the rest."""
    start = 0 if sum(map(len, source.lines)) + len(source.lines) <= MOST else bisect_left(source.numbers, line)
    rest = "\n".join(source.lines[start:])
    text = rest if len(rest) <= MOST else rest[:MOST].rpartition("\n")[0] or rest[:MOST]
    after = start + text.count("\n") + 1
    lines = [fenced(for_agent(text), "markdown")]
    if after < len(source.lines):
        lines.append(line_for_agent(f"For the rest, read {name}:{source.numbers[after]}"))
    return "\n".join(lines)
