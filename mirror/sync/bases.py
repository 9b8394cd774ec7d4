"""An heir's part of a run: read the bases before the wikis."""

import time
from contextlib import suppress

from ...config.bases import BaseCopy, Place
from ...config.errors import WikimemError
from ...config.inheritance import BadBase
from ...memory.bases import load_copies, read_folder, save_copies
from ..sources.base import Deadline, SourceError
from ..workspace import Workspace
from .fetch import as_source_error


def ask_bases(workspace: Workspace, until: float) -> None:
    """Read every base, store what was read, and bring the workspace's settings up to date.

    A base that does not answer keeps its last copy. So does one whose new settings are broken, since one bad commit
    must not stop every heir.
    """
    with suppress(OSError, WikimemError):  # The run reports it.
        workspace.make_state()
    known, fresh = load_copies(workspace.state, workspace.borrowed_state), dict[str, BaseCopy]()
    share = 0.4 if workspace.knows_its_bases else 0.8  # The wikis need the rest.
    deadline = Deadline(max(0.05, (until - time.monotonic()) * share))

    def answer(place: Place, old: BaseCopy) -> BaseCopy | SourceError:
        try:
            if not place.is_git:
                return read_folder(place)
            from ..sources.inherited import read_base  # Slow to import, as it brings git along.

            return read_base(place, old, workspace.state.parent, deadline)
        except (OSError, WikimemError) as error:
            return as_source_error(error)

    def read(place: Place) -> BaseCopy:
        old = known.get(place.key, BaseCopy())
        if place.key not in fresh:
            new = workspace.once(place.key, lambda: answer(place, old))
            fresh[place.key] = old._replace(error=(new.problem, new.fix)) if isinstance(new, SourceError) else new
        return fresh[place.key]

    was_usable = workspace.knows_its_bases
    before = workspace.bases.values()
    workspace.inherit(read)
    if was_usable and (failure := _failure(workspace)):
        for base in before:
            new = fresh.get(base.place.key, base.copy)
            if (new.settings, new.files.keys()) != (base.copy.settings, base.copy.files.keys()):
                fresh[base.place.key] = base.copy._replace(error=failure)
        workspace.inherit(read)
    with suppress(OSError):  # The run reports a state folder that cannot be written.
        stored = load_copies(workspace.state)
        newer = {key: copy for key, copy in stored.items() if _is_later(copy, fresh.get(key))}
        save_copies(workspace.state, known | stored | fresh | newer)


def _failure(workspace: Workspace) -> tuple[str, str] | None:
    """Return the problem and fix if the bases, as they are now, give no settings."""
    if isinstance(workspace.problem, BadBase):
        return workspace.problem.problem, workspace.problem.fix
    for base in workspace.bases.values():
        if base.copy.settings is None and base.copy.error:
            return f"it now extends {base.place}: {base.copy.error[0]}", base.copy.error[1]
    return None


def _is_later(stored: BaseCopy, ours: BaseCopy | None) -> bool:
    """Return whether another process has read the base after this one began to."""
    return bool(
        ours and ours.checked_at and not ours.error and ours.checked_at < (stored.checked_at or 0) <= time.time()
    )
