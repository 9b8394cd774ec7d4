"""Replace a memory file only if nobody else wrote it since it was read.

Editors and agents take no lock, and comparing before a rename leaves a gap. So the new file is *exchanged* with the
old one where the system can, and the displaced file is read afterwards. Elsewhere the gap is one rename wide.
"""

import errno
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from ..config.text import bytes_hash
from .disk import write_new

_SUFFIX = ".wikimem-swap"


def swap(path: Path, expected: bytes | None, data: bytes, scratch: Path, rescue: Callable[[bytes], None]) -> bool:
    """False, with the other writer's file in place, if `path` no longer holds `expected` (None: no file).

    `rescue` gets any third text that a writer managed to slip in between. The caller holds the workspace's lock.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch.mkdir(parents=True, exist_ok=True)
    folder = scratch if scratch.stat().st_dev == path.parent.stat().st_dev else path.parent
    draft = folder / f".{_tag(path)}.{bytes_hash(data)}.{os.urandom(4).hex()}{_SUFFIX}"
    write_new(draft, data)
    try:
        done = _create(draft, path) if expected is None else _replace(draft, path, expected, data, rescue)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None  # The draft is left for `leftovers`.
    draft.unlink(missing_ok=True)
    return done


def leftovers(paths: dict[str, Path], scratch: Path, memory: Path) -> Iterator[tuple[str, bytes]]:
    """Files that a killed run had displaced, by name in `paths`. Each is deleted once the caller has taken it."""
    for folder in (scratch, memory):
        if folder == memory and (not memory.is_dir() or memory.stat().st_dev == scratch.parent.stat().st_dev):
            continue
        for draft in folder.glob(f".*{_SUFFIX}"):
            data = draft.read_bytes()
            name = next((name for name, path in paths.items() if draft.name.startswith(f".{_tag(path)}.")), None)
            if name and data and bytes_hash(data) not in draft.name:
                yield name, data
            if name:
                draft.unlink()


def _tag(path: Path) -> str:
    return bytes_hash(os.fsencode(os.path.realpath(path)))


def _create(draft: Path, path: Path) -> bool:
    try:
        os.link(draft, path)
    except FileExistsError:
        return False
    except OSError:  # No hard links on this file system.
        if path.exists():
            return False
        os.replace(draft, path)
    return True


def _replace(draft: Path, path: Path, expected: bytes, data: bytes, rescue: Callable[[bytes], None]) -> bool:
    try:
        draft.chmod(path.stat().st_mode & 0o777)
        if _settled(path) != expected:
            return False
        if not _exchange(draft, path):
            os.replace(draft, path)
            return True
        if _settled(draft) == expected:
            return True
        _exchange(draft, path)
    except FileNotFoundError:
        return False
    if (slipped_in := _settled(draft)) != data:
        rescue(slipped_in)
    return False


def _settled(path: Path) -> bytes:
    """The file's bytes, after a short wait for any process that has it open for writing."""
    with path.open("rb") as file:
        if sys.platform == "linux":
            import fcntl
            import signal

            for _ in range(50):
                try:
                    fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # A broken lease must not end this process.
                    fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)  # Granted only while there is no writer.
                    fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
                except BlockingIOError:
                    time.sleep(0.004)
                    continue
                except OSError:
                    pass
                break
        return file.read()


def _exchange(one: Path, other: Path) -> bool:
    """Swap two files in one step. False where the system or the file system cannot."""
    if sys.platform not in ("linux", "darwin"):
        return False
    import ctypes

    here, exchange = -100, 2  # AT_FDCWD; RENAME_EXCHANGE and RENAME_SWAP
    with suppress(AttributeError):
        system = ctypes.CDLL(None, use_errno=True)
        if sys.platform == "linux":
            failed = system.renameat2(here, bytes(one), here, bytes(other), exchange)
        else:
            failed = system.renamex_np(bytes(one), bytes(other), exchange)
        code = ctypes.get_errno()
        if failed and code not in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP, errno.EPERM):
            raise OSError(code, os.strerror(code), str(other))
        return not failed
    return False
