"""Dispatch a call, and order the hooks of one session that a host runs at once."""

import json
import os
import time
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...config.errors import WikimemError
from ...config.text import bytes_hash
from ...memory.disk import inside, locked, write_whole
from .call import HookCall

_WAIT = 20
"""Seconds to wait for the first hook: more than a check takes, and less than the hook's timeout."""
_HEAD_START = 3
"""Seconds that a session's first prompt waits for a start hook to begin."""


def handle(call: HookCall) -> dict[str, object]:
    if not call.root:
        # A hook in the user's own settings runs in every project, and most have no memory.
        is_missed = call.event == "start" and call.part == 1 and call.is_connected(upwards=True)
        missing = "wikimem found no wikimem.yaml for this project, so no memory was loaded. Fix: wikimem init"
        return call.answer(notice=missing if is_missed else "")
    if call.host.prompt_races_start and call.event in ("start", "prompt"):
        return _start_first(call)
    return _own_part(call) if call.parts > 1 else _all_parts(call)["1"]


def _start_first(call: HookCall) -> dict[str, object]:
    """Answer a prompt only after the start, so that it goes by the start's check and does not repeat the memory."""
    if call.event == "start":
        with suppress(OSError, WikimemError):  # Without this file, the prompt cannot take the fast path.
            inside(Path(call.root or ""), Path(call.state_file("turn"))).unlink()
    else:
        until = time.monotonic() + _HEAD_START
        while not os.path.exists(call.state_file("lock")) and time.monotonic() < until:
            time.sleep(0.05)
    with _alone(call):
        return _all_parts(call)["1"]


@contextmanager
def _alone(call: HookCall) -> Generator[bool]:
    """Hold the session's lock. Yield False if it cannot be had, as in a read-only checkout."""
    root = Path(call.root or "")
    with ExitStack() as stack:
        try:
            if not (root / ".wikimem" / ".gitignore").is_file():
                from ...mirror.workspace import open_workspace

                open_workspace(root).make_state()
            stack.enter_context(locked(inside(root, Path(call.state_file("lock"))), wait=_WAIT))
            is_held = True
        except (OSError, WikimemError):
            is_held = False
        yield is_held


def _own_part(call: HookCall) -> dict[str, object]:
    """Return this hook's part. The first hook does the work and saves the other parts, each to be read once."""
    event = bytes_hash(json.dumps(call.payload, sort_keys=True).encode())
    path = Path(call.state_file(f"{event}.parts"))
    with _alone(call) as is_held:
        if not is_held:
            return _all_parts(call)[str(call.part)]
        waiting = _waiting(path)
        if str(call.part) not in waiting:
            waiting = _all_parts(call)
        answer = waiting.pop(str(call.part))
        with suppress(OSError):
            if waiting:
                write_whole(path, json.dumps(waiting).encode())
            else:
                os.unlink(path)
        return answer


def _all_parts(call: HookCall) -> dict[str, dict[str, object]]:
    from .deliver import respond  # A hook that only collects its part never loads the sync engine.

    answers = respond(call)
    return {str(n + 1): answers[n] if n < len(answers) else {} for n in range(call.parts)}


def _waiting(path: Path) -> dict[str, dict[str, object]]:
    """Return the saved parts, unless they are old enough to be left over from an earlier start."""
    try:
        return {**json.loads(path.read_bytes())} if abs(time.time() - path.stat().st_mtime) < _WAIT else {}
    except (OSError, ValueError, TypeError):
        return {}
