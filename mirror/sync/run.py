"""`status`, `check` and `pull`: look, learn, plan, apply, judge. All three take the same path."""

import time
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import TypeAlias

from ...config.errors import WikimemError, from_os_error
from ...config.settings import FileSpec
from ..report import Change, Note, Report
from ..workspace import Workspace
from .snapshot import Case, Survey
from .verdict import verdict

Progress: TypeAlias = Callable[[int, int], None]
"""Called while sources are slow, with the number of pages answered and asked for."""

_LONGEST_WAIT = 60
"""For the lock, in seconds."""


def status(workspace: Workspace, *, strict: bool = False, block_on: Collection[str] | None = None) -> Report:
    """What is known now. No network and no writes."""
    survey = Survey(workspace)
    return verdict(survey, [survey.case(spec) for spec in workspace.files().values()], strict=strict, block_on=block_on)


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
    run = _Run(workspace, [workspace.file(name).name for name in files], timeout)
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
    run = _Run(workspace, [workspace.file(name).name for name in files], timeout)
    run.ask(progress, believe=believe)
    return run.finish(write=False)


class _Run:
    def __init__(
        self,
        workspace: Workspace,
        names: Sequence[str],
        timeout: float,
        *,
        strict: bool = False,
        block_on: Collection[str] | None = None,
    ) -> None:
        self.workspace = workspace
        self.specs = workspace.files()
        self.names = set(names)
        self.end = time.monotonic() + timeout - min(0.6 + timeout / 20, timeout / 2)
        """When all waiting ends. The rest is for starting up, merging and writing."""
        self.least_wait = max(0.2, timeout / 20)
        self.strict, self.block_on = strict, block_on
        self.learn: Callable[[Survey], list[Note]] = lambda _: []
        self.changes: list[Change] = []
        self.errors: list[Note] = []

    def ask(self, progress: Progress | None, *, believe: bool = False) -> None:
        specs = [spec for spec in self.specs.values() if self._is_chosen(spec) and spec.refs]
        if not specs:
            return
        from .requests import inquire

        with suppress(OSError, WikimemError):  # `finish` reports it.
            self.workspace.make_state()
        self.learn = inquire(Survey(self.workspace), specs, self.end, progress, believe=believe)

    def preview(self) -> Report:
        from .apply import change_of, planned

        def pretend(_: Survey, case: Case) -> Case:
            if target := planned(case):
                self.changes.append(change_of(case, target[1]))
            return case

        survey = self._survey()
        return self._report(survey, self._each(survey, pretend))

    def finish(self, *, write: bool) -> Report:
        from .apply import note_changes, remember
        from .recover import recover, tidy_up

        def only_remember(survey: Survey, case: Case) -> Case:
            remember(survey, case)
            return case

        report = None
        try:
            with self.workspace.lock(wait=min(max(self.least_wait, self.end - time.monotonic()), _LONGEST_WAIT)):
                if self.workspace.is_outdated():  # A file may have been unlinked while the wiki was asked.
                    self.workspace = self.workspace.reopened()
                    self.specs = self.workspace.files()
                survey = self._survey()
                try:
                    self.errors += recover(survey, self.specs) if write else ()
                except OSError as error:
                    self.errors.append(_note(error))
                cases = self._each(survey, self._pull if write else only_remember)
                note_changes(survey, cases)
                report = self._report(survey, cases)
                present = {finding.key for file in report.files for finding in file.findings}
                waivers = survey.records.waivers
                survey.records.waivers = {k: t for k, t in waivers.items() if k in present and t > survey.now}
                survey.save()
                tidy_up(survey, self.specs)
                return report
        except (OSError, WikimemError) as error:
            failure = _note(error)
        if report is None:
            survey = self._survey()
            report = self._report(survey, [survey.case(spec) for spec in self.specs.values()])
        return report._replace(errors=tuple(dict.fromkeys((*report.errors, failure))))

    def _is_chosen(self, spec: FileSpec) -> bool:
        return not self.names or spec.name in self.names

    def _survey(self) -> Survey:
        survey = Survey(self.workspace)
        self.errors = self.learn(survey)
        return survey

    def _pull(self, survey: Survey, case: Case) -> Case:
        from .apply import pull_file

        if case.behind and not self.changes:
            survey.save()  # After a crash, a record older than its file could pass for news.
        case, change = pull_file(survey, case)
        self.changes += [change] if change else []
        return case

    def _each(self, survey: Survey, act: Callable[[Survey, Case], Case]) -> list[Case]:
        """Pointers come last, since they list the others. One file's failure stops no other."""
        cases: dict[str, Case] = {}
        for spec in sorted(self.specs.values(), key=lambda spec: spec.mode == "pointer"):
            cases[spec.name] = self._one(survey, spec, act, cases.values())
        return [cases[name] for name in self.specs]

    def _one(self, survey: Survey, spec: FileSpec, act: Callable[[Survey, Case], Case], others: Iterable[Case]) -> Case:
        from .apply import with_index

        case = survey.case(spec)
        if spec.mode == "pointer":
            case = with_index(survey, case, others)
        elif not self._is_chosen(spec):
            return case
        if case.found.error:
            self.errors.append(_note(case.found.error))
        try:
            return act(survey, case)
        except (OSError, WikimemError) as error:
            self.errors.append(_note(error))
            return survey.case(spec)

    def _report(self, survey: Survey, cases: Sequence[Case]) -> Report:
        report = verdict(survey, cases, strict=self.strict, block_on=self.block_on)
        return report._replace(changes=tuple(self.changes), errors=tuple(dict.fromkeys(self.errors)))


def _note(error: OSError | WikimemError) -> Note:
    error = from_os_error(error) if isinstance(error, OSError) else error
    return Note(error.problem, error.fix)
