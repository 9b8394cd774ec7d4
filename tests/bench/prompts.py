"""Search and the prompt hook on real handbooks, beside plain BM25. Usage: prompts.py [--words] [--prompts DIR] CLONE...

DIR holds a .tsv for each handbook, with a prompt and the pages that it needs (`a.md|b.md`, or none) on each line.
The files in labelled_prompts/ are always read too. They are model-written and model-labelled from the pages' titles and
headings. hmcts.tsv is for hmcts/hmcts.github.io at b1b8bd9919b8. nhsbsa.tsv is for nhsbsa/nhsbsa-digital-playbook at
2d3bf12654ea, and microsoft.tsv for microsoft/code-with-engineering-playbook at 016770e43d8a. Nothing was tuned on these
two, so keep them for reporting.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import CLONES, REPOSITORY

from support.hosts import Played
from support.project import Project
from support.prompts import baseline, labelled
from wikimem.agent.search import search
from wikimem.config.text import tokens
from wikimem.mirror.offline.store import copies

ROWS = {
    "first": "search: a right page first",
    "five": "search: a right page among five hits (at least 85%)",
    "handed": "hook: hands over a right page (at least 65%)",
    "wrong": "hook: hands over only other pages",
    "noise": "hook: speaks where nothing is needed (at most 5%)",
}


def by_wikimem(project, prompts, meaning):
    """Yield for each prompt the pages of five hits, and those that the hook adds. The hook never uses meaning."""
    notes = []
    for number, prompt in enumerate(prompts):
        hits = search(project.open(), prompt, meaning=meaning, tell=notes.append)
        assert not any("words only" in note for note in notes), notes
        context = ""
        if meaning == "never":
            agent = Played(project, "claude", session=f"prompt{number}")
            agent.start()
            context = agent.send("prompt", prompt=prompt).context
            assert tokens(context) <= 1000
        yield [hit.path.removeprefix("wiki:") for hit in hits], re.findall(r"(?m)^===== wiki:([^#\s]+)", context)


def tally(prompts, results):
    counts = Counter()
    for (_, needed), (hits, handed) in zip(prompts, results, strict=True):
        counts["needing" if needed else "idle"] += 1
        counts["first"] += not needed.isdisjoint(hits[:1])
        counts["five"] += not needed.isdisjoint(hits)
        counts["handed"] += not needed.isdisjoint(handed)
        counts["wrong" if needed else "noise"] += bool(handed) and needed.isdisjoint(handed)
    return counts


def measure(clone, prompts, root, *, with_meaning):
    project, texts = Project(root), [prompt for prompt, _ in prompts]
    source = f"{{kind: folder, url: {json.dumps(str(clone))}, search: true}}"
    project.settings.write_text(f"version: 2\nsuggest: sections\nsources:\n  wiki: {source}\n")
    project.ok("pull")
    [copy] = copies(project.open())
    pages = [(entry.name, entry.title, copy.text(entry.name)) for entry in copy.entries()]
    results = {
        "baseline": [(hits, hits[:2] * speaks) for hits, speaks in baseline(pages, texts)],
        "by words": list(by_wikimem(project, texts, "never")),
    } | ({"with meaning": list(by_wikimem(project, texts, "insist"))} if with_meaning else {})
    return len(pages), {method: tally(prompts, found) for method, found in results.items()}


def show(title, methods):
    print(f"\n{title:<56}" + "".join(f"{method:>18}" for method in methods))
    for key, label in ROWS.items():
        cells = [
            f"{counts[key]} of {(total := counts['idle' if key == 'noise' else 'needing'])} ({counts[key] / total:.0%})"
            for method, counts in methods.items()
            if method != "with meaning" or label.startswith("search")
        ]
        print(f"{label:<56}" + "".join(f"{cell:>18}" for cell in cells), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clones", nargs="*", type=Path, help="default: the folders in $WIKIMEM_BENCH_CLONES")
    parser.add_argument("--prompts", type=Path, default=REPOSITORY.parent / "shared" / "data" / "prompts")
    parser.add_argument("--words", action="store_true", help="leave out search by meaning")
    options = parser.parse_args()
    clones = [clone.resolve() for clone in options.clones or sorted(CLONES.glob("*"))]
    folders = options.prompts, Path(__file__).with_name("labelled_prompts")
    handbooks = {clone: prompts for folder in folders for clone in clones if (prompts := labelled(folder, clone))}
    if not handbooks:
        sys.exit(f"Name a clone of a handbook for which {options.prompts} has a .tsv.")
    totals = {}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_STATE_HOME"] = scratch
        for number, (clone, prompts) in enumerate(handbooks.items()):
            pages, methods = measure(clone, prompts, Path(scratch, str(number)), with_meaning=not options.words)
            show(f"{clone.name}, {pages} pages", methods)
            totals = {method: totals.get(method, Counter()) + counts for method, counts in methods.items()}
    if len(handbooks) > 1:
        show("all", totals)
