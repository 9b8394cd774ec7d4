"""Repair a text that names what the repository has lost. Nothing here runs unless a person asks."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...config.errors import Fix, WikimemError, bad_input_as, command
from ...config.text import decode, encode_like
from ...memory.disk import write_whole
from ..plan.model import FileState
from ..references import LostReference
from ..sync.apply import FileChanged, header_for, write
from ..workspace import Workspace
from .transaction import readable, transaction

_LONGEST_SCAN = 20


class Repair(NamedTuple):
    before: str
    after: str


def repaired(text: str, references: Sequence[LostReference], first_line: int = 1) -> Repair:
    """Return `text` with each reference replaced by its `now`. One without `now`, or that has moved, is left."""
    lines = text.split("\n")
    for one in sorted(references, key=lambda one: -one.column):
        row = one.line - first_line
        if one.now and 0 <= row < len(lines) and lines[row].startswith(one.text, one.column):
            lines[row] = lines[row][: one.column] + one.now + lines[row][one.column + len(one.text) :]
    return Repair(text, "\n".join(lines))


def save_repair(workspace: Workspace, name: str, repair: Repair) -> Fix | None:
    """Write the repair as a local edit. For a mirror, return the command that sends it to the wiki."""
    with transaction(workspace) as snapshot:
        case = readable(snapshot, name)
        if case.found.sides or case.contested:
            raise WikimemError(f"{case.spec.name} has a conflict.", fix=command("resolve", case.spec.name))
        if case.document.body != repair.before:
            raise FileChanged(workspace.shown(case.spec.name))
        write(snapshot, case, header_for(case, repair.after, case.plan.base), repair.after, "repaired")
    return command("push", case.spec.name) if case.spec.mode == "mirror" else None


def dismiss_references(workspace: Workspace, state: FileState) -> list[str]:
    """Record that the lost references which the file has now are right, and return them. Call it with the lock."""
    if not (state.spec.check_code and workspace.checkout):
        return []
    from ..drift import dismissed  # These are slow to import.
    from ..drift.scan import Scan

    scan, name = Scan(workspace.checkout, workspace, _LONGEST_SCAN, save=True), state.spec.name
    texts = list(dict.fromkeys(one.text for one in scan.lost(scan.text_of(workspace, name, state.document))))
    # What a shallow or half-read history does not show may still be dismissed rightly.
    kept = [text for text in dismissed.load(workspace).get(name, ()) if text in state.document.body]
    dismissed.save(workspace, name, [*kept, *texts])
    return [text for text in texts if text not in kept]


def save_plain_repair(path: Path, repair: Repair) -> None:
    """Write the repair to a file that is not part of the memory, keeping its encoding and line ends."""
    data = path.read_bytes()
    with bad_input_as(WikimemError, path):
        if decode(data) != repair.before:
            raise FileChanged(str(path))
    write_whole(path.resolve(), encode_like(data, repair.after))
