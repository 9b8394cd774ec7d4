"""Shared by the benchmarks: a wheel in a clean virtual environment, and interleaved timing of whole processes.

An editable install slows the interpreter's own start, which would flatter every ratio.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

REPOSITORY = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(REPOSITORY / "tests"))
CLONES = Path(os.environ.get("WIKIMEM_BENCH_CLONES", REPOSITORY.parent / "shared" / "data" / "clones"))
"""A folder with clones of public handbooks, each named OWNER+NAME."""
_SHARED = "WIKIMEM_BENCH_BIN"


@contextmanager
def installed():
    """Yields the environment's bin folder. Benchmarks that are started meanwhile reuse it."""
    if _SHARED in os.environ:
        yield Path(os.environ[_SHARED])
        return
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        shutil.copytree(REPOSITORY, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "tests"))
        os.environ[_SHARED] = str(_install(source))
        try:
            yield Path(os.environ[_SHARED])
        finally:
            del os.environ[_SHARED]


@contextmanager
def installed_from(revision):
    """Yields the bin folder of an environment with that commit, installed in the same way."""
    with tempfile.TemporaryDirectory() as scratch:
        archive, source = Path(scratch, "source.zip"), Path(scratch, "source")
        subprocess.run(["git", "archive", "-o", archive, revision], cwd=REPOSITORY, check=True)
        shutil.unpack_archive(archive, source)
        yield _install(source)


def _install(source):
    scratch, environment = source.parent, source.with_name("environment")
    subprocess.run(["uv", "build", "-q", "--wheel", "-o", scratch, source], check=True)
    subprocess.run(["uv", "venv", "-q", "--python", sys.executable, environment], check=True)
    wheel = next(scratch.glob("*.whl"))
    subprocess.run(["uv", "pip", "install", "-q", "--compile-bytecode", "--python", environment, wheel], check=True)
    return environment / "bin"


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def once(command, *, cwd=None, stdin=b"", exit_codes=(0,)):
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    process.stdin.write(stdin)
    process.stdin.close()
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in exit_codes, f"{command} exited with {process.returncode}"
    return Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def race(runs=21, **entrants):
    """Each entrant is a function that returns a `Cost`. They take turns, after one warm-up; the result is medians."""
    costs = {name: [] for name in entrants}
    for _ in range(runs + 1):
        for name, entrant in entrants.items():
            costs[name].append(entrant())
    return {name: Cost(*map(statistics.median, zip(*found[1:], strict=True))) for name, found in costs.items()}


def show(what, cost, against, limit):
    print(
        f"{what}: {cost.wall / against.wall:.2f}x wall ({cost.wall * 1000:.0f} against {against.wall * 1000:.0f} ms), "
        f"{cost.cpu / against.cpu:.2f}x CPU; limit {limit}x"
    )
