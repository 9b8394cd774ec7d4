"""The answers that one of a start's hooks leaves for the others. Those only wait, so they import next to nothing."""

import json
import os
import time
import zlib

from ..hosts import JsonObject
from .call import HookCall

WAIT = 20
"""Seconds to wait for the hook that does the work: more than a check takes, and less than a hook's timeout."""
_USUAL = 1
"""Seconds after which a hook no longer counts on the first one, and queues for the lock."""


def path(call: HookCall, part: int) -> str:
    event = zlib.crc32(json.dumps(call.payload, sort_keys=True).encode())
    return call.state_file(f"{event:08x}.part{part}")


def take(call: HookCall) -> JsonObject | None:
    """Return this hook's answer and delete it. None if there is none, or it is left over from an earlier start."""
    own = path(call, call.part)
    try:
        with open(own, "rb") as file:
            is_new, answer = abs(time.time() - os.stat(own).st_mtime) < WAIT, {**json.loads(file.read())}
        os.unlink(own)
    except (OSError, ValueError, TypeError):
        return None
    return answer if is_new else None


def await_own(call: HookCall) -> JsonObject | None:
    own, until = path(call, call.part), time.monotonic() + _USUAL
    while not os.path.exists(own) and time.monotonic() < until:
        time.sleep(0.005)
    return take(call)
