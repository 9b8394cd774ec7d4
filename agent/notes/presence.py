"""Whether a workspace has notes, told without the modules that read them."""

import os

from ...config.settings import is_diary
from ...mirror.workspace import Workspace

TIDY_RESULT = "tidy.json"


def may_have_notes(workspace: Workspace) -> bool:
    """Return False only if there is no diary, no folder of records, no teammate's note and no result of a tidy."""
    if any(os.path.lexists(workspace.state / name) for name in ("team", TIDY_RESULT)):
        return True
    try:
        with os.scandir(workspace.notes) as entries:
            return any(is_diary(entry.name) or entry.is_dir() for entry in entries)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
