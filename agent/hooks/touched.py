"""Which files of the project a tool call has read or written. A host runs this after each such call."""

import os
import re

from . import given
from .call import HookCall

_MOST_WORDS = 400


def is_due(call: HookCall, scoped: dict[str, str]) -> bool:
    """Return whether the call touched a file that a memory file is still owed for. `scoped` is the session's."""
    waiting = [pattern for key, pattern in scoped.items() if not given.has(call, key)]
    return bool(waiting) and any(re.fullmatch(pattern, path) for path in touched(call) for pattern in waiting)


def touched(call: HookCall) -> list[str]:
    """Return the paths from the workspace's root, with `/` between their parts."""
    root, start = call.root or "", os.path.realpath(call.cwd or os.curdir)
    named, command = call.host.tool_targets(call.payload)
    paths = [os.path.join(start, path) for path in named] + _in_command(command, start)
    inside = (os.path.join(root, ""), os.path.join(start, ""))
    real = (os.path.realpath(path) for path in paths if "\0" not in path)
    return [os.path.relpath(path, root).replace(os.sep, "/") for path in real if path.startswith(inside)]


def _in_command(command: str, folder: str) -> list[str]:
    """Return the existing files that a shell command names, also after a `cd`."""
    command, folders = command[:20_000], [folder]
    quoted = [double or single for double, single in re.findall(r""""([^"\n]+)"|'([^'\n]+)'""", command)]
    words = re.findall(r"""[^\s"'`;|&<>()=]+""", command)[:_MOST_WORDS]
    for number, word in enumerate(words[:-1]):
        if word == "cd" and len(folders) < 5:
            folders.append(os.path.join(folders[-1], words[number + 1]))
    paths = (os.path.join(each, word) for word in dict.fromkeys(words + quoted[:_MOST_WORDS]) for each in folders)
    return [path for path in paths if os.path.isfile(path)]
