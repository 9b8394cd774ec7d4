"""Every version of a memory file that wikimem saw or wrote."""

import json
import os
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ..config import stored
from ..config.errors import InputError
from ..config.text import bytes_hash, decode
from .blobs import Blobs
from .disk import SCRATCH, clear_way, write_whole
from .header import Document, parse
from .sameness import may_end_with

_EXPIRY = 90 * 86400
_YEAR_3000 = 32_503_680_000


class Version(NamedTuple):
    file: str
    at: float
    hash: str
    """Of the whole file's bytes."""
    why: str
    """`found` (somebody else wrote it), `pulled`, `merged`, `resolved`, `undone`, ..."""
    from_wiki: bool = False
    """Nobody wrote any of it by hand. Only such a version ever expires."""
    note: str = ""


class History:
    """One append-only list per file, oldest first. Writers hold the workspace's lock."""

    def __init__(self, folder: Path, blobs: Blobs) -> None:
        self._folder = folder
        self._blobs = blobs

    def add(self, file: str, data: bytes, why: str, at: float, *, from_wiki: bool = False, note: str = "") -> None:
        version = Version(file, at, self._blobs.store(data), why, from_wiki, note)
        if why == "found" and [last.hash for last in self.versions(file)[-1:]] == [version.hash]:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        path = self._path(file)
        clear_way(path)
        size = path.stat().st_size if path.exists() else 0
        try:
            with path.open("ab") as log:
                log.write(_line(version))
                log.flush()
                os.fsync(log.fileno())
        except OSError as error:
            with suppress(OSError):
                os.truncate(path, size)
            raise OSError(error.errno, error.strerror, str(path)) from None

    def versions(self, file: str) -> list[Version]:
        return _read(self._path(file))

    def everything(self) -> list[Version]:
        return sorted((v for path in self._folder.glob("*.jsonl") for v in _read(path)), key=lambda v: v.at)

    def data(self, version: Version) -> bytes | None:
        return self._blobs.get(version.hash)

    def document(self, version: Version, *, ending: str = "") -> Document | None:
        """Parse a version. Return None if it is no memory file or does not end with `ending`, a cheap filter."""
        data = self.data(version)
        try:
            text = None if data is None else decode(data)
            return parse(text) if text is not None and may_end_with(text, ending) else None
        except InputError:
            return None

    def expire(self, now: float) -> set[str] | None:
        """Drop old versions that have no local edits, and return the hashes that are still needed.

        None if a list is damaged, since it may then have named a text that nothing else holds.
        """
        needed: set[str] = set()
        for path in self._folder.glob("*.jsonl"):
            versions = _read(path)
            if path.is_dir() or len(versions) != len(path.read_bytes().strip().splitlines()):
                return None
            # The time counts from when a version was replaced, or a long-lived one could never be brought back.
            kept = [v for v, after in pairwise(versions) if not v.from_wiki or now - after.at < _EXPIRY] + versions[-1:]
            if len(kept) < len(versions):
                write_whole(path, b"".join(map(_line, kept)), scratch=self._folder.with_name(SCRATCH))
            needed.update(version.hash for version in kept)
        return needed

    def _path(self, file: str) -> Path:
        return self._folder / f"{bytes_hash(os.fsencode(file))}.jsonl"


def _line(version: Version) -> bytes:
    """Return a version's line. Its newline comes first, so that a line torn by a crash cannot swallow the next."""
    return b"\n" + json.dumps(stored.VERSION.dump(version)).encode()


def _read(path: Path) -> list[Version]:
    try:
        lines = path.read_bytes().split(b"\n")
    except OSError:
        return []
    versions: list[Version] = []
    for line in lines:
        with suppress(*stored.BAD_SHAPE):
            version = stored.VERSION.load(Version, json.loads(line))
            words = version.file, version.hash, version.why, version.note
            if 0 <= version.at < _YEAR_3000 and all(type(word) is str for word in words):
                versions.append(version)
    return versions
