"""`status`, `check` and `pull`: fetch, record, plan, write and report. All three take the same path."""

from __future__ import annotations

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from ...config.errors import WikimemError, from_os_error
from ...config.settings import FileSpec
from ...memory import readings
from ..workspace import Workspace
from .snapshot import Snapshot

if TYPE_CHECKING:
    from ..plan.model import FileState
    from ..report import Change, Notice, Report
    from .published import Publication
    from .requests import Answers

Progress: TypeAlias = Callable[[int, int], None]
"""Called while sources are slow, with the number of pages answered and asked for."""

_LONGEST_WAIT = 60
"""For the lock, in seconds."""
_PUBLISHERS_SHARE = 0.4
"""Of the time, so that a wiki that hangs leaves enough to fall back on them."""
_NEEDED_LATER = (
    ".record",
    ".evidence",
    ".verdict",
    ".recover",
    ".left_behind",
    "..plan.planner",
    "..drift.cached",
    "..state.warned",
    "...memory.ignore",
    "shlex",
)
"""Modules that a run needs only once the wiki has answered. They load while it is waited for, so not at the top."""


class Examination(NamedTuple):
    """The report of `status`, with what it was made from."""

    report: Report
    snapshot: Snapshot
    states: Sequence[FileState]


def status(workspace: Workspace, *, strict: bool = False, block_on: Collection[str] | None = None) -> Report:
    """What is known now. No network and no writes."""
    return examine(workspace, strict=strict, block_on=block_on).report


def examine(workspace: Workspace, *, strict: bool = False, block_on: Collection[str] | None = None) -> Examination:
    """Like `status`, for a caller that goes on to use the files and would otherwise read and plan them again."""
    from .drift import drift_in
    from .verdict import verdict

    snapshot = Snapshot(workspace)
    states = [snapshot.case(spec) for spec in workspace.files().values()]
    report = verdict(snapshot, states, strict=strict, block_on=block_on, drift=drift_in(workspace, states))
    return Examination(report, snapshot, states)


def check(
    workspace: Workspace,
    *,
    offline: bool = False,
    pull: bool = True,
    strict: bool = False,
    block_on: Collection[str] | None = None,
    timeout: float = 10,
    progress: Progress | None = None,
) -> Report:
    """The gate: ask the wiki, pull what is safe, and judge, all within `timeout` seconds."""
    run = _Run(workspace, (), timeout, strict=strict, block_on=block_on)
    if not offline:
        run.ask(progress)
    return run.finish(write=pull)


def pull(
    workspace: Workspace,
    files: Iterable[str] = (),
    *,
    dry_run: bool = False,
    offline: bool = False,
    believe: bool = False,
    timeout: float = 120,
    progress: Progress | None = None,
) -> Report:
    """Bring the wiki's changes into `files` (names or paths; by default all). The report covers every file.

    `believe` accepts answers that otherwise count as a fault: an older version, or all linked pages gone at once.
    """
    run = _Run(workspace, files, timeout)
    if not offline:
        run.ask(progress, believe=believe)
    return run.preview() if dry_run else run.finish(write=True)


def refresh(
    workspace: Workspace,
    files: Iterable[str] = (),
    *,
    believe: bool = False,
    timeout: float = 30,
    progress: Progress | None = None,
) -> Report:
    """Ask the wiki about `files` and record its answer, leaving the files as they are."""
    run = _Run(workspace, files, timeout)
    run.ask(progress, believe=believe)
    return run.finish(write=False)


