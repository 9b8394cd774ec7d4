"""A base is a workspace that another one extends. This is where one lies, and what was read of it."""

import os
import posixpath
import re
from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from .errors import InputError
from .refs import SourceSpec, path_of_file_url, without_password
from .settings import BaseSpec
from .text import bytes_hash, one_line

KIND = "base"
"""The kind of source that serves a base's digests and local-only files."""
_FILE = "file://"
_REMOTE = r"(?!file://)[^/\\:\s]{2,}:"


class Place(NamedTuple):
    """Where a workspace lies."""

    url: str
    """A git remote, `file://` and the path of a repository on this machine, or the path of a folder."""
    ref: str | None = None
    path: str = ""
    """The workspace's folder within that."""

    @property
    def is_remote(self) -> bool:
        return is_remote(self.url)

    @property
    def is_git(self) -> bool:
        return self.is_remote or self.url.startswith(_FILE)

    @property
    def folder(self) -> str:
        """The workspace's path, if it is on this machine."""
        return os.path.normpath(os.path.join(self.url.removeprefix(_FILE), self.path))

    @property
    def key(self) -> str:
        where = f"{without_password(self.url)} {self.path}" if self.is_remote else self.folder
        return bytes_hash(f"{where} {self.ref}".encode("utf-8", "replace"))

    def __str__(self) -> str:
        within = ", ".join(filter(None, (self.ref, self.path))) if self.is_git else ""
        return one_line((without_password(self.url) if self.is_git else self.folder) + (within and f" ({within})"))


class BaseFile(NamedTuple):
    text: str
    """The whole file, with its header."""
    changed: float = 0
    author: str | None = None
    earlier: tuple[str, ...] = ()
    """For a digest whose header may not belong to its body, its committed versions, newest first."""


class BaseCopy(NamedTuple):
    """What this machine last read of a base."""

    settings: str | None = None
    """The text of its wikimem.yaml. None if it has never been read."""
    files: Mapping[str, BaseFile] = MappingProxyType({})
    verified: str = ""
    """The text of its .verified.yaml."""
    commit: str = ""
    checked_at: float | None = None
    error: tuple[str, str] | None = None
    """The problem and fix of the last attempt to read it, if that failed."""
    pinned: str | None = None
    """The tag or commit that its `ref` names, as in `Page.pinned`."""


def is_remote(url: str) -> bool:
    return bool(re.match(_REMOTE, url))


def locate(base: BaseSpec, heir: Place) -> Place:
    """Return the place of a base, as the workspace at `heir` names it."""
    if is_remote(base.url):
        return Place(*base)
    if (within := _within_repository(posixpath.join(base.url, base.path), heir)) is not None:
        return Place(heir.url, base.ref or heir.ref, within)
    path = _on_this_machine(base.url, heir)
    is_bare = all(os.path.exists(os.path.join(path, name)) for name in ("HEAD", "objects", "refs"))
    if os.path.isdir(path):
        is_git = base.ref or is_bare or (base.url.startswith(_FILE) and os.path.exists(os.path.join(path, ".git")))
    else:  # It is away, as on a share that is not mounted, and must keep its identity.
        is_git = base.ref or base.url.startswith(_FILE) or path.endswith(".git")
    return Place(_FILE + path if is_git else path, base.ref, base.path)


def as_seen_by_heirs(source: SourceSpec, base: Place) -> SourceSpec:
    """Return a base's source with an address that means the same from any other folder."""
    if source.kind not in ("folder", "git") or (source.kind == "git" and is_remote(source.url)):
        return source
    within = _within_repository(source.url, base)
    if within is not None and source.kind == "folder":
        return source._replace(kind="git", url=base.url, ref=base.ref, folder=within)
    return source._replace(url=base.url if within == "" else _on_this_machine(source.url, base))


def _within_repository(url: str, place: Place) -> str | None:
    """Return the path from the top of the repository at `place`, if `url` is a relative path that stays in it."""
    if not place.is_git or re.match(r"[/\\~]|[a-zA-Z]+:", url):
        return None
    path = posixpath.normpath(posixpath.join(place.path, url.replace("\\", "/")))
    return None if path.split("/")[0] == ".." else "" if path == "." else path


def _on_this_machine(url: str, place: Place) -> str:
    if place.is_remote:
        raise InputError(
            f"it comes over the network, so it may not name {one_line(url)}, a path on this machine.",
            fix="In the base, use a URL, or a folder of its own repository.",
        )
    if url.startswith(_FILE):
        url = path_of_file_url(url)
    return os.path.realpath(os.path.join(place.folder, os.path.expanduser(url.replace("\0", "\ufffd"))))
