"""This machine's note files, and which of their entries somebody else wrote."""

import os
import re
import unicodedata
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ...config.errors import InputError, from_os_error
from ...config.settings import is_diary
from ...config.text import bytes_hash, decode
from ...memory.disk import inside
from ...memory.notes.read import parse
from ...mirror.report import Notice
from ...mirror.workspace import Workspace
from ..notes.store import shown
from .entries import NotePart
from .shelf import LARGEST_FILE, is_sound


def author_folder(author: str) -> str:
    """`Dana Lee` is `dana-lee`, in any script."""
    letters = unicodedata.normalize("NFC", author).lower()
    slug = "-".join("".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in letters).split())[:60]
    return slug if is_sound(f"{slug}/a.md") else f"author-{bytes_hash(author.encode('utf-8', 'replace'))[:8]}"


class LocalNotes(NamedTuple):
    texts: dict[str, str]
    """By path from the notes folder."""
    unfit: dict[str, Notice]
    """The files that cannot be shared, and why."""


def branch_of(workspace: Workspace) -> str:
    with suppress(OSError):
        return bytes_hash((workspace.checkout.git_dir / "HEAD").read_bytes()) if workspace.checkout else ""
    return ""


def was_replaced(workspace: Workspace, name: str) -> bool:
    """Whether a file that is gone was a checkpoint, for which a later summary stands."""
    found = re.fullmatch(r"sessions/[\d-]{11}([0-9A-Z]{6})-.*", name)
    return bool(found) and any((workspace.state / "checkpoints").glob(f"{found[1]}-*.md"))


def read_notes(workspace: Workspace) -> LocalNotes:
    found = LocalNotes({}, {})
    for name, path in note_files(workspace):
        try:
            if not is_sound(f"author/{name}"):
                raise InputError("its path would not work on every system.", fix="Give it a plainer name.")
            if path.stat().st_size > LARGEST_FILE:
                raise InputError("it is larger than 1 MiB.", fix="Split it into smaller files.")
            found.texts[name] = decode(path.read_bytes())
        except FileNotFoundError:
            continue
        except (InputError, OSError) as error:
            problem = error.problem if isinstance(error, InputError) else f"{error.strerror}."
            fix = error.fix if isinstance(error, InputError) else from_os_error(error).fix
            found.unfit[name] = Notice(f"{shown(workspace, name)} is not shared: {problem}", fix)
    return found


def note_files(workspace: Workspace) -> Iterator[tuple[str, Path]]:
    """The diaries, and the Markdown in folders. Never a file that wikimem judges, or one behind a symlink."""
    inside(workspace.root, workspace.notes)
    judged = {workspace.memory / f"{name}.md" for name in workspace.files()}
    for folder, folders, names in os.walk(workspace.notes):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(folder, name) for name in names if name.endswith(".md") and not name.startswith(".")):
            name = path.relative_to(workspace.notes).as_posix()
            is_note = is_diary(name) if "/" not in name else name.lower() != "sessions/index.md"
            if is_note and path not in judged and not path.is_symlink() and path.is_file():
                yield name, path


class Authorship:
    """When the notes are also committed, teammates' entries arrive in this machine's own files."""

    def __init__(self, workspace: Workspace, author: str) -> None:
        self._workspace, self._author = workspace, author

    def foreign(self, name: str, text: str, units: Sequence[NotePart], shared_by_others: Set[str]) -> set[str]:
        """Return the keys of others' entries: by their `by` field or, without one, by the server and git blame."""
        named = [(entry, author_folder(by)) for entry in parse(name, text).entries if (by := entry.fields.get("by"))]
        writers = {line: writer for entry, writer in named for line in range(entry.line, entry.end + 1)}
        entries = [unit for unit in units if unit.is_entry]
        unsigned = [unit for unit in entries if unit.line not in writers]
        committed = self._committed_by_others(name) if unsigned else set[int]()
        return {
            *(unit.key for unit in entries if writers.get(unit.line, self._author) != self._author),
            *(unit.key for unit in unsigned if unit.key in shared_by_others or unit.line in committed),
        }

    def _committed_by_others(self, name: str) -> set[int]:
        checkout, path = self._workspace.checkout, self._workspace.notes / name
        if not checkout or path not in self._touched_by_others:
            return set()
        from_top = path.relative_to(checkout.top).as_posix()
        # Without a timeout, since silence would mean "mine".
        blame = checkout.git("blame", "-w", "--line-porcelain", "--", from_top, timeout=None)
        rows = re.findall(rb"(?m)^([0-9a-f]{40,}) \d+ (\d+).*\nauthor (.*)\nauthor-mail <(.*)>$", blame)
        return {int(line) for commit, line, who, mail in rows if commit.strip(b"0") and not self._is_me(who, mail)}

    @cached_property
    def _touched_by_others(self) -> set[Path]:
        checkout = self._workspace.checkout
        assert checkout
        folder = checkout.pathspec(self._workspace.notes)
        log = checkout.git(
            "log", "--name-only", "-z", "--no-renames", "--format=%x01%an%x02%ae", "--", folder, timeout=None
        )
        touched: set[Path] = set()
        for commit in log.split(b"\1")[1:]:
            who, *names = (word.strip(b"\n") for word in commit.split(b"\0"))
            if not self._is_me(*who.partition(b"\2")[::2]):
                touched.update(checkout.top / os.fsdecode(name) for name in names)
        return touched

    def _is_me(self, name: bytes, mail: bytes) -> bool:
        return mail.lower() == self._mail or author_folder(name.decode("utf-8", "replace")) == self._author

    @cached_property
    def _mail(self) -> bytes | None:
        checkout = self._workspace.checkout
        return (checkout and checkout.git("config", "user.email").strip().lower()) or None
