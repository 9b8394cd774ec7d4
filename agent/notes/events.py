"""A project's story in order, each line cited, with what holds it up."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from ...config.text import one_line
from ...memory.notes.model import GENERAL, Entry, FormatProblem, seconds, slug
from ...memory.secrets import redact
from ...mirror.workspace import Workspace
from . import store
from .given import moment_named
from .queries import document, of_project, projects_of, rooted


class Event(NamedTuple):
    at: datetime
    what: str
    """The entry's kind when it was written, or the status that it got."""
    entry: Entry


class Blocker(NamedTuple):
    who: str | None
    what: str
    since: datetime | None
    entry: Entry


class Timeline(NamedTuple):
    project: str
    events: list[Event]
    """Oldest first, as a story is told."""
    blockers: list[Blocker]
    """Those that are open now, however long ago they began."""
    problems: list[FormatProblem]

    def as_text(self) -> str:
        """Markdown, to paste into a report."""
        events = [_event_line(event) for event in self.events] or ["Nothing was written in that time."]
        blockers = [
            f"- {b.what} | who: {b.who or '?'} | since: {b.since.date() if b.since else '?'}{_cite(b.entry)}"
            for b in self.blockers
        ]
        lines = [f"# {self.project}", "", "## Timeline", "", *events, "", "## Blockers", "", *(blockers or ["None."])]
        return "\n".join(one_line(redact(line)) for line in lines)

    def as_json(self) -> dict[str, object]:
        events = [{"at": e.at.isoformat(), "what": e.what, "entry": e.entry.as_json()} for e in self.events]
        blockers = [
            b._asdict() | {"since": b.since and b.since.isoformat(), "entry": b.entry.as_json()} for b in self.blockers
        ]
        return document(self.problems, project=self.project, events=events, blockers=blockers)


def _cite(entry: Entry) -> str:
    return f" [{entry.id}, {entry.place}]"


def _event_line(event: Event) -> str:
    first = event.what == event.entry.kind
    keys = ("reason", "owner", "source", "by") if first else ()
    keys += ("outcome",) if not first or not event.entry.since else ()
    details = "".join(f" | {key}: {event.entry.fields[key]}" for key in keys if key in event.entry.fields)
    return f"- {event.at.astimezone():%Y-%m-%d %H:%M} {event.what}: {event.entry.text}{details}{_cite(event.entry)}"


def timeline(workspace: Workspace, project: str, *, since: str | None = None, until: str | None = None) -> Timeline:
    """Entries filed under the project, and those without one that name it."""
    start, end = moment_named(since, day_start=True), moment_named(until)
    notes = store.load(workspace)
    named = [e for e in notes.entries if e.project in (None, GENERAL) and _names(e.text, project)]
    filed = any(slug(project) in projects_of(entry) for entry in notes.entries)
    mine = {id(entry) for entry in named + (of_project(notes.entries, project) if filed or not named else [])}
    entries = [entry for entry in notes.entries if id(entry) in mine]
    events = [
        Event(at, what, entry)
        for entry in reversed(rooted(workspace, entries).entries)
        if entry.kind not in ("file", "next")
        for at, what in ((entry.at, entry.kind), (entry.since, entry.status))
        if at and (not start or at >= start.replace(second=0, microsecond=0)) and (not end or at <= end)
    ]
    events.sort(key=lambda event: (event.at, event.what != event.entry.kind))
    blockers = [b._replace(entry=rooted(workspace, [b.entry]).entries[0]) for b in _blockers(entries, notes.entries)]
    blockers.sort(key=lambda blocker: seconds(blocker.since))
    return Timeline(project, events, blockers, rooted(workspace, [], notes.problems).problems)


def _names(text: str, project: str) -> bool:
    words = "-".join(filter(None, map(slug, text.split())))
    return bool(slug(project)) and f"-{slug(project)}-" in f"-{words}-"


def _blockers(mine: Sequence[Entry], everything: Sequence[Entry]) -> Iterator[Blocker]:
    ours = {entry_id: entry for entry in mine if entry.is_open for entry_id in entry.ids}
    for entry in everything:
        if not entry.is_open:
            continue
        held = [ours[link.target].text for link in entry.links if link.type == "blocks" and link.target in ours]
        if held or (entry.id in ours and (entry.kind in ("waiting", "problems") or entry.status == "blocked")):
            what = entry.text + (f" (blocks: {'; '.join(held)})" if held else "")
            since = (entry.since if entry.status == "blocked" else None) or entry.at
            yield Blocker(entry.fields.get("owner") or entry.fields.get("by"), what, since, entry)
