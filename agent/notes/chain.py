"""Why something is so: an entry, and all that its links lead to in either direction."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...config.errors import UsageError, WikimemError, command
from ...memory.notes.model import Entry, FormatProblem
from ...mirror.workspace import Workspace
from . import store
from .queries import described, document, rooted

_BACKWARDS = {
    "supersedes": "superseded-by",
    "because-of": "led-to",
    "contradicts": "contradicts",
    "blocks": "blocked-by",
}


class Step(NamedTuple):
    id: str
    entry: Entry | None
    """None if the link leads nowhere."""
    depth: int = 0
    relation: str | None = None
    """The type of the link from `parent` to this entry."""
    parent: str | None = None
    weight: float = 1.0
    strength: float = 1.0
    """The product of the weights on the way here."""


class Chain(NamedTuple):
    steps: list[Step]
    problems: list[FormatProblem]

    def as_text(self) -> str:
        lines: list[str] = []
        for step in self.steps:
            weight = "" if step.weight == 1 else f" ({step.weight:g})"
            lead = f"{'  ' * min(step.depth, 12)}{step.relation}{weight}: " if step.relation else ""
            lines.append(lead + (described(step.entry) if step.entry else f"{step.id}, which no entry has"))
        return "\n".join(lines)

    def as_json(self) -> dict[str, object]:
        steps = [step._asdict() | {"entry": step.entry and step.entry.as_json()} for step in self.steps]
        return document(self.problems, steps=steps)


def why(workspace: Workspace, query: str) -> Chain:
    """`query` is an id, or words of the entry. Each entry is shown once, on its strongest path."""
    notes = store.load(workspace)
    start = _meant(workspace, notes.entries, query)
    entries, problems = rooted(workspace, notes.entries, notes.problems)
    by_id = {entry.id: entry for entry in reversed(entries)}
    edges: defaultdict[str, list[tuple[str, str, float]]] = defaultdict(list)
    for entry in entries:
        for link in entry.links:
            edges[entry.id].append((link.type, link.target, link.weight))
            edges[link.target].append((_BACKWARDS[link.type], entry.id, link.weight))
    first = Step(start.id, by_id[start.id])
    waiting, seen, count = [(-1.0, 0, first)], set[str](), 0
    children: defaultdict[str | None, list[Step]] = defaultdict(list)
    while waiting:
        step = heapq.heappop(waiting)[2]
        if step.id in seen:
            continue
        seen.add(step.id)
        children[step.parent].append(step)
        for relation, target, weight in edges[step.id]:
            count += 1
            strength = round(step.strength * weight, 6)
            further = Step(target, by_id.get(target), step.depth + 1, relation, step.id, weight, strength)
            heapq.heappush(waiting, (-strength, count, further))
    steps: list[Step] = []
    stack = [first]
    while stack:
        steps.append(stack.pop())
        stack += reversed(children[steps[-1].id])
    return Chain(steps, problems)


def _meant(workspace: Workspace, entries: Sequence[Entry], query: str) -> Entry:
    words = query.casefold().split()
    if not words:
        raise UsageError("Name an entry.", fix="Give its id, or some of its words.")
    if any(entry.id == query.strip().upper() for entry in entries):
        return store.find(workspace, query, entries)
    fitting = [entry for entry in entries if all(word in entry.text.casefold() for word in words)]
    if not fitting:
        raise WikimemError(f"No entry has the id or the words {query!r}.", fix=command("search", query))
    return max(fitting, key=lambda entry: (entry.holds, entry.kind == "decision", bool(entry.links)))
