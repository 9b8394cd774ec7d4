"""A person's word: that a file is still right, or that the agent may start despite the findings."""

from datetime import UTC, datetime, timedelta

from ...config.dates import iso
from ...config.errors import UsageError, WikimemError, bad_input_as, command
from ...config.text import decode, text_hash
from ...memory.disk import inside, write_whole
from ...memory.header import Header
from ...memory.verifications import VERIFIED, Verification, read_verifications, verifications_text
from ..plan.model import FileState
from ..report import Finding
from ..sync.apply import FileChanged, write
from ..sync.drift import drift_in
from ..sync.snapshot import Snapshot
from ..sync.verdict import verdict
from ..workspace import Workspace
from .drift import dismiss_references
from .transaction import readable, require_own, transaction


def verify(workspace: Workspace, name: str, *, body: str | None = None) -> list[str]:
    """Vouch for the file's present body, which must be `body` if that is given. Return the references dismissed."""
    spec = workspace.file(name)
    if spec.mode == "pointer":
        raise UsageError(f"{spec.name} is generated and needs no review.", fix="Verify the files that it lists.")
    with transaction(workspace) as snapshot:
        case = readable(snapshot, spec.name)
        document = case.document
        if case.found.sides or not document.body:
            raise WikimemError(f"{spec.name} has no whole text to vouch for.", fix=command("pull", spec.name))
        if body is not None and body != document.body:
            raise FileChanged(workspace.shown(spec.name))
        dismissed = dismiss_references(workspace, case)
        if dismissed and spec.inherited:
            return dismissed
        require_own(workspace, spec, command("verify", spec.name))
        vouch_for(snapshot, case, document.header)
    return dismissed


def vouch_for(snapshot: Snapshot, case: FileState, header: Header) -> None:
    """Write the file with `header`, and with this person's word for its body."""
    workspace, body = snapshot.workspace, case.document.body
    at, by = datetime.fromtimestamp(int(snapshot.now), UTC), workspace.author()
    write(snapshot, case, header.verified(body, at, by), body, "verified", note=f"by {by}")
    if workspace.is_untracked and case.spec.mode != "local":
        commit_verification(workspace, case.spec.name, Verification(text_hash(body), by, at))


def commit_verification(workspace: Workspace, name: str, verification: Verification) -> None:
    """Write the verification of a file that git ignores to the one file that git does track."""
    path = inside(workspace.root, workspace.memory / VERIFIED)
    with bad_input_as(WikimemError, path):
        known = read_verifications(decode(path.read_bytes())) if path.is_file() else {}
    latest = {key: max(entries, key=lambda entry: entry.at) for key, entries in known.items()}
    write_whole(path, verifications_text(latest | {name: verification}).encode(), scratch=workspace.scratch)


def allow(workspace: Workspace, duration: timedelta = timedelta(hours=8)) -> list[tuple[str, Finding]]:
    """Waive the present findings on this machine, and return those that would block. Zero time ends all waivers."""
    with workspace.lock():
        snapshot = Snapshot(workspace)
        cases = [snapshot.case(spec) for spec in workspace.files().values()]
        report = verdict(snapshot, cases, drift=drift_in(workspace, cases))
        until = snapshot.now + duration.total_seconds()
        snapshot.records.waivers = {f.key: until for file in report.files for f in file.findings if duration}
        waived = [(file.name, f) for file in report.files for f in file.findings if f.blocking or f.waived]
        for case in cases:
            if codes := ", ".join(finding.code for name, finding in waived if name == case.spec.name):
                note = f"{codes} until {iso(datetime.fromtimestamp(until, UTC))}"
                snapshot.history.add(case.spec.name, case.found.raw or b"", "allowed", snapshot.now, note=note)
        snapshot.save()
    return waived
