"""A throwaway checkout of a repository."""

from pathlib import Path

from ..base import Deadline
from .remote import checked_url, failure
from .run import GitCommand, run


def clone_tip(url: str, folder: Path, deadline: Deadline) -> Path:
    """Check the default branch out in `folder`, without history. A symlink becomes a plain file."""
    url = checked_url(url, Path.cwd())
    words = ["clone", "--quiet", "--depth=1", "--template=", "--config=core.symlinks=false", "--", url, str(folder)]
    result = run(GitCommand(words, None, folder.parent, online=True, env={"GIT_LFS_SKIP_SMUDGE": "1"}), deadline)
    if result.code:
        raise failure(url, result.err)
    return folder
