"""The other workspaces of a repository, so that connecting one takes no gate from another."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...config.errors import WikimemError
from ...config.settings import FILE_NAME, Settings
from ...mirror.workspace import Workspace, open_workspace


def outer_root(workspace: Workspace) -> Path | None:
    """Return the root of the nearest workspace of the same repository that this one lies in."""
    top = workspace.checkout.top if workspace.checkout else workspace.root
    above = (folder for folder in workspace.root.parents if folder.is_relative_to(top))
    return next((folder for folder in above if (folder / FILE_NAME).is_file()), None)


def heirs_within(workspace: Workspace) -> list[Workspace]:
    """Return the workspaces below this one that have `extends`, which its hooks serve too."""
    if not (checkout := workspace.checkout):
        return []
    listed = checkout.git("ls-files", "-z", "-co", "--exclude-standard", "--", f":(glob)**/{FILE_NAME}", timeout=60)
    heirs: list[Workspace] = []
    for path in sorted({checkout.top / os.fsdecode(name) for name in listed.split(b"\0") if name}):
        if workspace.root in path.parent.parents and path.is_file():
            with suppress(WikimemError):  # Its own hook and `doctor` report it.
                heirs += [heir] if (heir := open_workspace(path.parent)).is_heir else []
    return heirs


def enough_for_all(settings: Settings, heirs: Sequence[Workspace]) -> Settings:
    """Return settings that ask for the hooks and token variables that any of these workspaces needs."""
    every = [settings, *(heir.settings for heir in heirs)]
    return settings._replace(
        budget=max(each.budget for each in every),
        files={f"{n}/{name}": spec for n, each in enumerate(every) for name, spec in each.files.items()},
        sources={f"{n}/{name}": source for n, each in enumerate(every) for name, source in each.sources.items()},
    )
