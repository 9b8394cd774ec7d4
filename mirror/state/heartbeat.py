"""The scheduler's heartbeat file, and the state that it shows: running, stopped, dead or hung."""

import json
import sys
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from typing import Literal, NamedTuple

from ...config import stored
from ...config.durations import brief_age
from ...config.errors import command
from ...memory.disk import Busy, locked, write_whole
from ..report import Notice
from ..workspace import Workspace

BEAT_EVERY = 30
SILENT_FOR = 120
"""Waking seconds without a heartbeat, after which a live process counts as hung."""
LONGEST_RUN = 900
"""Waking seconds. Every job has a much shorter timeout of its own."""


class Failure(NamedTuple):
    job: str
    problem: str
    fix: str
    shown_elsewhere: bool = False


class Pulse(NamedTuple):
    pid: int
    at: float
    awake: float
    """`awake_clock` at the last heartbeat."""
    busy_since: float | None
    """By `awake_clock`."""
    timetable: str
    last_run: float | None
    next_run: float | None
    failures: list[Failure]
    done: dict[str, float]
    """When each of the rarer jobs last succeeded."""
    stopped: bool


class Installed(NamedTuple):
    manager: str
    starts_by: float


class Health(NamedTuple):
    state: Literal["none", "starting", "running", "stopped", "down", "dead", "hung"]
    """`stopped` is a clean stop of one started by hand; `down` is an installed one that is not running."""
    pulse: Pulse | None
    installed: Installed | None

    @property
    def failed(self) -> bool:
        return self.state in ("down", "dead", "hung")


def folder(workspace: Workspace) -> Path:
    return workspace.state / "scheduler"


def awake_clock() -> float:
    """Seconds on a clock that all processes share, and that stands still while the machine sleeps."""
    if sys.platform == "win32":
        import ctypes

        ticks = ctypes.c_ulonglong()
        ctypes.windll.kernel32.QueryUnbiasedInterruptTime(ctypes.byref(ticks))
        return ticks.value / 1e7
    return time.monotonic()


def _path(workspace: Workspace, kind: type[Pulse | Installed]) -> Path:
    return folder(workspace) / ("pulse.json" if kind is Pulse else "installed.json")


def save(workspace: Workspace, record: Pulse | Installed) -> None:
    if isinstance(record, Pulse):
        values = stored.PULSE.dump(record) | {"failures": [stored.FAILURE.row(one) for one in record.failures]}
    else:
        values = stored.INSTALLED.dump(record)
    workspace.make_state()
    write_whole(_path(workspace, type(record)), json.dumps(values).encode())


def erase(workspace: Workspace, kind: type[Pulse | Installed]) -> None:
    _path(workspace, kind).unlink(missing_ok=True)


def _pulse(workspace: Workspace) -> Pulse | None:
    def failures(rows: list[list[object]]) -> list[Failure]:
        return [stored.FAILURE.load_row(Failure, row) for row in rows]

    return stored.read_json(_path(workspace, Pulse), lambda item: stored.PULSE.load(Pulse, item, failures=failures))


def health(workspace: Workspace) -> Health:
    pulse = _pulse(workspace)
    installed = stored.read_json(_path(workspace, Installed), lambda item: stored.INSTALLED.load(Installed, item))
    if pulse and not pulse.stopped and _is_alive(workspace, pulse):
        return Health("hung" if _is_hung(pulse) else "running", pulse, installed)
    if installed:
        return Health("starting" if time.time() < installed.starts_by else "down", pulse, installed)
    if pulse and not pulse.stopped:
        pulse = _pulse(workspace)  # It may have stopped cleanly since the first read.
    return Health("none" if not pulse else "stopped" if pulse.stopped else "dead", pulse, None)


def _is_alive(workspace: Workspace, pulse: Pulse) -> bool:
    """Return whether the scheduler's lock is held. Its process id proves nothing, as ids are reused."""
    lock = folder(workspace) / "lock"
    try:
        if lock.exists():
            with locked(lock, wait=0):
                pass
    except Busy:
        return True
    except OSError:  # A sandbox may forbid opening the lock.
        return abs(awake_clock() - pulse.awake) < SILENT_FOR
    return False


def _is_hung(pulse: Pulse) -> bool:
    now = awake_clock()
    return now - pulse.awake > SILENT_FOR or (pulse.busy_since is not None and now - pulse.busy_since > LONGEST_RUN)


def ago(moment: float) -> str:
    return f"{brief_age(timedelta(seconds=time.time() - moment))} ago"


def trouble(found: Health) -> Notice | None:
    """Return a warning if the scheduler is down, dead or hung."""
    pulse, installed = found.pulse, found.installed
    seen = f"was last seen {ago(pulse.at)}" if pulse else "has never run"
    if found.state == "down" and installed:
        return Notice(
            f"The scheduler is installed ({installed.manager}) but is not running; it {seen}.",
            f"{command('schedule', 'install')}, or to do without it: {command('schedule', 'uninstall')}",
        )
    if found.state == "dead":
        return Notice(
            f"The scheduler has died; it {seen}.",
            f"{command('schedule', 'run')}, or to do without it: {command('schedule', 'uninstall')}",
        )
    if found.state == "hung" and pulse:
        last = f"Its last run ended {ago(pulse.last_run)}." if pulse.last_run else "It has finished no run."
        again = command("schedule", "install" if installed else "run")
        return Notice(f"The scheduler (process {pulse.pid}) is hung. {last}", f"End that process, then: {again}")
    return None


def notes(workspace: Workspace) -> Iterator[Notice]:
    found = health(workspace)
    if note := trouble(found):
        yield note
    elif found.state == "running" and found.pulse:
        for failure in found.pulse.failures:
            if not failure.shown_elsewhere:
                yield Notice(f"The scheduler's {failure.job} failed: {failure.problem}", failure.fix)
