"""What there is to search right now, and who answers for it. Listing reads no note, since there may be thousands."""

import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...config.errors import InputError
from ...config.text import MAX_BYTES, decode
from ...memory.disk import inside
from ...mirror.actions.searchable import Standing, searchable
from ...mirror.sync import Examination
from ...mirror.workspace import STATE_FOLDER, Workspace

if TYPE_CHECKING:
    from ...mirror.offline.store import Entry
    from .copied import CopiedPages

TEAM = f"{STATE_FOLDER}/team/"
UNSETTLED = ""
"""The stamp of a file so new that a second write could leave its times as they are. It is read at every search."""

_CLOCK_STEP = 2_500_000_000  # Nanoseconds. FAT keeps times to two seconds.


class Text(NamedTuple):
    """A text with all that the index keeps about it."""

    name: str
    content: str
    note: str | None
    """Its path from the notes folder, if it is there."""
    is_page: bool
    is_wiki: bool
    title: str
    copy: str = ""
    """The source whose offline copy holds it. Only such a page has the fields below."""
    owner: str | None = None
    changed_at: float | None = None
    withdrawn: bool = False


class Corpus:
    """The searchable texts. Each is named by its path from the workspace's root, or by its page's reference."""

    def __init__(self, workspace: Workspace, examined: Examination | None = None) -> None:
        self.workspace = workspace
        self._standing, self._pages, self._page_text, records = searchable(workspace, examined)
        self._notes = _prefix(workspace.root, workspace.notes)
        self._max_age = workspace.settings.defaults.max_age.total_seconds()
        self._entries: dict[str, tuple[CopiedPages, Entry] | None] = {}
        self.stamps: dict[str, str] = {}
        """By name, a value that changes whenever the text does. The pages of `copies` are not among them."""
        for folder in _outermost({workspace.memory, workspace.notes, workspace.state / "team"}):
            self._walk(str(inside(workspace.root, folder)), _prefix(workspace.root, folder))
        self.stamps |= self._pages
        for name, standing in self._standing.items():
            if standing.is_wiki and self.stamps.get(name):
                self.stamps[name] += f" wiki {standing.title}"
        self.copies: list[CopiedPages] = []
        if any(source.search for source in workspace.settings.sources.values()):
            from .copied import copied_pages

            self.copies = copied_pages(workspace, records, self._pages)

    def has(self, name: str) -> bool:
        return name in self.stamps or bool(self._copied(name))

    def is_page(self, name: str) -> bool:
        return name in self._pages or bool(self._copied(name))

    def standing(self, name: str) -> Standing:
        if name.startswith(TEAM):
            author, _, path = name.removeprefix(TEAM).partition("/")
            return Standing(owner=author, copies=(self._notes + path,))
        if found := self._copied(name):
            entry = found[1]
            stale = bool(entry.withdrawn) or abs(time.time() - entry.checked_at) > self._max_age
            return Standing(entry.owner, stale, entry.url, title=entry.title, is_wiki=True)
        return self._standing.get(name, Standing())

    def quotable(self) -> set[tuple[str, float, str | None, float | None]]:
        """Return the rows of the index's `quotable` table. `SOURCE:` stands for the pages of a copy that have none."""
        from ..brief.text import line_for_agent

        rows = {
            name: (each.quotable_until, each.owner and line_for_agent(each.owner, 80), each.changed_at)
            for name, each in self._standing.items()
            if each.quotable_until
        }
        for pages in self.copies:
            checked_at = pages.copy.checked_at or 0
            rows[f"{pages.source}:"] = checked_at + self._max_age if checked_at <= time.time() else 0, None, None
            for page in pages.copy.unread():
                rows.setdefault(pages.reference(page), (0, None, None))
        return {(name, *row) for name, row in rows.items()}

    def text(self, name: str) -> Text:
        standing = self.standing(name)
        text = Text(name, self.read(name), self.note_path(name), self.is_page(name), standing.is_wiki, standing.title)
        if found := self._copied(name):
            pages, entry = found
            withdrawn = bool(entry.withdrawn)
            return text._replace(copy=pages.source, owner=entry.owner, changed_at=entry.as_of, withdrawn=withdrawn)
        return text

    def look_up(self, names: Iterable[str]) -> None:
        """Ask the copies about these texts at once, which is faster than one by one."""
        new = [name for name in names if name not in self.stamps and name not in self._entries]
        self._entries |= dict.fromkeys(new)
        for pages in self.copies:
            self._entries |= {name: (pages, entry) for name, entry in pages.entries(new).items()}

    def _copied(self, name: str) -> "tuple[CopiedPages, Entry] | None":
        if name not in self._entries:
            self.look_up([name])
        return self._entries.get(name)

    def note_path(self, name: str) -> str | None:
        """Its path from the notes folder, be that this workspace's or a teammate's."""
        if name.startswith(TEAM):
            return name.removeprefix(TEAM).partition("/")[2]
        if self.is_page(name) or not name.startswith(self._notes):
            return None
        return name.removeprefix(self._notes)

    def read(self, name: str) -> str:
        if name not in self.stamps or name in self._pages:
            found = self._copied(name)
            text = found[0].copy.text(found[1].name) if found else self._page_text(self._pages.get(name, ""))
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
