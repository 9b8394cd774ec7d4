"""One edit against a rearrangement, on generated pages whose values are often equal, beside `git merge-file`.

    python tests/bench/merge_subjects.py [CASES]

A page is a list of subjects, each with named values. A clean merge is right only if it is the very page that results
from making the edit and the rearrangement on that list.
"""

import json
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from bench.merges import git_merge, our_merge

NAMES = ["staging", "production", "canary", "preview", "sandbox", "backup", "search", "billing", "mail", "queue"]
VALUES = ["lead", "lead", "lead", "none", "team"]


def lines(entries, opening, line, between=""):
    return between.join(
        opening.format(n=n, name=name) + "".join(line.format(key=key, value=value) for key, value in values.items())
        for n, (name, values) in enumerate(entries, 1)
    )


def inline(entries, opening, part, closing="\n"):
    return lines(entries, opening, part, closing) + closing


def as_json(entries):
    return json.dumps([{**values, "service": name} for name, values in entries], indent=2)


# Those that give each value a line of its own can also gain and lose values.
BY_LINE = {
    "nested lists": lambda e: lines(e, "- {name}\n", "  - {key}: {value}\n"),
    "nested steps": lambda e: lines(e, "{n}. Deploy to {name}\n", "   - {key}: {value}\n"),
    "headings": lambda e: lines(e, "## {name}\n", "\nThe {key} is by {value}.\n", "\n"),
    "numbered headings": lambda e: lines(e, "## {n}. Deploy to {name}\n\n", "- {key}: {value}\n", "\n"),
    "bold lines": lambda e: lines(e, "**{name}**\n\n", "- {key}: {value}\n", "\n"),
    "introduced lists": lambda e: lines(e, "For {name}:\n\n", "- {key}: {value}\n", "\n"),
    "introduced code": lambda e: inline(e, "For {name}:\n\n```\n", "{key}={value}\n", "```\n\n"),
    "YAML": lambda e: "```yaml\n" + lines(e, "{name}:\n", "  {key}: {value}\n") + "```\n",
    "YAML lists": lambda e: "```yaml\nall:\n" + lines(e, "- name: {name}\n", "  {key}: {value}\n") + "```\n",
    "YAML documents": lambda e: "```\n" + lines(e, "meta:\n  app: {name}\n", "{key}: {value}\n", "---\n") + "```\n",
    "INI": lambda e: "```ini\n" + lines(e, "[{name}]\n", "{key} = {value}\n") + "```\n",
    "commented blocks": lambda e: "```sh\n" + lines(e, "# {name}\n", "{key}={value}\n", "\n") + "```\n",
    "JSON": lambda e: f"```json\n{as_json(e)}\n```\n",
}
SHAPES = BY_LINE | {
    "tables": lambda e: "| Place | Approval | Review |\n|---|---|---|\n" + inline(e, "| {name} |", " {value} |"),
    "numbered tables": lambda e: (
        "| Step | Action | Approval | Review |\n|---|---|---|---|\n"
        + inline(e, "| {n} | Deploy to {name} |", " {value} |")
    ),
    "two naming cells": lambda e: (
        "| App | Place | Approval | Review |\n|---|---|---|---|\n" + inline(e, "| api | {name} |", " {value} |")
    ),
    "steps": lambda e: inline(e, "{n}. Deploy to {name}.", " The {key} is by {value}."),
    "labelled items": lambda e: inline(e, "- **{name}:** Be careful.", " The {key} is by {value}."),
    "paragraphs": lambda e: inline(e, "This is about {name}.", " The {key} is by {value}.", "\n\n"),
}


def rearranged(rng, entries, unused):
    entries = list(entries)
    for _ in range(rng.randint(1, 2)):
        a, b = rng.sample(range(len(entries)), 2)
        how = rng.choice(["swap", "move", "insert", "delete"])
        if how == "swap":
            entries[a], entries[b] = entries[b], entries[a]
        elif how == "move":
            entries.insert(b, entries.pop(a))
        elif how == "insert":
            entries.insert(a, entry(rng, unused.pop()))
        else:
            del entries[a]
    return entries


def entry(rng, name):
    return name, {key: rng.choice(VALUES) for key in ("approval", "review")}


def case(seed):
    """Return a shape's name, the three texts, and the right merge or None if there is none."""
    rng = random.Random(seed)
    shape = list(SHAPES)[seed % len(SHAPES)]
    unused = rng.sample(NAMES, len(NAMES))
    base = [entry(rng, unused.pop()) for _ in range(rng.randint(3, 6))]
    subject, values = rng.choice(base)
    key = rng.choice(list(values))
    edits = [values | {key: other} for other in ("lead", "none", "nobody") if other != values[key]]
    if shape in BY_LINE:
        edits += [values | {"audit": "lead"}, {name: value for name, value in values.items() if name != key}]
    values = rng.choice(edits)
    moved = rearranged(rng, base, unused)

    def page(entries, *, edit=False):
        entries = [(name, values if edit and name == subject else own) for name, own in entries]
        return f"# Rules\n\n{SHAPES[shape](entries).rstrip()}\n"

    sides = rng.sample([page(base, edit=True), page(moved)], 2)
    deletes = len(values) < 2  # Deleting a part of what the other side deleted is no conflict.
    right = page(moved, edit=True) if subject in dict(moved) or deletes else None
    return shape, {"base": page(base), "ours": sides[0], "theirs": sides[1]}, right


def verdict(merged, right):
    return "conflict" if merged is None else "right" if right and merged.split() == right.split() else "wrong"


def compare(cases, *, with_git=True):
    """Count the verdicts by (tool, shape, verdict), and list the seeds that wikimem merged wrongly."""
    counts, wrong = Counter(), []
    with tempfile.TemporaryDirectory() as folder:
        for seed in cases:
            shape, texts, right = case(seed)
            ours = verdict(our_merge(texts), right)
            counts["wikimem", shape, ours] += 1
            wrong += [seed] * (ours == "wrong")
            if with_git:
                counts["git", shape, verdict(git_merge(texts, folder), right)] += 1
    return counts, wrong


def total(counts, tool, kind):
    return sum(counts[tool, shape, kind] for shape in SHAPES)


if __name__ == "__main__":
    counts, wrong = compare(range(int(sys.argv[1]) if sys.argv[1:] else 300 * len(SHAPES)))
    columns = [(tool, kind) for tool in ("wikimem", "git") for kind in ("right", "conflict", "wrong")]
    print(f"{'':18}" + "".join(f"{f'{tool} {kind}':>18}" for tool, kind in columns))
    for shape in SHAPES:
        print(f"{shape:18}" + "".join(f"{counts[tool, shape, kind]:18}" for tool, kind in columns))
    print(f"{'all':18}" + "".join(f"{total(counts, *column):18}" for column in columns))
    sys.exit(f"Merged wrongly: seeds {wrong}" if wrong else 0)
