"""What commits say about pages: who changed them last, how often, and where they moved."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from ....config.text import one_line
from ..base import Deadline
from ..tree.names import is_page
from ..tree.source import time_of
from .repository import Repository

# With -c, a merge lists only the files that it changed against every parent.
_LOG = ("log", "-z", "--raw", "-c", "--root", "--no-abbrev", "--no-renames", "--format=%x01%H %at %an")
FEW_PAGES = 16
"""With more pages than this, git lists every change faster than it filters by path."""
_MOST_PATH_BYTES = 8000
_MOST_COUNTED = 5000
_MOST_COMPARED = 1000


class Commit(NamedTuple):
    id: str
    time: datetime | None
    author: str | None


class PathChange(NamedTuple):
    commit: Commit
    path: str
    before: str | None
    after: str | None
    """Blob ids; None for no file."""


def _changes(fields: Iterator[bytes]) -> Iterator[PathChange]:
    commit = Commit("", None, None)
    for field in fields:
        row = field.decode("utf-8", "replace").lstrip("\n")
        if row.startswith("\x01"):
            name, seconds, author = row[1:].split(" ", 2)
            commit = Commit(name, time_of(seconds), one_line(author) or None)
        elif row.startswith(":"):
            ids = [word if word.strip("0") else None for word in row.split() if len(word) >= 40]
            yield PathChange(commit, next(fields, b"").decode("utf-8", "surrogateescape"), ids[0], ids[-1])


def _limited_to(paths: Sequence[str]) -> list[str]:
    """Return the `git log` arguments that filter by `paths`, if they fit. --full-history keeps the order."""
    fits = sum(len(path) + 1 for path in paths) < _MOST_PATH_BYTES
    return ["--full-history", "--", *paths] if fits else ["--"]


def last_commits(
    repository: Repository, span: Sequence[str], pages: Mapping[str, Mapping[str, str | None]], deadline: Deadline
) -> dict[str, Commit]:
    """For each page, the newest commit of `span` that gave one of its files (path: blob) its present content."""
    users: dict[tuple[str, str | None], list[str]] = defaultdict(list)
    for page, files in pages.items():
        for file in files.items():
            users[file].append(page)

    def read(fields: Iterator[bytes]) -> dict[str, Commit]:
        found: dict[str, Commit] = {}
        for change in _changes(fields):
            for page in users.get((change.path, change.after), ()):
                found.setdefault(page, change.commit)
            if len(found) == len(pages):
                break
        return found

    words = [*_LOG, *span, *(_limited_to(sorted({path for path, _ in users})) if len(pages) <= FEW_PAGES else ["--"])]
    return repository.scan(words, read, deadline) if pages else {}


def last_arrival(
    repository: Repository, tip: str, paths: Iterable[str], deadline: Deadline
) -> tuple[datetime | None, str | None]:
    """Return when the files last changed on the branch itself, as by a merge, and the branch's commit before that."""
    words = ["log", "--first-parent", "-1", "--format=%ct %P", tip, "--", *paths]
    seconds, *parents = repository.ask(words, deadline).decode().split() or [""]
    return time_of(seconds), next(iter(parents), None)


def present_since(
    repository: Repository, tip: str, blob_id: Callable[[str], str | None], deadline: Deadline
) -> dict[str, tuple[int, Commit]]:
    """`last_commits` for every file in one pass. Of two files, the one with the lower number changed later."""

    def read(fields: Iterator[bytes]) -> dict[str, tuple[int, Commit]]:
        found: dict[str, tuple[int, Commit]] = {}
        for number, change in enumerate(_changes(fields)):
            if change.after == blob_id(change.path):
                found.setdefault(change.path, (number, change.commit))
        return found

    return repository.scan([*_LOG, tip, "--"], read, deadline)


def edit_counts(repository: Repository, tip: str, deadline: Deadline) -> Counter[str]:
    words = [*_LOG, "--no-merges", f"--max-count={_MOST_COUNTED}", tip, "--"]
    return repository.scan(words, lambda fields: Counter(change.path for change in _changes(fields)), deadline)


def removals(repository: Repository, tip: str, deadline: Deadline) -> dict[str, PathChange]:
    """The latest removal of every path that was ever removed, newest first."""

    def read(fields: Iterator[bytes]) -> dict[str, PathChange]:
        found: dict[str, PathChange] = {}
        for change in _changes(fields):
            if change.after is None:
                found.setdefault(change.path, change)
        return found

    return repository.scan([*_LOG, "--diff-filter=D", tip, "--"], read, deadline)


def successors(repository: Repository, removal: PathChange, deadline: Deadline) -> list[str]:
    """The new pages that a removed one became in the same commit: one, unless git cannot tell."""
    commit = removal.commit.id
    everything = repository.scan([*_LOG, "-1", commit, "--"], lambda fields: list(_changes(fields)), deadline)
    added = [change for change in everything if change.before is None and change.after and is_page(change.path)]
    if same := [change.path for change in added if change.after == removal.before]:
        return [path for path in same if posixpath.basename(path) == posixpath.basename(removal.path)] or same
    rivals = [change for change in everything if change.after is None and is_page(change.path)]
    compared = [*rivals, *added]
    if len(compared) > _MOST_COMPARED:
        compared = [c for c in compared if posixpath.basename(c.path) == posixpath.basename(removal.path)]
    if not added or not compared:
        return []
    paths = [change.path for change in compared]
    if sum(map(len, paths)) > 3 * _MOST_PATH_BYTES:  # More than a command line holds everywhere.
        paths = [path for path in paths if posixpath.basename(path) == posixpath.basename(removal.path)]
    repository.read((change.before or change.after or "" for change in compared), deadline, limit=0)
    words = ["diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", f"{commit}^", commit, "--", *paths]
    row = repository.ask(words, deadline).decode("utf-8", "surrogateescape").split("\0")
    return [new for old, new in zip(row[1::3], row[2::3], strict=False) if old == removal.path]
