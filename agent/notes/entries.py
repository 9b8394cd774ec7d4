"""Writes diary entries and records, and changes their status."""

import re
from collections.abc import Generator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta

from ...config.errors import UsageError, WikimemError, bad_input_as
from ...memory.notes import write
from ...memory.notes.fields import item, read_links, stamp
from ...memory.notes.identity import family, is_stray
from ...memory.notes.model import CLOSED, KINDS, OPEN, SECTIONS, Entry, Link, folded, status_named
from ...memory.notes.read import parse, section_named
from ...memory.notes.summary import reasoned
from ...mirror.drift.written import absent_paths
from ...mirror.workspace import Workspace
from ..hints import Hint
from . import store
from .alerts import left_for
from .given import accepted, day_named, known_status, mistyped, project_named, required
from .notebook import Notebook
from .store import Saved

ALREADY_THERE = "That entry was already there, so no second one was written."
_NEEDS = {
    "decision": ("reason", "A decision needs its reason."),
    "reminder": ("due", "A reminder needs its date, such as friday or 2026-03-05."),
    "waiting": ("owner", "An awaited answer needs whose it is."),
}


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
    """Append to today's diary. A note for tomorrow is a task, which the diary cites."""
    key = section_named(section)
    if key is None:
        raise UsageError(f"The diary has no section {section!r}.", fix=f"Use one of: {', '.join(SECTIONS)}.")
    if key == "status" and not project:
        raise UsageError("A status needs its project.", fix=Hint("Name it with --project.", "Give `project`."))
    text, folder = required(text, "note"), project_named(workspace, project) if project else None
    fields = {"source": accepted(source, "source"), "expires": _day(expires)}
    with writer(workspace) as pen:
        saved = pen.put("task" if key == "tomorrow" else key, text, folder, fields, _links(links, supersedes))
        if key in ("tomorrow", "plan"):
            pen.to_diary(key, text, {"project": folder, "cites": saved.id})
    return saved._replace(notes=(*saved.notes, *absent_paths(workspace, text)))


