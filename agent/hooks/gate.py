"""Decide when to check the wiki, whether a prompt may pass, and how long that verdict is valid."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...config.errors import shell_line
from ...config.settings import FILE_NAME, is_diary
from ...config.text import listed, one_line
from ...mirror import sync
from ...mirror.report import Report
from ...mirror.state.records import Records
from ...mirror.state.warned import Warned
from ...mirror.workspace import Workspace
from ..hosts import Host
from .session import LastCheck
from .stamp import signature

VARIABLE = "WIKIMEM_ON_STALE"
_TIMEOUT, _ROUTINE_TIMEOUT = 10, 5
_SLOW = 1.5
_REASONS_SHOWN = 8


class Verdict(NamedTuple):
    workspace: Workspace
    report: Report
    looks: LastCheck
    watched: dict[str, str]
    """File signatures from before the check, so that an edit made during it is noticed at the next prompt."""
    examined: sync.Examination | None = None
    """The workspace as it was read after the `watched` signatures were taken, if that agrees with the report."""

    def if_current(self) -> sync.Examination | None:
        """Return `examined`, unless a watched file has changed since."""
        return self.examined if all(signature(path) == known for path, known in self.watched.items()) else None


def only_warns(workspace: Workspace) -> bool:
    """Return whether stale memory only warns. Any value but `block` does, so a typo never locks the host."""
    return (os.environ.get(VARIABLE, "").strip().lower() or workspace.settings.on_stale) != "block"


def stops(workspace: Workspace, report: Report) -> bool:
    return not report.ok and not only_warns(workspace)


def judge(workspace: Workspace, looks: LastCheck, *, starting: bool) -> Verdict:
    """Check the memory. A start always contacts the wiki; a prompt does so only when a pull is due."""
    if problem := workspace.problem:  # The base may have been mended since it was read.
        sync.refresh(workspace, timeout=_TIMEOUT)
    watched = _signatures(workspace)
    settings = watched[str(workspace.root / FILE_NAME)]
    workspace = workspace.reopened() if problem or workspace.is_outdated() else workspace
    looks = looks if looks.settings == settings and looks.at <= time.time() else LastCheck(settings=settings)
    known = None if starting else sync.pull(workspace, dry_run=True, offline=True)
    if known and known.changes:
        known = sync.check(workspace, offline=True)
    if known and not _should_ask(workspace, known, looks):
        return Verdict(workspace, known, looks, watched)
    began = time.monotonic()
    report = sync.check(workspace, timeout=_ROUTINE_TIMEOUT if known and known.ok else _TIMEOUT)
    failures = looks.failures + 1 if any(source.error for source in report.sources) else 0
    looks = LastCheck(time.time(), failures, time.monotonic() - began > _SLOW, settings)
    after = _signatures(workspace)  # Ignore the check's own writes, unless something else changed meanwhile.
    if after[str(workspace.root / FILE_NAME)] == settings:
        examined = sync.examine(workspace)
        if _gist(examined.report) == _gist(report):
            return Verdict(workspace, report, looks, after, examined)
    return Verdict(workspace, report, looks, watched)


def _gist(report: Report) -> list[object]:
    return [(file.name, file.body, [(f.key, f.blocking) for f in file.findings]) for file in report.files]


def _should_ask(workspace: Workspace, known: Report, looks: LastCheck) -> bool:
    now = time.time()
    if stops(workspace, known):  # The cause may be fixed by now, so retry at once, unless the wiki hangs.
        return not (looks.failures and looks.slow) or now - looks.at >= 60
    unconfirmed = any(file.has("unconfirmed") for file in known.files)
    return now >= _next_check(workspace, known, looks) or (unconfirmed and not looks.failures)


def _next_check(workspace: Workspace, report: Report, looks: LastCheck) -> float:
    times = [float("inf")]
    for file in report.files:
        if spec := workspace.settings.files.get(file.name) if file.links else None:
            confirmed, every = file.checked_at.timestamp() if file.checked_at else 0, spec.pull_every.total_seconds()
            if not looks.failures:
                times.append(max(confirmed, looks.at) + every)
            else:
                pause = 300 * 2 ** min(looks.failures - 1, 3) if looks.slow else min(every, 60)
                times.append(max(confirmed + every, looks.at + pause))
    return min(times)


def holds_until(verdict: Verdict) -> float:
    """Return the earliest time at which the verdict can change although no file has."""
    workspace, report, now = verdict.workspace, verdict.report, verdict.report.at.timestamp()
    times = [now + 86400, _next_check(workspace, report, verdict.looks)]
    findings = [finding for file in report.files for finding in file.findings]
    for file in report.files:
        spec = workspace.settings.files.get(file.name)
        if spec and file.checked_at and not file.has("unconfirmed"):
            times.append((file.checked_at + spec.max_age).timestamp())
    if waived := [finding.key for finding in findings if finding.waived]:
        waivers = Records.load(workspace.state).waivers
        times += [waivers.get(key, now) for key in waived]
    times += [file.blocks_at.timestamp() for file in report.files if file.blocks_at and not file.blocked]
    return min(times)


def _signatures(workspace: Workspace) -> dict[str, str]:
    return {path: signature(path) for path in _watched(workspace)}


def _watched(workspace: Workspace) -> Iterator[str]:
    """Yield the paths whose change ends the fast path. Folders are included to notice new files."""
    yield from map(str, (workspace.root / FILE_NAME, workspace.state / "records.json"))
    yield from map(str, (workspace.memory, workspace.notes))
    with suppress(OSError):
        for entry in os.scandir(workspace.notes):
            if not (entry.name.startswith(".") or is_diary(entry.name)) and entry.is_dir():
                yield entry.path
    yield from (str(workspace.memory / f"{name}.md") for name in workspace.files())
    if workspace.settings.suggest:
        from ...mirror.offline.store import copies

        yield from map(str, (workspace.state / "copies.json", *(copy.path for copy in copies(workspace))))


def reason(report: Report, host: Host, folder: Path | None = None) -> str:
    """Return the message for a blocked prompt: the causes, their fixes, and how to go on anyway.

    `folder` is the workspace, if the host runs outside it.
    """
    import shutil  # Slow to import.

    where = f" Run the fixes in {folder}." if folder else ""
    program = (host.resets_path and os.name == "posix" and shutil.which("wikimem")) or "wikimem"
    allow = shell_line([program, *(["-C", str(folder)] if folder else []), "allow"])
    found = [(file, finding) for file in report.files for finding in file.findings if finding.blocking]
    lines = [f"wikimem stopped this prompt: the agent's memory cannot be trusted.{where}"]
    for file, finding in found[:_REASONS_SHOWN]:
        lines += one_line(f"{file.path}: {finding.code}. {finding.message}"), f"  fix: {one_line(finding.fix)}"
    if len(found) > _REASONS_SHOWN:
        lines.append(f"and {len(found) - _REASONS_SHOWN} more: wikimem status")
    lines.append(f"To go on anyway, {host.how_to_run.format(allow)}, then send the prompt again.")
    lines.append(f"With nobody at the keyboard, start with {VARIABLE}=warn.")
    return "\n".join(lines)


def notice(workspace: Workspace, report: Report, warnings: Sequence[Warned] = ()) -> str:
    """Return a line for the user about stale files, new `warnings` or a misspelt WIKIMEM_ON_STALE. It may be empty."""
    doubtful = [file.name for file in report.files if file.blocked]
    setting = os.environ.get(VARIABLE, "").strip().lower()
    lines = [f"{VARIABLE} must be block or warn, and is taken as warn."] * (setting not in ("", "block", "warn"))
    if doubtful:
        effect = "The agent is warned" if only_warns(workspace) else "Prompts are stopped"
        lines.append(f"Stale memory: {', '.join(doubtful)}. {effect}; `wikimem status` has the fixes.")
    if len(warnings) == 1:
        lines += [f"{file.name}: {it.code}. {it.message} Fix: {it.fix}" for file, it in warnings]
    elif warnings:
        named = listed([f"{file.name} ({it.code})" for file, it in warnings], _REASONS_SHOWN)
        lines.append(f"New warnings: {named}. `wikimem status` has the fixes.")
    return one_line(" ".join(["wikimem:", *lines])) if lines else ""
