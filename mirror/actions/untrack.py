"""Take an existing workspace's mirrors out of git, and keep in git what people have added to them."""

from typing import NamedTuple

from ...config.errors import WikimemError, command
from ...config.text import one_line, text_hash
from ...memory.verifications import Verification
from ..plan.owners import TYPED
from ..sync.apply import record_version
from ..sync.snapshot import Snapshot
from ..workspace import Workspace
from .owners import set_owner
from .transaction import transaction
from .vouch import commit_verification


class Untracked(NamedTuple):
    names: tuple[str, ...]
    """The files that git tracked until now."""
    edited: tuple[str, ...]
    """Those with local edits, which teammates no longer get through git."""


def is_unshared(workspace: Workspace, digest: str) -> bool:
    """Return whether git ignores this digest, so that it exists only on this machine."""
    is_ignored = workspace.is_untracked and not (workspace.settings.publish or workspace.file(digest).inherited)
    return bool(is_ignored and workspace.checkout and not workspace.checkout.tracks(workspace.path(digest)))


def untrack(workspace: Workspace) -> Untracked:
    """Ignore the mirrors and pointers, and remove them from git's index. No memory file is changed or deleted."""
    snapshot = Snapshot(workspace)
    specs = [spec for spec in workspace.files().values() if spec.mode in ("mirror", "pointer") and not spec.inherited]
    states = [snapshot.case(spec) for spec in specs]
    for state in states:
        if state.found.error:
            raise state.found.error
        if state.found.sides:
            raise WikimemError(f"git left conflict markers in {state.spec.name}.", fix=command("pull", state.spec.name))
    for state in states:  # A header will no longer reach anybody.
        if state.owner.origin == TYPED and state.owner.name:
            workspace = set_owner(workspace, [state.spec.name], state.owner.name)
    checkout = workspace.checkout
    tracked = [state for state in states if checkout and checkout.tracks(state.found.path)]
    with transaction(workspace) as snapshot:
        for state in (snapshot.case(workspace.file(spec.name)) for spec in specs):
            record_version(snapshot, state)  # Checking out an older branch overwrites an ignored file.
            if at := state.document.verified_at:
                entry = Verification(text_hash(state.document.body), state.document.header.verified_by or "", at)
                commit_verification(workspace, state.spec.name, entry)
        workspace.keep_ignored(start=True)
        if checkout and tracked:
            paths = [checkout.pathspec(state.found.path) for state in tracked]
            if (done := checkout.run("rm", "--cached", "--quiet", "--", *paths, timeout=60)).returncode:
                raise WikimemError(
                    f"git still tracks the mirrors: {one_line(done.stderr.decode(errors='replace'))}",
                    fix=f"Commit or unstage them, then: {command('init', '--untracked')}",
                )
    edited = tuple(state.spec.name for state in tracked if state.plan.edited)
    return Untracked(tuple(state.spec.name for state in tracked), edited)
