"""Markdown edits as storage format, proved by converting the result."""

from collections.abc import Callable
from functools import cache

from ....config.errors import InputError
from ...splice.blocks import parse
from ...splice.prove import compose, splice
from .convert import Place
from .dialect import Storage, is_well_formed


def edit_storage(source: str, old: str, new: str, place: Place, render: Callable[[str], str]) -> str:
    """Edit `source` so that `render` gives `new` instead of `old`. Raises `Unpushable`."""
    strict = is_well_formed(source)

    def proof(candidate: str) -> str:
        try:
            return old if strict and not is_well_formed(candidate) else render(candidate)
        except InputError:
            return old

    @cache
    def shown(piece: str) -> str:
        return " ".join(block.text for block in parse(render(piece)))

    return splice(source, old, new, Storage(source, place, shown), proof)


def new_storage(markdown: str, place: Place, render: Callable[[str], str]) -> str:
    return compose(markdown, Storage("", place, str), render).strip()
