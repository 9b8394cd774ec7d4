"""Simulate a team on a wiki with times and history, and on one without. The same seed takes the same steps."""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from simulation.machine import Failure, shrunk, simulate
from simulation.oracle import Broken
from simulation.planted import BUGS


def search(steps, seed):
    taken, start = Counter(), time.monotonic()
    try:
        simulate(steps, seed, taken, lambda: print(f"{taken.total()} steps", file=sys.stderr, flush=True))
    except Failure as failure:
        print(f"FAILED after {taken.total()} steps of seed {seed}: {failure}\nShrinking...", flush=True)
        raise shrunk(failure) from failure.error
    except KeyboardInterrupt:
        print("Interrupted.")
    print(", ".join(f"{name} {number}" for name, number in taken.most_common()))
    print(f"{taken.total()} steps of seed {seed} broke no promise ({time.monotonic() - start:.0f} s).")
    return taken.total() >= steps


def plant(steps, seed):
    caught = 0
    for bug in BUGS:
        taken = Counter()
        try:
            with bug():
                simulate(steps, seed, taken)
        except Failure as failure:
            if not isinstance(failure.error, Broken):
                raise
            caught += 1
            print(f"{bug.__name__}: caught after {taken.total()} steps by '{failure.error.promise}'", flush=True)
        else:
            print(f"{bug.__name__}: MISSED in {taken.total()} steps", flush=True)
    return caught == len(BUGS)


parser = argparse.ArgumentParser(prog="python tests/simulation", description=__doc__)
parser.add_argument("--steps", type=int, default=100_000)
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--planted", action="store_true", help="plant each bug in turn, and fail unless all are caught")
options = parser.parse_args()
sys.exit(not (plant if options.planted else search)(options.steps, options.seed))
