"""What a person decides about a file: settle, reset, undo, own, verify, allow. None of it uses the network."""

from collections.abc import Generator, Iterable
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

from ...config.dates import iso
from ...config.errors import InputError, UsageError, WikimemError, command
from ...config.owners import owner_of
from ...config.settings import FileSpec
from ...config.settings_file import Change as Setting
from ...config.text import normalize, text_hash
from ...memory.header import BaseRef, Document, parse
from ...memory.history import Version
from ..merge import Merge, merge_text
from ..plan.base import joined
from ..plan.git_conflict import digested_as, split_at_markers
from ..report import Finding
from ..sync.apply import FileChanged, header_for, pull_file, with_index, write
from ..sync.snapshot import DiskFile, FileState, Snapshot
from ..sync.verdict import verdict
from ..workspace import Workspace

Side = Literal["wiki", "local", "both"]


@contextmanager
def transaction(workspace: Workspace) -> Generator[Snapshot]:
    """A survey under the lock. Afterwards the pointers are brought in line and the records are saved."""
    with workspace.lock():
        snapshot = Snapshot(workspace)
        yield snapshot
        specs = workspace.files().values()
        if pointers := [spec for spec in specs if spec.mode == "pointer"]:
            others = [snapshot.case(spec) for spec in specs if spec.mode != "pointer"]
            for spec in pointers:
                with suppress(FileChanged):
                    pull_file(snapshot, with_index(snapshot, snapshot.case(spec), others))
        snapshot.save()


def body_of(text: str, *, quoting: str = "") -> str:
    """A person's text as a body. Conflict markers are refused, unless `quoting` shows as many examples of them."""
    with suppress(InputError):
        document = parse(text)
        text = document.body if document.header != Document().header else text
    if split_at_markers(text)[2] > split_at_markers(quoting)[2]:
        line = text.count("\n", 0, text.index("<<<<<<<")) + 1
        raise WikimemError(f"Line {line} of the text is still a conflict marker.", fix="Settle it and try again.")
    if not text.strip():
        raise WikimemError("The text is empty, so nothing was written.", fix="Give the file's whole new text.")
    return normalize(text)


class PendingMerge(NamedTuple):
    """What a person is shown. Settling it records exactly this, whatever the wiki has done since."""

    name: str
    kind: Literal["conflict", "git", "held"]
    """For `git`, the merge's wiki side is the branch that was merged in, or the one nearer to the wiki."""
    merge: Merge
    reasons: tuple[str, ...]
    base: str | None
    local: str
    wiki: str
    marks: tuple[BaseRef, ...]
    raw: bytes | None

    def take(self, side: Side) -> str:
        """For a held change, `wiki` accepts it and `local` rejects it."""
        return self.local if self.kind == "held" and side == "local" else self.merge.take(side)


def pending_merge(workspace: Workspace, name: str) -> PendingMerge | None:
    case = Snapshot(workspace).case(workspace.file(name))
    if case.found.error:
        raise case.found.error
    plan, local = case.plan, case.document.body
    base = joined(plan.base, case.evidence) if plan.base else None
    if case.git_merge and case.git_merge.conflicts:
        kind, merge, marks = "git", case.git_merge, case.document.header.stamp.parts
    elif plan.merge and plan.merge.conflicts:
        kind, merge, marks = "conflict", plan.merge, plan.marks
    elif plan.held and (wiki := joined(plan.wiki, case.evidence)):
        local = plan.body
        base = (joined(plan.marks, case.evidence) if plan.marks else None) if local else ""
        kind, merge, marks = "held", merge_text(base, local, wiki), plan.wiki
    else:
        return None
    wiki = joined(marks, case.evidence) or ""
    return PendingMerge(case.spec.name, kind, merge, plan.held, base, local, wiki, marks, case.found.raw)


def settle(workspace: Workspace, shown: PendingMerge, text: str) -> None:
    """The base becomes the wiki text that was shown, and the body the person's choice."""
    if not text.strip() and not shown.local:
        raise WikimemError(
            f"{shown.name} has no text of its own to keep.",
            fix=f"{command('resolve', shown.name, '--edit')}, or {command('unlink', shown.name)}",
        )
    body = body_of(text, quoting=shown.wiki)
    with transaction(workspace) as snapshot:
        case = snapshot.case(workspace.file(shown.name))
        if case.found.raw != shown.raw:
            raise FileChanged(workspace.shown(shown.name))
        marks = shown.marks
        if case.found.sides and case.spec.mode == "digest":
            marks = digested_as(case.found.sides, case.parts, body).header.stamp.parts
        case = write(snapshot, case, header_for(case, body, marks), body, "resolved")
        if shown.kind == "git":
            pull_file(snapshot, case)


