"""Put the judged files together: the budget, which findings block, and the health of the sources."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime

from ...config.dates import from_timestamp
from ...config.errors import command
from ...config.refs import SourceSpec, pinned_commit, without_password
from ...config.settings import CODES
from ...config.text import text_hash, tokens
from ..convert.gaps import gaps_in
from ..plan import findings
from ..plan.model import FileState
from ..plan.owners import suggestions
from ..report import Deadline, Drift, FileReport, Finding, Notice, PageLink, Report, SourceReport
from ..state.model import Part
from ..workspace import Workspace
from . import inherited
from .drift import with_lost
from .git_operation import postponed, waited_for
from .snapshot import Snapshot
from .verified import with_verification


def verdict(
    snapshot: Snapshot,
    states: Sequence[FileState],
    *,
    strict: bool = False,
    block_on: Collection[str] | None = None,
    drift: Drift | None = None,
) -> Report:
    settings = snapshot.workspace.settings
    waivers: Mapping[str, float] = {} if strict else snapshot.records.waivers

    blocking = {state.spec.name: settings.blocking(state.spec) if block_on is None else block_on for state in states}

    def weighed(name: str, finding: Finding) -> Finding:
        key = f"{name}\n{finding.code}\n{finding.key}"
        blocks = strict or (finding.code in blocking[name] and finding.can_block)
        waived = blocks and waivers.get(key, 0) > snapshot.now
        return finding._replace(key=key, blocking=blocks and not waived, waived=waived)

    def with_outlook(file: FileReport, state: FileState) -> FileReport:
        coming = _eventual(snapshot, state, file)
        review = next((finding.since or snapshot.now for finding in coming if finding.code == "review-due"), None)
        starts = {
            Deadline(from_timestamp(max(snapshot.now, f.since, waivers.get(f.key, 0))), f.code)
            for f in (*file.findings, *(weighed(file.name, finding) for finding in coming))
            if (f.blocking or f.waived) and not _is_cured_by_check(f)
        }
        return file._replace(deadlines=() if file.blocked else tuple(sorted(starts)), review_at=_moment(review))

    bases = snapshot.workspace.bases
    lost, doubts = drift or Drift()
    judged = [with_lost(_judged(snapshot, state), lost.get(state.spec.name, ())) for state in states]
    files = [
        file._replace(findings=tuple(sorted((weighed(file.name, f) for f in file.findings), key=_rank)))
        for file in _budgeted(judged, settings.budget)
    ]
    files = [with_outlook(file, state) for file, state in zip(files, states, strict=True)]
    originals = [original[0] for state in states if (original := snapshot.base_digest(state.spec))]
    parts = [*(part for state in states for part in state.parts), *(p for s in originals for p in snapshot.parts(s))]
    sources = tuple(_source(source, parts) for source in settings.sources.values())
    sources = tuple(inherited.base_report(bases[s.name], s) if s.name in bases else s for s in sources)
    at = from_timestamp(snapshot.now)
    return Report(at, tuple(files), sources, settings.budget, notes=(*_notes(snapshot, states), *doubts))


def _is_cured_by_check(finding: Finding) -> bool:
    """Return whether a check mends it without the wiki, by pulling what is recorded."""
    return finding.action == "pull" and finding.code != "unconfirmed"


def _rank(finding: Finding) -> int:
    return CODES.index(finding.code)


def _moment(at: float | None) -> datetime | None:
    return None if at is None else from_timestamp(at)


def _judged(snapshot: Snapshot, state: FileState) -> FileReport:
    file = _file(snapshot, with_verification(snapshot, state))
    if any(map(_is_cured_by_check, file.findings)) and (operation := waited_for(snapshot.workspace, state)):
        found = (postponed(f, operation, state, snapshot.now) if _is_cured_by_check(f) else f for f in file.findings)
        file = file._replace(findings=tuple(found))
    if original := snapshot.base_digest(state.spec):
        file = inherited.as_digest(file, _file(snapshot, with_verification(snapshot, snapshot.case(*original))))
    return inherited.with_bases(snapshot, state.spec, file) if snapshot.workspace.inheritance else file


def _eventual(snapshot: Snapshot, state: FileState, file: FileReport) -> list[Finding]:
    def of(state: FileState) -> list[Finding]:
        changed = file.changed_at and file.changed_at.timestamp()
        return findings.eventual(with_verification(snapshot, state), changed, snapshot.now)

    original = snapshot.base_digest(state.spec)
    coming = of(snapshot.case(*original) if original else state)
    return [*coming, *inherited.expiries(snapshot.workspace, state.spec)]


def _file(snapshot: Snapshot, state: FileState) -> FileReport:
    spec, body = state.spec, "" if state.found.sides else state.document.body
    changed, verified = _changed_at(snapshot, state), findings.verified(state, snapshot.now)
    checked = [part.record.checked_at for part in state.parts]
    as_of = max((mark.at for mark in state.plan.base), default="")
    sources = snapshot.workspace.settings.sources
    links = [
        PageLink(str(part.ref), part.ref.source, key=part.key, publisher=part.record.publisher)._replace(
            pinned=_pinned(sources.get(part.ref.source), [part])
        )
        for part in state.parts
    ]
    pages = [part.record.page for part in state.parts]
    only_url = pages[0].url if len(pages) == 1 and pages[0] else None
    return FileReport(
        name=spec.name,
        path=snapshot.workspace.shown(spec.name),
        mode=spec.mode,
        load=spec.load,
        owner=state.owner.name,
        owner_origin=state.owner.origin,
        suggested_owners=suggestions(state.parts),
        links=tuple(
            link._replace(title=page.title, url=page.url, author=page.author, as_of=page.as_of) if page else link
            for link, page in zip(links, pages, strict=True)
        ),
        as_of=datetime.fromisoformat(as_of) if as_of else None,
        checked_at=None if None in checked else _moment(min(filter(None, checked), default=None)),
        changed_at=_moment(changed),
        verified_at=_moment(verified),
        verified_by=state.document.header.verified_by if verified else None,
        body=body,
        body_line=state.document.body_line,
        tokens=tokens(body),
        paths=spec.paths,
        max_age=spec.max_age,
        page_changes=tuple(from_timestamp(at) for at in sorted({s.changed for part in state.parts for s in part.seen})),
        is_outline=state.document.is_outline,
        gaps=gaps_in(body, first_line=state.document.body_line, page_url=only_url) if pages else (),
        findings=tuple(findings.findings(state, changed, snapshot.now, snapshot.confirmed)),
    )


def _changed_at(snapshot: Snapshot, state: FileState) -> float | None:
    if state.parts:
        return max(filter(None, (findings.last_change(state, part) for part in state.parts)), default=None)
    memo = snapshot.memo(state.spec.name)
    if memo.body == text_hash(state.document.body):
        return memo.changed_at
    with suppress(OSError):
        return min(snapshot.now, state.found.path.stat().st_mtime)
    return None


def fitting(sizes: Mapping[str, int], budget: int) -> set[str]:
    """Return the files that load, given their tokens in order. After one that does not fit, later ones still may."""
    loaded: set[str] = set()
    for name, size in sizes.items():
        if size <= budget:
            budget -= size
            loaded.add(name)
    return loaded


def _budgeted(files: Sequence[FileReport], budget: int) -> Iterator[FileReport]:
    sizes = {file.name: file.tokens for file in files if file.load == "start" and file.body}
    loaded, left = fitting(sizes, budget), budget
    for file in files:
        if file.name not in sizes:
            yield file
        elif file.name in loaded:
            left -= file.tokens
            yield file._replace(loaded=True)
        else:
            message = f"Its {file.tokens} tokens do not fit: {left} of the budget's {budget} are left."
            oversize = Finding("oversize", message, command("link", file.name, "--load", "on-demand"))
            yield file._replace(findings=(*(f for f in file.findings if f.code != "oversize"), oversize))


def _source(source: SourceSpec, parts: Sequence[Part]) -> SourceReport:
    records = [part.record for part in parts if part.ref.source == source.name]
    error = next((record.error for record in records if record.error), (None, None))
    reachable = any(record.checked_at and not record.error for record in records)
    checked = max((record.checked_at for record in records if record.checked_at), default=None)
    report = SourceReport(source.name, source.kind, without_password(source.url), reachable, _moment(checked), *error)
    return report._replace(pinned=_pinned(source, [part for part in parts if part.ref.source == source.name]))


def _pinned(source: SourceSpec | None, parts: Sequence[Part]) -> str | None:
    """The settings show a commit, but only the wiki can tell a tag from a branch."""
    if not (source and source.ref):
        return None
    pages = (part.record.page for part in parts)
    return pinned_commit(source.ref) or next((page.pinned for page in pages if page and page.pinned), None)


def _background(workspace: Workspace) -> Iterator[Notice]:
    """Work that goes on unseen must not fail unseen. Where there is none, this costs one stat."""
    if os.path.isdir(workspace.state / "scheduler"):
        from ..state import heartbeat

        yield from heartbeat.notes(workspace)
    if workspace.settings.share:
        from ..state import outbox

        yield from outbox.notes(workspace)


def _notes(snapshot: Snapshot, states: Sequence[FileState]) -> Iterator[Notice]:
    yield from _background(snapshot.workspace)
    yield from inherited.notices(snapshot.workspace)
    for state in states:
        name = state.spec.name
        metadata = state.document.header.stamp
        if state.spec.mode == "local" and metadata.parts:
            link = [*(part.ref for part in metadata.parts), *(("--mode", metadata.mode) if metadata.mode else ())]
            yield Notice(
                f"{snapshot.workspace.shown(name)} has a mirror's header but no link, so nothing keeps it fresh.",
                f"{command('link', name, *link)}, or {command('unlink', name)}",
            )
