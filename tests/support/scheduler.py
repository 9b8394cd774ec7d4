"""A real scheduler process."""

import subprocess
import time
from contextlib import contextmanager

from support.project import COMMAND


def eventually(condition, seconds=60):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < give_up, "it did not happen in time"
        time.sleep(0.05)
    return result


def state(project):
    return project.run("schedule", "status", "--json").json


def log(project):
    return (project.root / ".wikimem" / "scheduler" / "log").read_text()


@contextmanager
def running(project, command=(*COMMAND, "schedule", "run")):
    """Yields the process once its first run has ended."""
    process = subprocess.Popen(command, cwd=project.root, stdin=subprocess.DEVNULL)

    def has_run():
        assert process.poll() is None, "the scheduler ended"
        return (found := state(project))["pid"] == process.pid and found["next_run"]

    try:
        eventually(has_run)
        yield process
    finally:
        process.kill()
        process.wait()
