"""How a look at a folder or a git remote grows from 70 to 700 pages, and which edits a push to them accepts.

uv run python tests/bench/file_sources.py [FOLDER_OF_HANDBOOKS]
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.edits import share
from support.looks import handbook_edits
from wikimem.mirror.pages import Page
from wikimem.mirror.sources import connect
from wikimem.mirror.sources.base import Deadline, PageRequest, Site


def commit(folder):
    for words in (["add", "-A"], ["-c", "user.name=Bench", "-c", "user.email=b@example.org", "commit", "-qm", "Edit"]):
        subprocess.run(["git", *words], cwd=folder, check=True)


def timed(site, wanted):
    began = time.perf_counter()
    answers = dict(connect(site).fetch(wanted, Deadline(600)))
    assert all(isinstance(answer, Page) for answer in answers.values())
    return time.perf_counter() - began, answers


def costs(kind, count, scratch):
    """Seconds for a first look, an idle one, and one after a page has changed: the least of five each."""
    folder = scratch / f"{kind}{count}"
    names = [f"team{n % 10}/page{n}.md" for n in range(count)]
    for n, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"# Page {n}\n\nSee [the next](/{names[(n + 1) % count]}).\n\n" + "- A rule.\n" * 40)
    subprocess.run(["git", "init", "-q", folder], check=True)
    commit(folder)
    rounds = []
    for step in range(5):
        site = Site("wiki", kind, str(folder), scratch, scratch / f"cache-{kind}{count}-{step}")
        first, known = timed(site, [PageRequest(name) for name in names])
        wanted = [PageRequest(name, known[name]) for name in names]
        idle, _ = timed(site, wanted)
        (folder / names[0]).write_text(f"Version {step}.\n")
        commit(folder)
        time.sleep(0.2)
        rounds.append((first, idle, timed(site, wanted)[0]))
    return [min(times) for times in zip(*rounds, strict=True)]


if __name__ == "__main__":
    os.environ.update(GIT_CONFIG_GLOBAL=os.devnull, GIT_CONFIG_NOSYSTEM="1")
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("folder", "git"):
            small, large = (costs(kind, count, Path(scratch)) for count in (70, 700))
            for label, a, b in zip(("first", "idle", "one change"), small, large, strict=True):
                print(f"{kind:6} {label:10} 70: {a:.3f} s  700: {b:.3f} s  ratio {b / a:.1f}")
    handbooks = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[3] / "shared" / "data" / "handbooks"
    if handbooks.is_dir():
        tallies = handbook_edits(handbooks.resolve(), 20)
        for name, tally in {**tallies, "all": sum(tallies.values(), Counter())}.items():
            print(f"{name:14} {share(tally):.1%} of {tally.total()} accepted, {tally['damaged']} damaged")
