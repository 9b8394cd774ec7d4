"""Keep memory files out of git, by a marked list in one of git's ignore files."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..config.errors import WikimemError
from ..config.text import decode, encode_like
from .bases import is_inherited
from .checkout import Checkout
from .disk import write_whole

_INHERITED = "# Inherited by wikimem in "
_INHERITED_END = "# End of the inherited files."


class IgnoreList(NamedTuple):
    path: Path
    opening: str
    closing: str
    folder: str = "/"
    """The memory folder, as the ignore file names it."""

    def exists(self) -> bool:
        return self.opening.encode(errors="replace") in self._data().splitlines()

    def names(self) -> list[str]:
        rows = self._split(decode(self._data()))[1].split("\n")
        paths = (re.sub(r"\\(.)", r"\1", row) for row in rows)
        return [path.removeprefix(self.folder)[:-3] for path in paths if path.endswith(".md")]

    def write(self, names: Iterable[str] | None, *, also: Iterable[str] = (), scratch: Path | None = None) -> None:
        """List these memory files, or with None remove the list. Every other line stays."""
        data = self._data()
        before, _, after = self._split(decode(data))
        before += "\n" if before and not before.endswith("\n") else ""
        rows = [re.sub(r"([\[\]*?\\])", r"\\\1", f"{self.folder}{name}.md") for name in names or ()]
        text = before + ("" if names is None else "\n".join([self.opening, *rows, *also, self.closing, ""])) + after
        if not text:
            self.path.unlink(missing_ok=True)
        elif text != decode(data) and (names is not None or self.exists()):
            write_whole(self.path, encode_like(data, text), scratch=scratch)

    def _data(self) -> bytes:
        return self.path.read_bytes() if self.path.is_file() else b""

    def _split(self, text: str) -> tuple[str, str, str]:
        before, _, rest = text.partition(self.opening + "\n")
        listed, _, after = rest.partition(self.closing)
        return before, listed, after.lstrip("\n")


def untracked_list(gitignore: Path) -> IgnoreList:
    """The list that `init --untracked` starts in the memory folder, and that is committed."""
    return IgnoreList(gitignore, "# Mirrored by wikimem, and kept out of git.", "# End of the mirrored files.")


def inherited_list(memory: Path, checkout: Checkout | None) -> IgnoreList:
    """The list of inherited files. It changes with the base, so it is never committed."""
    if checkout is None:
        return IgnoreList(memory / ".gitignore", f"{_INHERITED}this folder.", _INHERITED_END)
    folder = f"/{checkout.prefix(memory)}"
    return IgnoreList(checkout.common_dir() / "info" / "exclude", f"{_INHERITED}{memory}", _INHERITED_END, folder)


class OwnFiles:
    """The names of the memory files that are the workspace's own. An inherited one stays so if it loses its header."""

    def __init__(self, memory: Path, checkout: Checkout | None) -> None:
        self._memory, self._checkout = memory, checkout

    def __contains__(self, name: object) -> bool:
        path = self._memory / f"{name}.md"
        if not os.path.lexists(path) or is_inherited(path):
            return False
        with suppress(OSError, WikimemError):
            if name in inherited_list(self._memory, self._checkout).names():
                return bool(self._checkout and self._checkout.tracks(path))
        return True


def ignore_inherited(memory: Path, checkout: Checkout | None, names: list[str]) -> None:
    """Keep the inherited files out of `git status`, even in a folder that becomes a repository later."""
    own, loose = inherited_list(memory, checkout), inherited_list(memory, None)
    if checkout is None:
        hidden = [] if untracked_list(own.path).exists() else ["/.gitignore"]
        own.write(names or None, also=hidden)
        return
    memory.mkdir(parents=True, exist_ok=True)
    own.write(names or None)
    if loose.exists():
        loose.write(None)
    text = decode(own.path.read_bytes()) if own.path.is_file() else ""
    for folder in re.findall(rf"(?m)^{_INHERITED}(.+)$", text):  # Worktrees share the file, and come and go.
        if not os.path.isdir(folder):
            own._replace(opening=_INHERITED + folder).write(None)
