"""The fast path of the prompt hook: if no check is due and no file has changed, the last verdict stands."""

import json
import os
import time

from .call import HookCall

FORMAT = 1


def is_idle(call: HookCall) -> bool:
    if not call.root:
        return True  # The start hook has already reported that there is no workspace.
    try:
        with open(call.state_file("json"), "rb") as file:
            stamp = json.loads(file.read())
        idle = (
            stamp["format"] == FORMAT
            and stamp["at"] <= time.time() < stamp["due"]
            and stamp["on_stale"] == os.environ.get("WIKIMEM_ON_STALE", "")
            and all(signature(path) == known for path, known in stamp["watched"].items())
            and not call.was_compacted(stamp["transcript"])
        )
        if idle:
            os.utime(call.state_file("turn"))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False
    return idle


def signature(path: str) -> str:
    """Return a string that changes with the file, even if an edit kept its size and modification time."""
    try:
        stat = os.stat(path)
    except OSError:
        return ""
    return f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size} {stat.st_ino}"
