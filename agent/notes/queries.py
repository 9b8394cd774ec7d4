"""Exact questions about the notes. Each answer is a value with `as_text` and `as_json`; paths are from the root."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple, cast

from ...config.errors import UsageError
from ...config.settings_file import nearest
from ...config.text import one_line
from ...memory.notes.model import KINDS, SECTIONS, Entry, FormatProblem, is_archived, seconds, slug
from ...memory.secrets import redact
from ...mirror.workspace import Workspace
from . import store
from .alerts import is_owner, ours
from .given import day_named, known_status, moment_named
from .notebook import Notebook

ALL_KINDS = (*KINDS, *SECTIONS, "summary", "checkpoint", "next")
_PARTS = ("work", "file", "state")
"""Kinds of line that make sense only within their summary."""


class Listing(NamedTuple):
    entries: list[Entry]
    problems: list[FormatProblem]

    def as_text(self) -> str:
        return "\n".join(described(entry) for entry in self.entries) or "Nothing matches."

    def as_json(self) -> dict[str, object]:
        return document(self.problems, entries=[entry.as_json() for entry in self.entries])


def document(problems: Sequence[FormatProblem], **parts: object) -> dict[str, object]:
    return _redacted({"version": 1, **parts, "problems": [problem._asdict() for problem in problems]})


def _redacted(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _redacted(inner) for key, inner in cast("dict[str, object]", value).items()}
    if isinstance(value, list):
        return [_redacted(inner) for inner in cast("list[object]", value)]
    return redact(value) if isinstance(value, str) else value


def rooted(workspace: Workspace, entries: Iterable[Entry], problems: Iterable[FormatProblem] = ()) -> Listing:
    return Listing(
        [entry._replace(path=store.shown(workspace, entry.path)) for entry in entries],
        [problem._replace(path=store.shown(workspace, problem.path)) for problem in problems],
    )


def described(entry: Entry, *, place: bool = True) -> str:
    """One line that ends with where the entry is written."""
    since = f" since {entry.since:%Y-%m-%d}" if entry.since else ""
    state = "" if entry.status == "open" else f", {entry.status}{since}"
    details = [f"{key}: {entry.fields[key]}" for key in ("reason", "outcome", "owner", "source") if key in entry.fields]
    details += [f"due: {entry.due}"] if entry.due else []
    details += [f"by: {entry.fields.get('by', entry.teammate)}"] if entry.teammate else []
    text = " | ".join([entry.text, *details]) + f" [{entry.place}]" * place
    return one_line(redact(f"{entry.id} ({entry.kind}{state}) {text}"))


def read_entry(workspace: Workspace, entry_id: str) -> Listing:
    """Return an entry. A summary is followed by its parts, with the records that it cites as they are now."""
    notebook = Notebook(workspace)
    entry = notebook.find(entry_id)
    paths = [entry.path] if entry.kind in ("summary", "checkpoint") else []
    parts = store.parsed(store.texts(workspace, paths, [])).entries[1:]
    whole = [next((e for e in notebook.alike(p.kind, p.text) if p in e.lines), p) for p in parts]
    return rooted(workspace, [entry, *whole])


def projects_of(entry: Entry) -> dict[str, str]:
    """Return, by their slugs, the projects that the entry is filed or cited under."""
    return {slug(line.project): line.project for line in entry.lines if line.project}


def of_project(entries: Sequence[Entry], project: str) -> list[Entry]:
    wanted = slug(project)
    known = {key: name for entry in entries for key, name in projects_of(entry).items()}
    if known and wanted not in known:
        raise UsageError(f"No notes belong to a project named {project!r}.", fix=nearest(wanted, known))
    return [entry for entry in entries if wanted in projects_of(entry)]


def records(
    workspace: Workspace,
    *,
    kind: str | None = None,
    project: str | None = None,
    status: str | None = None,
    owner: str | None = None,
    due_before: str | None = None,
    since: str | None = None,
    limit: int | None = None,
) -> Listing:
    """Newest first. `status` may list several with commas, or be `all`; without it, only what still holds.

    `due_before` includes its day.
    """
    kind = kind and next((one for one, many in KINDS.items() if many == kind.lower()), kind.lower())
    if kind and kind not in ALL_KINDS:
        raise UsageError(f"There is no kind of entry named {kind!r}.", fix=f"Use one of: {', '.join(ALL_KINDS)}.")
    statuses = {known_status(word) for word in status.split(",")} if status and status != "all" else None
    last_day, start, today = day_named(due_before), moment_named(since, day_start=True), store.now().date()
    notes = store.load(workspace)

    def fits(entry: Entry) -> bool:
        if statuses:
            in_status = entry.status in statuses or ("open" in statuses and entry.is_open)
        else:
            in_status = bool(status) or (entry.holds and not (entry.expires and entry.expires < today))
        return (
            in_status
            and (status == "all" or not is_archived(entry.path))
            and (any(line.kind == kind for line in entry.lines) if kind else entry.kind not in _PARTS)
            and (not owner or is_owner(owner, entry))
            and (not last_day or bool(entry.due and entry.due <= last_day))
            and (not start or bool(entry.at and entry.at >= start))
        )

    entries = of_project(notes.entries, project) if project else notes.entries
    return rooted(workspace, list(filter(fits, entries))[:limit], notes.problems)


def tasks(workspace: Workspace, **filters: Any) -> Listing:
    """Open tasks and trackers' rows, the soonest due first. The `filters` are those of `records`."""
    found = records(workspace, kind="task", **filters)
    return found._replace(entries=sorted(found.entries, key=lambda task: (task.due is None, task.due or 0)))


def recent(workspace: Workspace, now: datetime, *, limit: int = 10, days: int = 14) -> Listing:
    """What was learnt lately and still holds, for the brief. Nothing superseded, refuted or expired is in it."""
    learnt = ("facts", "problems", "decision", "pitfall", "observation")
    entries, start = ours(store.lately(workspace, now, days).entries), now.timestamp() - days * 86400
    fresh = (e for e in entries if e.kind in learnt and e.holds and seconds(e.at) >= start)
    return rooted(workspace, [e for e in fresh if not (e.expires and e.expires < now.date())][:limit])