def add_record(
    workspace: Workspace,
    kind: str,
    text: str,
    *,
    project: str | None = None,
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
    kind, folder, text = kind_named(kind), project_named(workspace, project), required(text, "record")
    free = {"reason": reason, "owner": owner, "outcome": outcome, "source": source}
    fields = {key: accepted(value, key) for key, value in free.items()}
    if kind == "hypothesis" and not status and status_named(outcome or "") in ("confirmed", "refuted"):
        status = outcome
    fields |= {"due": _day(due), "expires": _day(expires), "status": status and known_status(status)}
    key, problem = _NEEDS.get(kind, ("", ""))
    if key and not fields[key] and not (kind == "decision" and reasoned(text)[1]):
        raise UsageError(problem, fix=Hint(f"Give it with --{key}.", f"Give it as details.{key}."))
    with writer(workspace) as pen:
        saved = pen.put(kind, text, folder, fields, _links(links, supersedes))
    return saved._replace(notes=(*saved.notes, *absent_paths(workspace, text, reason, outcome)))


def mark(
    workspace: Workspace,
    id: str,
    status: str | None = None,
    *,
    outcome: str | None = None,
    due: str | None = None,
    owner: str | None = None,
    add_to: str | None = None,
) -> Saved:
    """Change an entry's status, date or owner, or add it to the memory file `add_to`."""
    given = {"outcome": accepted(outcome, "outcome"), "owner": accepted(owner, "owner"), "due": _day(due)}
    fields = _filled(given | {"status": status and known_status(status)})
    if not (fields or add_to):
        fix = Hint("Give a status such as done, or --due or --owner.", "Give details.status, such as done.")
        raise UsageError("There is nothing to change.", fix=fix)
    with writer(workspace) as pen:
        entry = pen.notebook.find(id)
        if entry.status == "superseded" and fields.get("status") in OPEN:
            raise UsageError(f"{entry.id} is superseded.", fix="Write it anew, superseding its present version.")
        notes = [f"It is {fields.get('status', entry.status)}."] if fields else []
        if add_to:
            from .lessons import add_to_file  # It loads the sync engine.

            notes.append(add_to_file(workspace, entry, add_to))
        pen.change(entry, fields)
    return Saved(store.shown(workspace, entry.path), entry.id, tuple(notes))


@contextmanager
def writer(workspace: Workspace) -> Generator["Writer"]:
    with store.writing(workspace):
        yield Writer(workspace)


class Writer:
    """The writes of one command, under the notes' lock."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.notebook = workspace, Notebook(workspace)
        self.now, self.author = store.now(), workspace.author()

    def put(
        self, kind: str, text: str, project: str | None, fields: Mapping[str, str | None], links: Sequence[Link] = ()
    ) -> Saved:
        """Write an entry. If an open one has the same words, that is the entry, and it takes what is new."""
        targets = [(link.type, self.notebook.find(link.target)) for link in links]
        replaced = [entry for link_type, entry in targets if link_type == "supersedes"]
        for entry in (entry for entry in replaced if entry.status == "superseded"):
            fix = "Supersede the present one, which {} shows."
            raise UsageError(
                f"{entry.id} is already superseded, and two versions would then both hold.",
                fix=Hint(fix.format(f"`wikimem why {entry.id}`"), fix.format("`recall` why")),
            )
        alike = [e for e in self.notebook.alike(kind, text) if _may_be(kind, e) and e not in replaced]
        same = next((e for e in alike if e.is_open and not (e.expires and e.expires < self.now.date())), None)
        if same and not (same.teammate or is_stray(same)):
            saved = self._repeat(same, text, _filled(fields), links)
        else:
            # A teammate's entry, or one in an old summary, gets a home here under the id that it has.
            fields = {**fields, "links": ", ".join(map(str, links)), "id": same.id if same else None}
            saved = self.add(kind, text, project, fields)
        notes = [f"{e.id} said the same, and was superseded." for e in alike[:1] if e.status == "superseded"]
        notes = [] if same or replaced else notes
        for _, entry in targets:
            closing = {"status": "superseded", "outcome": f"replaced by {saved.id}"}
            self.change(entry, closing if entry in replaced else {})
        for entry in replaced:
            from .lessons import files_with

            notes.append(f"{entry.id} is now superseded.")
            notes += [f"{path} still says it: correct that file." for path in files_with(self.workspace, entry)]
        return saved._replace(notes=(*saved.notes, *notes))

    def add(self, kind: str, text: str, project: str | None, fields: Mapping[str, str | None]) -> Saved:
        entry_id = fields.get("id") or self.notebook.unused_id()
        if kind in SECTIONS:
            return Saved(self.to_diary(kind, text, {**fields, "project": project, "id": entry_id}), entry_id)
        folder = project_named(self.workspace, project)
        path, doubt = f"{folder}/{KINDS[kind]}.md", mistyped(self.workspace, folder)
        fields = {**fields, "added": stamp(self.now), "by": self.author, "id": entry_id}
        fields["status"] = fields.get("status") or {"task": "todo"}.get(kind)
        store.change(self.workspace, path, lambda old: write.add_record(old, kind, text, fields))
        return Saved(store.shown(self.workspace, path), entry_id, tuple(doubt))

    def to_diary(self, section: str, text: str, fields: Mapping[str, str | None]) -> str:
        """Add a line unless the section has that entry. The day's first also opens the plan with what was left."""
        path = f"{self.now.date()}.md"

        def edit(diary: str) -> str:
            diary = diary if diary.strip() else write.new_diary(self.now.date())
            if not any("by" in line.fields for line in parse(path, diary).entries):
                for entry, left in reversed(left_for(self.workspace, self.now)):
                    cited = {"carried": left.path.removesuffix(".md"), "cites": entry.id, "by": left.fields.get("by")}
                    diary = _cited(path, diary, "plan", entry.text, cited, "[ ]")
            return _cited(path, diary, section, text, {**fields, "by": self.author}, stamp(self.now)[11:])

        store.change(self.workspace, path, edit)
        return store.shown(self.workspace, path)

    def change(self, entry: Entry, fields: Mapping[str, str]) -> None:
        """Set fields on every line of the entry. For a teammate's, which is read-only, write a line that cites it."""
        ours, theirs = ([line for line in entry.lines if bool(line.teammate) == side] for side in (False, True))
        if fields and (theirs or fields.get("status", entry.status) != entry.status):
            # The later change counts, so this one must be later than theirs, whatever their clock says.
            since = max([self.now, *(line.since + timedelta(minutes=1) for line in theirs if line.since)])
            fields = {
                "status": entry.status if entry.status in CLOSED + OPEN else "open",
                "since": stamp(since),
                **fields,
            }
        for line in ours:
            self._set(line, fields)
        for cited in sorted(entry.ids - {line.cites or line.id for line in ours}) if fields else ():
            self.add("observation", f"A change to {cited} of {theirs[0].teammate}", None, {**fields, "cites": cited})

    def _repeat(self, entry: Entry, text: str, fields: dict[str, str], links: Sequence[Link]) -> Saved:
        """Add to an open entry what its repeat says. Only a date or a status replaces the old one."""
        if entry.kind == "decision" and "reason" not in fields and (why := reasoned(text)[1]):
            fields["reason"] = why
        for key, joint in (("reason", "; "), ("source", "; "), ("owner", ", ")):
            known = entry.lines[0].fields.get(key, "")
            said = f"{known} {entry.text if key == 'reason' else ''}".casefold()
            if key in fields and not re.search(rf"(?<!\w){re.escape(fields[key].casefold())}(?!\w)", said):
                fields[key] = known + joint * bool(known) + fields[key]
            else:
                fields.pop(key, None)
        if new_links := [link for link in links if link not in entry.links and link.target not in entry.ids]:
            fields["links"] = ", ".join(map(str, [*entry.lines[0].links, *new_links]))
        state = {key: fields.pop(key) for key in ("status", "due", "owner", "outcome") if key in fields}
        self._set(entry.lines[0], fields)
        self.change(entry, state)
        moved = [f"It was due {entry.due}."] if entry.due and state.get("due") not in (None, str(entry.due)) else []
        return Saved(store.shown(self.workspace, entry.path), entry.id, (ALREADY_THERE, *moved))

    def _set(self, line: Entry, fields: Mapping[str, str]) -> None:
        """Write fields to a line, and its derived id if it had none. A new outcome is appended to the old one."""
        fields = dict(fields) if "id" in line.fields or line.cites else {**fields, "id": line.id}
        if "outcome" in fields and (old := line.fields.get("outcome")) and old not in fields["outcome"]:
            fields["outcome"] = f"{old}; {fields['outcome']}"

        def edit(text: str) -> str:
            twins = [e for e in parse(line.path, text).entries if (e.id, e.text) == (line.id, line.text)]
            if not twins:
                raise WikimemError(f"{store.shown(self.workspace, line.path)} has just changed.", fix="Try again.")
            for twin in reversed(twins):
                text = write.with_fields(text, twin, fields)
            return text

        if fields:
            store.change(self.workspace, line.path, edit)


def _may_be(kind: str, entry: Entry) -> bool:
    """Return whether a new entry of `kind` is `entry` if it has its words. A plan may also be one's own task."""
    is_planned = kind == "plan" and entry.kind == "task" and not entry.teammate
    return is_planned or (family(kind) is not None and family(kind) == family(entry.kind))


def _cited(path: str, diary: str, section: str, text: str, fields: Mapping[str, str | None], lead: str) -> str:
    present = [line.cites or line.id for line in parse(path, diary).entries if line.kind == section]
    if fields.get("cites") in present:
        return diary
    return write.add_to_diary(diary, section, item(text, fields, lead=lead), first="carried" in fields)


def _filled(fields: Mapping[str, str | None]) -> dict[str, str]:
    return {key: value for key, value in fields.items() if value}


def kind_named(word: str) -> str:
    name = folded(word)
    kind = next((kind for kind, plural in KINDS.items() if name in (kind, plural)), None)
    if kind is None:
        raise UsageError(f"There is no kind of record named {word!r}.", fix=f"Use one of: {', '.join(KINDS)}.")
    return kind


def _day(given: str | None) -> str | None:
    return str(day) if (day := day_named(given)) else None


def _links(links: Sequence[str], supersedes: str | None) -> list[Link]:
    spelled = [*([links] if isinstance(links, str) else links), *([f"supersedes {supersedes}"] if supersedes else [])]
    with bad_input_as(UsageError):
        return list(dict.fromkeys(link for text in spelled for link in read_links(text)))
