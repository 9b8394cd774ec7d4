"""Keeps an agent's own `update` from being told to it as news. Other conversations still hear of it.

The MCP server does not know which conversation it serves. So it leaves a receipt, and puts the receipt's code in its
result, where a hook finds it in that conversation's transcript.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from ...config.stored import read_json
from ...config.text import text_hash
from ...mirror.workspace import Workspace
from . import session as sessions
from .call import HookCall
from .update import Told

_IDLE = 3600
"""Seconds after which a conversation that had no prompt is taken to be over."""


def note(workspace: Workspace, path: str, known: str, before: str | None) -> str:
    """Record what the writer now knows of the file, in the form of `Told`. Return the receipt's code.

    With `before`, that holds only if the writer had been told that text.
    """
    code = os.urandom(4).hex()
    sessions.write_json(workspace, _receipt(workspace, path), [time.time(), code, known, before])
    return code


def added_to(told: Told, workspace: Workspace, call: HookCall, since: float) -> Told:
    """Return what the model was told, with what it has itself written after the time `since`."""
    known = dict(told)
    for path in told:
        found = read_json(_receipt(workspace, path), lambda it: (float(it[0]), str(it[1]), str(it[2]), it[3]))
        if not found or found[0] < since or found[3] not in (None, told[path][0]):
            continue
        if _is_writer(call, found[1], _receipt(workspace, path)):
            known[path] = (found[2], *told[path][1:])
    return known


def _receipt(workspace: Workspace, path: str) -> Path:
    return sessions.folder(workspace) / "sessions" / f"{text_hash(path)}.update"


def _is_writer(call: HookCall, code: str, receipt: Path) -> bool:
    """Without a transcript, only a conversation that was the sole one at work can be sure."""
    with suppress(OSError, ValueError):
        if transcript := call.text("transcript_path"):
            with open(transcript, "rb") as file:
                return any(code.encode() in line for line in file)
        others = (turn for turn in receipt.parent.glob("*.turn") if str(turn) != call.state_file("turn"))
        return all(turn.stat().st_mtime < receipt.stat().st_mtime - _IDLE for turn in others)
    return False
