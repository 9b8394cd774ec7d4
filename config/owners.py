"""Owners as people write them: a name, `@name`, `#channel`, `[[Name]]`, a list or a map."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .text import one_line

if TYPE_CHECKING:
    from .yamlread import Value

_NOBODY = frozenset(
    {"tbd", "tba", "tbc", "t.b.d", "todo", "to do", "fixme", "xxx", "none", "null", "nil", "false", "n/a", "n.a"}
    | {"nobody", "no one", "no owner", "unknown", "unassigned", "unowned", "vacant", "not set", "not assigned"}
    | {"to be decided", "to be determined", "to be confirmed", "to be assigned", "your name", "нет", "никто"}
)
_NAME_KEYS = ("name", "team", "text", "handle", "github", "slack", "email")


def owner_of(value: Value | None) -> str | None:
    """One line that names the owners, or None if the value names nobody."""
    if value is None:
        return None
    if isinstance(value, dict):
        fields = {key.lower(): item for key, item in value.items()}
        return next(filter(None, (owner_of(fields.get(key)) for key in _NAME_KEYS)), None)
    if isinstance(value, list):
        return ", ".join(dict.fromkeys(filter(None, map(owner_of, value)))) or None
    name = one_line(value)
    if "[[" in name:
        first, *links = name.split("[[")
        name = first + "".join(_link_text(link) for link in links)
    bare = name.lower().partition(" (")[0].strip(" .?!*_`'\"<>[]()@#")
    return name if bare not in _NOBODY and not _only_symbols(name) else None


def _link_text(link: str) -> str:
    inside, _, after = link.partition("]]")
    return inside.rpartition("|")[2] + after


def _only_symbols(name: str) -> bool:
    return not any(character.isalnum() for character in name)
