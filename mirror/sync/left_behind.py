"""Clear away the files that are no longer inherited."""

import os
from collections.abc import Iterator

from ...config.text import text_hash
from ...memory.disk import DRAFT
from ..report import Change
from .snapshot import Snapshot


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
