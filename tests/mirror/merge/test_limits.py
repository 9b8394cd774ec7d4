import os
import subprocess
import sys

import pytest

from support.needs import REPOSITORY
from wikimem.mirror.merge import MAX_LINES, merge_text

pytestmark = pytest.mark.slow


def python(*arguments, **environment):
    run = subprocess.run([sys.executable, *arguments], env=os.environ | environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on memory")
@pytest.mark.parametrize("case", ["shuffled bullets", "shuffled repeats", "tiny lines", "one line", "dense sentences"])
def test_worst_cases_end_within_two_seconds_in_512_mb(case):
    report = python(str(REPOSITORY / "tests/bench/merge_limits.py"), case).split()
    assert float(report[report.index("merge") + 1]) < 2
    assert float(report[report.index("diff") + 1]) < 2


@pytest.mark.parametrize("count", [5_000, MAX_LINES + 1])
def test_past_a_limit_both_sides_stay_whole(count):
    base, local, wiki = ("".join(f"| {n} | {a} | {b} |\n" for n in range(count)) for a, b in ("ab", "xb", "ay"))
    merge = merge_text(base, local, wiki)
    assert "too large" in merge.conflicts[0].reason
    assert (merge.text, merge.take("wiki")) == (local, wiki)


def test_a_long_page_with_a_few_edits_merges():
    base = "".join(f"Line {n} is here. It stays.\n" for n in range(20_000))
    merge = merge_text(base, base.replace("Line 7 ", "Row 7 "), base.replace("Line 8 ", "Row 8 "))
    assert merge.chunks == (base.replace("Line 7 ", "Row 7 ").replace("Line 8 ", "Row 8 "),)


def test_every_process_gets_the_same_bytes():
    script = "from test_properties import *; print(ascii([merge_text(*versions(seed)) for seed in range(200)]))"
    folder = str(REPOSITORY / "tests/mirror/merge")
    assert len({python("-c", script, PYTHONHASHSEED=seed, PYTHONPATH=folder) for seed in "12"}) == 1
