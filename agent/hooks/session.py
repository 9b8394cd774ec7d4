"""State kept between hook calls, in `.wikimem/agents/`. If it is lost, the model is only told things again."""

import json
import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...config.errors import WikimemError
from ...config.stored import LOOKS, SESSION, read_json
from ...memory.disk import inside, write_whole
from ...mirror.workspace import Workspace
from ..brief.changes import Seen
from .call import HookCall
from .stamp import FORMAT

_KEPT = 14 * 86400


class LastCheck(NamedTuple):
    """The outcome of the latest attempt to reach the wiki."""

    at: float = 0
    failures: int = 0
    """How many attempts in a row have failed."""
    slow: bool = False
    settings: str = ""
    """The signature of wikimem.yaml at the time. Other settings may name another wiki."""


class Session(NamedTuple):
    format: int = FORMAT
    at: float = 0
    due: float = 0
    """Before this time, a prompt takes the fast path if no `watched` file has changed."""
    on_stale: str = ""
    watched: Mapping[str, str] = {}
    transcript: int = 0
    """The transcript's size when the model last got the whole brief."""
    told: Mapping[str, tuple[str, str, bool]] | None = None
    """By path: the text that the model was given (or its hash), its finding codes, and whether it was loaded."""
    digests: Sequence[str] = ()
    """The finding keys of the outdated digests that the model was told about."""
    looks: LastCheck = LastCheck()
    began: float = 0
    worked: bool = False
    """Some turn has changed the project."""
    asked_for_summary: bool = False
    hits: Sequence[str] = ()
    """Search hits that the stop hook has shown."""
    suggest: str = ""
    """What a prompt gets from the wiki: `sections`, `titles`, or nothing."""
    scoped: Mapping[str, str] = {}
    """For each file with `paths`, the regular expression of the paths at which it arrives."""


def load(call: HookCall) -> Session:
    looks = partial(LOOKS.load_row, LastCheck)
    found = read_json(Path(call.state_file("json")), lambda it: SESSION.load(Session, it, looks=looks))
    return found if found and found.format == FORMAT else Session(began=time.time())


def save(workspace: Workspace, call: HookCall, session: Session) -> bool:
    values = SESSION.dump(session) | {"looks": LOOKS.row(session.looks)}
    return write_json(workspace, Path(call.state_file("json")), values)


def begin_turn(workspace: Workspace, call: HookCall) -> None:
    """Mark the turn's start by writing a file, so that its time is on the same clock as the project's files."""
    write_json(workspace, Path(call.state_file("turn")), None)


def folder(workspace: Workspace) -> Path:
    return workspace.state / "agents"


def note_run(workspace: Workspace, call: HookCall) -> None:
    write_json(workspace, folder(workspace) / f"{call.host.name}-{call.event}.ran", time.time())


def last_run(workspace: Workspace, host: str, event: str) -> float | None:
    return read_json(folder(workspace) / f"{host}-{event}.ran", float)


def last_seen(workspace: Workspace, reader: str | None) -> Seen | None:
    """Return the wiki's state at this reader's last start. For None, at the last start of any reader."""
    starts = (
        read_json(path, lambda it: (float(it["at"]), {name: list(lines) for name, lines in it["seen"].items()}))
        for path in folder(workspace).glob(f"{reader or '*'}.seen")
    )
    return max(filter(None, starts), key=lambda start: start[0], default=(0, None))[1]


def note_start(workspace: Workspace, reader: str, seen: Seen | None) -> None:
    write_json(workspace, folder(workspace) / f"{reader}.seen", {"at": time.time(), "seen": seen})
    with suppress(OSError, WikimemError):
        for entry in os.scandir(inside(workspace.root, folder(workspace) / "sessions")):
            if time.time() - entry.stat().st_mtime > _KEPT:
                os.unlink(entry)


def write_json(workspace: Workspace, path: Path, value: object) -> bool:
    """Return False if the file cannot be written, so that a read-only checkout still gets its memory."""
    try:
        if not (workspace.state / ".gitignore").is_file():
            workspace.make_state()
        write_whole(inside(workspace.root, path), json.dumps(value).encode(), durable=False)
    except (OSError, WikimemError):
        return False
    return True
