"""Run under wine: pull while another program has the memory file open, as a scanner or an editor does."""

import os
import sys

from wikimem.cli.app import run

path, behaviour = sys.argv[1:]
other = open(path, "ab")  # noqa: SIM115
real_replace = os.replace


def replace(source, target):
    """The other program acts only after Windows has denied a replacement, so no timing is involved."""
    try:
        real_replace(source, target)
    except PermissionError:
        if behaviour != "stays" and not other.closed:
            print("denied once")
            other.write(b"\nAsk Kim first.\n" if behaviour == "saves" else b"")
            other.close()
        raise


os.replace = replace
sys.exit(run(["pull"]))
