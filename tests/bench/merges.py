"""Merge quality on real history, beside `git merge-file`.

    python tests/bench/merges.py [--show] [merges.jsonl.gz]

`--show` prints how each clean merge differs from what the authors committed.
"""

import argparse
import gzip
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from wikimem.mirror.diffs import unified
from wikimem.mirror.merge import merge_text

DATA = Path(__file__).resolve().parents[3] / "shared" / "data" / "merges" / "merges.jsonl.gz"
OUTCOMES = ("as committed", "reordered", "different", "conflict")


def load(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def name(case):
    return f"{case['repo']}@{case['commit'][:8]}:{case['path']}"


def git_merge(case, folder):
    """Git's merge, or None if it conflicts."""
    sides = ("ours", "base", "theirs")
    for side in sides:
        Path(folder, side).write_bytes(case[side].encode())
    run = subprocess.run(["git", "merge-file", "-p", *sides], cwd=folder, capture_output=True)
    if not 0 <= run.returncode <= 127:
        raise SystemExit(f"git merge-file failed: {run.stderr.decode()}")
    return None if run.returncode else run.stdout.decode()


def our_merge(case):
    merge = merge_text(case["base"], case["ours"], case["theirs"])
    return None if merge.conflicts else merge.text


def outcome(merged, committed):
    if merged is None:
        return "conflict"
    if "".join(merged.split()) == "".join(committed.split()):
        return "as committed"
    ours, theirs = (
        Counter("".join(line.split()) for line in text.split("\n") if line.strip()) for text in (merged, committed)
    )
    return "reordered" if ours == theirs else "different"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", nargs="?", type=Path, default=DATA)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    if not options.data.is_file():
        parser.error(f"{options.data} is missing. Give the path of the sample merges.")
    counts = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for case in load(options.data):
            by_git, by_us = git_merge(case, folder), our_merge(case)
            group = "git conflicts" if by_git is None else "git is clean"
            ours = outcome(by_us, case["committed"])
            counts[group, "git", outcome(by_git, case["committed"])] += 1
            counts[group, "wikimem", ours] += 1
            if options.show and ours in ("reordered", "different"):
                print(f"== {name(case)} ({group}; {ours})\n{unified(case['committed'], by_us, context=1)}")
    print(f"{'':24}" + "".join(f"{title:>14}" for title in OUTCOMES))
    for group in ("git conflicts", "git is clean"):
        for tool in ("git", "wikimem"):
            print(f"{group:15}{tool:9}" + "".join(f"{counts[group, tool, title]:14}" for title in OUTCOMES))
    if total := counts["git conflicts", "git", "conflict"]:
        settled = total - counts["git conflicts", "wikimem", "conflict"]
        print(f"wikimem settles {settled} of git's {total} conflicts ({settled / total:.1%}).")


if __name__ == "__main__":
    main()
