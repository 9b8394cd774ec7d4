"""Overdue, unanswered and unfinished entries. Each is reported for a limited time, then left to `tidy`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import NamedTuple

from ...config.errors import WikimemError, shell_line
from ...config.stored import read_json
from ...config.text import count, one_line
from ...memory.notes.model import CLOSED, Entry, FormatProblem, day_of, seconds, slug
from ...memory.secrets import redact
from ...mirror.workspace import Workspace
from ..hints import Hint, for_tools
from . import store
from .notebook import Notebook
from .presence import TIDY_RESULT

PATIENCE = 30
"""Days for which one item is reported."""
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

    def for_agent(self) -> str:
        """Return the line with a tool as its fix. An id is enough for `read`, so it stands for the place."""
        return self._replace(fix=for_tools(self.fix), place=None if self.id else self.place).as_text()


def owed(workspace: Workspace, now: datetime) -> list[str]:
    """Return the lines that open the brief: a few of each kind, and as many next steps as then fit."""
    everything, counts = debts(workspace, now), Counter[str]()
    ranked: list[tuple[int, int]] = []
    for n, debt in enumerate(everything):
        counts[debt.kind] += 1
        ranked += [(counts[debt.kind], n)] if counts[debt.kind] <= _PER_KIND or debt.kind in ("next", "plan") else []
    lines = [everything[n].for_agent() for n in sorted(n for _, n in sorted(ranked)[:_MOST])]
    left = len(everything) - len(lines)
    return lines + ([f"And {left} more -> `recall` owed"] if left else [])


def debts(workspace: Workspace, now: datetime) -> list[Debt]:
    """Return all that is owed, each entry once and the most pressing first. No teammate's shared text is quoted."""
    now = now.astimezone()
    everyones, problems = store.lately(workspace, now, PATIENCE + max(_WAIT.values()) + 1)
    entries = ours(everyones)
    to_do = [
        *_dated(entries, now.date()),
        *(_debt("plan", "Left for today", entry, "done") for entry, _ in left_for(workspace, now, entries)),
        *_unfinished(workspace, entries, now),
    ]
    first = {debt.id: debt for debt in reversed(to_do)}
    found = [
        *(debt for debt in to_do if first[debt.id] is debt),
        *_given(workspace, everyones),
        *_contradictions(workspace, entries, now),
        *_faults(workspace, problems, now),
        *_untidy(workspace, now),
    ]
    return [debt._replace(place=debt.place and store.shown(workspace, debt.place)) for debt in found]


def ours(entries: Sequence[Entry]) -> list[Entry]:
    """Return this workspace's entries in its own words, with the status that a teammate may have given them."""
    return [entry._replace(fields=entry.lines[0].fields) for entry in entries if not entry.teammate]


def is_owner(name: str, entry: Entry) -> bool:
    """Return whether the entry names this owner, in full or by the first name."""
    owners = {slug(owner) for owner in entry.fields.get("owner", "").split(",")} - {""}
    return not owners.isdisjoint((slug(name), slug(name.strip().partition(" ")[0])))


def left_for(workspace: Workspace, now: datetime, entries: Sequence[Entry] | None = None) -> list[tuple[Entry, Entry]]:
    """Return the open entries that earlier diaries left for tomorrow, oldest first, each with its line there."""
    first_day, today = now.date() - timedelta(PATIENCE), now.date()
    left = {
        entry.id: (entry, line)
        for entry in (store.lately(workspace, now, PATIENCE).entries if entries is None else entries)
        for line in _steps(entry, "tomorrow")
        if first_day <= (day_of(line.path) or today) < today
    }
    return sorted(left.values(), key=lambda pair: (pair[1].path, pair[1].line))


def _steps(entry: Entry, kind: str) -> list[Entry]:
    """Return the lines that make an open entry a step of that kind, unless it was put off to a date since."""
    is_open = entry.status not in CLOSED and not entry.teammate
    return [line for line in entry.lines if is_open and line.kind == kind and not (line.teammate or line.due)]


