"""Who answers for a file."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...config.settings import FILE_NAME, FileSpec
from ...memory.header import Header
from ..state.model import Part

TYPED = "the file's header"

_NO_PERSON = r"[\d.]+|[\da-fA-F.]*(:[\da-fA-F.]*){2,}|~[\d-]+|MediaWiki default|Maintenance script"
"""Editors that nobody can ask: an anonymous edit's address or temporary account, and a wiki's own scripts."""


class Owner(NamedTuple):
    name: str | None = None
    origin: str | None = None
    disabled: tuple[str, ...] = ()
    """Would-be owners whose accounts are disabled."""


def people(owner: str | None) -> list[str]:
    return [name for piece in (owner or "").split(",") if (name := piece.strip())]


def find_owner(spec: FileSpec, header: Header, parts: Sequence[Part], default: str | None, *, informed: bool) -> Owner:
    """Return the highest-ranking active owner. Unless `informed`, the header counts before the records."""
    pages = [part.record.page for part in parts if part.record.page]
    disabled = {_account(name) for page in pages for name in page.disabled}
    candidates: list[tuple[str | None, str | None]] = [(spec.owner, FILE_NAME)]
    if informed:
        candidates += [(page.declared.owner, "the page") for page in pages]
        candidates += [(page.declared.inherited, page.declared.inherited_from) for page in pages]
    elif header.stamp.owner and header.owner == header.stamp.owner:
        candidates.append((header.owner, "the last pull"))
    candidates += [(header.typed_owner, TYPED), (default, f"defaults in {FILE_NAME}")]
    passed_over: list[str] = []
    for owner, origin in candidates:
        active = [name for name in people(owner) if _account(name) not in disabled]
        passed_over += [name for name in people(owner) if name not in active]
        if active:
            return Owner(owner if active == people(owner) else ", ".join(active), origin, tuple(passed_over))
    return Owner(disabled=tuple(passed_over))


def suggestions(parts: Iterable[Part]) -> tuple[str, ...]:
    pages = [part.record.page for part in parts if part.record.page]
    disabled = {_account(name) for page in pages for name in page.disabled}
    names = (name for page in pages for name in (*page.declared.suggestions, page.author))
    active = (name for name in names if name and _account(name) not in disabled)
    return tuple(dict.fromkeys(name for name in active if not re.fullmatch(_NO_PERSON, name)))


def _account(name: str) -> str:
    return name.lstrip("@").replace("_", " ").casefold()
