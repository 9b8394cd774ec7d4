"""A private bare repository that many processes share, and that any of them may throw away.

Nothing here takes one of git's lock files, which would outlive a killed process: objects arrive by rename, and the
few other files are written whole by us.
"""

import os
from collections.abc import Generator
from contextlib import contextmanager, suppress
from pathlib import Path

from ....config.text import bytes_hash
from ....memory.disk import DRAFT, clear_way, drop_drafts, locked, remove, write_whole

_CLONE = "first-clone"
_UNFINISHED = "*/objects/pack/tmp_*"


class Damaged(Exception):
    """The cache does not hold what it should."""


class Cache:
    def __init__(self, folder: Path, url: str, hash_name: str = "sha1") -> None:
        self.folder = Path(os.path.abspath(folder))
        self.hash_name = hash_name
        self._key = bytes_hash(url.encode("utf-8", "replace"))[:12]
        self.path = self.folder / f"{self._key}-{hash_name}.git"
        self._generation = b""

    def prepare(self) -> None:
        """Make sure that git accepts the folder as a repository."""
        config = f"[core]\nrepositoryformatversion = 1\nbare = true\n[extensions]\nobjectformat = {self.hash_name}\n"
        files = {"HEAD": b"ref: refs/heads/none\n", "config": config.encode()}
        folders = [self.path / "objects" / "pack", self.path / "refs"]
        self._generation = self._get("generation")
        if self._generation and all(map(os.path.isdir, folders)) and all(self._get(n) == files[n] for n in files):
            return
        with locked(self.folder / "lock"):
            if not all(map(os.path.isdir, folders)):
                self._set_aside(self.path)
            for other in self.folder.glob("*-sha*.git"):
                if not other.name.startswith(self._key):  # The url has changed.
                    self._set_aside(other)
            for folder in folders:
                folder.mkdir(parents=True, exist_ok=True)
            self._generation = self._get("generation") or os.urandom(8)
            for name, data in {**files, "generation": self._generation}.items():
                clear_way(self.path / name)
                write_whole(self.path / name, data)
                drop_drafts(self.path / name)
        self._sweep()

    def discard(self) -> None:
        """Replace the cache with an empty one, unless another process has just done so."""
        with locked(self.folder / "lock"):
            if self._get("generation") == self._generation:
                self._set_aside(self.path)
        self.prepare()

    def has(self, ref: str, commit: str) -> bool:
        return self._get(_ref_file(ref)) == f"{commit}\n".encode()

    def record(self, ref: str, commit: str) -> None:
        """Note that all history up to `commit` is here, which also tells the next fetch what to leave out."""
        with locked(self.folder / "lock"):
            if self._get("generation") != self._generation:
                raise Damaged("the cache was replaced")
            path = self.path / _ref_file(ref)
            if path.is_dir() or path.parent.is_file():
                raise Damaged("a ref's place is taken")
            write_whole(path, f"{commit}\n".encode())
            for draft in path.parent.glob(f".*{DRAFT}"):
                draft.unlink()

    def is_empty(self) -> bool:
        return not any((self.path / "refs" / "seen").glob("*"))

    @property
    def first_clone(self) -> Path:
        """Where a clone is made whose packs `take_packs` then moves here."""
        return self.folder / _CLONE

    def take_packs(self) -> None:
        files = (self.first_clone / "objects" / "pack").glob("pack-*")
        for file in sorted(files, key=lambda file: file.suffix == ".idx"):  # git finds a pack by its index.
            file.replace(self.path / "objects" / "pack" / file.name)

    @contextmanager
    def downloading(self, wait: float) -> Generator[None]:
        """Be the only process that downloads, or raise `Busy`. What an ended download left unfinished is removed."""
        with locked(self.folder / "download.lock", wait=wait):
            self._drop_unfinished()
            try:
                yield
            finally:
                self._drop_unfinished()

    def _drop_unfinished(self) -> None:
        with suppress(OSError):
            for file in self.folder.glob(_UNFINISHED):
                remove(file)
            if self.first_clone.exists():
                remove(self.first_clone)

    def pack_count(self) -> int:
        return sum(1 for _ in (self.path / "objects" / "pack").glob("*.pack"))

    def _get(self, name: str) -> bytes:
        try:
            return (self.path / name).read_bytes()
        except OSError:
            return b""

    def _set_aside(self, path: Path) -> None:
        if os.path.isdir(path) and not os.path.islink(path):
            path.rename(self.folder / f"{os.urandom(6).hex()}.trash")
        else:
            path.unlink(missing_ok=True)

    def _sweep(self) -> None:
        for trash in self.folder.glob("*.trash"):
            remove(trash)


def unfinished_bytes(folder: Path) -> int:
    """Return how much has arrived of the download that is going on in a cache's folder."""
    with suppress(OSError):
        return sum(file.stat().st_size for file in folder.glob(_UNFINISHED))
    return 0


def _ref_file(ref: str) -> str:
    return f"refs/seen/{bytes_hash(ref.encode('utf-8', 'replace'))}"
