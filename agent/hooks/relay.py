"""Dispatch a call. Where a host caps each hook's text, a start runs several at once, and one works for all of them."""

import json
import os
import time
from contextlib import ExitStack, suppress
from pathlib import Path

from ...config.errors import WikimemError
from ...config.text import bytes_hash
from ...memory.disk import inside, locked, write_whole
from .call import HookCall

_WAIT = 20
"""Seconds to wait for the first hook: more than a check takes, and less than the hook's timeout."""


def handle(call: HookCall) -> dict[str, object]:
    if not call.root:
        missing = "wikimem found no wikimem.yaml for this project, so no memory was loaded. Fix: wikimem init"
        return call.answer(notice=missing if call.event == "start" and call.part == 1 else "")
    return _own_part(call) if call.parts > 1 else _all_parts(call)["1"]


def _own_part(call: HookCall) -> dict[str, object]:
    """Return this hook's part. The first hook does the work and saves the other parts, each to be read once."""
    root = Path(call.root or "")
    event = bytes_hash(json.dumps(call.payload, sort_keys=True).encode())
    path = Path(call.state_file(f"{event}.parts"))
    with ExitStack() as stack:
        try:
            if not (root / ".wikimem" / ".gitignore").is_file():
                from ...mirror.workspace import open_workspace

                open_workspace(root).make_state()
            stack.enter_context(locked(inside(root, Path(call.state_file("lock"))), wait=_WAIT))
        except (OSError, WikimemError):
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
