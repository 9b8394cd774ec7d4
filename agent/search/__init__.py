"""Search the memory, the notes, teammates' entries and the wiki's pages, by words and by meaning."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .answers import answer_for
    from .finding import Hit, hits_json, search, search_as_typed, text_of
    from .upkeep import update_index

__all__ = ["Hit", "answer_for", "hits_json", "search", "search_as_typed", "text_of", "update_index"]

_HOMES = {"answer_for": ".answers", "update_index": ".upkeep"}


def __getattr__(name: str) -> object:
    """Imported on first use, since the prompt hook passes through here to reach `suggestions`."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, ".finding"), __name__), name)