class _Run:
    def __init__(
        self,
        workspace: Workspace,
        files: Iterable[str],
        timeout: float,
        *,
        strict: bool = False,
        block_on: Collection[str] | None = None,
    ) -> None:
        self.workspace = workspace
        self._files = list(files)
        self.read_bases: set[str] = set()
        self.end = time.monotonic() + timeout - min(0.6 + timeout / 20, timeout / 2)
        """When all waiting ends. The rest is for starting up, merging and writing."""
        self.least_wait = max(0.2, timeout / 20)
        self.strict, self.block_on = strict, block_on
        self.answers: Answers | None = None
        self.publications: list[Publication] = []
        self.changes: list[Change] = []
        self.errors: list[Notice] = []

    @cached_property
    def names(self) -> set[str]:
        """Like `specs`, it is not known before the bases have been read."""
        return {self.workspace.file(name).name for name in self._files}

    @cached_property
    def specs(self) -> dict[str, FileSpec]:
        return self.workspace.files()

    def ask(self, progress: Progress | None, *, believe: bool = False) -> None:
        if self.workspace.is_heir:
            from .bases import ask_bases

            ask_bases(self.workspace, self.end)
            self.read_bases = {name for name, base in self.workspace.bases.items() if not base.copy.error}
        specs = [spec for spec in self.specs.values() if self._is_chosen(spec) and spec.refs]
        if not specs:
            return
        from .requests import ask_sources

        with suppress(OSError, WikimemError):  # `finish` reports it.
            self.workspace.make_state()
        reserved = (self.end - time.monotonic()) * _PUBLISHERS_SHARE if self.workspace.has_publisher else 0
        self.answers = ask_sources(
            Snapshot(self.workspace), specs, self.end - reserved, progress, believe=believe, meanwhile=_load_the_rest
        )
        if self.workspace.has_publisher and self._has_failures():
            from .published import ask_publishers

            self.publications = ask_publishers(self.workspace, max(0.05, self.end - time.monotonic()))

    def _has_failures(self) -> bool:
        self._snapshot()
        return bool(self.errors)

    def preview(self) -> Report:
        from .apply import change_of, planned
        from .left_behind import remove_left_behind

        def pretend(_: Snapshot, state: FileState) -> FileState:
            if (target := planned(state)) and not self._waits(state):
                self.changes.append(change_of(state, target[1]))
            return state

        snapshot = self._snapshot()
        self.changes += () if self.names else remove_left_behind(snapshot, write=False)
        return self._report(snapshot, self._each(snapshot, pretend))

    def finish(self, *, write: bool) -> Report:
        from .apply import note_changes, record_version
        from .git_operation import under_way
        from .recover import drop_expired, recover

        def only_remember(snapshot: Snapshot, state: FileState) -> FileState:
            record_version(snapshot, state)
            return state

        report, _ = None, (self.specs, self.names)  # Wrong settings and names are raised, not reported.
        try:
            with self.workspace.lock(wait=min(max(self.least_wait, self.end - time.monotonic()), _LONGEST_WAIT)):
                if self.workspace.is_outdated():  # A file may have been unlinked while the wiki was asked.
                    self.workspace = self.workspace.reopened()
                    self.specs = self.workspace.files()
                snapshot = self._snapshot()
                try:
                    self.errors += recover(snapshot, self.specs) if write else ()
                    self._settle_git(snapshot, write=write and not under_way(self.workspace))
                except OSError as error:
                    self.errors.append(_note(error))
                states = self._each(snapshot, self._pull if write else only_remember)
                note_changes(snapshot, states)
                report = self._report(snapshot, states, save=True)
                present = {finding.key for file in report.files for finding in file.findings}
                waivers = snapshot.records.waivers
                snapshot.records.waivers = {k: t for k, t in waivers.items() if k in present and t > snapshot.now}
                snapshot.save()
                drop_expired(snapshot, self.specs)
                readings.remember(self.workspace.state, 2 * len(self.specs) + 100)
                return report
        except (OSError, WikimemError) as error:
            failure = _note(error)
        if report is None:
            snapshot = self._snapshot()
            report = self._report(snapshot, [snapshot.case(spec) for spec in self.specs.values()])
        return report._replace(errors=tuple(dict.fromkeys((*report.errors, failure))))

    def _settle_git(self, snapshot: Snapshot, *, write: bool) -> None:
        from .left_behind import remove_left_behind

        self.changes += remove_left_behind(snapshot, write=True) if write and not self.names else ()
        self.workspace.ignore_inherited()
        if write:  # A link may have been typed into the settings.
            self.workspace.keep_ignored()

    def _is_chosen(self, spec: FileSpec) -> bool:
        return not self.names or spec.name in self.names

    def _waits(self, state: FileState) -> bool:
        """Return whether the file is left alone for git's sake. One that a person has named is not."""
        from .git_operation import waited_for

        return state.spec.name not in self.names and bool(waited_for(self.workspace, state))

    def _snapshot(self) -> Snapshot:
        snapshot = Snapshot(self.workspace)
        snapshot.confirmed |= self.read_bases
        self.errors = []
        if self.answers:
            from .record import record_answers

            self.errors = record_answers(snapshot, self.answers)
        if self.answers and self.publications:
            from .published import record_publications

            self.errors = record_publications(snapshot, self.answers.specs, self.publications, self.errors)
        return snapshot

    def _pull(self, snapshot: Snapshot, state: FileState) -> FileState:
        from .apply import pull_file, record_version

        if self._waits(state):
            record_version(snapshot, state)
            return state
        if state.behind and all(change.action == "removed" for change in self.changes):
            snapshot.save()  # After a crash, a record older than its file could pass for news.
        state, change = pull_file(snapshot, state)
        self.changes += [change] if change else []
        return state

    def _each(self, snapshot: Snapshot, act: Callable[[Snapshot, FileState], FileState]) -> list[FileState]:
        """Pointers come last, since they list the others. One file's failure stops no other."""
        states: dict[str, FileState] = {}
        for spec in sorted(self.specs.values(), key=lambda spec: spec.mode == "pointer"):
            states[spec.name] = self._one(snapshot, spec, act, states.values())
        return [states[name] for name in self.specs]

    def _one(
        self,
        snapshot: Snapshot,
        spec: FileSpec,
        act: Callable[[Snapshot, FileState], FileState],
        others: Iterable[FileState],
    ) -> FileState:
        from .apply import with_index

        state = snapshot.case(spec)
        if spec.mode == "pointer":
            state = with_index(snapshot, state, others)
        elif not self._is_chosen(spec):
            return state
        if state.found.error:
            self.errors.append(_note(state.found.error))
        try:
            return act(snapshot, state)
        except (OSError, WikimemError) as error:
            self.errors.append(_note(error))
            return snapshot.case(spec)

    def _report(self, snapshot: Snapshot, states: Sequence[FileState], *, save: bool = False) -> Report:
        from .drift import drift_in
        from .verdict import verdict

        drift = drift_in(self.workspace, states, max(self.least_wait, self.end - time.monotonic()), save=save)
        report = verdict(snapshot, states, strict=self.strict, block_on=self.block_on, drift=drift)
        return report._replace(changes=tuple(self.changes), errors=tuple(dict.fromkeys(self.errors)))


def _load_the_rest() -> None:
    for name in _NEEDED_LATER:
        import_module(name, __package__)


def _note(error: OSError | WikimemError) -> Notice:
    from ..report import Notice

    error = from_os_error(error) if isinstance(error, OSError) else error
    return Notice(error.problem, error.fix)
