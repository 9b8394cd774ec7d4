"""Writes diary entries and records, and changes their status."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime, timedelta

from ...config.errors import UsageError, WikimemError, bad_input_as
from ...memory.notes import write
from ...memory.notes.fields import item, read_links, stamp
from ...memory.notes.model import CLOSED, KINDS, OPEN, SECTIONS, Entry, Link, derived_id, folded, status_named
from ...memory.notes.read import parse, section_named
from ...mirror.workspace import Workspace
from . import store
from .given import accepted, day_named, mistyped, project_named, required
from .store import Saved

CARRY_DAYS = 14
"""How far back `for tomorrow` is looked for, to bridge weekends and holidays."""


def add_note(
    workspace: Workspace,
    text: str,
    *,
    section: str = "facts",
    source: str | None = None,
    project: str | None = None,
    supersedes: str | None = None,
    links: Sequence[str] = (),
    expires: str | None = None,
) -> Saved:
    """Append to today's diary. A link is `TYPE ID` or `TYPE ID WEIGHT`."""
    key = section_named(section)
    if key is None:
        raise UsageError(f"The diary has no section {section!r}.", fix=f"Use one of: {', '.join(SECTIONS)}.")
    if key == "status" and not project:
        raise UsageError("A status needs its project.", fix="Name it with --project.")
    text = required(text, "note")
    fields = {
        "project": project_named(workspace, project) if project else None,
        "source": accepted(source, "source"),
        "expires": _day(expires),
        "by": store.author(workspace),
    }
    new_id = store.unused_id(workspace)
    with store.writing(workspace):
        now = store.now()
        path, targets = f"{now.date()}.md", _targets(workspace, links, supersedes)
        fields["links"] = ", ".join(str(link) for link, _ in targets)
        carried = left_for(workspace, now.date())

        def edit(old: str) -> str:
            line = item(text, fields | {"id": new_id}, lead=stamp(now)[11:])
            return write.add_to_diary(_opened(path, old, now.date(), carried), key, line)

        store.change(workspace, path, edit)
        return Saved(store.shown(workspace, path), new_id, _follow_up(workspace, targets, new_id, now))


def left_for(workspace: Workspace, day: date) -> list[Entry]:
    """What the last diary before `day` left open for tomorrow, in its order."""
    paths = (f"{day - timedelta(back)}.md" for back in range(1, CARRY_DAYS + 1))
    last = next((path for path in paths if (workspace.notes / path).is_file()), None)
    entries = store.load(workspace, [last] if last else []).entries
    return sorted((e for e in entries if e.kind == "tomorrow" and e.is_open), key=lambda entry: entry.line)


def _opened(path: str, text: str, day: date, carried: Sequence[Entry]) -> str:
    """Before the day's first note, copy the carried entries into its plan, identically on every machine."""
    text = text if text.strip() else write.new_diary(day)
    entries = parse(path, text).entries if carried else []
    if any("id" in entry.fields for entry in entries):
        return text
    for old in reversed(carried):
        if not any(entry.kind == "plan" and entry.text == old.text for entry in entries):
            kept = {key: old.fields.get(key) for key in ("project", "source", "by")}
            fields = kept | {"carried": old.path.removesuffix(".md"), "id": derived_id(old.id, path)}
            text = write.add_to_diary(text, "plan", item(old.text, fields, lead="[ ]"), first=True)
    return text


def add_record(
    workspace: Workspace,
    kind: str,
    text: str,
    *,
    project: str,
    reason: str | None = None,
    due: str | None = None,
    owner: str | None = None,
    status: str | None = None,
    outcome: str | None = None,
    source: str | None = None,
    supersedes: str | None = None,
    links: Sequence[str] = (),
    expires: str | None = None,
) -> Saved:
    """`owner` is who does a task, or whose answer is awaited. A link is `TYPE ID` or `TYPE ID WEIGHT`."""
    kind = kind_named(kind)
    folder = project_named(workspace, project)
    text, path = required(text, "record"), f"{folder}/{KINDS[kind]}.md"
    free = {"reason": reason, "owner": owner, "outcome": outcome, "source": source}
    fields = {key: accepted(value, key) for key, value in free.items()}
    fields |= {"due": _day(due), "expires": _day(expires), "by": store.author(workspace)}
    if kind == "hypothesis" and not status and status_named(outcome or "") in ("confirmed", "refuted"):
        status = outcome
    fields["status"] = known_status(status) if status else {"task": "todo"}.get(kind)
    needs = {
        "decision": ("reason", "A decision needs its reason.", "Say why with --reason."),
        "reminder": ("due", "A reminder needs its date.", "Give it with --due, such as friday or 2026-03-05."),
        "waiting": ("owner", "An awaited answer needs whose it is.", "Name them with --owner."),
    }
    if kind in needs and not fields[needs[kind][0]]:
        raise UsageError(needs[kind][1], fix=needs[kind][2])
    new_id, doubt = store.unused_id(workspace), mistyped(workspace, folder)
    with store.writing(workspace):
        now, targets = store.now(), _targets(workspace, links, supersedes)
        fields |= {"links": ", ".join(str(link) for link, _ in targets), "added": stamp(now), "id": new_id}
        store.change(workspace, path, lambda old: write.add_record(old, kind, text, fields))
        return Saved(store.shown(workspace, path), new_id, (*_follow_up(workspace, targets, new_id, now), *doubt))


