"""The verifications that stand outside a file's header: in `.verified.yaml`, or in the base's copy of the file."""

import os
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
        if not spec.inherited and os.path.isfile(f"{workspace.memory}/{VERIFIED}"):
            text = decode((workspace.memory / VERIFIED).read_bytes())
    return read_verifications(text).get(spec.name, []) if text else []


def with_verification(snapshot: Snapshot, state: FileState) -> FileState:
    """Return the state as if its header held the latest verification of this very body. It is only for judging."""
    document, entries = state.document, _verifications(snapshot, state.spec)
    found = [(entry.at, entry.by) for entry in entries if entry.hash == text_hash(document.body)]
    for each in (snapshot.base_document(state.spec), document):
        if each and each.verified_at and each.body == document.body and (found or each is not document):
            found.append((each.verified_at, each.header.verified_by or ""))
    if not (found := [(at, by) for at, by in found if at.timestamp() <= snapshot.now + CLOCK_SLACK]):
        return state
    header = document.header.verified(document.body, *max(found))
    return state._replace(document=document._replace(header=header))
