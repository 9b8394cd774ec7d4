"""At a stop, find what the memory names and the work of this turn has removed or renamed."""

from collections.abc import Callable, Collection
from pathlib import Path

from ...config.errors import WikimemError
from ...config.text import text_hash
from ...mirror.workspace import Workspace
from ..brief.text import line_for_agent

_SECONDS = 5
_MOST_LINES = 12
_OPENING = "wikimem: your changes removed or renamed things that the project's memory still names."
_OWED = (
    "Before you finish, correct these lines, or tell the user why they should stay. Edit a file in place, and "
    "supersede a note with a new one. If a file mirrors the wiki, tell the user that the edit waits for "
    "`wikimem push`. You are told only once."
)


def left_behind(
    workspace: Workspace, began: int, told: Collection[str], changed_at: Callable[[Path], int]
) -> tuple[str, list[str]]:
    """Return the request, and keys for its references. Those with a key in `told` are left out. Times are in ns."""
    checkout, files, default = workspace.checkout, workspace.files(), workspace.settings.defaults.check_code

    if not (checkout and (default or any(spec.check_code for spec in files.values()))):
        return "", []
    from ..drift import survey  # Slow to import.

    try:
        documents = survey(workspace, after=began // 10**9, seconds=_SECONDS).documents
    except (OSError, WikimemError):
        return "", []  # The next check reports it.
    lines: list[str] = []
    keys: list[str] = []
    for document in documents:
        is_checked = files[document.name].check_code if document.role == "memory" else default
        for one in document.lost if is_checked else ():
            key = text_hash(f"{one.path} {one.text}")
            if key not in told and changed_at(checkout.top / one.place) > began:
                note = f" (note {document.name})" if document.role == "note" else ""
                successor = f", which may now be {one.now}" if one.now else ""
                lines.append("- " + line_for_agent(f"{one.path}:{one.line}{note} names {one.text}{successor}"))
                keys.append(key)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"- and {len(lines) - _MOST_LINES} more: `wikimem drift` lists them."]
    return "\n".join([_OPENING, *lines, _OWED]) if lines else "", keys
