"""Why something is so: an entry, and all that its links lead to in either direction."""

import heapq
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...config.errors import UsageError, WikimemError, command
from ...memory.notes.model import Entry, FormatProblem
from ...mirror.workspace import Workspace
from ..search.terms import query_terms, terms
from . import store
from .queries import described, document, rooted

_BACKWARDS = {
    "supersedes": "superseded-by",
    "because-of": "led-to",
    "contradicts": "contradicts",
    "blocks": "blocked-by",
}

_ASKING = "choose chose decide decided decision go pick picked reason instead rather still use using went"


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
    """`query` is an id, words of the entry, or a question. Each entry is shown once, on its strongest path."""
    notes = store.load(workspace)
    start = _meant(notes.entries, query)
    entries, problems = rooted(workspace, notes.entries, notes.problems)
    by_id = {entry_id: entry for entry in reversed(entries) for entry_id in entry.ids}
    edges: defaultdict[str, list[tuple[str, str, float]]] = defaultdict(list)
    for entry in entries:
        for link in entry.links:
            target = by_id[link.target].id if link.target in by_id else link.target
            edges[entry.id].append((link.type, target, link.weight))
            edges[target].append((_BACKWARDS[link.type], entry.id, link.weight))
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


def _meant(entries: Sequence[Entry], query: str) -> Entry:
    """Return the entry with that id, or the one with most of the query's telling words: two or half at least."""
    words = query.casefold().split()
    if not words:
        raise UsageError("Name an entry.", fix="Give its id, or some of its words.")
    named = set(re.findall(r"\b[A-Z]\d[0-9A-Z]{4}\b", query.upper())) | {query.strip().upper()}
    wanted = set(query_terms(query, ignoring=frozenset(terms(_ASKING))))

    def fit(entry: Entry) -> tuple[bool, float, bool, bool, bool]:
        text = entry.text.casefold()
        found = len(wanted.intersection(terms(f"{entry.text} {entry.fields.get('reason', '')} {entry.project or ''}")))
        share = found / len(wanted) if found >= min(2, len(wanted) / 2) and found else 0
        share = 1 if all(word in text for word in words) else share
        return bool(named & entry.ids), share, entry.holds, entry.kind == "decision", bool(entry.links)

    best = max(entries, key=fit, default=None)
    if best is None or not any(fit(best)[:2]):
        raise WikimemError(f"No entry has the id or the words {query!r}.", fix=command("search", query))
    return best
