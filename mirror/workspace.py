"""A project's folder: its settings, its memory files and this machine's state."""

import os
from collections.abc import Callable, Generator, Hashable, Iterable
from contextlib import contextmanager, suppress
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ..config import settings_file
from ..config.errors import UsageError, WikimemError, bad_input_as, command
from ..config.settings import FILE_NAME, FileSpec, Settings, is_diary
from ..config.text import decode, one_line
from ..memory import readings
from ..memory.checkout import Checkout
from ..memory.disk import SCRATCH, clear_way, inside, locked, write_whole

if TYPE_CHECKING:
    from ..config.bases import BaseCopy, Place
    from ..config.inheritance import BaseWorkspace, Inheritance

STATE_FOLDER = ".wikimem"
_FOLDERS = ("texts", "history", "sources", SCRATCH)
_FILES = (".gitignore", "records.json")
_T = TypeVar("_T")


class NoWorkspace(UsageError):
    """There is no wikimem.yaml here or above."""


def open_workspace(start: str | os.PathLike[str] = ".") -> "Workspace":
    """The workspace whose wikimem.yaml is in `start` or the nearest folder above it."""
    folder = Path(os.path.realpath(start))
    for root in (folder, *folder.parents):
        if (root / FILE_NAME).is_file():
            stamp = _stamp(root)
            readings.recall(root / STATE_FOLDER)
            return Workspace.of(root, settings_file.read_text(root / FILE_NAME), stamp)
    raise NoWorkspace(
        f"There is no {FILE_NAME} in {folder} or above it.", fix="wikimem init [WIKI], or to look around: wikimem demo"
    )