def _readable(snapshot: Snapshot, spec: FileSpec) -> FileState:
    """A file that cannot be parsed counts as empty here. Its bytes still go to the history."""
    found = snapshot.read(spec)
    if found.error and found.raw is None:
        raise found.error
    return snapshot.case(spec, found._replace(error=None))


def reset(workspace: Workspace, name: str) -> bool:
    """Drop local edits for the wiki's text. False if there were none."""
    spec = workspace.file(name)
    if spec.mode != "mirror":
        fix = command("digest" if spec.mode == "digest" else "undo", spec.name)
        raise UsageError(f"{spec.name} is not a mirror, so there is no wiki text to go back to.", fix=fix)
    with transaction(workspace) as snapshot:
        case = _readable(snapshot, spec)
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
        case = _readable(snapshot, spec)
        version = to or _previous(snapshot, case)
        old = snapshot.history.document(version) if version else None
        if not (version and old and old.body) or split_at_markers(old.body)[2] > split_at_markers(case.plan.body)[2]:
            raise WikimemError(
                f"There is no earlier whole version of {spec.name} to go back to.", fix=command("log", spec.name)
            )
        marks = old.header.stamp.parts if spec.mode == "digest" else case.plan.marks
        header = header_for(case, old.body, marks)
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


def own(workspace: Workspace, names: Iterable[str], owner: str) -> Workspace:
    """Set the owner in wikimem.yaml. A word that means nobody, such as `none`, removes the setting."""
    specs = [workspace.file(name) for name in names]
    changes: list[Setting] = [(("files", spec.name, "owner"), owner_of(owner)) for spec in specs]
    for spec in specs:
        if spec.name not in workspace.settings.files and spec.load != workspace.settings.defaults.load:
            changes.append((("files", spec.name, "load"), spec.load))
    workspace = workspace.change_settings(changes)
    with transaction(workspace) as snapshot:
        for case in (snapshot.case(workspace.file(spec.name)) for spec in specs):
            document = case.document
            header = header_for(case, document.body, document.header.stamp.parts)
            is_plain = document.body and not (case.found.sides or case.contested or case.behind)
            if is_plain and header.owner != document.header.owner:
                write(snapshot, case, header, document.body, "owned", note=header.owner or "")
    return workspace


def verify(workspace: Workspace, name: str, *, body: str | None = None) -> None:
    """Vouch for the file's present body, which must be `body` if that is given."""
    spec = workspace.file(name)
    if spec.mode == "pointer":
        raise UsageError(f"{spec.name} is generated and needs no review.", fix="Verify the files that it lists.")
    with transaction(workspace) as snapshot:
        case = snapshot.case(spec)
        document = case.document
        if case.found.error:
            raise case.found.error
        if case.found.sides or not document.body:
            raise WikimemError(f"{spec.name} has no whole text to vouch for.", fix=command("pull", spec.name))
        if body is not None and body != document.body:
            raise FileChanged(workspace.shown(spec.name))
        stamp = document.header.stamp._replace(verified=text_hash(document.body), unverified="")
        header = document.header._replace(verified_at=datetime.fromtimestamp(int(snapshot.now), UTC), stamp=stamp)
        write(snapshot, case, header, document.body, "verified")


def allow(workspace: Workspace, duration: timedelta = timedelta(hours=8)) -> list[tuple[str, Finding]]:
    """Waive the present findings on this machine, and return those that would block. Zero time ends all waivers."""
    with workspace.lock():
        snapshot = Snapshot(workspace)
        cases = [snapshot.case(spec) for spec in workspace.files().values()]
        report = verdict(snapshot, cases)
        until = snapshot.now + duration.total_seconds()
        snapshot.records.waivers = {f.key: until for file in report.files for f in file.findings if duration}
        waived = [(file.name, f) for file in report.files for f in file.findings if f.blocking or f.waived]
        for case in cases:
            if codes := ", ".join(finding.code for name, finding in waived if name == case.spec.name):
                note = f"{codes} until {iso(datetime.fromtimestamp(until, UTC))}"
                snapshot.history.add(case.spec.name, case.found.raw or b"", "allowed", snapshot.now, note=note)
        snapshot.save()
    return waived