def mark(
    workspace: Workspace,
    id: str,
    status: str | None = None,
    *,
    outcome: str | None = None,
    due: str | None = None,
    owner: str | None = None,
) -> Saved:
    """Finish a task, answer a question, settle a hypothesis, dismiss a reminder, or put one off to a new `due`."""
    given = {
        "status": known_status(status) if status else None,
        "outcome": accepted(outcome, "outcome"),
        "owner": accepted(owner, "owner"),
        "due": _day(due),
    }
    fields = {key: value for key, value in given.items() if value}
    if not fields:
        raise UsageError("There is nothing to change.", fix="Give a status such as done, or --due or --owner.")
    with store.writing(workspace):
        entry = store.find(workspace, id)
        if entry.status == "superseded" and fields.get("status") in OPEN:
            raise UsageError(f"{entry.id} is superseded.", fix="Write it anew, superseding its present version.")
        if status and fields["status"] != entry.status:
            fields["since"] = stamp(store.now())
        set_fields(workspace, entry, fields)
    return Saved(store.shown(workspace, entry.path), entry.id, (f"It is {fields.get('status', entry.status)}.",))


def set_fields(workspace: Workspace, entry: Entry, fields: Mapping[str, str]) -> None:
    """Write fields to an entry, and its derived id if it had none. A new outcome is appended to the old one."""
    fields = dict(fields) if "id" in entry.fields else {**fields, "id": entry.id}
    if "outcome" in fields and (old := entry.fields.get("outcome")) and old not in fields["outcome"]:
        fields["outcome"] = f"{old}; {fields['outcome']}"

    def edit(text: str) -> str:
        twins = [e for e in parse(entry.path, text).entries if (e.id, e.text) == (entry.id, entry.text)]
        if not twins:
            raise WikimemError(f"{store.shown(workspace, entry.path)} has just changed.", fix="Try again.")
        for twin in reversed(twins):
            text = write.with_fields(text, twin, fields)
        return text

    if fields:
        store.change(workspace, entry.path, edit)


def kind_named(word: str) -> str:
    name = folded(word)
    kind = next((kind for kind, plural in KINDS.items() if name in (kind, plural)), None)
    if kind is None:
        raise UsageError(f"There is no kind of record named {word!r}.", fix=f"Use one of: {', '.join(KINDS)}.")
    return kind


def known_status(word: str) -> str:
    if (status := status_named(word)) not in (*OPEN, *CLOSED):
        raise UsageError(f"There is no status {word!r}.", fix=f"Use one of: {', '.join(OPEN + CLOSED)}.")
    return status


def _day(given: str | None) -> str | None:
    return str(day) if (day := day_named(given)) else None


def _targets(workspace: Workspace, links: Sequence[str], supersedes: str | None) -> list[tuple[Link, Entry]]:
    spelled = [*([links] if isinstance(links, str) else links), *([f"supersedes {supersedes}"] if supersedes else [])]
    with bad_input_as(UsageError):
        parsed = dict.fromkeys(link for text in spelled for link in read_links(text))
    targets = [(link, store.find(workspace, link.target)) for link in parsed]
    for link, entry in targets:
        if link.type == "supersedes" and entry.status == "superseded":
            raise UsageError(
                f"{entry.id} is already superseded, and two versions would then both hold.",
                fix=f"Supersede the present one, which `wikimem why {entry.id}` shows.",
            )
    return targets


def _follow_up(
    workspace: Workspace, targets: Sequence[tuple[Link, Entry]], new_id: str, now: datetime
) -> tuple[str, ...]:
    """Mark superseded entries in their own files, for people who read those. Return a message for each."""
    notes: list[str] = []
    for link, entry in targets:
        closing = {"status": "superseded", "since": stamp(now), "outcome": f"replaced by {new_id}"}
        set_fields(workspace, entry, closing if link.type == "supersedes" else {})
        notes += [f"{entry.id} is now superseded."] if link.type == "supersedes" else []
    return tuple(notes)
