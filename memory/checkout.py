"""What the user's own git repository knows about the workspace. This only ever reads."""

import os
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from subprocess import CompletedProcess

_COMMITS_SEARCHED = 200
_COMMITS_FOLLOWED = 50


class Commit(NamedTuple):
    """A commit that changed a file."""

    data: bytes
    parents: tuple[bytes, ...]
    """The ids of the nearest earlier commits that changed it, one for each side of a merge."""


class Checkout(NamedTuple):
    top: Path
    git_dir: Path

    @staticmethod
    def around(folder: Path) -> "Checkout | None":
        for top in (folder, *folder.parents):
            dot_git = top / ".git"
            try:
                if dot_git.is_dir():
                    return Checkout(top, dot_git)
                if dot_git.is_file():
                    return Checkout(top, top / os.fsdecode(dot_git.read_bytes()).removeprefix("gitdir:").strip())
            except (OSError, ValueError):
                return None
        return None

    def main_top(self) -> Path | None:
        """The main checkout, if this is a linked worktree."""
        common = self.common_dir()
        return None if common == self.git_dir else common.parent

    def common_dir(self) -> Path:
        """Return the git folder that all worktrees share."""
        try:
            return (self.git_dir / os.fsdecode((self.git_dir / "commondir").read_bytes()).strip()).resolve()
        except (OSError, ValueError):
            return self.git_dir

    def tracks(self, path: Path) -> bool:
        """Return whether git tracks `path`. Starting git is slow, so its index is searched for the name first."""
        try:
            index = (self.git_dir / "index").read_bytes()
        except OSError:
            return False
        is_split = any(name.startswith("sharedindex.") for name in os.listdir(self.git_dir))
        spelled_out = index[4:8] in (b"\0\0\0\2", b"\0\0\0\3") and not is_split
        if spelled_out and os.fsencode(path.name) not in index.lower():
            return False
        return bool(self.git("ls-files", "--", f":(icase,literal){path.relative_to(self.top).as_posix()}"))

    def committed(self, path: Path, *, any_branch: bool) -> list[bytes]:
        """The file as it was committed, newest first."""
        options = ("--raw", "--no-abbrev", "--no-renames", "--full-history", "-m", "--root", "--format=")
        start = "--all" if any_branch else "HEAD"
        log = self.git("log", *options, f"-n{_COMMITS_SEARCHED}", start, "--", self.pathspec(path))
        return self._blobs([line.split()[3] for line in log.splitlines() if line.startswith(b":")])

    def lineage(self, path: Path) -> tuple[list[bytes], dict[bytes, Commit]]:
        """Return the commits that the file comes from, by id, and the ids of the latest: two during a merge."""
        options = ("--raw", "-c", "--no-abbrev", "--no-renames", "--root", "--parents", "--topo-order")
        tips: list[bytes] = []
        found: dict[bytes, tuple[bytes, tuple[bytes, ...]]] = {}
        for start in ("HEAD", "MERGE_HEAD") if (self.git_dir / "MERGE_HEAD").exists() else ("HEAD",):
            log = self.git(
                "log", *options, "--format=%x01%H %P", f"-n{_COMMITS_FOLLOWED}", start, "--", self.pathspec(path)
            )
            for number, entry in enumerate(log.split(b"\1")[1:]):
                ids, _, change = entry.partition(b"\n")
                (name, *parents), fields = ids.split(), change.partition(b"\t")[0].split()
                tips += [] if number else [name]
                if fields:
                    found[name] = fields[-2], tuple(parents)
        contents = self.blobs([blob for blob, _ in found.values()])
        return tips, {name: Commit(data or b"", found[name][1]) for name, data in zip(found, contents, strict=False)}

    def has_deleted(self, path: Path) -> bool:
        """Return whether git once had the file and has it no more, in a commit or after `git rm`."""
        spec = self.pathspec(path)
        return bool(self.git("log", "-n1", "--format=%H", "--", spec)) and not self.git("ls-files", "--", spec)

    def sides(self, path: Path) -> dict[int, bytes]:
        """During a conflict in git: the ancestor (1), ours (2) and theirs (3)."""
        rows = [row.split() for row in self.git("ls-files", "--unmerged", "--", self.pathspec(path)).splitlines()]
        return {int(row[2]): blob for row in rows for blob in self._blobs([row[1]])}

    def commit_times(self, paths: Sequence[Path]) -> dict[Path, float]:
        """When each file was last committed, leaving out those that have changed since."""
        specs = [self.pathspec(path) for path in paths]
        if len(specs) > 100:  # A command line has its limit.
            specs = [self.pathspec(Path(os.path.commonpath(paths)))]
        changed = set(self.git("diff", "--name-only", "-z", "--no-ext-diff", "HEAD", "--", *specs).split(b"\0"))
        log = self.git("log", "--name-only", "-z", "--no-renames", "--format=%x01%ct", "--", *specs)
        times: dict[Path, float] = {}
        for commit in log.split(b"\1")[1:]:
            at, *names = (word.strip(b"\n") for word in commit.split(b"\0"))
            for name in names:
                if name and name not in changed and at.isdigit():
                    times.setdefault(self.top / os.fsdecode(name), float(at))
        return times

    def git(self, *arguments: str, feed: bytes = b"", timeout: float | None = 3) -> bytes:
        """git's output, or nothing if it fails or is too slow."""
        from subprocess import TimeoutExpired

        try:
            done = self.run(*arguments, feed=feed, timeout=timeout)
        except (OSError, TimeoutExpired):
            return b""
        return b"" if done.returncode else done.stdout

    def run(self, *arguments: str, feed: bytes = b"", timeout: float | None) -> "CompletedProcess[bytes]":
        """Run git. Raises OSError if it cannot be started, and TimeoutExpired."""
        import subprocess

        quiet = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0"}
        # Inside a git hook these are relative to another folder.
        inherited = {key: value for key, value in os.environ.items() if key not in ("GIT_DIR", "GIT_WORK_TREE")}
        command = ["git", "-c", "log.showSignature=false", "-c", "log.follow=false", *arguments]
        return subprocess.run(
            command, cwd=self.top, input=feed, env=inherited | quiet, capture_output=True, timeout=timeout
        )

    def pathspec(self, path: Path) -> str:
        """Return the argument by which git takes `path` as it is, and not as a pattern."""
        return f":(literal){path.relative_to(self.top).as_posix()}"

    def prefix(self, folder: Path) -> str:
        """Return the folder's path from the top with a closing slash, or "" for the top itself."""
        return "".join(f"{part}/" for part in folder.relative_to(self.top).parts)

    def _blobs(self, ids: Sequence[bytes]) -> list[bytes]:
        wanted = [name for name, _ in groupby(ids) if name.strip(b"0")]
        return [blob for blob in self.blobs(wanted) if blob is not None]

    def blobs(self, ids: Sequence[bytes]) -> Iterator[bytes | None]:
        """Yield each object's content, or None for one that is missing. Yields nothing if git fails."""
        return batch_contents(self.git("cat-file", "--batch", feed=b"\n".join(ids) + b"\n") if ids else b"")


def batch_contents(stream: bytes) -> Iterator[bytes | None]:
    """Yield each object in the output of `git cat-file --batch`, or None for one that is missing."""
    start = 0
    while start < len(stream):
        end = stream.index(b"\n", start)
        size, start = stream[start:end].rpartition(b" ")[2], end + 1
        if size.isdigit():
            yield stream[start : start + int(size)]
            start += int(size) + 1
        else:
            yield None
