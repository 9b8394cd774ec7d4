"""A person's consent to sharing. It is kept outside the project, since wikimem.yaml arrives with a clone."""

import json
from pathlib import Path
from typing import NamedTuple

from ...config import stored
from ...config.credentials import user_folder
from ...config.errors import UsageError
from ...config.settings import FILE_NAME
from ...config.text import bytes_hash
from ...memory.disk import write_whole
from ...mirror.sources.git.remote import checked_url, public
from ...mirror.workspace import Workspace


class Destination(NamedTuple):
    """All that a consent covers. A change to any of it needs a new one."""

    url: str
    """Without credentials; a path is absolute."""
    ref: str | None
    folder: str
    notes: str
    """The folder that is shared, from the workspace's root."""

    def __str__(self) -> str:
        return f"{self.folder}/ in {self.url}" + (f" (branch {self.ref})" if self.ref else "")

    @property
    def key(self) -> str:
        return bytes_hash(json.dumps(stored.DESTINATION.row(self)).encode())


def destination(workspace: Workspace) -> Destination:
    settings = workspace.settings
    if not settings.share:
        raise UsageError(
            "Sharing is not set up.", fix=f"Add a git source and a folder in it to {FILE_NAME}: share: team:notes"
        )
    source = settings.sources[settings.share.source]
    url = public(checked_url(source.url, workspace.root))
    return Destination(url, source.ref, settings.share.page, settings.notes or settings.memory)


def _record(to: Destination) -> Path:
    return user_folder() / "consents" / f"{to.key}.json"


def is_given(to: Destination) -> bool:
    return _record(to).is_file()


def give(to: Destination) -> None:
    user_folder().mkdir(parents=True, exist_ok=True, mode=0o700)
    write_whole(_record(to), json.dumps(stored.DESTINATION.dump(to), indent=2).encode(), mode=0o600)


def revoke(to: Destination) -> bool:
    had = is_given(to)
    _record(to).unlink(missing_ok=True)
    return had
