"""A project's folder: its settings, its memory files and this machine's state."""

import os
import re
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from ..config import settings_file
from ..config.errors import UsageError, WikimemError, command
from ..config.settings import FILE_NAME, FileSpec, Settings
from ..config.text import decode, encode_like
from ..memory.checkout import Checkout
from ..memory.disk import SCRATCH, clear_way, inside, locked, write_whole

STATE_FOLDER = ".wikimem"
_FOLDERS = ("texts", "history", "sources", SCRATCH)
_FILES = (".gitignore", "records.json")
_IGNORED = ("# Mirrored by wikimem, and kept out of git.", "# End of the mirrored files.")


class NoWorkspace(UsageError):
    """There is no wikimem.yaml here or above."""


def open_workspace(start: str | os.PathLike[str] = ".") -> "Workspace":
    """The workspace whose wikimem.yaml is in `start` or the nearest folder above it."""
    folder = Path(os.path.realpath(start))
    for root in (folder, *folder.parents):
        if (root / FILE_NAME).is_file():
            stamp = _stamp(root)
            return Workspace(root, settings_file.load(root / FILE_NAME), stamp)
    raise NoWorkspace(
        f"There is no {FILE_NAME} in {folder} or above it.", fix="wikimem init [WIKI], or to look around: wikimem demo"
    )


