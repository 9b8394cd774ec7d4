"""The scheduler's jobs, and one run of them all."""

import logging
import time
from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from ...config.errors import WikimemError, command, from_os_error
from .. import sync
from ..state.heartbeat import Failure
from ..workspace import Workspace

log = logging.getLogger("wikimem.scheduler")


class Job(NamedTuple):
    name: str
    run: Callable[[Workspace], object]
    """Raises WikimemError when it fails."""
    every: timedelta = timedelta()
    """By default it takes part in every run."""
    reports_itself: bool = False
    """`status` shows its errors without the scheduler's help."""


class WikiDown(WikimemError):
    """No source answered."""


class Outcome(NamedTuple):
    failures: list[Failure]
    done: dict[str, float]
    wiki_down: bool


def pull(workspace: Workspace) -> None:
    report = sync.pull(workspace)
    for change in report.changes:
        log.info("%s: %s", change.name, change.action)
    if report.errors:
        asked = [source for source in report.sources if source.error or source.reachable]
        kind = WikiDown if asked and not any(source.reachable for source in asked) else WikimemError
        raise kind(report.errors[0].message, fix=report.errors[0].fix or command("doctor"))


def run_all(workspace: Workspace, jobs: Sequence[Job], done: Mapping[str, float]) -> Outcome:
    """One job's failure stops no other."""
    failures: list[Failure] = []
    done, wiki_down = dict(done), False
    for job in jobs:
        if job.name in done and 0 <= time.time() - done[job.name] < job.every.total_seconds():
            continue
        try:
            job.run(workspace)
            if job.every:
                done[job.name] = time.time()
        except WikimemError as error:
            wiki_down |= isinstance(error, WikiDown)
            failures.append(Failure(job.name, error.problem, error.fix, job.reports_itself))
        except OSError as error:
            known = from_os_error(error)
            failures.append(Failure(job.name, known.problem, known.fix))
        except Exception as error:  # Its text is left out, since it may quote a credential.
            problem = f"wikimem met a fault of its own ({type(error).__name__})."
            failures.append(Failure(job.name, problem, "Restart the scheduler. If this comes back, report it."))
    return Outcome(failures, done, wiki_down)
