"""Reads a folder on this machine, never following a path out of it."""

import os
import posixpath
import stat
import time
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from ....config.text import MAX_BYTES, bytes_hash, one_line, text_hash
from ....config.windows import retried_if_in_use
from ..base import Deadline, PageDenied, PageFault, Site, SourceError
from ..tree.names import is_hidden, only, refuse_other_markup
from ..tree.paths import local_path, repository_of
from ..tree.source import Tree, quoted

SETTLE = 0.1
"""Seconds for which a new file must stay the same before it counts as saved."""


class FolderTree(Tree):
    """Each file is read once, so a page's text, hash and time belong together."""

    def __init__(self, site: Site, deadline: Deadline) -> None:
        super().__init__(deadline)
        self.site = site
        self.root = local_path(site.url, site.root)
        self._read: dict[str, bytes | None] = {}
        self._real: dict[str, str] = {}
        self.mtimes: dict[str, float] = {}
        if not os.path.isdir(self.root):
            raise self.unavailable("is not there")

    def unavailable(self, how: str) -> SourceError:
        return SourceError(
            f"the folder {one_line(self.site.url)} {how}.",
            fix="Mount or sync the drive, or correct the url in wikimem.yaml.",
        )

    def require_pages(self) -> None:
        if not self.names.paths:
            refuse_other_markup(self.files)
            raise self.unavailable("holds no Markdown pages, or cannot be read")

    @cached_property
    def _walk(self) -> tuple[list[str], list[str]]:
        files: list[str] = []
        unreadable: list[str] = []
        folders = [""]
        while folders:
            self.deadline.require()
            folder = folders.pop()
            try:
                with os.scandir(self.root / folder) as entries:
                    for entry in entries:
                        if is_hidden(entry.name):
                            continue
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(f"{folder}{entry.name}/")
                        else:
                            files.append(folder + entry.name)
            except OSError:
                unreadable.append(folder)
        return files, unreadable

    def list_files(self) -> list[str]:
        return self._walk[0]

    def entries(self, folder: str) -> list[str]:
        try:
            return os.listdir(self.root / folder)
        except OSError:
            return []

    def require_absent(self, path: str) -> None:
        """Raise unless it is certain that there is no file at `path`."""
        folder, name = posixpath.split(path)
        if os.path.lexists(self.root / folder / f".{name}.icloud"):
            raise PageFault(f"{one_line(path)} is not downloaded.", fix="Keep the folder downloaded on this machine.")
        if any(path.startswith(closed) for closed in self._walk[1]):
            raise PageDenied(f"the folder of {one_line(path)} cannot be read.", fix="Check its permissions.")

    def real_path(self, path: str) -> str:
        if path not in self._real:
            real = Path(os.path.realpath(self.root / path))
            if not real.is_relative_to(self.root):
                raise PageFault(
                    f"{one_line(path)} leads outside the folder.", fix="Add the folder that it leads to as a source."
                )
            self._real[path] = real.relative_to(self.root).as_posix()
        return self._real[path]

    def read(self, path: str) -> bytes | None:
        if path not in self._read:
            self._read[path] = self._load(path, self.root / self.real_path(path))
        return self._read[path]

    def read_owner_file(self, path: str) -> bytes | None:
        if not path.startswith("../"):
            return self.read(path)
        if path not in self._read:
            real = Path(os.path.realpath(self.root / path))
            self._read[path] = self._load(path, real) if real.is_relative_to(self._top) else None
        return self._read[path]

    def _load(self, path: str, file: Path) -> bytes | None:
        try:
            status = file.stat()
            if not stat.S_ISREG(status.st_mode):  # Opening a pipe would hang.
                return None
            with retried_if_in_use(lambda: file.open("rb")) as opened:
                data = opened.read() if status.st_size <= MAX_BYTES else opened.read(MAX_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            if isinstance(error, PermissionError) or os.path.lexists(file):
                raise (PageDenied if isinstance(error, PermissionError) else PageFault)(
                    f"{one_line(path)} cannot be read ({error.strerror}).", fix="Check its permissions and its drive."
                ) from None
            return None  # A title that is no legal file name here.
        self.mtimes[path] = status.st_mtime
        return data

    def stamp(self, path: str) -> str | None:
        """Return the file's hash, for the next fetch to compare. An mtime can stay the same through an edit."""
        try:
            data = self.read_owner_file(path)
        except PageFault:
            return "unreadable"
        return None if data is None else bytes_hash(data)

    def is_settled(self, path: str) -> bool:
        """Whether a file that was saved a moment ago still holds what was read."""
        age = time.time() - self.mtimes.get(path, 0)
        if 0 <= age < SETTLE:
            time.sleep(min(SETTLE - age, self.deadline.left))
        return self._load(path, self.root / self.real_path(path)) == self.read(path)

    @cached_property
    def _top(self) -> Path:
        return repository_of(self.root) or self.root

    def owner_roots(self) -> list[str]:
        return [""] if self._top == self.root else [f"{self.root.relative_to(self._top).as_posix()}/", ""]

    def address(self, path: str) -> str:
        url = self.site.url.replace("\\", "/")
        if url.startswith(("/", "~")) or ":" in url:
            return f"{self.site.name}:{quoted(path)}"
        up = "../" * len(Path(self.site.memory).parts)
        return quoted(posixpath.normpath(posixpath.join(up, url, path)))

    @cached_property
    def _by_hash(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        for path, source in self.sources(self.names.paths).items():
            found[text_hash(source)].append(path)
        return found

    def follow(self, name: str, earlier: str | None, revision: str | None) -> str | None:
        paths = self._by_hash.get(revision, []) if revision else []
        try:
            return only(name, paths)
        except PageFault as error:
            raise PageFault(f"the page has moved, and the text of {error.problem}", fix=error.fix) from None
