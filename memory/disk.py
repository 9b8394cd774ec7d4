"""Whole-file writes and system locks."""

import errno
import os
import sys
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..config.errors import WikimemError
from ..config.windows import retried_if_in_use

SCRATCH = "swap"
"""The folder of the state in which the holder of the workspace's lock keeps its drafts."""
DRAFT = ".wikimem-tmp"


def inside(root: Path, path: Path) -> Path:
    """`path` with its symlinks followed. Refuses one that leaves `root`, which must be a real path."""
    real = Path(os.path.realpath(path))
    if not real.is_relative_to(root):
        raise WikimemError(
            f"{path} leads outside the workspace, to {real}.", fix="Replace the symlink with a real file or folder."
        )
    return real


def write_new(path: Path, data: bytes, mode: int = 0o666, *, durable: bool = True) -> None:
    """Create `path` and, if `durable`, flush it to the disk. It must not exist, so no symlink is followed."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), mode)
    try:
        with open(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            if durable:
                os.fsync(descriptor)
    except BaseException:
        with suppress(OSError):
            path.unlink()
        raise


def write_whole(
    path: Path, data: bytes, *, mode: int = 0o666, scratch: Path | None = None, durable: bool = True
) -> None:
    """At every instant `path` is the old file or the new one. An existing file keeps its permissions and owner.

    The draft, which a killed process leaves behind, is made in `scratch` if that is on the same mount. Unless it is
    `durable`, the disk is not waited for, and a power cut may leave the file damaged.
    """

    def put(draft: Path) -> None:
        with suppress(FileNotFoundError):
            copy_rights(path, draft)
        replace(draft, path)

    _by_draft(path, data, mode, scratch, put, durable)


def replace(draft: Path, path: Path) -> None:
    """Like `os.replace`, but wait a moment for a program that has either file open, unless it writes to `path`."""
    if sys.platform != "win32":
        return os.replace(draft, path)

    def version() -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            return (found := path.stat()).st_mtime_ns, found.st_size

    before = version()
    return retried_if_in_use(lambda: os.replace(draft, path), still_wanted=lambda: version() == before)


def create_whole(path: Path, data: bytes, *, scratch: Path | None = None) -> None:
    """Like `write_whole`, but raises FileExistsError instead of replacing a file."""
    _by_draft(path, data, 0o666, scratch, lambda draft: put_new(draft, path))


def _by_draft(
    path: Path, data: bytes, mode: int, scratch: Path | None, put: Callable[[Path], None], durable: bool = True
) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = (scratch or path.parent) / f".{path.name[:50]}.{os.urandom(4).hex()}{DRAFT}"
    try:
        draft.parent.mkdir(exist_ok=True)
        write_new(draft, data, mode, durable=durable)
        put(draft)
    except OSError as error:
        if not (scratch and error.errno == errno.EXDEV):
            raise OSError(error.errno, error.strerror, str(path)) from None
        drop_drafts(path)
        _by_draft(path, data, mode, None, put, durable)
    finally:
        if os.path.lexists(draft):
            with suppress(OSError):
                draft.unlink()


def put_new(draft: Path, path: Path) -> None:
    """Give `draft` the name `path`, or raise FileExistsError. The draft's own name may remain."""
    try:
        os.link(draft, path)
    except OSError as error:
        if error.errno in (errno.EEXIST, errno.EXDEV):
            raise
        if os.path.lexists(path):  # This file system has no hard links.
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST)) from None
        replace(draft, path)


def copy_rights(original: Path, draft: Path) -> None:
    """Copy the permissions and the owner, which matters when root writes a person's files in a container."""
    old, new = original.stat(), draft.stat()
    if sys.platform == "win32":  # Its only permission here is the read-only flag, with which no draft can be deleted.
        return
    if (old.st_mode ^ new.st_mode) & 0o777:
        draft.chmod(old.st_mode & 0o777)
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        with suppress(OSError):
            os.chown(draft, old.st_uid if new.st_uid == 0 else -1, old.st_gid)


def drop_drafts(path: Path) -> None:
    """Remove what killed writers of `path` left beside it. The caller holds the lock that they held."""
    for name in os.listdir(path.parent):
        if name.startswith(f".{path.name[:50]}.") and name.endswith(DRAFT):
            with suppress(OSError):
                path.with_name(name).unlink()


def remove(path: Path) -> None:
    """Delete a file or a folder as far as possible. That includes git's read-only files, which Windows protects."""
    if os.path.isdir(path) and not os.path.islink(path):
        import shutil

        shutil.rmtree(path, onerror=lambda _, name, __: _unlink(name))  # pyright: ignore[reportDeprecated]
    else:
        _unlink(str(path))


def _unlink(name: str) -> None:
    with suppress(OSError):
        if sys.platform == "win32" and not os.path.islink(name):
            os.chmod(name, 0o666)
        os.unlink(name)


def clear_way(path: Path, *, for_folder: bool = False) -> None:
    """For wikimem's own state: set aside a folder that stands where a file belongs, or the reverse."""
    if os.path.isfile(path) if for_folder else os.path.isdir(path):
        with suppress(FileNotFoundError):
            path.rename(path.with_name(f"{path.name}.{os.urandom(4).hex()}.damaged"))


class Busy(WikimemError):
    """Another process holds the lock."""


@contextmanager
def locked(path: Path, *, wait: float = 10) -> Generator[None]:
    """Hold the system's lock on `path`. It ends with its process, so a crash leaves nothing to clean up."""
    clear_way(path.parent, for_folder=True)
    clear_way(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
    try:
        give_up = time.monotonic() + wait
        while not _try_lock(descriptor):
            if time.monotonic() >= give_up:
                raise Busy(
                    "Another wikimem process is writing here.",
                    fix="Run the command again in a moment. If one was suspended (Ctrl-Z), resume or end it.",
                )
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
