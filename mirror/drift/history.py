"""What each commit removed. A commit is read once and then cached, so a new commit or another branch costs little."""

import json
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from ...config.stored import REMOVAL, read_json
from ...memory.disk import write_whole
from . import scripts
from .git import Git, OutOfTime

MOST_COMMITS = 50_000
_FORMAT = 1
_AT_ONCE = 1000


class Removal(NamedTuple):
    commit: str
    """Empty for the working tree."""
    path: str
    script: str = ""
    """If set, only this script was removed from the file."""
    renamed_to: str = ""
    """The script that seems to have taken its place."""


_Known: TypeAlias = dict[str, list[Removal]]


def commits(git: Git, *limits: str) -> list[str]:
    """Return the commits of HEAD, newest first. Merges are left out, as are commits whose parent the clone lacks."""
    return git.words("rev-list", "--min-parents=1", "--max-parents=1", f"-n{MOST_COMMITS}", "HEAD", *limits, "--")


def removals(git: Git, wanted: Sequence[str], cache: Path | None, *, save: bool) -> tuple[list[Removal], bool]:
    """Return what these commits removed, in their order, and whether there was time to read them all."""
    known = (cache and read_json(cache, _load)) or _Known()
    unread = [commit for commit in wanted if commit not in known]
    stop = git.end - (git.end - time.monotonic()) / 4  # The rest of the time is for judging what was read.
    reader = Git(git.checkout, stop - time.monotonic())
    with suppress(OutOfTime):
        for start in range(0, len(unread), _AT_ONCE):
            batch = unread[start : start + _AT_ONCE]
            found = list(removed_by(reader, batch))
            known |= {commit: [] for commit in batch}
            for removal in found:
                known[removal.commit].append(removal)
    if cache and save and unread:
        rows = {commit: [REMOVAL.row(one)[1:] for one in found] for commit, found in known.items()}
        with suppress(OSError):
            write_whole(cache, json.dumps({"format": _FORMAT, "commits": rows}, separators=(",", ":")).encode())
    return [one for commit in wanted for one in known.get(commit, ())], all(commit in known for commit in unread)


def _load(stored: Any) -> _Known | None:
    if stored["format"] != _FORMAT:
        return None
    return {
        commit: [REMOVAL.load_row(Removal, [commit, *map(str, row)]) for row in rows]
        for commit, rows in stored["commits"].items()
    }


def removed_by(git: Git, batch: Sequence[str]) -> Iterator[Removal]:
    """Yield what each commit removed. `COMMIT BASE` compares a commit with another base than its parent."""
    options = ("--stdin", "-r", "-z", "--raw", "--no-renames", "--diff-filter=DM")
    words = iter(git.words("diff-tree", *options, feed="".join(f"{line}\n" for line in batch)))
    manifests: list[tuple[str, str, str, str]] = []
    commit = ""
    for word in words:
        if not word.startswith(":"):
            commit = word
            continue
        path = next(words)
        if word.endswith("D"):
            yield Removal(commit, path)
        if scripts.runner_of(path):
            old, new = word.split()[2:4]
            manifests.append((commit, path, old, new if new.strip("0") else ""))
    versions = dict.fromkeys((path, blob) for _, path, *blobs in manifests for blob in blobs)
    contents = git.blobs(blob for _, blob in versions if blob) | {"": b""}
    read = {(path, blob): scripts.defined(path, contents[blob]) for path, blob in versions if blob in contents}
    for commit, path, old, new in manifests:
        yield from removed_scripts(commit, path, read.get((path, old)), read.get((path, new)))


def removed_scripts(
    commit: str, path: str, old: scripts.Scripts | None, new: scripts.Scripts | None
) -> Iterator[Removal]:
    if old is None or new is None:
        return
    added = [name for name in new if name not in old]
    for name in old:
        if name not in new:
            same = [other for other in added if old[name] and new[other] == old[name]]
            heirs = same or get_close_matches(name, added, 2, 0.75)
            yield Removal(commit, path, name, heirs[0] if len(heirs) == 1 else "")
