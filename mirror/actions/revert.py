"""Take a file back to the wiki's text, or to an earlier version. Neither uses the network."""

from ...config.errors import UsageError, WikimemError, command
from ...config.settings import FileSpec
from ...memory.history import Version
from ..plan.disk_file import DiskFile
from ..plan.git_conflict import split_at_markers
from ..plan.model import FileState
from ..sync.apply import header_for, write
from ..sync.snapshot import Snapshot
from ..workspace import Workspace
from .transaction import transaction


def _state_ignoring_errors(snapshot: Snapshot, spec: FileSpec) -> FileState:
    """Return the file's state, treating a file that cannot be parsed as empty. Its bytes still go to the history."""
    found = snapshot.read(spec)
    if found.error and found.raw is None:
        raise found.error
    return snapshot.case(spec, found._replace(error=None))


def reset(workspace: Workspace, name: str) -> bool:
    """Replace the local edits with the wiki's text. Return False if there were none."""
    spec = workspace.file(name)
    if spec.mode != "mirror":
        fix = command("digest" if spec.mode == "digest" else "undo", spec.name)
        raise UsageError(f"{spec.name} is not a mirror, so there is no wiki text to go back to.", fix=fix)
    with transaction(workspace) as snapshot:
        case = _state_ignoring_errors(snapshot, spec)
        plan = snapshot.case(spec, DiskFile(case.found.path, case.found.raw, case.document._replace(body=""))).plan
        if not plan.body:
            fix = command("resolve" if plan.held else "pull", spec.name)
            raise WikimemError(f"This machine has no accepted wiki text for {spec.name} yet.", fix=fix)
        header = header_for(case, plan.body, plan.marks)
        if (header, plan.body) == (case.document.header, case.document.body) and not case.found.sides:
            return False
        write(snapshot, case, header, plan.body, "reset")
        return True


def undo(workspace: Workspace, name: str, to: Version | None = None) -> Version:
    """Bring back an earlier body: `to`, or else the one before the present one. Undoing again goes further back."""
    spec = workspace.file(name)
    if spec.mode == "pointer":
        raise UsageError(f"{spec.name} is generated, so an undo would not last.", fix=command("log", spec.name))
    with transaction(workspace) as snapshot:
        case = _state_ignoring_errors(snapshot, spec)
        version = to or _previous(snapshot, case)
        old = snapshot.history.document(version) if version else None
        if not (version and old and old.body) or split_at_markers(old.body)[2] > split_at_markers(case.plan.body)[2]:
            raise WikimemError(
                f"There is no earlier whole version of {spec.name} to go back to.", fix=command("log", spec.name)
            )
        last = case.evidence.bases[-1].marks if spec.mode == "mirror" and case.evidence.bases else ()
        marks = old.header.stamp.parts if spec.mode == "digest" else case.plan.next_marks or case.plan.marks or last
        header = header_for(case, old.body, marks)
        header = header._replace(stamp=header.stamp._replace(rejected=old.header.stamp.rejected))
        write(snapshot, case, header, old.body, "undone", note=f"back to {version.hash[:7]}")
        return version


def _previous(snapshot: Snapshot, case: FileState) -> Version | None:
    versions = snapshot.history.versions(case.spec.name)
    while versions:
        version = versions.pop()
        document = snapshot.history.document(version)
        if not document or not document.body or "\n>>>>>>> " in document.body.replace(case.plan.body, ""):
            continue
        if document.body != case.document.body:
            return version
        if version.why == "undone":
            restored = [n for n, old in enumerate(versions) if version.note.endswith(old.hash[:7])]
            versions = versions[: restored[0] + 1] if restored else versions
    return None
