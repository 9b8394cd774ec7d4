"""Search the memory, the notes, teammates' entries and the linked pages, by words and by meaning."""

from .answers import answer_for
from .finding import Hit, hits_json, search, text_of

__all__ = ["Hit", "answer_for", "hits_json", "search", "text_of"]