class Workspace:
    """A project's folder, with its settings as they were when it was opened. `reopened` reads them again."""

    def __init__(self, root: Path, settings: Settings, stamp: object = None) -> None:
        self._stamp = stamp
        self.root = root
        self.settings = settings
        self.memory = root / settings.memory
        self.notes = root / (settings.notes or settings.memory)
        self.state = root / STATE_FOLDER
        self.scratch = self.state / SCRATCH
        self.checkout = Checkout.around(root)
        if self.state.is_symlink() or (self.checkout and self.checkout.tracks(self.state)):
            raise UsageError(
                f"{STATE_FOLDER} is tracked by git or is a symlink. It says what this machine has confirmed, "
                "so it must not come from elsewhere.",
                fix=f"git rm -r --cached {STATE_FOLDER}, then delete that folder.",
            )

    def reopened(self) -> "Workspace":
        return open_workspace(self.root)

    def is_outdated(self) -> bool:
        """Whether the settings file was saved since it was read."""
        return self._stamp is not None and self._stamp != _stamp(self.root)

    @cached_property
    def borrowed_state(self) -> Path | None:
        """The main checkout's state, from which a linked worktree starts."""
        main = self.checkout.main_top() if self.checkout else None
        if not (main and self.checkout):
            return None
        state = main / self.root.relative_to(self.checkout.top) / STATE_FOLDER
        return None if Checkout(main, main / ".git").tracks(state) else state

    def files(self) -> dict[str, FileSpec]:
        """Return the memory files: those in the settings, others at the folder's top, and each project's overview."""
        files = dict(self.settings.files)
        listed = {_folded(name) for name in files}
        for name in sorted(self._unlisted()):
            if _folded(name) not in listed:
                spec = self.settings.unlisted_file(name)
                files[name] = spec._replace(load="on-demand") if "/" in name else spec
        return files

    def _unlisted(self) -> Iterable[str]:
        top_counts = self.settings.unlisted == "local"
        for folder in {self.notes, self.memory} if top_counts else {self.notes}:
            if not folder.is_relative_to(self.memory) or not folder.is_dir():
                continue
            prefix = "".join(f"{part}/" for part in folder.relative_to(self.memory).parts)
            has_projects = folder == self.notes
            for entry in os.listdir(folder):
                if is_diary(entry) or entry.startswith(".") or not entry.isprintable():
                    continue
                if entry.endswith(".md") and top_counts and not prefix:
                    yield entry[:-3]
                elif has_projects and os.path.isfile(f"{folder}/{entry}/overview.md"):  # A Path each is slow.
                    yield f"{prefix}{entry}/overview"

    def file(self, name_or_path: str) -> FileSpec:
        files = self.files()
        name = self.name_of(name_or_path)
        found = files.get(name) or next((spec for key, spec in files.items() if _folded(key) == _folded(name)), None)
        if found is None:
            fix = settings_file.nearest(name, files) if files else command("link", "FILE", "SOURCE:PAGE")
            raise UsageError(f"There is no memory file named {name!r}.", fix=fix)
        return found

    def name_of(self, name_or_path: str) -> str:
        """`rules`, `rules.md` and any path to memory/rules.md are all `rules`."""
        name = name_or_path.replace(os.sep, "/")
        if name not in self.settings.files and (name.endswith(".md") or "/" in name):
            for start in (Path.cwd(), self.root):
                path = Path(os.path.realpath((start / name).parent)) / Path(name).name
                if path.is_relative_to(self.memory):
                    return path.relative_to(self.memory).as_posix().removesuffix(".md")
        return name.removesuffix(".md")

    def path(self, name: str) -> Path:
        """Return the file's real path. A symlink may only lead to another Markdown file of the workspace."""
        path = self.memory / f"{name}.md"
        real = inside(self.root, path)
        if real != path and (real.suffix != ".md" or {".git", STATE_FOLDER} & set(real.relative_to(self.root).parts)):
            raise WikimemError(f"{path} is a symlink to {real}.", fix="Replace the symlink with a real file.")
        return real

    def shown(self, name: str) -> str:
        """The file's path from the workspace's root."""
        return f"{name}.md" if self.settings.memory == "." else f"{self.settings.memory}/{name}.md"

    def make_state(self) -> Path:
        """Create or mend the state folder, which ignores itself in git."""
        if self.state.is_file():
            raise WikimemError(f"{self.state} is not a folder.", fix="Move that file out of the way.")
        self.state.mkdir(mode=0o700, exist_ok=True)
        for name in os.listdir(self.state):
            if (path := self.state / name).is_symlink():
                inside(self.root, path)
            if name in (*_FOLDERS, *_FILES):
                clear_way(path, for_folder=name in _FOLDERS)
        ignore = self.state / ".gitignore"
        if not ignore.is_file() or ignore.read_bytes() != b"*\n":
            ignore.unlink(missing_ok=True)  # It may be a link to another file.
            ignore.write_bytes(b"*\n")
        return self.state

    def keep_draft(self, name: str, text: str) -> Path:
        """Write a person's unsaved text for the file `name` to a new file in the state folder, and return its path."""
        path = self.make_state() / "edits" / f"{name.replace('/', '-')}-{os.urandom(3).hex()}.md"
        write_whole(path, text.encode(errors="replace"))
        return path

    @contextmanager
    def lock(self, wait: float = 30) -> Generator[None]:
        """Hold this to write the files, settings or records. It is not re-entrant; never hold it across the network."""
        with locked(self.make_state() / "lock", wait=wait):
            yield

    def change_settings(self, changes: Iterable[settings_file.Change]) -> "Workspace":
        path = inside(self.root, self.root / FILE_NAME)
        with self.lock():
            data = settings_file.edited(path, changes)
            Workspace(self.root, settings_file.parse(decode(data))).keep_ignored()
            write_whole(path, data, scratch=self.scratch)
        return self.reopened()

    def keep_ignored(self, *, start: bool = False) -> None:
        """List the linked files in the memory folder's .gitignore, if it has such a list or `start` asks for one.

        Call it with the lock, and before these settings are saved, so that no crash lets a private page into git.
        """
        path = self.memory / ".gitignore"
        data = path.read_bytes() if path.is_file() else b""
        if not (start or _IGNORED[0].encode() in data):
            return
        before, _, rest = decode(data).partition(_IGNORED[0])
        after = rest.partition(_IGNORED[1])[2].lstrip("\n")
        linked = [spec.name for spec in self.settings.files.values() if spec.refs or spec.mode == "pointer"]
        names = ["/" + re.sub(r"([\[\]])", r"\\\1", name) + ".md" for name in linked]
        before += "\n" if before and not before.endswith("\n") else ""
        new = encode_like(data, before + "\n".join([_IGNORED[0], *names, _IGNORED[1], after]))
        if new != data:
            write_whole(inside(self.root, path), new, scratch=self.scratch)


def _stamp(root: Path) -> object:
    status = (root / FILE_NAME).stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


def is_diary(file_name: str) -> bool:
    return len(file_name) == 13 and file_name[4] == file_name[7] == "-" and file_name[:4].isdigit()


def _folded(name: str) -> str:
    if name.isascii():
        return name.lower()
    import unicodedata

    return unicodedata.normalize("NFC", name).casefold()
