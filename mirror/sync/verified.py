"""The verifications that stand outside a file's header: in `.verified.yaml`, or in the base's copy of the file."""

from contextlib import suppress

from ...config.errors import WikimemError
from ...config.settings import FileSpec
from ...config.text import decode, text_hash
from ...memory.verifications import VERIFIED, Verification, read_verifications
from ..plan.findings import CLOCK_SLACK
from ..plan.model import FileState
from .snapshot import Snapshot


def _verifications(snapshot: Snapshot, spec: FileSpec) -> list[Verification]:
    workspace = snapshot.workspace
    text = workspace.bases[spec.inherited.base].copy.verified if spec.inherited else ""
    with suppress(OSError, WikimemError):
        if not spec.inherited and (workspace.memory / VERIFIED).is_file():
            text = decode((workspace.memory / VERIFIED).read_bytes())
    return read_verifications(text).get(spec.name, []) if text else []


def with_verification(snapshot: Snapshot, state: FileState) -> FileState:
    """Return the state as if its header held the latest verification of this very body. It is only for judging."""
    document, body = state.document, text_hash(state.document.body)
    times = [entry.at for entry in _verifications(snapshot, state.spec) if entry.hash == body]
    theirs = snapshot.base_document(state.spec)
    times += [theirs.verified_at] if theirs and theirs.verified_at and theirs.body == document.body else []
    times += [document.verified_at] if times and document.verified_at else []
    if not (times := [at for at in times if at.timestamp() <= snapshot.now + CLOCK_SLACK]):
        return state
    header = document.header._replace(verified_at=max(times), stamp=document.header.stamp._replace(verified=body))
    return state._replace(document=document._replace(header=header))
