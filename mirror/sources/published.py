"""The branch that `wikimem publish` writes. It is read into a cache of its own, so a shallow clone does as well."""

import posixpath
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...config.errors import InputError
from ...config.text import bytes_hash, decode, one_line
from ...memory.checkout import Checkout
from ...memory.header import Document, parse
from ..workspace import Workspace
from .base import Deadline
from .git.remote import checked_url, public
from .git.repository import Blob, Repository

_ACCESS = r"^(http\.|credential\.|core\.sshcommand$)"
"""The settings of a checkout by which it reaches its origin. A CI job's token is one of them."""


class Publisher(NamedTuple):
    url: str
    branch: str
    folder: str = ""
    """The workspace's folder in its repository, and so on the branch."""
    access: Mapping[str, str] = {}

    def __str__(self) -> str:
        return one_line(f"the branch {self.branch} of {public(self.url)}")

    def path(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.folder, name))

    def repository(self, workspace: Workspace, *, interactive: bool = False) -> Repository:
        cache = workspace.state / "published" / bytes_hash(public(self.url).encode("utf-8", "replace"))
        return Repository(
            self.url, cache, root=workspace.root, ref=self.branch, interactive=interactive, settings=self.access
        )


def publisher_in(root: Path, branch: str, *, pushing: bool = False) -> Publisher | None:
    """Return where the workspace at `root` publishes, or None if it is in no checkout that has an origin."""
    checkout = Checkout.around(root)
    url = checkout.git("remote", "get-url", *["--push"] * pushing, "origin") if checkout else b""
    if not (checkout and url):
        return None
    rows = checkout.git("config", "--local", "--includes", "-z", "--get-regexp", _ACCESS).decode(errors="replace")
    access = {key: value for key, _, value in (row.partition("\n") for row in rows.split("\0") if row)}
    address = checked_url(url.decode(errors="replace").strip(), checkout.top)
    return Publisher(address, branch, "/".join(root.relative_to(checkout.top).parts), access)


class Branch:
    """The tip of a publisher's branch. It is empty while the branch does not exist."""

    def __init__(self, publisher: Publisher, repository: Repository, deadline: Deadline) -> None:
        self._publisher, self._repository, self._deadline = publisher, repository, deadline
        self.tip = repository.fetch(deadline)
        self.blobs: dict[str, Blob] = repository.blobs(self.tip.commit, deadline) if self.tip else {}

    def blob_id(self, name: str) -> str | None:
        blob = self.blobs.get(self._publisher.path(name))
        return blob.id if blob else None

    def read(self, *names: str) -> dict[str, bytes]:
        """Return those of the workspace's files that the branch has."""
        ids = {name: blob for name in names if (blob := self.blob_id(name))}
        found = self._repository.read(ids.values(), self._deadline)
        return {name: found[blob] for name, blob in ids.items() if blob in found}

    def documents(self, *names: str) -> dict[str, Document]:
        documents: dict[str, Document] = {}
        for name, data in self.read(*names).items():
            with suppress(InputError):
                documents[name] = parse(decode(data))
        return documents
