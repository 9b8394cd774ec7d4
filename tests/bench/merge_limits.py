"""Worst cases for the merge and the diffs, each in a process with 512 MB. Prints CPU seconds.

python tests/bench/merge_limits.py [CASE]
"""

import random
import resource
import subprocess
import sys
import time

from wikimem.config.text import MAX_BYTES
from wikimem.mirror.diffs import distance, unified
from wikimem.mirror.merge import MAX_LINES, merge_text


def shuffled(lines):
    chance = random.Random(1)
    return ["".join(chance.sample(lines, len(lines))) for _ in range(3)]


def at_both_ends(text):
    return [text, "Ours " + text, text + "theirs\n"]


def filled(piece):
    return at_both_ends(piece * ((MAX_BYTES - 20) // len(piece.encode())))


def every_line(pattern, count):
    return ["".join(pattern.format(n=n, a=a, b=b) for n in range(count)) for a, b in ("ab", "xb", "ay")]


CASES = {
    "shuffled bullets": lambda: shuffled([f"- item {n}\n" for n in range(5000)]),
    "shuffled long lines": lambda: shuffled([f"- {n} {'word ' * 24}\n" for n in range(MAX_LINES)]),
    "shuffled repeats": lambda: shuffled([f"- item {n % 3}\n" for n in range(MAX_LINES)]),
    "shuffled sentences": lambda: shuffled([f"Item {n}. " for n in range(4000)]),
    "tiny lines": lambda: filled("a\n"),
    "blank lines": lambda: filled("\n"),
    "one line": lambda: filled("Go on. "),
    "one Chinese line": lambda: filled("发布。"),
    "pipes": lambda: filled("|"),
    "brackets": lambda: filled("["),
    "template tags": lambda: filled("{%" + "} " * 20_000 + "x\n"),
    "long page": lambda: at_both_ends("".join(f"- Item {n}. {'Some words. ' * 9}\n" for n in range(MAX_LINES - 1))),
    "long paragraph": lambda: at_both_ends("".join(f"line {n}\n" for n in range(MAX_LINES - 1))),
    "wide table": lambda: every_line("| {n} | {a} | {b} " + "| c " * 100 + "|\n", 10_000),
    "every row": lambda: every_line("| {n} | {a} | {b} |\n", MAX_LINES),
    "every paragraph": lambda: every_line("Item {n} is {a}. Then {n} is {b}.\n\n", MAX_LINES // 2),
    "every other bullet": lambda: every_line("- Item {n} is {a}. Then {n} is {b}.\n- Same {n}\n", 1500),
    "dense paragraphs": lambda: every_line("{n} is {a}. " + "[a [b. " * 6000 + "Then {b}.\n\n", 100),
    "dense sentences": lambda: every_line("{n} is {a}. " + "Ab. " * 12_000 + "Then {b}.\n\n", 100),
    "wrapped Chinese": lambda: every_line("{n}{a}。" + ("发布" * 20 + "\n") * 9 + "。{b}\n\n", 3600),
}


def measure(name):
    """CPU seconds for the merge and for the slower of two diffs, and the number of conflicts."""
    resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))
    base, local, wiki = CASES[name]()
    marks = [time.process_time()]
    conflicts = len(merge_text(base, local, wiki).conflicts)
    marks.append(time.process_time())
    for diff in (distance, unified):
        diff(local, wiki)
        marks.append(time.process_time())
    return marks[1] - marks[0], max(marks[2] - marks[1], marks[3] - marks[2]), conflicts


if __name__ == "__main__":
    if sys.argv[1:]:
        print("{:22} merge {:.2f}  diff {:.2f}  conflicts {}".format(sys.argv[1], *measure(sys.argv[1])))
    else:
        sys.exit(max(subprocess.run([sys.executable, __file__, name]).returncode != 0 for name in CASES))
