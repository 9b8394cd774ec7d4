"""What `doctor` says about the scheduler and its webhook."""

from collections.abc import Iterator

from ...config.errors import WikimemError
from ..actions.doctor import Diagnosis
from ..notify import webhook
from ..state import heartbeat
from ..workspace import Workspace
from .service import last_output
from .timetable import Timetable


def diagnose_scheduler(workspace: Workspace) -> Iterator[Diagnosis]:
    try:
        Timetable(workspace.settings)
    except WikimemError as error:
        yield Diagnosis("fail", "scheduler", error.problem, error.fix)
    found = heartbeat.health(workspace)
    if note := heartbeat.trouble(found):
        yield Diagnosis("fail", "scheduler", *note)
        if found.state == "down" and (printed := last_output(workspace)):
            yield Diagnosis("fail", "scheduler", f"It last printed: {printed[1]}", f"Read {printed[0]}.")
    elif found.state == "running" and found.pulse:
        yield Diagnosis("ok", "scheduler", f"Process {found.pulse.pid} pulls {found.pulse.timetable}.")
        for failure in found.pulse.failures:
            yield Diagnosis("warn", "scheduler", f"Its last {failure.job} failed: {failure.problem}", failure.fix)
    elif found.state == "starting":
        yield Diagnosis("ok", "scheduler", "It is installed and about to start.")
    try:
        if url := webhook.find(workspace):
            yield Diagnosis("ok", "webhook", f"A scheduler on this machine posts to {url.host}.")
    except WikimemError as error:
        yield Diagnosis("fail", "webhook", error.problem, error.fix)
