import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from support.needs import missing


class Outcome(NamedTuple):
    pid: int
    exit_code: int | None
    """Negative if a signal ended it; None while it is stopped."""
    stdout: str
    stderr: str
    points: list[str]
    """The writing calls that it reached."""

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture(scope="package")
def run():
    """`run(project, "pull", faults={7: ["kill"]})` runs wikimem in a process of its own. See forks.py."""
    if not hasattr(os, "fork"):
        missing("needs fork()")
    script = [sys.executable, "-P", Path(__file__).with_name("forks.py")]
    with subprocess.Popen(script, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:

        def start(project, *arguments, faults=None):
            request = {"cwd": project.root, "arguments": arguments, "env": dict(os.environ), "faults": faults or {}}
            print(json.dumps(request, default=str), file=server.stdin, flush=True)
            outcome = Outcome(**json.loads(server.stdout.readline()))
            assert "Traceback" not in outcome.stderr, f"{outcome.points[-1:]}\n{outcome.stderr}"
            return outcome

        server.stdout.readline()  # It is ready, so its own start counts against no test's timeout.
        yield start
