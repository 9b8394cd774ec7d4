"""The fast path of the prompt and tool hooks, which goes by what the session's last check left on disk."""

import json
import os
import time

from ..hosts import JsonObject
from .call import HookCall

FORMAT = 1


def quick_answer(call: HookCall) -> JsonObject | None:
    """Return the answer, or None if it takes the workspace to give one.

    If no check is due and no file has changed, the last verdict stands, and the search index is still current.
    """
    if call.event and call.root and call.part > 1:
        from .parts import await_own

        return await_own(call)
    if call.event not in ("prompt", "tool"):
        return None if call.event else {}
    if not call.root:
        return call.answer()  # The start hook has already reported that there is no workspace.
    try:
        with open(call.state_file("json"), "rb") as file:
            stamp = json.loads(file.read())
        if call.event == "tool":
            from .touched import is_due

            return None if is_due(call, stamp.get("scoped", {})) else {}
        is_idle = (
            stamp["format"] == FORMAT
            and stamp["at"] <= time.time() < stamp["due"]
            and stamp["on_stale"] == os.environ.get("WIKIMEM_ON_STALE", "")
            and all(signature(path) == known for path, known in stamp["watched"].items())
            and not call.was_compacted(stamp["transcript"])
        )
        if not is_idle:
            return None
        os.utime(call.state_file("turn"))
        if not stamp.get("suggest"):
            return call.answer()
        from .suggest import for_prompt

        context = for_prompt(call, stamp["suggest"], stamp["told"])
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return None
    return None if context is None else call.answer(context=context)


def signature(path: str) -> str:
    """Return a string that changes with the file, even if an edit kept its size and modification time."""
    try:
        stat = os.stat(path)
    except OSError:
        return ""
    return f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size} {stat.st_ino}"
