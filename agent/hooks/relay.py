"""Dispatch a call, and order the hooks of one session that a host runs at once."""

import json
import os
import time
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...config.errors import WikimemError
from ...memory.disk import inside, locked, write_whole
from . import parts
from .call import HookCall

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
    return _own_part(call) if call.parts > 1 else _all_parts(call)[1]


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
        return _all_parts(call)[1]


@contextmanager
def _alone(call: HookCall) -> Generator[bool]:
    """Hold the session's lock. Yield False if it cannot be had, as in a read-only checkout."""
    root = Path(call.root or "")
    with ExitStack() as stack:
        try:
            if not (root / ".wikimem" / ".gitignore").is_file():
                from ...mirror.workspace import open_workspace

                open_workspace(root).make_state()
            stack.enter_context(locked(inside(root, Path(call.state_file("lock"))), wait=parts.WAIT))
            is_held = True
        except (OSError, WikimemError):
            is_held = False
        yield is_held


def _own_part(call: HookCall) -> dict[str, object]:
    """Return this hook's part. Where a host caps each hook's text, one hook does the work and saves the other parts."""
    with _alone(call) as is_held:
        if is_held and (answer := parts.take(call)) is not None:
            return answer
        answers = _all_parts(call)
        with suppress(OSError):
            for part in answers.keys() - {call.part} if is_held else ():
                write_whole(Path(parts.path(call, part)), json.dumps(answers[part]).encode(), durable=False)
        return answers[call.part]


def _all_parts(call: HookCall) -> dict[int, dict[str, object]]:
    from .deliver import respond  # A hook that only collects its part never loads the sync engine.

    answers = respond(call)
    return {n + 1: answers[n] if n < len(answers) else {} for n in range(call.parts)}
