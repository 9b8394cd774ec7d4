"""Tell the owners what went wrong and what recovered: one message per run, and each piece of news once."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...config import stored
from ...config.settings import BLOCKING
from ...config.text import count
from ...memory.disk import write_whole
from .. import sync
from ..report import Report
from ..workspace import Workspace
from . import webhook

_NEWSWORTHY = (*BLOCKING, "code-drift", "ownerless", "review-due")
_MOST_LINES = 30
_LONGEST_DETAIL = 300


class Problem(NamedTuple):
    file: str
    code: str
    owner: str | None
    detail: str


Problems = dict[tuple[str, str], Problem]


def alert(workspace: Workspace) -> None:
    """Post the news to the webhook, if one is set. What cannot be posted is kept for the next run's message."""
    url = webhook.find(workspace)
    if url is None:
        return
    path = workspace.make_state() / "alerts.json"
    report = sync.status(workspace)
    told, untold = stored.read_json(path, _load) or (Problems(), Problems())
    now = _problems(report, told | untold)
    new = {key: problem for key, problem in now.items() if key not in told}
    over = {key: problem for key, problem in (told | untold).items() if key not in now}
    if new or over:
        _save(path, told, untold | new)  # If this fails, so would the later one, and every run would post again.
        webhook.post(url, _message(workspace.root.name, list(new.values()), over, told, report))
        _save(path, now, {})


def _problems(report: Report, known: Problems) -> Problems:
    """Return the problems by file and code. The message is not part of the key, since the ages in it change."""
    found = {
        (file.name, f.code): Problem(file.name, f.code, file.owner, f"{f.message[:_LONGEST_DETAIL]} Fix: {f.fix}")
        for file in report.files
        for f in file.findings
        if f.code in _NEWSWORTHY
    }
    # Nothing is known of a file that cannot be read, so none of its problems has recovered.
    return {key: problem for key, problem in known.items() if (problem.file, "missing") in found} | found


def _message(
    project: str, new: Sequence[Problem], over: Problems, told: Collection[tuple[str, str]], report: Report
) -> Iterator[str]:
    counts = [count(len(new), "new problem")] if new else []
    yield f"Agent memory of {project}: {', '.join(counts + ([f'{len(over)} recovered'] if over else []))}"
    owners = {file.name: file.owner for file in report.files}
    worst_first = sorted(new, key=lambda problem: (problem.code not in BLOCKING, problem.owner or "", problem.file))
    yield from _capped([f"• {p.owner or 'No owner'}: {p.file}: {p.code}. {p.detail}" for p in worst_first])
    yield from _capped([_recovery(problem, owners, was_told=key in told) for key, problem in over.items()])


def _recovery(problem: Problem, owners: Mapping[str, str | None], *, was_told: bool) -> str:
    owner = owners.get(problem.file, problem.owner) or "No owner"
    end = "recovered" if problem.file in owners else "was removed"
    when = "" if was_told else ", while no message could be sent"
    return f"• {owner}: {problem.file} {end} (was: {problem.code}{when})."


def _capped(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], f"… and {more} more: wikimem report"] if more > 0 else lines


def _load(lists: list[list[list[str]]]) -> tuple[Problems, Problems]:
    told, untold = ({(row[0], row[1]): stored.PROBLEM.load_row(Problem, row) for row in rows} for rows in lists)
    return told, untold


def _save(path: Path, told: Problems, untold: Problems) -> None:
    write_whole(path, json.dumps([list(map(stored.PROBLEM.row, one.values())) for one in (told, untold)]).encode())
