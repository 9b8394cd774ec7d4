"""What a merge returns."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

_ENTRY = r"[ \t>]*(?:(?:[-*+]|\d{1,9}[.)])\s|\||\[[^\]]+\]:)"


class Conflict(NamedTuple):
    """Whole lines for a person to decide. Changes that merged on these lines are already in both sides."""

    base: str
    local: str
    wiki: str
    reason: str = "both sides changed this text"
    suggestion: str | None = None
    """A combination to offer to a person. It is never applied unasked."""
    in_code: bool = False

    @property
    def both(self) -> str:
        """The wiki's text, then the local text, with a blank line where they would run together."""
        if not (self.wiki.strip() and self.local.strip()):
            return self.wiki if self.wiki.strip() else self.local
        first, second = self.wiki.rstrip("\r\n"), self.local.lstrip("\r\n")
        tight = self.in_code or (re.match(_ENTRY, self.wiki.lstrip("\r\n")) and re.match(_ENTRY, second))
        newline = "\r\n" if self.wiki.endswith("\r\n") else "\n"
        return first + newline * (1 if tight else 2) + second


class Merge(NamedTuple):
    chunks: tuple[str | Conflict, ...]
    notes: tuple[str, ...] = ()

    @property
    def conflicts(self) -> tuple[Conflict, ...]:
        return tuple(chunk for chunk in self.chunks if isinstance(chunk, Conflict))

    @property
    def text(self) -> str:
        """The merged text, in which contested parts keep the local text. It never holds markers."""
        return self.take("local")

    def take(self, side: Literal["wiki", "local", "both"]) -> str:
        """Decide every conflict one way. What merged cleanly stays merged."""
        return self.settle([getattr(conflict, side) for conflict in self.conflicts])

    def settle(self, choices: Sequence[str]) -> str:
        """The merged text, given one text for each conflict."""
        if len(choices) != len(self.conflicts):
            raise ValueError(f"{len(self.conflicts)} conflicts need as many choices, not {len(choices)}.")
        chosen = iter(choices)
        parts = [part for chunk in self.chunks if (part := chunk if isinstance(chunk, str) else next(chosen))]
        return "".join([part if part.endswith("\n") else part + "\n" for part in parts[:-1]] + parts[-1:])
