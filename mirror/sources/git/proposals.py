"""Edits that wait on a branch for review: putting them there, and finding out what became of them."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import count

from ...pages import Outcome, Proposed, Unpushable
from ..base import DEFAULT_BRANCH, Deadline, PageChanged
from .repository import Repository, Tip


def propose(
    repository: Repository,
    files: Mapping[str, bytes],
    expected: Mapping[str, str | None],
    summary: str,
    deadline: Deadline,
    *,
    branch: str,
    earlier: Proposed | None,
) -> Proposed:
    """Commit `files` to a branch, as `Branchable.propose` describes. `expected` has their blobs on the wiki."""

    def push(name: str, blobs: Mapping[str, str | None], *, only_new: bool = False) -> Proposed:
        commit = repository.commit_and_push(files, summary, deadline, expected=blobs, branch=name, only_new=only_new)
        there = None if commit else repository.tip(deadline, f"refs/heads/{name}")
        if commit := commit or (there and there.commit):
            return Proposed(name, commit)
        raise PageChanged("the wiki has this text already.", fix="Merge that: wikimem pull")

    tip, numbered = repository.fetch(deadline), branch == DEFAULT_BRANCH
    is_update = earlier and (numbered or earlier.branch == branch)
    if tip and earlier and is_update and outcome(repository, earlier, tip, deadline) == "open":
        ours = {path: new for path, (_, new) in _changes(repository, earlier.commit, deadline).items() if path in files}
        with suppress(PageChanged):  # Somebody else has changed the page on that branch since.
            return push(earlier.branch, {**expected, **ours})
    for number in count(1):
        name = branch if number == 1 else f"{branch}-{number}"
        if numbered and name in repository.branches:
            continue
        try:
            return push(name, expected, only_new=numbered)
        except PageChanged:
            if name not in repository.branches:
                raise
            if not numbered:
                break
    raise Unpushable(
        f"the branch {branch} already holds another version of the page.",
        fix="Choose a new branch, or give --branch no name.",
    )


def outcome(repository: Repository, proposed: Proposed, tip: Tip, deadline: Deadline) -> Outcome:
    """Return what became of a proposal. `tip` is the wiki's own branch, fetched just now."""
    if repository.is_ancestor(proposed.commit, tip.commit, deadline):
        return "merged"
    exists = proposed.branch in repository.branches
    there = repository.tip(deadline, f"refs/heads/{proposed.branch}") if exists else None
    if not (
        there and repository.fetch(deadline, there) and repository.is_ancestor(proposed.commit, there.commit, deadline)
    ):
        return "closed"
    naming = ["rev-list", "-1", "-F", f"--grep=commit {proposed.commit}", tip.commit, f"^{proposed.commit}"]
    is_squashed = repository.ask(naming, deadline) or _has_arrived(repository, proposed.commit, there, tip, deadline)
    return "merged" if is_squashed else "open"


def _has_arrived(repository: Repository, commit: str, branch: Tip, wiki: Tip, deadline: Deadline) -> bool:
    """Return whether the wiki has every change that the branch now makes to the files of `commit`."""
    on_branch, on_wiki = (repository.blobs(tip.commit, deadline) for tip in (branch, wiki))
    versions = [
        [old, *(blobs[path].id if path in blobs else None for blobs in (on_branch, on_wiki))]
        for path, (old, _) in _changes(repository, commit, deadline).items()
    ]
    data = repository.read([blob for blobs in versions for blob in blobs if blob], deadline)
    rows = [[set(data.get(blob or "", b"").splitlines()) for blob in blobs] for blobs in versions]
    changes = [(new - old, old - new, now) for old, new, now in rows if old != new]
    return bool(changes) and all(added <= now and not removed & now for added, removed, now in changes)


def _changes(repository: Repository, commit: str, deadline: Deadline) -> dict[str, tuple[str | None, str]]:
    """Return, by path, the old and the new blob of each file that `commit` wrote."""
    before, after = (repository.blobs(name, deadline) for name in (f"{commit}^", commit))
    changed = {path: blob.id for path, blob in after.items() if before.get(path) != blob}
    return {path: (before[path].id if path in before else None, new) for path, new in changed.items()}
