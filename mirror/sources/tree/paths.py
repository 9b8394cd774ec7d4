"""Folders and repositories on this machine, and how the settings spell their paths."""

import os
from pathlib import Path

from ....config.refs import path_of_file_url


def local_path(address: str, start: Path) -> Path:
    """A path or `file:` URL as a real path."""
    if address.startswith("file://"):
        address = path_of_file_url(address)
    return Path(os.path.realpath(start / os.path.expanduser(address.replace("\0", "\ufffd"))))


def portable_url(path: Path, workspace: Path) -> str:
    """Return `path` for the settings: relative if it is in or beside the workspace, as for teammates too."""
    workspace = Path(os.path.realpath(workspace))
    home = Path(os.path.realpath(os.path.expanduser("~")))
    if path.is_relative_to(workspace) or (len(workspace.parts) > 2 and path.is_relative_to(workspace.parent)):
        return Path(os.path.relpath(path, workspace)).as_posix()
    if len(home.parts) > 1 and path.is_relative_to(home):
        return f"~/{path.relative_to(home).as_posix()}"
    return path.as_posix()


def repository_of(folder: Path) -> Path | None:
    return next((above for above in (folder, *folder.parents) if os.path.exists(above / ".git")), None)


def is_bare_repository(path: Path) -> bool:
    return os.path.isfile(path / "HEAD") and os.path.isdir(path / "objects") and os.path.isdir(path / "refs")
