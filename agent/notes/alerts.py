"""Overdue, unanswered and unfinished entries. Each is reported for a limited time, then left to `tidy`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from ...config.stored import read_json
from ...config.text import count, one_line
from ...memory.notes.model import Entry, FormatProblem
from ...memory.secrets import redact
from ...mirror.workspace import Workspace
from . import store
from .entries import left_for
from .sessions import newest_first

PATIENCE = 30
"""Days for which one item is reported."""
TIDY_RESULT = "tidy.json"
_NEAR = 3
_WAIT = {"waiting": 3, "hypothesis": 14}
"""Days after which an open entry without a due date is late."""
_PER_KIND = 3
_MOST = 12


class Debt(NamedTuple):
    kind: str
    text: str
    fix: str
    """What closes it."""
    id: str | None = None
    place: str | None = None

    def as_text(self) -> str:
        return one_line(self.text + (f" [{self.place}]" if self.place else "") + f" -> {self.fix}")


def owed(workspace: Workspace, now: datetime) -> list[str]:
    """The lines that open the brief: a few of each kind, each with the command that closes it."""
    everything, counts = debts(workspace, now), Counter[str]()
    ranked: list[tuple[int, int]] = []
    for n, debt in enumerate(everything):
        counts[debt.kind] += 1
        ranked += [(counts[debt.kind], n)] if counts[debt.kind] <= _PER_KIND else []
    lines = [everything[n].as_text() for n in sorted(n for _, n in sorted(ranked)[:_MOST])]
    left = len(everything) - len(lines)
    return lines + ([f"And {left} more -> wikimem owed"] if left else [])


def debts(workspace: Workspace, now: datetime) -> list[Debt]:
    """Everything that is owed, the most pressing first."""
    now = now.astimezone()
    entries, problems = store.lately(workspace, now, PATIENCE + max(_WAIT.values()) + 1)
    found = [
        *_dated(entries, now.date()),
        *_contradictions(workspace, entries, now),
        *_unfinished(workspace, entries, now),
        *_planned(workspace, entries, now.date()),
        *_faults(workspace, problems, now),
        *_untidy(workspace, now),
    ]
    return [debt._replace(place=debt.place and store.shown(workspace, debt.place)) for debt in found]


def told_from(entry: Entry) -> date | None:
    """The day from which an open entry is late."""
    if entry.due or entry.kind not in _WAIT or not entry.at:
        return entry.due
    wait = timedelta(_WAIT[entry.kind])
    return min(entry.at.date(), date.max - wait) + wait


def gist(text: str) -> str:
    text = one_line(redact(text[:2000]))
    return text if len(text) <= 140 else text[:139] + "…"


def _debt(kind: str, label: str, entry: Entry, closing: str) -> Debt:
    return Debt(kind, f"{label}: {gist(entry.text)}", f"wikimem mark {entry.id} {closing}", entry.id, entry.place)


def _dated(entries: Sequence[Entry], today: date) -> Iterator[Debt]:
    late = [(entry, (today - day).days) for entry in entries if entry.is_open and (day := told_from(entry))]
    for entry, days in sorted(late, key=lambda pair: abs(pair[1])):
        owner = gist(entry.fields.get("owner", ""))
        if days > PATIENCE or days < (0 if entry.kind in ("reminder", *_WAIT) else -_NEAR):
            continue
        since = f" since {entry.at.date()}" if entry.at else f", due {entry.due}"
        if entry.kind == "reminder":
            yield _debt("reminder", f"Reminder for {entry.due}", entry, "dismissed")
        elif entry.kind == "waiting":
            yield _debt("waiting", f"No answer from {owner or 'anyone'}{since}", entry, "answered --outcome ANSWER")
        elif entry.kind == "hypothesis":
            yield _debt("hypothesis", f"Hypothesis unsettled{since}", entry, "confirmed (or refuted)")
        else:
            when = {0: "Due today", -1: "Due tomorrow"}.get(days, f"{'Missed' if days > 0 else 'Due'} {entry.due}")
            yield _debt("missed" if days > 0 else "due", when + (f" ({owner})" if owner else ""), entry, "done")


def _contradictions(workspace: Workspace, entries: Sequence[Entry], now: datetime) -> Iterator[Debt]:
    start = now.timestamp() - PATIENCE * 86400
    claims = [
        (entry, link.target)
        for entry in entries
        for link in entry.links
        if link.type == "contradicts" and entry.holds and (store.seconds(entry.at) or _mtime(workspace, entry)) >= start
    ]
    by_id = {entry.id: entry for entry in entries}
    if older := {target for _, target in claims} - by_id.keys():
        by_id |= {e.id: e for e in store.load(workspace, holding=lambda text: any(i in text for i in older)).entries}
    told: set[frozenset[str]] = set()
    for entry, target in claims:
        if (other := by_id.get(target)) and other.holds and (pair := frozenset((entry.id, target))) not in told:
            told.add(pair)
            text = f"Contradiction: {entry.id} ({gist(entry.text)}) against {other.id} ({gist(other.text)})"
            yield Debt("contradiction", text, "wikimem mark WRONG_ID refuted", entry.id, entry.place)


def _unfinished(workspace: Workspace, entries: Sequence[Entry], now: datetime) -> Iterator[Debt]:
    start = now.timestamp() - PATIENCE * 86400
    saved = [entry for entry in newest_first(workspace, entries) if store.seconds(entry.at) >= start]
    me = store.author(workspace) if saved else None
    mine = [entry for entry in saved if entry.fields.get("by") in (me, None)]

    def steps(summary: Entry) -> list[Entry]:
        found = (e for e in entries if e.path == summary.path and e.kind == "next" and e.is_open)
        return sorted(found, key=lambda entry: entry.line)

    for entry in mine:
        if entry.kind == "checkpoint" and entry.is_open:
            step = "".join(f". Next: {gist(step.text)}" for step in steps(entry)[:1])
            fix = f"resume it, then wikimem save --resumes {entry.id}; or wikimem mark {entry.id} dropped"
            yield Debt("checkpoint", f"Interrupted work: {gist(entry.text)}{step}", fix, entry.id, entry.place)
    if last := next((entry for entry in mine or saved if entry.kind == "summary"), None):
        whose = "" if last in mine else f" of {gist(last.fields.get('by', ''))}"
        yield from (_debt("next", f"Next step{whose}", step, "done") for step in steps(last) if last.is_open)


def _planned(workspace: Workspace, entries: Sequence[Entry], today: date) -> Iterator[Debt]:
    todays = sorted((entry for entry in entries if entry.path == f"{today}.md"), key=lambda entry: entry.line)
    begun = any("id" in entry.fields for entry in todays)
    left = [entry for entry in todays if "carried" in entry.fields] if begun else left_for(workspace, today)
    return (_debt("plan", "Left for today", entry, "done") for entry in left if entry.is_open)


def _faults(workspace: Workspace, problems: Sequence[FormatProblem], now: datetime) -> Iterator[Debt]:
    """Yield one format problem for each recently edited file."""
    for problem in {problem.path: problem for problem in reversed(problems)}.values():
        if _mtime(workspace, problem) >= now.timestamp() - PATIENCE * 86400:
            kind, text = "drift" if problem.drift else "unreadable", redact(problem.message)[:240]
            yield Debt(kind, text[0].upper() + text[1:], "edit the file", None, f"{problem.path}:{problem.line}")


def _mtime(workspace: Workspace, thing: Entry | FormatProblem) -> float:
    with suppress(OSError):
        return (workspace.notes / thing.path).lstat().st_mtime
    return 0


def last_tidy(workspace: Workspace) -> tuple[float, int]:
    """When the listing was last made, and how many findings nobody has looked at."""
    return read_json(workspace.state / TIDY_RESULT, lambda it: (float(it["at"]), int(it["unseen"]))) or (0, 0)


def _untidy(workspace: Workspace, now: datetime) -> Iterator[Debt]:
    at, unseen = last_tidy(workspace)
    if unseen and now.timestamp() - at < 7 * 86400:
        yield Debt("tidy", f"The monthly tidy found {count(unseen, 'thing')} to look at", "wikimem tidy")
