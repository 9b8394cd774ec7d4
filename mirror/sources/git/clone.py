"""A throwaway checkout of a repository."""

from pathlib import Path

from ..base import Deadline
from .access import Access
from .remote import checked_url
from .run import GitCommand


def clone_tip(url: str, folder: Path, deadline: Deadline) -> Path:
    """Check the default branch out in `folder`, without history. A symlink becomes a plain file."""
    url = checked_url(url, Path.cwd())
    words = ["clone", "--quiet", "--depth=1", "--template=", "--config=core.symlinks=false", "--", url, str(folder)]
    access = Access(url, Path.cwd())
    result = access.run(GitCommand(words, None, folder.parent, env={"GIT_LFS_SKIP_SMUDGE": "1"}), deadline)
    if result.code:
        raise access.failure(result.err, deadline)
    return folder
