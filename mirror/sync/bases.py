"""An heir's part of a run: read the bases before the wikis, and clear away what is no longer inherited."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

from ...config.bases import BaseCopy, Place
from ...config.errors import WikimemError
from ...config.inheritance import BadBase
from ...config.text import text_hash
from ...memory.bases import load_copies, save_copies
from ...memory.disk import DRAFT
from ..report import Change
from ..sources.base import Deadline
from ..sources.inherited import read_base
from ..workspace import Workspace
from .fetch import as_source_error
from .snapshot import Snapshot


def ask_bases(workspace: Workspace, until: float) -> None:
    """Read every base, store what was read, and bring the workspace's settings up to date.

    A base that does not answer keeps its last copy. So does one whose new settings are broken, since one bad commit
    must not stop every heir.
    """
    known, fresh = load_copies(workspace.state, workspace.borrowed_state), dict[str, BaseCopy]()
    share = 0.4 if workspace.inheritance.is_complete and not workspace.problem else 0.8  # The wikis need the rest.
    deadline = Deadline(max(0.05, (until - time.monotonic()) * share))

    def read(place: Place) -> BaseCopy:
        old = known.get(place.key, BaseCopy())
        if place.key not in fresh:
            try:
                fresh[place.key] = read_base(place, old, workspace.root, deadline)
            except (OSError, WikimemError) as error:
                failure = as_source_error(error)
                fresh[place.key] = old._replace(error=(failure.problem, failure.fix))
        return fresh[place.key]

    was_usable = not workspace.problem and workspace.inheritance.is_complete
    before = workspace.inheritance.bases.values()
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
    for base in workspace.inheritance.bases.values():
        if base.copy.settings is None and base.copy.error:
            return f"it now extends {base.place}: {base.copy.error[0]}", base.copy.error[1]
    return None


def _is_later(stored: BaseCopy, ours: BaseCopy | None) -> bool:
    """Return whether another process has read the base after this one began to."""
    return bool(ours and ours.checked_at and not ours.error and ours.checked_at < (stored.checked_at or 0) <= time.time())


def remove_left_behind(snapshot: Snapshot, *, write: bool) -> Iterator[Change]:
    """Move to the history each file that is no longer inherited, unless somebody has edited it."""
    workspace = snapshot.workspace
    for name in workspace.left_behind():
        found = snapshot.read(workspace.settings.unlisted_file(name))
        document, metadata = found.document, found.document.header.stamp
        texts = [snapshot.blobs.text(part.hash) or "" for part in metadata.parts]
        pulled = {text_hash("\n".join(texts)), *(part.hash for part in metadata.parts[:1]), metadata.outline}
        if not found.raw or found.error or not (metadata.mode == "pointer" or text_hash(document.body) in pulled):
            continue
        if write:
            snapshot.history.add(name, found.raw, "found", snapshot.now, from_wiki=True)
            aside = found.path.with_name(f".{found.path.name[:50]}.{os.urandom(4).hex()}{DRAFT}")
            found.path.rename(aside)
            if aside.read_bytes() != found.raw:  # Somebody has saved it just now.
                aside.rename(found.path)
                continue
            aside.unlink()
            snapshot.records.files.pop(name, None)
        yield Change(name, "removed", document.body, "", ("it is no longer inherited",))
