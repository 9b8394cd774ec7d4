"""Whole-file writes and system locks."""

import os
import sys
import time
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..config.errors import WikimemError


def inside(root: Path, path: Path) -> Path:
    """`path` with its symlinks followed. Refuses one that leaves `root`, which must be a real path."""
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(root):
        raise WikimemError(
            f"{path} leads outside the workspace, to {real}.", fix="Replace the symlink with a real file or folder."
        )
    return real


def write_new(path: Path, data: bytes, mode: int = 0o666) -> None:
    """Create `path` and flush it to the disk. It must not exist, so no symlink is followed."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), mode)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
    except OSError:
        with suppress(OSError):
            path.unlink()
        raise


def write_whole(path: Path, data: bytes, *, mode: int = 0o666) -> None:
    """At every instant `path` is the old file or the new one. An existing file keeps its permissions."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:80]}.{os.urandom(4).hex()}.wikimem-tmp")
    try:
        write_new(draft, data, mode)
        with suppress(FileNotFoundError):
            draft.chmod(path.stat().st_mode & 0o777)
        os.replace(draft, path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise OSError(error.errno, error.strerror, str(path)) from None


class Busy(WikimemError):
    """Another process holds the lock."""


@contextmanager
def locked(path: Path, *, wait: float = 10) -> Generator[None]:
    """Hold the system's lock on `path`. It ends with its process, so a crash leaves nothing to clean up."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
    try:
        give_up = time.monotonic() + wait
        while not _try_lock(descriptor):
            if time.monotonic() >= give_up:
                raise Busy("Another wikimem process is writing here.", fix="Run the command again in a moment.")
            time.sleep(0.01)
        yield
    finally:
        os.close(descriptor)


def _try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
