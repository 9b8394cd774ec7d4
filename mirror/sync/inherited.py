"""What a base adds to the judgement of a file: its own freshness, and the state of its digests."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

from ...config.durations import brief_age
from ...config.errors import Fix, command, stored_fix
from ...config.settings import FILE_NAME, FileSpec
from ..plan.findings import CLOCK_SLACK
from ..report import FileReport, Finding, Notice, SourceReport
from ..workspace import Workspace
from .snapshot import Snapshot

if TYPE_CHECKING:
    from ...config.inheritance import BaseWorkspace

_FROM_THE_PAGES = ("behind", "unconfirmed", "gone", "review-due")
_DONE_IN_THE_BASE = ("verify", "own", "digest", "link", "unlink")


def as_digest(file: FileReport, digest: FileReport) -> FileReport:
    """Return the report on a copy of a base's digest, given the report on that digest and its pages."""
    own = [finding for finding in file.findings if finding.code != "review-due"]
    taken = {finding.code for finding in own}
    found = [f for f in digest.findings if f.code in _FROM_THE_PAGES and f.code not in taken]
    checked = file.checked_at and digest.checked_at and min(file.checked_at, digest.checked_at)
    return file._replace(links=digest.links, as_of=digest.as_of, checked_at=checked, findings=(*own, *found))


def with_bases(snapshot: Snapshot, spec: FileSpec, file: FileReport) -> FileReport:
    """Return the report with the file's origin, and with the age of the bases that its settings come from."""
    bases, found = snapshot.workspace.bases, list(file.findings)
    if spec.inherited:
        base = bases[spec.inherited.base]
        if base.copy.settings is None:
            found = []  # It only stands in for the base.
        is_own_digest = spec.mode == "digest"  # The base keeps it out of git.
        found = [f if is_own_digest and f.action == "digest" else _fixed_in(base, f) for f in found]
        file = file._replace(required=spec.required, is_kept_in_base=spec.mode != spec.inherited.mode)
        file = file._replace(mode=spec.inherited.mode, base=base.name, base_url=str(base.place))
    for base in _deciding(snapshot.workspace, spec):
        at = base.copy.checked_at
        if file.checked_at and spec.inherited:
            file = file._replace(checked_at=min(file.checked_at, datetime.fromtimestamp(at, UTC)) if at else None)
        if finding := _unconfirmed(snapshot, base, spec):
            others = [f for f in found if f.code == "unconfirmed" and f.cause != finding.cause]
            found = found if others else [*(f for f in found if f.code != "unconfirmed"), finding]
    return file._replace(findings=tuple(found))


def _fixed_in(base: "BaseWorkspace", finding: Finding) -> Finding:
    if finding.action not in _DONE_IN_THE_BASE:
        return finding
    return finding._replace(fix=Fix(f"In the base {base.place}: {finding.fix}"), is_for_base=True)


def _deciding(workspace: Workspace, spec: FileSpec) -> Iterator["BaseWorkspace"]:
    """Yield the bases that hand the file down. One that hands down only settings concerns every file."""
    origins = {other.inherited.base for other in workspace.settings.files.values() if other.inherited}
    for base in workspace.bases.values():
        line = {base.name, *base.ancestors}
        if (spec.inherited and spec.inherited.base in line) or not line & origins:
            yield base


def _unconfirmed(snapshot: Snapshot, base: "BaseWorkspace", spec: FileSpec) -> Finding | None:
    at, error = base.copy.checked_at, base.copy.error
    if at is None:
        why = f"The base {base.place} has never been read on this machine."
    elif base.name in snapshot.confirmed:
        return None
    elif at > snapshot.now + CLOCK_SLACK:
        why = f"The last confirmation of the base {base.place} is dated in the future."
    elif (age := timedelta(seconds=snapshot.now - at)) > spec.max_age:
        why = f"The base {base.place} was last confirmed {brief_age(age)} ago; max_age is {brief_age(spec.max_age)}."
    else:
        return None
    cause = f"{base.name}: {error[0]}" if error else None
    fix = stored_fix(error[1]) if error else command("pull")
    return Finding("unconfirmed", f"{why} {cause}" if cause else why, fix, key=base.place.key, cause=cause)


def expiries(workspace: Workspace, spec: FileSpec) -> Iterator[Finding]:
    """Yield the finding that the file gets for each of its bases, if that never answers again."""
    for base in _deciding(workspace, spec) if workspace.inheritance else ():
        since = (base.copy.checked_at or 0) + spec.max_age.total_seconds()
        yield Finding("unconfirmed", "", command("pull"), key=base.place.key, since=since)


def base_report(base: "BaseWorkspace", pages: SourceReport) -> SourceReport:
    """Return the base's line among the sources. `pages` is how its single files have answered."""
    at, error = base.copy.checked_at, base.copy.error or (pages.error, pages.fix)
    checked = datetime.fromtimestamp(at, UTC) if at else None
    report = SourceReport(base.name, pages.kind, str(base.place), bool(at) and not base.copy.error, checked, *error)
    return report._replace(pinned=base.copy.pinned)


def notices(workspace: Workspace) -> Iterator[Notice]:
    for name, base in workspace.inheritance.shadowed.items() if workspace.inheritance else ():
        yield Notice(
            f"{workspace.shown(name)} is this workspace's own, so the file of that name in {base} is not used.",
            f"Move it away to inherit that one. To keep it, write under files: in {FILE_NAME}: {name}: {{skip: true}}",
        )
    with suppress(OSError):
        for name in workspace.left_behind():
            yield Notice(
                f"{workspace.shown(name)} is no longer inherited, so it is not loaded.",
                "A pull removes it, unless it was edited. Then delete it, or delete its header to make it your own.",
            )
