"""Refreshing the offline copies from a command: the question for consent, the progress line and the result."""

import click

from ..agent import copies
from ..agent.first_copy import begin_copy
from ..config.refs import EVERYTHING, SourceSpec
from ..config.settings import FILE_NAME
from ..config.text import count, one_line
from ..mirror.offline import consent
from ..mirror.offline.refresh import PATIENCE, Outcome
from ..mirror.report import Report
from ..mirror.workspace import Workspace
from .output import is_interactive, progress, say, say_note, say_warning

_SKIPPED_SHOWN = 3


def pull_copies(workspace: Workspace, report: Report, *, yes: bool) -> Report:
    """Refresh the copies after a pull, and return its report with their failures added."""
    with progress() as show:
        outcomes = copies.refresh(
            workspace,
            agree=lambda source: yes or _agrees(source),
            progress=lambda what, done, total: show(done, total, what),
            wait=PATIENCE,
        )
    for outcome in outcomes:
        _say_outcome(outcome)
    return report._replace(errors=(*report.errors, *(outcome.error for outcome in outcomes if outcome.error)))


def first_copy(workspace: Workspace, *, yes: bool) -> None:
    """Start the copy of a new workspace. A failure is only a warning, since the memory works without it."""
    for source in workspace.settings.sources.values():
        if source.search and EVERYTHING not in source.search:
            scopes = one_line(", ".join(source.search))
            say((source.name, "bold"), f" is large, so only {scopes} will be searched. See `search` in {FILE_NAME}.")
    with progress() as show:
        outcomes = begin_copy(
            workspace,
            agree=lambda source: yes or _agrees(source),
            progress=lambda what, done, total: show(done, total, what),
        )
    for outcome in outcomes:
        _say_outcome(outcome)
        if outcome.error:
            say_warning(*outcome.error)


def _agrees(source: SourceSpec) -> bool:
    if not is_interactive():
        return False
    say(f"This project asks for an offline copy of {consent.extent(source)}, read with your sign-in.")
    say("It stays in your own folder on this machine. The project's agent can search and read it.")
    return click.confirm("Agree, for this machine?", err=True)


def _say_outcome(outcome: Outcome) -> None:
    numbers = {"new or changed": outcome.changed, "removed": outcome.removed, "still to read": outcome.waiting}
    if news := [f"{number:,} {what}" for what, number in numbers.items() if number]:
        say((outcome.source, "bold"), f": the offline copy has {count(outcome.pages, 'page')} ({', '.join(news)}).")
    for reason in outcome.skipped[:_SKIPPED_SHOWN]:
        say_note(f"{outcome.source}: a page was not copied: {reason}")
    if more := len(outcome.skipped[_SKIPPED_SHOWN:]):
        say_note(f"{outcome.source}: {count(more, 'more page')} failed too.")
    if outcome.postponed:
        say_note(*outcome.postponed)
