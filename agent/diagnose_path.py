"""What `doctor` says about a host that macOS starts, since that gets no PATH from the user's shell."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress

from ..config.errors import shell_line
from ..mirror.actions.doctor import Diagnosis
from ..mirror.workspace import Workspace

_DEFAULT = "/usr/bin:/bin:/usr/sbin:/sbin"


def diagnose_path(_: Workspace) -> Iterator[Diagnosis]:
    if sys.platform != "darwin" or not (program := shutil.which("wikimem")):
        return
    path = _DEFAULT
    with suppress(OSError, subprocess.TimeoutExpired):
        path = os.fsdecode(subprocess.run(["launchctl", "getenv", "PATH"], capture_output=True, timeout=5).stdout)
        path = path.strip() or _DEFAULT
    if not shutil.which("wikimem", path=path):
        folder = os.path.dirname(program)
        extend = shell_line(["sudo", "launchctl", "config", "user", "path", f"{path}:{folder}"])
        yield Diagnosis(
            "warn",
            "PATH",
            f"An app started from the Dock lacks {folder}. Unless it reads your shell's PATH, it checks no memory.",
            f"Start the agent from a terminal, or run this and restart the Mac: {extend}",
        )