def newest_first(workspace: Workspace, entries: Sequence[Entry]) -> list[Entry]:
    summaries = (entry for entry in entries if entry.kind in ("summary", "checkpoint"))
    return sorted(summaries, key=lambda entry: (seconds(entry.at), _mtime(workspace, entry)), reverse=True)


def told_from(entry: Entry) -> date | None:
    """The day from which an open entry is late."""
    if entry.due or entry.kind not in _WAIT or not entry.at:
        return entry.due
    wait = timedelta(_WAIT[entry.kind])
    return min(entry.at.date(), date.max - wait) + wait


def gist(text: str) -> str:
    text = one_line(redact(text[:2000]))
    return text if len(text) <= 140 else text[:139] + "…"


def _closing(entry_id: str, closing: str) -> Hint:
    how = closing.replace(" --outcome", ", outcome")
    return Hint(f"wikimem mark {entry_id} {closing}", f"`record` change {entry_id}, status {how}")


def _debt(kind: str, label: str, entry: Entry, closing: str) -> Debt:
    return Debt(kind, f"{label}: {gist(entry.text)}", _closing(entry.id, closing), entry.id, entry.place)


def _given(workspace: Workspace, entries: Sequence[Entry]) -> Iterator[Debt]:
    theirs = [entry for entry in entries if entry.teammate and entry.kind == "task" and entry.is_open]
    me = workspace.author() if theirs else ""
    if tasks := sum(is_owner(me, entry) and entry.fields.get("by") != me for entry in theirs):
        fix = Hint(shell_line(["wikimem", "tasks", "--owner", me]), f"`recall` tasks, about owner={me}")
        yield Debt("team", f"Teammates gave you {count(tasks, 'task')}", fix)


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
        if link.type == "contradicts" and entry.holds and (seconds(entry.at) or _mtime(workspace, entry)) >= start
    ]
    by_id = {entry.id: entry for entry in entries}
    if older := {target for _, target in claims} - by_id.keys():
        notebook = Notebook(workspace)
        for target in older:
            with suppress(WikimemError):
                by_id |= {entry.id: entry for entry in ours([notebook.find(target)])}
    told: set[frozenset[str]] = set()
    for entry, target in claims:
        if (other := by_id.get(target)) and other.holds and (pair := frozenset((entry.id, target))) not in told:
            told.add(pair)
            text = f"Contradiction: {entry.id} ({gist(entry.text)}) against {other.id} ({gist(other.text)})"
            yield Debt("contradiction", text, _closing("WRONG_ID", "refuted"), entry.id, entry.place)


def _unfinished(workspace: Workspace, entries: Sequence[Entry], now: datetime) -> Iterator[Debt]:
    start = now.timestamp() - PATIENCE * 86400
    saved = [entry for entry in newest_first(workspace, entries) if seconds(entry.at) >= start]
    me = workspace.author() if saved else None
    mine = [entry for entry in saved if entry.fields.get("by") in (me, None)]
    steps = sorted(((line, entry) for entry in entries for line in _steps(entry, "next")), key=lambda it: it[0].line)
    for summary in mine or [entry for entry in saved if entry.kind == "summary"][:1]:
        own = [entry for line, entry in steps if line.path == summary.path]
        if summary.status in CLOSED:
            continue
        if summary.kind == "checkpoint":
            fix = Hint(
                f"resume it, then wikimem save --resumes {summary.id}; or wikimem mark {summary.id} dropped",
                f"`read` {summary.id}, finish it and `save` under its title; or `record` change, status dropped",
            )
            step = f". Next: {gist(own.pop(0).text)}" if own else ""
            yield Debt("checkpoint", f"Interrupted work: {gist(summary.text)}{step}", fix, summary.id, summary.place)
        whose = "" if mine else f" of {gist(summary.fields.get('by', ''))}"
        yield from (_debt("next", f"Next step{whose}", entry, "done") for entry in own)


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
        yield Debt(
            "tidy", f"The monthly tidy found {count(unseen, 'thing')} to look at", Hint("wikimem tidy", "`recall` tidy")
        )
