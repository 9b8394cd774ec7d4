"""What has arrived by itself in a conversation, so that nothing comes twice.

Each text is a file of its own, so that of several hooks that run at once only one can claim it. The text is the wiki's:
no prompt is stored.
"""

import os
import zlib
from contextlib import suppress

from .call import HookCall


def has(call: HookCall, key: str) -> bool:
    return os.path.exists(_path(call, key))


def claim(call: HookCall, key: str, text: str) -> bool:
    """Record `text` as given. Return False if `key` already was, or if it cannot be recorded."""
    try:
        with open(_path(call, key), "xb") as file:
            file.write(text.encode(errors="replace"))
    except OSError:
        return False
    return True


def texts(call: HookCall) -> list[str]:
    found: list[str] = []
    for path in _paths(call):
        with suppress(OSError), open(path, "rb") as file:
            found.append(file.read().decode(errors="replace"))
    return found


def forget(call: HookCall) -> None:
    for path in _paths(call):
        with suppress(OSError):
            os.unlink(path)


def _prefix(call: HookCall) -> str:
    """A subagent shares its session's id but not its context."""
    return call.state_file(f"given-{_short(call.text('agent_id'))}-")


def _path(call: HookCall, key: str) -> str:
    return _prefix(call) + _short(key)


def _paths(call: HookCall) -> list[str]:
    folder, start = os.path.split(_prefix(call))
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder) if name.startswith(start)]
    except OSError:
        return []


def _short(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"