class Workspace:
    """A project's folder, with its settings as they were when it was opened. `reopened` reads them again."""

    def __init__(self, root: Path, settings: Settings, stamp: object = None) -> None:
        self._stamp = stamp
        self.root = root
        self.settings = settings
        self.inheritance: Inheritance | None = None
        self.problem: WikimemError | None = None
        """Why the settings do not go with those of the bases. It may pass once the bases are read again."""
        self._text: str | None = None
        self.is_visited = False
        """Whether it was opened for a report on several workspaces, which share the wikis' answers."""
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

    @staticmethod
    def of(root: Path, text: str, stamp: object = None) -> "Workspace":
        """Return the workspace that has `text` as its settings, over what this machine knows of its bases."""
        with bad_input_as(UsageError, FILE_NAME):
            workspace = Workspace(root, settings_file.parse(text), stamp)
        if workspace.settings.extends:
            from ..memory.bases import known_copies

            workspace._text = text
            workspace.inherit(known_copies(workspace.state, workspace.borrowed_state))
        return workspace

    def inherit(self, copy_of: "Callable[[Place], BaseCopy]") -> None:
        """Lay the settings over these copies of the bases. A fault is kept in `problem`."""
        from ..config.bases import Place
        from ..config.inheritance import inherit
        from ..memory.ignore import OwnFiles

        assert self._text is not None
        own = OwnFiles(self.memory, self.checkout)
        try:
            self.settings, self.inheritance = inherit(self._text, Place(str(self.root)), copy_of, own)
            self.problem = None
        except UsageError as error:
            self.problem = error

    @property
    def is_heir(self) -> bool:
        return self._text is not None

    @property
    def bases(self) -> "dict[str, BaseWorkspace]":
        """By their names among the sources, the farthest first."""
        return dict(self.inheritance.bases) if self.inheritance else {}

    @property
    def knows_its_bases(self) -> bool:
        return not self.problem and (not self.inheritance or self.inheritance.is_complete)

    @property
    def has_publisher(self) -> bool:
        return bool(self.settings.publish) or any(base.settings.publish for base in self.bases.values())

    def narrowed(self, settings: Settings) -> "Workspace":
        """Return this workspace with other settings, which no base changes any more."""
        other = copy(self)
        other.settings, other._text, other._stamp = settings, None, None
        return other

    def once(self, key: Hashable, ask: Callable[[], _T]) -> _T:
        """Return `ask()`. In a report on several workspaces, only the first that needs a `key` asks."""
        return ask()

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
        if self.problem:
            raise self.problem
        files = dict(self.settings.files)
        listed = {_folded(name) for name in (*files, *self._formerly_inherited())}
        for name in sorted(self._unlisted()):
            if _folded(name) not in listed:
                spec = self.settings.unlisted_file(name)
                files[name] = spec._replace(load="on-demand") if "/" in name else spec
        return files

    def left_behind(self) -> list[str]:
        """Return the files that came from a base, and that no base hands down any more."""
        return self._formerly_inherited() if self.knows_its_bases else []

    def _formerly_inherited(self) -> list[str]:
        if not (self.inheritance or os.path.exists(f"{self.state}/bases.json")):
            return []
        from ..memory.bases import is_inherited
        from ..memory.ignore import inherited_list

        names: set[str] = set()
        with suppress(OSError, WikimemError):
            names |= {entry[:-3] for entry in os.listdir(self.memory) if entry.endswith(".md") and not is_diary(entry)}
            names |= set(inherited_list(self.memory, self.checkout).names())
        return [name for name in sorted(names - self.settings.files.keys()) if is_inherited(self.memory / f"{name}.md")]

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
        if found is None and self.inheritance and not self.inheritance.is_complete:
            raise UsageError(f"{name!r} is not known here, but a base has not been read yet.", fix=command("pull"))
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

    def author(self) -> str:
        """Return who acts on this machine: WIKIMEM_AUTHOR, git's user.name, or the login name."""
        import getpass

        name = os.environ.get("WIKIMEM_AUTHOR", "").strip()
        name = name or Checkout(self.root, self.root).git("config", "user.name").decode("utf-8", "replace")
        with suppress(OSError, KeyError, ImportError):
            name = name.strip() or getpass.getuser()
        return one_line(name) or "unknown"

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
            changed = Workspace.of(self.root, decode(data))
            if changed.problem:
                raise changed.problem
            changed.keep_ignored()
            write_whole(path, data, scratch=self.scratch)
        return self.reopened()

    def keep_ignored(self, *, start: bool = False) -> None:
        """List the linked files in the memory folder's .gitignore, if it has such a list or `start` asks for one.

        Call it with the lock, and before these settings are saved, so that no crash lets a private page into git.
        """
        from ..memory.ignore import untracked_list

        if not (start or self.is_untracked):
            return
        listed = untracked_list(inside(self.root, self.memory / ".gitignore"))
        names = [spec.name for spec in self.settings.files.values() if self._is_private(spec)]
        names += [] if self.knows_its_bases else listed.names()
        if start or set(names) != set(listed.names()):
            listed.write(dict.fromkeys(names), scratch=self.scratch)

    def _is_private(self, spec: FileSpec) -> bool:
        """Return whether git should ignore the file. People write a digest, so with `publish` it is committed."""
        return spec.mode != "local" and not spec.inherited and not (spec.mode == "digest" and self.settings.publish)

    @property
    def is_untracked(self) -> bool:
        """Whether git ignores the linked files, as `init --untracked` sets up."""
        from ..memory.ignore import untracked_list

        return untracked_list(self.memory / ".gitignore").exists()

    def ignore_inherited(self) -> None:
        """Keep the inherited files out of `git status`. Call it with the lock, before they are written."""
        if self.knows_its_bases and (self.inheritance or os.path.exists(f"{self.state}/bases.json")):
            from ..memory.ignore import ignore_inherited

            names = [name for name, spec in self.settings.files.items() if spec.inherited]
            ignore_inherited(self.memory, self.checkout, [*names, *self.left_behind()])


def _stamp(root: Path) -> object:
    status = (root / FILE_NAME).stat()
    return status.st_ino, status.st_mtime_ns, status.st_size


def _folded(name: str) -> str:
    if name.isascii():
        return name.lower()
    import unicodedata

    return unicodedata.normalize("NFC", name).casefold()
