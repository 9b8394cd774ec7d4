"""Replace a memory file only if nobody else wrote it since it was read.

Editors and agents take no lock, and comparing before a rename leaves a gap. So the new file is *exchanged* with the
old one where the system can, and the displaced file is read afterwards. Elsewhere the gap is one rename wide.

A program that had the file open goes on writing to the displaced one. That is therefore kept for a while, and
`leftovers` reports what has been written to it.
"""

import ctypes
import errno
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..config.text import bytes_hash
from ..config.windows import retried_if_in_use
from .disk import DRAFT, copy_rights, put_new, replace, write_new

_HELD = ".wikimem-swap"
"""Ends the name of a whole draft, and after the exchange that of the displaced file."""
_BESIDE = ".beside"
"""Ends the name of a marker, which says that the draft of that name had to be made in the file's own folder."""
_KEPT = 60
_KEPT_WHILE_OPEN = 7 * 86400


class Stray(NamedTuple):
    """Text that somebody wrote to a file just as it was being replaced, or afterwards."""

    name: str
    data: bytes
    replaced: str
    written: str
    """The hashes of the two versions that were exchanged. The text grew from one of them."""


def swap(path: Path, expected: bytes | None, data: bytes, scratch: Path, rescue: Callable[[bytes], None]) -> bool:
    """Replace `path` with `data`. Return False and leave it if it no longer holds `expected` (None: no file).

    `rescue` gets another writer's text that was briefly displaced. The caller holds the workspace's lock.
    """
    name = _name(_tag(path, scratch), bytes_hash(expected or b""), bytes_hash(data))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.mkdir(parents=True, exist_ok=True)
        try:
            return _swap(scratch / name, path, expected, data, rescue)
        except OSError as error:
            if error.errno != errno.EXDEV:  # Only trying tells, since two mounts may share a device.
                raise
        (scratch / name).unlink(missing_ok=True)
        marker, beside = scratch / f"{name}{_BESIDE}", path.with_name(name)
        marker.touch()
        try:
            return _swap(beside, path, expected, data, rescue)
        finally:
            with suppress(OSError):
                if not beside.exists() or _settled(beside) in (expected, data):
                    beside.unlink(missing_ok=True)
                    marker.unlink()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def _swap(held: Path, path: Path, expected: bytes | None, data: bytes, rescue: Callable[[bytes], None]) -> bool:
    draft = held.with_suffix(DRAFT)
    try:
        write_new(draft, data)
        if expected is None:
            put_new(draft, path)
            return True
        copy_rights(path, draft)
        replace(draft, held)  # From here on, any other content under this name is somebody's text.
        if _settled(path) != expected:
            held.unlink()
            return False
        if not _exchange(held, path):
            replace(held, path)
            return True
        if (displaced := _settled(held)) == expected:
            return True
        _exchange(held, path)
    except (FileExistsError, FileNotFoundError):
        return False
    except PermissionError:
        if expected is None or _settled(path) == expected:
            raise
        return False  # The program that had it open has saved it.
    finally:
        if draft.exists():
            draft.unlink()
    rescue(displaced)  # Whoever read the file in that instant will save it without this.
    return False


def leftovers(paths: Mapping[str, Path], scratch: Path, now: float) -> Iterator[Stray]:
    """Clean up after earlier swaps, and yield text written to displaced files. Save each before the next."""
    names = {_tag(path, scratch): name for name, path in paths.items()}
    for entry in sorted(scratch.iterdir()):
        fields = entry.name.removesuffix(_BESIDE).split(".")
        if entry.suffix == DRAFT and entry.is_file():
            entry.unlink()
        if len(fields) != 6 or f".{fields[5]}" != _HELD or not entry.is_file():
            continue
        _, tag, replaced, written, *_ = fields
        name, held = names.get(tag), entry
        if name and entry.suffix == _BESIDE:
            held = paths[name].with_name(entry.stem)
            held.with_suffix(DRAFT).unlink(missing_ok=True)
        data = _settled(held, tries=1) if held.is_file() else b""
        is_news = data.strip() and bytes_hash(data) not in (replaced, written)
        if is_news and not name:
            continue  # Its file is no longer in the workspace, so there is no history to put it in.
        if is_news and name:
            yield Stray(name, data := _settled(held), replaced, written)
        if held != entry or not (is_news or _is_watched(held, now)):
            held.unlink(missing_ok=True)
            entry.unlink(missing_ok=True)
        elif is_news:
            held.rename(held.with_name(_name(tag, bytes_hash(data), bytes_hash(data))))


def _name(tag: str, replaced: str, written: str) -> str:
    return f".{tag}.{replaced}.{written}.{os.urandom(4).hex()}{_HELD}"


def _tag(path: Path, scratch: Path) -> str:
    return bytes_hash(os.fsencode(os.path.relpath(path, scratch)))


def _is_watched(held: Path, now: float) -> bool:
    age = abs(now - held.stat().st_ctime)
    with held.open("rb") as file:
        return age < _KEPT or (age < _KEPT_WHILE_OPEN and _has_writer(file))


def _settled(path: Path, tries: int = 50) -> bytes:
    """The file's bytes, after a short wait for any process that has it open for writing."""
    with retried_if_in_use(lambda: path.open("rb")) as file:
        for _ in range(tries - 1):
            if not _has_writer(file):
                break
            time.sleep(0.004)
        return file.read()


def _has_writer(file: BinaryIO) -> bool:
    """Return whether a process has the file open for writing. Only Linux can tell; over NFS it says yes."""
    if sys.platform != "linux":
        return False
    import fcntl
    import signal

    try:
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)  # A broken lease must not end this process.
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)  # Granted only while there is no writer.
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def _exchange(one: Path, other: Path) -> bool:
    """Swap two files in one step. False where the system or the file system cannot."""
    if sys.platform not in ("linux", "darwin"):
        return False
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
