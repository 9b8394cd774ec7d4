"""Texts and whole files, stored under their hashes."""

from collections.abc import Container
from pathlib import Path

from ..config.text import bytes_hash, normalize
from .disk import SCRATCH, clear_way, write_whole


class Blobs:
    """A store by hash. `keep` holds a text in memory, for read-only commands; `flush` and `store` write to disk."""

    def __init__(self, folder: Path, borrowed: Path | None = None) -> None:
        self._folder = folder
        self._borrowed = borrowed
        self._unsaved: dict[str, bytes] = {}

    def get(self, name: str) -> bytes | None:
        """Return the data with this hash, or None if it is absent or damaged."""
        data = self._unsaved.get(name) or _read(self._folder, name)
        if data is None and self._borrowed:
            data = _read(self._borrowed, name)
        return data

    def text(self, name: str) -> str | None:
        data = self.get(name)
        return None if data is None else data.decode()

    def keep(self, text: str) -> str:
        data = normalize(text).encode("utf-8", "replace")
        name = bytes_hash(data)
        self._unsaved[name] = data
        return name

    def store(self, data: bytes) -> str:
        name = bytes_hash(data)
        if _read(self._folder, name) is None:
            clear_way(self._folder / name)
            write_whole(self._folder / name, data, scratch=self._folder.with_name(SCRATCH))
        return name

    def flush(self) -> None:
        for data in self._unsaved.values():
            self.store(data)
        self._unsaved.clear()

    def sweep(self, needed: Container[str]) -> None:
        for path in self._folder.glob("*"):
            if path.name not in needed and not path.is_dir():
                path.unlink(missing_ok=True)


def _read(folder: Path, name: str) -> bytes | None:
    try:
        data = (folder / name).read_bytes() if name.isalnum() else None
    except OSError:
        return None
    return data if data is not None and bytes_hash(data) == name else None
