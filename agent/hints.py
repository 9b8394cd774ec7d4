"""Fixes for an agent, which has tools where a person has commands."""

from typing import Self

from ..config.errors import action_of

_TOOLS = {
    "pull": "Call `pull`.",
    "check": "Call `pull`.",
    "status": "Call `status`.",
    "search": "Call `search`.",
    "digest": "Call `read`, then `update`.",
}


class Hint(str):
    """A fix for the command line, with its wording for the MCP tools."""

    for_tools: str

    def __new__(cls, text: str, for_tools: str) -> Self:
        hint = super().__new__(cls, text)
        hint.for_tools = for_tools
        return hint


def for_tools(fix: str) -> str:
    """Return a fix in terms of the tools. A command that has no tool stays, for the agent to pass on to a person."""
    return fix.for_tools if isinstance(fix, Hint) else _TOOLS.get(action_of(fix) or "", fix)
