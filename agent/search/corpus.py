"""What there is to search right now, and who answers for it. Listing reads no note, since there may be thousands."""

import os
import time
from collections.abc import Iterator
from pathlib import Path

from ...config.errors import InputError
from ...config.text import MAX_BYTES, decode
from ...memory.disk import inside
from ...mirror.actions.searchable import Standing, searchable
from ...mirror.workspace import STATE_FOLDER, Workspace

TEAM = f"{STATE_FOLDER}/team/"
UNSETTLED = ""
"""The stamp of a file so new that a second write could leave its times as they are. It is read at every search."""

_CLOCK_STEP = 2_500_000_000  # Nanoseconds. FAT keeps times to two seconds.


class Corpus:
    """The searchable texts. Each is named by its path from the workspace's root, or by its page's reference."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._standing, self._pages, self._page_text = searchable(workspace)
        self._notes = _prefix(workspace.root, workspace.notes)
        self.stamps: dict[str, str] = {}
        """By name, a value that changes whenever the text does."""
        for folder in _outermost({workspace.memory, workspace.notes, workspace.state / "team"}):
            self._walk(str(inside(workspace.root, folder)), _prefix(workspace.root, folder))
        self.stamps |= self._pages

    def is_page(self, name: str) -> bool:
        return name in self._pages

    def standing(self, name: str) -> Standing:
        if name.startswith(TEAM):
            author, _, path = name.removeprefix(TEAM).partition("/")
            return Standing(owner=author, copies=(self._notes + path,))
        return self._standing.get(name, Standing())

    def note_path(self, name: str) -> str | None:
        """Its path from the notes folder, be that this workspace's or a teammate's."""
        if name.startswith(TEAM):
            return name.removeprefix(TEAM).partition("/")[2]
        if self.is_page(name) or not name.startswith(self._notes):
            return None
        return name.removeprefix(self._notes)

    def read(self, name: str) -> str:
        if self.is_page(name):
            text = self._page_text(self._pages[name])
            if text is None:
                raise InputError("its text is missing from this machine's store.", fix="wikimem pull")
            return text
        with (self.workspace.root / name).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        try:
            return decode(data)
        except InputError:
            if len(data) > MAX_BYTES or b"\0" in data:
                raise
            return decode(data.decode("utf-8", "replace").encode())  # One stray byte must not hide the rest.

    def _walk(self, top: str, top_prefix: str) -> None:
        """Record each file's times and size. A folder's own time would miss an edit in place."""
        stamps, settled = self.stamps, time.time_ns() - _CLOCK_STEP
        waiting = [(top, top_prefix)]
        while waiting:
            folder, prefix = waiting.pop()
            for entry in _entries(folder):
                name = entry.name
                try:
                    if not name.isprintable():
                        continue
                    if entry.is_dir(follow_symlinks=False):
                        if name[0] != "." and name != "node_modules":
                            waiting.append((f"{folder}/{name}", f"{prefix}{name}/"))
                    elif name.lower().endswith((".md", ".markdown")) and entry.is_file():
                        if entry.is_symlink() and not self._may_follow(f"{folder}/{name}"):
                            continue
                        stat = entry.stat()
                        written, touched = stat.st_mtime_ns, stat.st_ctime_ns
                        is_settled = written < settled and touched < settled
                        stamps[prefix + name] = f"{written} {touched} {stat.st_size}" if is_settled else UNSETTLED
                except OSError:
                    continue  # It went away meanwhile.

    def _may_follow(self, link: str) -> bool:
        real, root = Path(os.path.realpath(link)), self.workspace.root
        private = real.is_relative_to(root) and {".git", STATE_FOLDER} & set(real.relative_to(root).parts)
        return real.suffix == ".md" and real.is_relative_to(root) and not private


def _entries(folder: str) -> Iterator[os.DirEntry[str]]:
    """Listed through the folder's descriptor where the system can, which spares each `stat` the walk down the path."""
    try:
        descriptor = os.open(folder, os.O_RDONLY) if os.scandir in os.supports_fd else None
    except OSError:
        return
    try:
        with os.scandir(folder if descriptor is None else descriptor) as entries:
            yield from entries
    except OSError:
        return
    finally:
        if descriptor is not None:
            os.close(descriptor)


def _prefix(root: Path, folder: Path) -> str:
    return "".join(f"{part}/" for part in folder.relative_to(root).parts)


def _outermost(folders: set[Path]) -> list[Path]:
    """Without those that the walk of another reaches. It enters no hidden folder."""

    def reaches(outer: Path, inner: Path) -> bool:
        return outer in inner.parents and not any(part[0] == "." for part in inner.relative_to(outer).parts)

    return sorted(folder for folder in folders if not any(reaches(other, folder) for other in folders))
