"""The prompt hook and `search` beside a copy of 900 and of 10,000 pages, against `python -c pass`.

    python tests/bench/whole_wiki.py [CLONE] [--before COMMIT] [--pages N]

CLONE is a handbook, whose pages are repeated until there are enough. A workspace without `search` and
`suggest` is compared with COMMIT, by default release 0.1.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from functools import partial
from itertools import count, cycle
from pathlib import Path

from harness import CLONES, installed, installed_from, once, race, show

SIZES = {900: 1, 10_000: 2}
"""The numbers of pages, each with the factor by which its limits are higher."""
MEGABYTES = 200
IDLE = "rename this variable and fix the typo in the comment above it"
NEEDING = "the database migration failed during the deploy to production, so roll back the release and tell on-call"
QUERY = "roll back a failed database migration"


def workspace(root, clone, size, *, whole=True):
    """Return a workspace with seven mirrors of a wiki of `size` pages."""
    pages = sorted(path for path in clone.rglob("*.md") if path.is_file() and path.stat().st_size > 200)
    for n, page in zip(range(size), cycle(pages)):
        path = root / "wiki" / f"part{n // len(pages)}" / page.relative_to(clone)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(page.read_bytes() + f"\nThis is page {n}.\n".encode())
    source = f"sources:\n  wiki: {{kind: folder, url: ../wiki{', search: true' * whole}}}\n"
    settings = f"{'suggest: sections' * whole}\n{source}files:\n"
    for n in range(7):
        (root / "wiki" / f"{n}.md").write_text("".join(f"- Job {n}{line} is on {line}.\n" for line in range(100)))
        settings += f'  file{n}: {{from: "wiki:{n}.md", owner: dana}}\n'
    (root / "project").mkdir()
    (root / "project" / "wikimem.yaml").write_text(settings)
    return root / "project"


class Conversation:
    """One that has its brief already."""

    numbers = count()

    def __init__(self, wikimem, root):
        self.command, self.root, self.session = [wikimem, "hook", "claude"], root, f"bench{next(self.numbers)}"
        self.answer("SessionStart")
        self.answer("UserPromptSubmit", "hello")

    def payload(self, event, prompt):
        fields = {"hook_event_name": event, "session_id": self.session, "cwd": str(self.root), "prompt": prompt}
        return json.dumps(fields).encode()

    def answer(self, event, prompt=""):
        given = self.payload(event, prompt)
        return subprocess.run(self.command, cwd=self.root, input=given, capture_output=True, check=True).stdout

    def cost(self, prompt):
        return once(self.command, cwd=self.root, stdin=self.payload("UserPromptSubmit", prompt))


def with_a_copy(folder, root, size, factor):
    wikimem = folder / "wikimem"
    first = once([wikimem, "pull"], cwd=root)
    print(f"\n{size} pages: the first pull takes {first.wall:.0f} s and {first.megabytes:.0f} MB", flush=True)
    time.sleep(3)  # Files written just now would be read again by the first search after the indexing.
    talk = Conversation(wikimem, root)
    assert talk.answer("UserPromptSubmit", IDLE) == b""
    assert b"===== wiki:" in talk.answer("UserPromptSubmit", NEEDING)
    costs = race(
        15,
        python=partial(once, [folder / "python", "-c", "pass"]),
        # A section comes only once in a conversation, and another's start makes the next prompt check again.
        silent=lambda: Conversation(wikimem, root).cost(IDLE),
        speaking=lambda: Conversation(wikimem, root).cost(NEEDING),
        search=partial(once, [wikimem, "search", QUERY], cwd=root),
    )
    show("prompt hook that adds nothing", costs["silent"], costs["python"], 8 * factor)
    show("prompt hook that adds sections", costs["speaking"], costs["python"], 8 * factor)
    show("search", costs["search"], costs["python"], 10 * factor)
    peaks = ", ".join(f"{name} {cost.megabytes:.0f} MB" for name, cost in costs.items() if name != "python")
    print(f"peak memory: {peaks}; limit {MEGABYTES} MB", flush=True)


def without_a_copy(programs, roots):
    print("\nWithout `search` and `suggest`, against the earlier release:")
    entrants = {}
    for (side, wikimem), root in zip(programs.items(), roots, strict=True):
        once([wikimem, "pull"], cwd=root)
        entrants[f"{side} check"] = partial(once, [wikimem, "check"], cwd=root)
        entrants[f"{side} search"] = partial(once, [wikimem, "search", "--words", "job 350"], cwd=root)
    time.sleep(3)
    costs = race(**entrants)
    talks = {f"{side} hook": Conversation(programs[side], root) for side, root in zip(programs, roots, strict=True)}
    costs |= race(**{name: partial(talk.cost, NEEDING) for name, talk in talks.items()})
    for what in ("hook", "check", "search"):
        show(what, costs[f"now {what}"], costs[f"before {what}"], 1.1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, nargs="?", default=CLONES / "sourcegraph+handbook")
    parser.add_argument("--before", default="d6565c2", metavar="COMMIT")
    parser.add_argument("--pages", type=int, choices=[0, *SIZES], help="only this size; 0 is without a copy")
    options = parser.parse_args()
    if not any(options.clone.rglob("*.md")):
        parser.error(f"there is no Markdown file in {options.clone}")
    with installed() as folder, tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_STATE_HOME"] = scratch
        if not options.pages:
            with installed_from(options.before) as earlier:
                programs = {"now": folder / "wikimem", "before": earlier / "wikimem"}
                roots = [workspace(Path(scratch, side), options.clone, 900, whole=False) for side in programs]
                without_a_copy(programs, roots)
        for size, factor in SIZES.items():
            if options.pages in (None, size):
                with_a_copy(folder, workspace(Path(scratch, str(size)), options.clone, size), size, factor)
