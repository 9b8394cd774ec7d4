"""The `suggest` setting: add to a prompt the wiki sections that it needs. This is on the prompt hook's fast path."""

import os
import sqlite3
from collections.abc import Mapping, Sequence

from ..search.suggestions import Suggestion, message, suggest
from . import given
from .call import HookCall


def for_prompt(call: HookCall, mode: str, told: Mapping[str, Sequence[object]]) -> str | None:
    """Return the text to add, which is mostly empty, or None if the index cannot be read. `told` is the session's."""
    try:
        found = needed(call.root or "", call.text("prompt"), told, given.texts(call))
    except (OSError, sqlite3.Error):
        return None
    new = [each for each in found if given.claim(call, each.reference + each.section, f"{each.section}\n{each.text}")]
    return message(new, quoting=mode == "sections")


def needed(root: str, prompt: str, told: Mapping[str, Sequence[object]], had: Sequence[str] = ()) -> list[Suggestion]:
    """Return the sections for a prompt, but for those in the loaded files or that the conversation has `had`."""
    if prompt.startswith("wikimem:"):  # A host passes on the stop hook's request as a prompt.
        return []
    loaded = [str(text) for text, _, is_loaded in told.values() if is_loaded]
    return suggest(os.path.join(root, ".wikimem"), prompt, loaded=loaded, given=had)
