"""Which note files wait to be shared. It is below `agent.share` so that `status` can read it.

A ticket only says that work waits. What is sent is decided by comparing the notes with the server, so a lost or
doubled ticket neither loses nor doubles an entry.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from ...config.errors import command
from ...config.text import bytes_hash
from ...memory.disk import write_whole
from ..report import Notice
from ..workspace import Workspace

_FOLDER = "outbox"
_TROUBLE = "trouble.txt"
_DECLINED = "declined"


def add(workspace: Workspace, name: str) -> None:
    ticket = workspace.make_state() / _FOLDER / f"{bytes_hash(os.fsencode(name))}.ticket"
    ticket.parent.mkdir(exist_ok=True)
    ticket.write_bytes(os.urandom(8))


def waiting(workspace: Workspace, files: Mapping[str, str]) -> list[str]:
    """Return the files that wait. `files` maps each name, as `add` takes it, to what is returned for it."""
    held = {path.stem for path in tickets(workspace)}
    return [value for name, value in files.items() if bytes_hash(os.fsencode(name)) in held]


def tickets(workspace: Workspace) -> dict[Path, bytes]:
    found: dict[Path, bytes] = {}
    for path in (workspace.state / _FOLDER).glob("*.ticket"):
        with suppress(OSError):
            found[path] = path.read_bytes()
    return found


def remove(done: Mapping[Path, bytes]) -> None:
    """Delete the delivered tickets, except those whose file was written again meanwhile."""
    for path, token in done.items():
        with suppress(OSError):
            if path.read_bytes() == token:
                path.unlink()


def set_trouble(workspace: Workspace, trouble: Notice | None) -> None:
    """Record why the last delivery was incomplete, or clear that with None."""
    path = workspace.state / _FOLDER / _TROUBLE
    if trouble:
        write_whole(path, f"{trouble.message}\0{trouble.fix or ''}".encode("utf-8", "replace"))
    else:
        path.unlink(missing_ok=True)


def set_declined(workspace: Workspace, declined: bool) -> None:
    """Someone who has chosen not to share is not reminded of the outbox."""
    path = workspace.make_state() / _FOLDER / _DECLINED
    if declined:
        write_whole(path, b"")
    else:
        path.unlink(missing_ok=True)


def notes(workspace: Workspace) -> Iterator[Notice]:
    if not workspace.settings.share:
        return
    folder = workspace.state / _FOLDER
    try:
        names = os.listdir(folder)
        trouble = (folder / _TROUBLE).read_text("utf-8", "replace") if _TROUBLE in names else ""
    except OSError:
        return
    if _DECLINED in names:
        return
    problem, _, fix = trouble.partition("\0")
    if count := sum(name.endswith(".ticket") for name in names):
        waiting = f"{count} note {'file waits' if count == 1 else 'files wait'} in the outbox"
        yield Notice(f"{waiting} for {workspace.settings.share}. {problem}".strip(), fix or command("share"))
    elif problem:
        yield Notice(problem, fix or command("share"))
