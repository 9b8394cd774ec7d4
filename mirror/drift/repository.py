"""What a repository has now, what it has lost, and where a lost thing went."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from posixpath import basename, dirname

from ...config.errors import UsageError
from . import history, scripts
from .git import Git, OutOfTime
from .history import Removal

_MOST_RENAMES = 8
_MOST_HASHED = 500


class Paths:
    """Files and the folders above them, to be found by any ending of their path."""

    def __init__(self, files: Iterable[str]) -> None:
        self.first_file: dict[str, str] = {}
        """For a file itself, and for a folder the first file that was given in it."""
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for file in files:
            path = file
            while path and path not in self.first_file:
                self.first_file[path] = file
                folder, _, name = path.rpartition("/")
                self._by_name[name].append(path)
                path = folder

    def __contains__(self, path: str) -> bool:
        return path in self.first_file

    def is_file(self, path: str) -> bool:
        return self.first_file.get(path) == path

    def ending_in(self, name: str) -> list[str]:
        if "*" in name:
            return [path for path in self.first_file if fnmatchcase(f"/{path}", f"*/{name}")]
        return [path for path in self._by_name.get(basename(name), ()) if f"/{path}".endswith(f"/{name}")]


class Repository:
    """The working tree counts as the present. Everything is read on first use."""

    def __init__(
        self, git: Git, cache: Path | None = None, *, save: bool = False, limits: Sequence[str] = (), base: str = ""
    ) -> None:
        """`limits` are options of `git rev-list` that shorten the history. `base` is also compared with HEAD."""
        self.git, self.top = git, git.checkout.top
        self._cache, self._save, self._limits, self._base = cache, save, limits, base
        self._renamed: dict[str, dict[str, str]] = {}
        self._callable: dict[str, set[str]] = {}
        self.consulted: set[str] = set()
        """The files that were asked for a script."""
        self.is_complete = True
        """False once a part of the history was left unread for lack of time."""

    @cached_property
    def head(self) -> str:
        """Empty before the first commit."""
        return "".join(self.git.words("rev-parse", "-q", "--verify", "HEAD", may_fail=True))

    @cached_property
    def is_shallow(self) -> bool:
        return self.git.words("rev-parse", "--is-shallow-repository") == ["true"]

    @cached_property
    def files(self) -> list[str]:
        """Tracked and untracked files, without ignored and deleted ones."""
        listed = self.git.words("ls-files", "-z", "-t", "--cached", "--deleted", "--others", "--exclude-standard")
        deleted = {row[2:] for row in listed if row[0] == "R"}
        return list(dict.fromkeys(row[2:].rstrip("/") for row in listed if row[2:] not in deleted))

    @cached_property
    def present(self) -> Paths:
        return Paths(self.files)

    @cached_property
    def _committed(self) -> dict[str, str]:
        """The id of each file in HEAD."""
        rows = self.git.words("ls-tree", "-r", "-z", "HEAD") if self.head else []
        return {path: entry.split()[2] for entry, _, path in (row.partition("\t") for row in rows)}

    @cached_property
    def manifests(self) -> dict[str, bytes | None]:
        """The contents of the files that define scripts."""
        return {path: self._read(path) for path in filter(scripts.runner_of, self.files)}

    def _read(self, path: str) -> bytes | None:
        """Return None for a file that cannot be read, as outside a sparse checkout."""
        with suppress(OSError):
            return (self.top / path).read_bytes() if (self.top / path).is_file() else None
        return None

    def has_script(self, runner: str, name: str) -> bool:
        """Return whether any manifest of that runner may define it. A text seldom says in which folder it is run."""
        if runner not in self._callable:
            self._callable[runner] = set(self._names_for(runner))
        names = self._callable[runner]
        return name in names or any(fnmatchcase(name, pattern) for pattern in names if "*" in pattern)

    def _names_for(self, runner: str) -> Iterator[str]:
        """Yield patterns. A manifest that is unreadable, or includes what is not here, may define any name."""
        waiting = [path for path in self.manifests if scripts.runner_of(path) == runner]
        for path in waiting:
            self.consulted.add(path)
            data = self._read(path)
            yield from {"*"} if data is None else scripts.answers_to(path, data, runner)
            for pattern in scripts.included(runner, data or b""):
                places = self.present.ending_in(pattern) if pattern.strip("*/") else []
                yield from () if places else ["*"]
                waiting += [place for place in places if self.present.is_file(place) and place not in waiting]
                for folder in places if runner == "mise" else ():
                    for file in (file for file in self.files if file.startswith(f"{folder}/")):
                        self.consulted.add(file)
                        yield scripts.file_task(file.removeprefix(f"{folder}/"))
                        yield from scripts.file_task_aliases(self._read(file) or b"")

    @cached_property
    def _removals(self) -> list[Removal]:
        """Newest first."""
        if not self.head:
            return []
        wanted = history.commits(self.git, *self._limits)
        past, self.is_complete = history.removals(self.git, wanted, self._cache, save=self._save)
        # A shallow clone of a pull request has the two ends, but not the commits between them.
        since_base = list(history.removed_by(self.git, [f"{self.head} {self._base}"])) if self._base else []
        return [*self._uncommitted(), *past, *since_base]

    def _uncommitted(self) -> Iterator[Removal]:
        yield from (Removal("", path) for path in self._committed if path not in self.present)
        manifests = {path: blob for path, blob in self._committed.items() if scripts.runner_of(path)}
        contents = self.git.blobs(manifests.values())
        for path, blob in manifests.items():
            old, new = contents.get(blob), self.manifests.get(path, b"")
            if old and new is not None and old != new:
                yield from history.removed_scripts("", path, scripts.defined(path, old), scripts.defined(path, new))

    @cached_property
    def _deletions(self) -> dict[str, Removal]:
        found: dict[str, Removal] = {}
        for removal in self._removals:
            if not removal.script:
                found.setdefault(removal.path, removal)
        return found

    @cached_property
    def deleted(self) -> Paths:
        return Paths(self._deletions)

    def deletion(self, path: str) -> Removal:
        """Return the latest removal of a file, or of any file in a folder."""
        return self._deletions[self.deleted.first_file[path]]

    def script_removal(self, runner: str, name: str) -> Removal | None:
        found = (one for one in self._removals if one.script == name and scripts.runner_of(one.path) == runner)
        return next(found, None)

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Return those that git would ignore, as a file or as a folder."""
        feed = "".join(f"./{path}\0./{path}/\0" for path in paths)
        found = self.git.words("check-ignore", "-z", "--stdin", "--no-index", feed=feed, may_fail=True) if feed else []
        return {path[2:].rstrip("/") for path in found}

    def is_opaque(self, path: str) -> bool:
        """Return whether the path lies in a submodule or behind a symlink, where git lists no files."""
        while path := dirname(path):
            if self.present.is_file(path):
                return True
        return False

    def successor(self, path: str) -> str | None:
        """Return the present path that a deleted file or folder was renamed to, through any number of renames."""
        for _ in range(_MOST_RENAMES):
            if path not in self.deleted:
                return None
            commit = self.deletion(path).commit
            renamed = self._renames(commit)
            inside = [old for old, one in self._deletions.items() if one.commit == commit and _is_in(old, path)]
            moves = ((renamed[old], old[len(path) :]) for old in inside if old in renamed)
            votes = Counter(new.removesuffix(rest) for new, rest in moves if new.endswith(rest))
            if not votes or votes.most_common(1)[0][1] * 2 <= len(inside):
                return None
            path = votes.most_common(1)[0][0]
            if path in self.present:
                return path
        return None

    def _renames(self, commit: str) -> dict[str, str]:
        if commit not in self._renamed:
            between = (f"{commit}^", commit) if commit else ("HEAD",)
            options = ("-z", "-M", "--name-status", "--diff-filter=R", "--no-ext-diff", "--no-relative")
            self._renamed[commit] = {}
            try:
                words = self.git.words("diff", *options, *between, "--", may_fail=True)
                moved = {} if commit else self._moved_without_git()
                self._renamed[commit] = moved | dict(zip(words[1::3], words[2::3], strict=True))
            except OutOfTime:
                self.is_complete = False
        return self._renamed[commit]

    def _moved_without_git(self) -> dict[str, str]:
        """Pair deleted files with untracked ones that have their content, or else their name."""
        added = [path for path in self.files if path not in self._committed and path.isprintable()]
        added = [path for path in added[:_MOST_HASHED] if os.path.isfile(self.top / path)]
        blobs = self.git.words("hash-object", "--stdin-paths", feed="".join(f"{p}\n" for p in added), may_fail=True)
        heirs: dict[str, list[str]] = defaultdict(list)
        for path, blob in zip(added, blobs, strict=False):
            heirs[blob].append(path)
            heirs[basename(path)].append(path)
        gone = ((path, blob) for path, blob in self._committed.items() if path not in self.present)
        return {path: found[0] for path, blob in gone if len(found := heirs[blob] or heirs[basename(path)]) == 1}


def _is_in(path: str, folder: str) -> bool:
    return path == folder or path.startswith(f"{folder}/")


def base_of(git: Git, revision: str) -> str:
    """Return the commit at which HEAD left `revision`, or `revision` itself if the clone does not show that."""
    found = git.words("rev-parse", "-q", "--verify", "--end-of-options", f"{revision}^{{commit}}", may_fail=True)
    if len(found) != 1 or not found[0].isalnum():
        raise UsageError(
            f"This clone has no commit {revision!r}.",
            fix="Name a branch, tag or commit. In a shallow clone, fetch it first: git fetch --unshallow",
        )
    return [*git.words("merge-base", found[0], "HEAD", may_fail=True), *found][0]
