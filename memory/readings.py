"""What the YAML of the settings and headers was read as, kept for the next process. It then needs no parser."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path

from ..config import yamlread
from ..config.text import MAX_BYTES, bytes_hash
from .disk import SCRATCH, write_whole

FILE_NAME = "yaml-cache"
_SIGN_IN = r"(?i)https?://[^/\"]*(?:@|\\uf8e0)"


def recall(state: Path) -> None:
    """Let the YAML reader use the readings in this state folder, in place of those of any other."""
    yamlread.stored_readings = _load(state)


def remember(state: Path, most: int) -> None:
    """Store this process's latest readings, if one of them is new. The caller holds the workspace's lock."""
    latest = dict(list(yamlread.own_readings.items())[-most:])
    if latest.keys() <= yamlread.stored_readings.keys():
        return
    # An address may hold a token, which must be gone from the disk once it is taken out of the settings.
    rows = {name: reading for name, reading in latest.items() if not re.search(_SIGN_IN, reading)}
    payload = "".join(f"{name} {reading}\n" for name, reading in rows.items()).encode()
    with suppress(OSError):
        if len(payload) < MAX_BYTES and not rows.keys() <= _load(state).keys():
            write_whole(state / FILE_NAME, _seal(state, payload) + b"\n" + payload, scratch=state / SCRATCH)


def _load(state: Path) -> dict[str, str]:
    with suppress(OSError, ValueError):
        found = os.lstat(state / FILE_NAME)
        if stat.S_ISREG(found.st_mode) and found.st_size < 2 * MAX_BYTES:
            seal, _, payload = (state / FILE_NAME).read_bytes().partition(b"\n")
            if seal == _seal(state, payload):
                return dict(line.split(" ", 1) for line in payload.decode().splitlines())
    return {}


def _seal(state: Path, payload: bytes) -> bytes:
    """Return a checksum that holds in this very folder only: a file from elsewhere must not speak for the settings."""
    folder = os.lstat(state)
    return bytes_hash(ascii((yamlread.FORMAT, str(state), folder.st_ino)).encode() + payload).encode()
