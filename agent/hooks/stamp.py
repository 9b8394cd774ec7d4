"""The idle prompt: nothing is due and nothing on the disk has moved, so the last verdict stands."""

import json
import os
import time

from .call import HookCall

FORMAT = 1


def is_idle(call: HookCall) -> bool:
    if not call.root:
        return True  # The start hook has said so.
    try:
        with open(call.state_file("json"), "rb") as file:
            stamp = json.loads(file.read())
        idle = (
            stamp["format"] == FORMAT
            and stamp["at"] <= time.time() < stamp["due"]
            and stamp["on_stale"] == os.environ.get("WIKIMEM_ON_STALE", "")
            and all(signature(path) == known for path, known in stamp["watched"].items())
            and not was_compacted(call, stamp["transcript"])
        )
        if idle:
            os.utime(call.state_file("turn"))
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False
    return idle


def signature(path: str) -> str:
    """The change time and inode tell even an edit that kept the size and set the modification time back."""
    try:
        stat = os.stat(path)
    except OSError:
        return ""
    return f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size} {stat.st_ino}"


def was_compacted(call: HookCall, offset: int) -> bool:
    """Gemini CLI drops hook context when it compacts by itself, and only its transcript shows that it did."""
    if call.host != "gemini":
        return False
    try:
        with open(call.text("transcript_path"), "rb") as file:
            file.seek(offset)
            return any(b'"removeIds"' in line and b'"$patch"' in line for line in file)
    except (OSError, ValueError):
        return False
