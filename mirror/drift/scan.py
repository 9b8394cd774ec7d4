"""One comparison of some texts with a repository: all that the commands, the check and the hooks need of it."""

import os
from collections.abc import Iterator
from posixpath import dirname

from ...config.errors import command
from ...memory.checkout import Checkout
from ...memory.header import Document
from ..references import LostReference
from ..report import Notice
from ..workspace import Workspace
from . import history
from .git import Git, OutOfTime
from .judge import SHORT_COMMIT, Judge, Text
from .repository import Repository, base_of

_SHALLOW = Notice(
    "This clone is shallow, so what the repository lost before its oldest commit cannot be known.",
    "git fetch --unshallow, or for actions/checkout set fetch-depth: 0",
)


class Scan:
    def __init__(
        self,
        checkout: Checkout,
        workspace: Workspace | None,
        seconds: float,
        *,
        save: bool = False,
        since: str | None = None,
        after: int | None = None,
    ) -> None:
        """`since` keeps what broke after that revision. `after` reads no commit made before that time."""
        git = Git(checkout, seconds)
        cache = workspace.state / "removals.json" if workspace and workspace.state.is_dir() else None
        is_first_commit = since == "HEAD" and not Repository(git).head  # As the pre-commit hook meets it.
        self._base = "" if since is None or is_first_commit else base_of(git, since)
        limits = [] if after is None else [f"--since=@{after} +0000"]
        self.repository = Repository(git, cache, save=save, limits=limits, base=self._base)
        self._judge = Judge(self.repository)
        self._recent: set[str | None] = {None}
        if self._base:
            commits = [self.repository.head, *history.commits(git, f"^{self._base}")]
            self._recent |= {commit[:SHORT_COMMIT] for commit in commits if commit != self._base}

    def text_of(self, workspace: Workspace, name: str, document: Document) -> Text:
        path = (workspace.memory / f"{name}.md").relative_to(self.repository.top).as_posix()
        return Text(path, document.body, document.body_line, self.home_of(workspace))

    def home_of(self, workspace: Workspace | None) -> str:
        return "/".join(workspace.root.relative_to(self.repository.top).parts) if workspace else ""

    def lost(self, text: Text) -> list[LostReference]:
        found = self._judge.lost(text)
        if not (self._base and found):
            return found
        # An old loss also counts if the text has only now come to name it. A new file may be old text that was moved.
        earlier = next(iter(self.repository.git.blobs([f"{self._base}:{text.path}"]).values()), None)
        return [
            one for one in found if one.commit in self._recent or (earlier and os.fsencode(one.text) not in earlier)
        ]

    def absent(self, text: Text) -> list[str]:
        return self._judge.absent(text)

    def notes(self, *, always: bool) -> Iterator[Notice]:
        """Yield what could not be known. Unless `always`, a shallow clone is named only if that made a difference."""
        if not self.repository.is_complete:
            yield Notice(OutOfTime().problem, command("drift"))
        if (always or self._judge.has_unknowns) and not self._base and self.repository.is_shallow:
            yield _SHALLOW

    def relied_on(self) -> tuple[list[str], list[str]]:
        """Return the paths whose existence, and the files and folders whose change, can alter the verdicts so far."""
        files = {".gitignore", *self.repository.consulted}
        files.update(dirname(path) for path in self._judge.lost_places)  # A successor may turn up there.
        return sorted(self._judge.relied_on), sorted(files)
