"""Work that goes on after a command or a hook has answered."""

import sys
from contextlib import suppress
from pathlib import Path

from .workspace import Workspace


def start(workspace: Workspace, module: str, *arguments: str) -> None:
    """Run one of wikimem's modules as a program in the workspace's folder, and do not wait for it.

    It has no terminal and shares no pipe, so no host waits for it and nothing can prompt. It must take its own lock
    and record its own failures. A failure to start is ignored, since the work stays due.
    """
    start_in(workspace.root, module, *arguments)


def start_in(folder: Path, module: str, *arguments: str, feed: bytes = b"") -> None:
    """Like `start`, in any folder. `feed` is its standard input, for what must not stand in a command line."""
    import subprocess  # Slow to import, and most starts have nothing to do in the background.

    with suppress(OSError):
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", module, *arguments],
            cwd=folder,
            stdin=subprocess.PIPE if feed else subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0)
            | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        process.returncode = 0  # Otherwise Python warns that it is still running.
        if process.stdin:
            with process.stdin:
                process.stdin.write(feed)
