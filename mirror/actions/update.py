"""Save an agent's edit of a memory file without undoing anybody else's."""

from collections.abc import Callable

from ...config.errors import UsageError, WikimemError, command
from ...config.settings import FileSpec
from ...config.text import text_hash
from ...memory.secrets import new_secrets
from ..convert.clean import unseen
from ..plan.base import joined_hash
from ..plan.model import FileState
from ..respell import merge_formatted
from ..sync.apply import header_for, write
from ..sync.snapshot import Snapshot
from ..workspace import Workspace
from .digest import require_written, save_digest
from .transaction import body_of, readable, transaction

_READ_AGAIN = "Call `read` again, and make your edit on that text."


def version_of(body: str) -> str:
    return text_hash(body)[:12]


def save_edit(workspace: Workspace, spec: FileSpec, text: str, version: str, *, shown: Callable[[str], str]) -> bool:
    """Merge in `text`, an edit of `shown(body)` at `version`. Return whether the file had changed since then.

    A digest's version ends in `:REVISION`, the revision of the page that the new text covers.
    """
    if spec.mode == "pointer":
        raise UsageError(f"{spec.name} is generated, so an edit would not last.", fix="Update a file that it lists.")
    read_hash, _, revision = version.strip().partition(":")
    with transaction(workspace) as snapshot:
        case = readable(snapshot, spec.name)
        body = _merged(snapshot, case, text, read_hash, shown)
        if spec.mode != "digest" and body != case.document.body:
            write(snapshot, case, header_for(case, body, case.plan.base), body, "updated")
    if spec.mode == "digest":
        if not revision:
            raise UsageError("That version does not name the page that the digest covers.", fix=_READ_AGAIN)
        save_digest(workspace, spec.name, body, revision)
    return version_of(case.document.body) != read_hash


def save_unchanged(workspace: Workspace, spec: FileSpec, version: str) -> None:
    """Save a digest as it is, for the page that the agent read at `version`. A person has yet to verify that."""
    case = readable(Snapshot(workspace), spec.name)
    require_written(case)
    read_hash, _, revision = version.strip().partition(":")
    if version_of(case.document.body) != read_hash or not revision:
        raise WikimemError(f"That version does not name {spec.name} as it is, and its page.", fix="Call `read` again.")
    save_digest(workspace, spec.name, case.document.body, revision)


def _merged(snapshot: Snapshot, case: FileState, text: str, read_hash: str, shown: Callable[[str], str]) -> str:
    """Return the present body with the agent's edit applied. Raise if that is unsafe or conflicts."""
    name, present = case.spec.name, case.document.body
    if case.found.sides or case.contested:
        raise WikimemError(f"{name} has a conflict.", fix=f"Ask a person to run `{command('resolve', name)}`.")
    if case.spec.mode == "mirror" and not (present and case.plan.base):
        raise WikimemError(f"{name} has no text from the wiki to edit.", fix="Call `pull`, then `read`.")
    if case.plan.undone:
        raise WikimemError(f"{name} lacks changes of the wiki that were lost in git.", fix="Call `pull`, then `read`.")
    new = body_of(text, quoting=present)
    for secret in new_secrets(present, new):
        problem = f"Line {secret.line} holds a secret ({secret.kind}), so nothing was written."
        raise WikimemError(problem, fix="Say where the secret is kept instead.")
    if hidden := unseen(new):
        raise WikimemError(f"A reader could not see all of the text: {hidden[0]}.", fix="Take that out.")
    # What was hidden from the agent counts as the other side's edit, and so stays in the file.
    merge = merge_formatted(shown(_as_read(snapshot, case, read_hash)), new, present)
    if merge.conflicts:
        problem = f"Your edit touches text in {name} that has changed since you read it, or that is not shown to you."
        raise WikimemError(f"{problem} Nothing was written.", fix=_READ_AGAIN)
    earlier = {base.hash for base in case.evidence.bases} - {
        joined_hash(case.plan.base, case.evidence),
        text_hash(present),
    }
    if case.spec.mode == "mirror" and text_hash(merge.text) in earlier:
        raise WikimemError("That is an earlier text of the wiki's page, and would undo a pull.", fix=_READ_AGAIN)
    return merge.text


def _as_read(snapshot: Snapshot, case: FileState, read_hash: str) -> str:
    if version_of(case.document.body) == read_hash:
        return case.document.body
    for version in reversed(snapshot.history.versions(case.spec.name)):
        document = snapshot.history.document(version)
        if document and version_of(document.body) == read_hash:
            return document.body
    problem = f"{case.spec.name} is not at that version, and no such version is known. Nothing was written."
    raise WikimemError(problem, fix=_READ_AGAIN)
