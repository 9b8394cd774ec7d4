"""The scheduler's process.

The main thread decides everything and never waits on a job, so it can always beat and always stop. APScheduler, a
run's thread and the signal handlers only put events into its queue.
"""

import logging
import os
import queue
import random
import signal
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any, Literal

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.date import DateTrigger

from ...config.errors import WikimemError, command
from ...config.settings import FILE_NAME
from ...config.text import one_line
from ...memory.disk import Busy, locked
from ..state import heartbeat
from ..state.heartbeat import Failure, Installed, Pulse
from ..workspace import Workspace
from .jobs import Job, Outcome, log, run_all
from .timetable import Timetable

_LOOK_EVERY = 2
_STOP_WITHIN = 3
"""Seconds that a run under way gets to finish. Cutting one short is safe, as any crash is."""
_CLOCK_JUMP = 5


class AlreadyRunning(WikimemError):
    """This workspace has its scheduler."""


def run(workspace: Workspace, jobs: Sequence[Job], *, manager: str | None = None) -> None:
    """Until SIGTERM or Ctrl-C. `manager` names the service manager that started it, if one did."""
    _Scheduler(workspace, jobs, manager).serve()


class _Scheduler:
    def __init__(self, workspace: Workspace, jobs: Sequence[Job], manager: str | None) -> None:
        self.workspace, self.jobs, self.manager = workspace, jobs, manager
        self.timetable = Timetable(workspace.settings)
        self.events: queue.SimpleQueue[Outcome | Literal["due", "stop"]] = queue.SimpleQueue()
        self.timer: Any = BackgroundScheduler(timezone=UTC, executors={"default": DebugExecutor()})
        self.lock, self.lock_file = ExitStack(), heartbeat.folder(workspace) / "lock"
        self.lock_identity: object = None
        self.settings_identity = _identity(workspace.root / FILE_NAME)
        self.settings_failure: Failure | None = None
        self.failed_runs, self.run_again = 0, False
        self.worker: threading.Thread | None = None
        earlier = heartbeat.health(workspace).pulse
        done, last_run = (earlier.done, earlier.last_run) if earlier else ({}, None)
        self.pulse = Pulse(os.getpid(), 0, 0, None, "", last_run, None, [], done, stopped=False)

    def serve(self) -> None:
        with self.lock, self._stopped_by_signals():
            self._take_lock()
            with _logged_to(heartbeat.folder(self.workspace) / "log", echo=self.manager in (None, "systemd")):
                log.info("Started: pulls %s.", self.timetable.description)
                self.timer.start()
                try:
                    self._start_run()
                    while self._step():
                        pass
                finally:
                    self.timer.shutdown(wait=False)
                if self.worker:
                    self.worker.join(_STOP_WITHIN)
                self._beat(stopped=True, busy_since=None, next_run=None)
                log.info("Stopped.")

    @contextmanager
    def _stopped_by_signals(self) -> Generator[None]:
        def stop(*_: object) -> None:
            self.events.put("stop")

        numbers = (signal.SIGTERM, signal.SIGINT)
        before = [signal.signal(number, stop) for number in numbers]
        try:
            yield
        finally:
            for number, handler in zip(numbers, before, strict=True):
                signal.signal(number, handler)

    def _take_lock(self) -> None:
        self.lock.close()
        self.workspace.make_state()
        try:
            self.lock.enter_context(locked(self.lock_file, wait=0.5))  # `status` holds it for an instant.
        except Busy:
            pulse = heartbeat.health(self.workspace).pulse
            which = f" (process {pulse.pid})" if pulse else ""
            raise AlreadyRunning(
                f"A scheduler is already running for this workspace{which}.", fix=command("schedule", "status")
            ) from None
        self.lock_identity = _identity(self.lock_file)
        if self.manager:
            heartbeat.save(self.workspace, Installed(self.manager, 0))
        self._beat()

    def _step(self) -> bool:
        try:
            event = self.events.get(timeout=_LOOK_EVERY)
        except queue.Empty:
            event = None
        if event == "stop":
            return False
        if _identity(self.lock_file) != self.lock_identity:  # The state was deleted, as by `git clean -x`.
            self._take_lock()
        changed = self._reload_settings()
        if isinstance(event, Outcome):
            self._finish_run(event)
        if changed or event == "due":
            self._start_run()
        self._mind_the_clock()
        return True

    def _mind_the_clock(self) -> None:
        """Wake APScheduler, whose timer notices neither sleep nor a changed clock, and beat if that is due."""
        awake = heartbeat.awake_clock() - self.pulse.awake
        jump = time.time() - self.pulse.at - awake
        if jump < -_CLOCK_JUMP and self.pulse.next_run:
            self._plan(wiki_down=False)
        self.timer.wakeup()
        if awake >= heartbeat.BEAT_EVERY or abs(jump) > _CLOCK_JUMP:
            self._beat()

    def _reload_settings(self) -> bool:
        identity = _identity(self.workspace.root / FILE_NAME)
        if identity == self.settings_identity:
            return False
        self.settings_identity = identity
        try:
            if identity is None:  # Opening would find the settings of a folder further up.
                raise WikimemError(f"{FILE_NAME} is gone.", fix=f"Restore it, or: {command('schedule', 'uninstall')}")
            workspace = self.workspace.reopened()
            self.workspace, self.timetable = workspace, Timetable(workspace.settings)
            self.settings_failure, self.failed_runs = None, 0
            log.info("Settings reloaded: pulls %s.", self.timetable.description)
        except WikimemError as error:
            self.settings_failure = Failure("reading of the settings", error.problem, error.fix)
        return True

    def _start_run(self) -> None:
        self.timer.remove_all_jobs()
        if self.worker:
            self.run_again = True
        elif self.settings_failure:
            log.warning("Paused until the settings are mended: %s", self.settings_failure.problem)
            self._beat(failures=[self.settings_failure], next_run=None)
        else:
            self._beat(busy_since=heartbeat.awake_clock(), next_run=None)
            workspace, done = self.workspace, self.pulse.done
            self.worker = threading.Thread(
                target=lambda: self.events.put(run_all(workspace, self.jobs, done)), daemon=True
            )
            self.worker.start()

    def _finish_run(self, outcome: Outcome) -> None:
        for failure in outcome.failures:
            log.warning("%s failed: %s", failure.job, failure.problem)
        if self.pulse.failures and not outcome.failures:
            log.info("All jobs work again.")
        self.worker = None
        self.failed_runs = self.failed_runs + 1 if outcome.failures else 0
        self.pulse = self.pulse._replace(
            busy_since=None, last_run=time.time(), failures=outcome.failures, done=outcome.done
        )
        if self.run_again:
            self.run_again = False
            self._start_run()
        else:
            self._plan(wiki_down=outcome.wiki_down)

    def _plan(self, *, wiki_down: bool) -> None:
        """Schedule only the next run, so that after a long sleep a single run catches up."""
        due = self.timetable.next_run(time.time(), random.random(), failures=self.failed_runs, wiki_down=wiki_down)
        trigger = DateTrigger(datetime.fromtimestamp(due, UTC), timezone=UTC)
        self.timer.add_job(self.events.put, trigger, ["due"], id="run", replace_existing=True, misfire_grace_time=None)
        self._beat(next_run=due)

    def _beat(self, **changes: Any) -> None:
        self.pulse = self.pulse._replace(
            at=time.time(), awake=heartbeat.awake_clock(), timetable=self.timetable.description, **changes
        )
        with suppress(OSError):  # On a full disk it goes on, and its silence is reported.
            heartbeat.save(self.workspace, self.pulse)


def _identity(path: Path) -> tuple[int, int, int] | None:
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


class _OneLine(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {one_line(record.getMessage())}"


@contextmanager
def _logged_to(path: Path, *, echo: bool) -> Generator[None]:
    """Log to `path`, and with `echo` to stderr. httpx's logger is left out, as it would reveal the webhook's URL."""
    handlers: list[logging.Handler] = [
        logging.StreamHandler() if echo else logging.NullHandler(),
        RotatingFileHandler(path, maxBytes=256 * 1024, backupCount=1, encoding="utf-8"),
    ]
    logging.raiseExceptions = False
    log.setLevel(logging.INFO)
    for handler in handlers:
        handler.setFormatter(_OneLine())
        log.addHandler(handler)
    try:
        yield
    finally:
        for handler in handlers:
            log.removeHandler(handler)
            handler.close()
