"""Claude Code caps each hook's text, so a start runs several hooks at once. One does the work for all of them."""

import json
import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from ...config.errors import WikimemError
from ...config.text import bytes_hash
from ...memory.disk import inside, locked, write_whole
from .call import HookCall

_WAIT = 20
"""Seconds to wait for the first hook: more than a check takes, and less than the hook's timeout."""

Answers = list[dict[str, object]]


def share(call: HookCall, work: Callable[[], Answers]) -> dict[str, object]:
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
            return _numbered(work(), call)[str(call.part)]
        waiting = _waiting(path)
        if str(call.part) not in waiting:
            waiting = _numbered(work(), call)
        answer = waiting.pop(str(call.part))
        with suppress(OSError):
            if waiting:
                write_whole(path, json.dumps(waiting).encode())
            else:
                os.unlink(path)
        return answer


def _numbered(answers: Answers, call: HookCall) -> dict[str, dict[str, object]]:
    return {str(n + 1): answers[n] if n < len(answers) else {} for n in range(call.parts)}


def _waiting(path: Path) -> dict[str, dict[str, object]]:
    """Return the saved parts, unless they are old enough to be left over from an earlier start."""
    try:
        return {**json.loads(path.read_bytes())} if abs(time.time() - path.stat().st_mtime) < _WAIT else {}
    except (OSError, ValueError, TypeError):
        return {}
