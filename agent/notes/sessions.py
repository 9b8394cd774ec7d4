"""Saves work summaries and checkpoints, and keeps the newest in an index."""

import os
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from urllib.parse import quote

from ...config.errors import UsageError, WikimemError
from ...config.text import bytes_hash, one_line
from ...memory.disk import replace, write_whole
from ...memory.notes.fields import item, stamp
from ...memory.notes.identity import words
from ...memory.notes.model import Entry, slug
from ...memory.notes.summary import Summary, as_record, lacks, render
from ...mirror.drift.written import absent_paths
from ...mirror.workspace import Workspace
from . import store
from .alerts import gist, newest_first
from .entries import ALREADY_THERE, Writer, writer
from .given import accepted, project_named
from .store import Saved

KEPT = 15
_INDEX_LINE = re.compile(r"- \d{4}-\d\d-\d\d \[.*\]\(\d{4}-[^()\s]*\.md\)(?: \(checkpoint\))?")


def save_summary(
    workspace: Workspace,
    summary: Summary,
    *,
    checkpoint: bool = False,
    session: str | None = None,
    resumes: str | None = None,
) -> Saved:
    """Save a summary, replacing the checkpoint named by `resumes` and the author's of this session or title."""
    summary = summary.normalized()
    if missing := lacks(summary, checkpoint=checkpoint):
        raise WikimemError(
            f"The summary was not saved. It lacks {'; '.join(missing)}.",
            fix="Add that, for a reader who was not there, and save it again.",
        )
    lists = (*summary.done, *summary.decisions, *summary.pitfalls, *summary.files, *summary.next_steps)
    for text in (summary.title, summary.state, *lists):
        accepted(text, "summary")
    header = {
        "author": workspace.author(),
        "project": project_named(workspace, summary.project) if summary.project else None,
        "session": one_line(session or "")[:200] or None,
        "checkpoint": "true" if checkpoint else None,
    }
    with writer(workspace) as pen:
        now, present = pen.now, summaries(workspace)
        old = _replaced(present, summary.title, header, resumes, now)
        new_id = old[0].id if old else pen.notebook.unused_id()
        path = f"sessions/{now.date()}-{new_id}-{slug(summary.title) or 'summary'}.md"
        cited, notes = _file_records(pen, summary, header["project"], old)
        text = render(summary, {"saved": now.isoformat(timespec="seconds").replace("+00:00", "Z"), **header}, cited)
        notes += [f"It replaces the checkpoint {entry.id}, kept as {_keep(workspace, entry)}." for entry in old]
        store.change(workspace, path, lambda _: text)
        for entry in old:
            if entry.path != path:
                (workspace.notes / entry.path).unlink(missing_ok=True)
                store.announce(workspace, entry.path)
        try:
            _index(workspace, _archive_older(workspace, summaries(workspace), path))
        except (OSError, WikimemError) as error:
            notes.append(f"The index was not updated: {error}")
    return Saved(store.shown(workspace, path), new_id, (*notes, *absent_paths(workspace, summary.state, *lists)))


def _file_records(
    pen: Writer, summary: Summary, project: str | None, checkpoints: Sequence[Entry]
) -> tuple[dict[str, list[str]], list[str]]:
    """Write the summary's decisions, pitfalls and next steps as records. Return the items that cite them, and remarks.

    What a replaced checkpoint had stays the same entry, even if it has been closed since.
    """
    earlier = store.parsed(store.texts(pen.workspace, [entry.path for entry in checkpoints], [])).entries
    cited: dict[str, list[str]] = {}
    notes: list[str] = []
    for kind, texts in (("decision", summary.decisions), ("pitfall", summary.pitfalls), ("next", summary.next_steps)):
        old = {words(kind, line.text): line for line in earlier if line.kind == kind}
        given = {words(kind, text): as_record(kind, text) for text in texts}
        for said, (text, reason) in ({k: (v.text, v.fields.get("reason")) for k, v in old.items()} | given).items():
            line = old.get(said)
            known = next((e for e in pen.notebook.alike(kind, text) if line in e.lines), None) if line else None
            if known and not known.is_open:
                entry_id, status = known.id, known.status
            else:
                saved = pen.put("task" if kind == "next" else kind, text, project, {"reason": reason})
                entry_id, status = saved.id, None
                notes += [note for note in saved.notes if note != ALREADY_THERE]
            if kind == "next" and said not in given:
                notes += (
                    [] if status else [f"Its checkpoint's step {entry_id} ({gist(text)}) is open: close it if done."]
                )
                continue
            lead = ("[x]" if status else "[ ]") * (kind == "next")
            since = stamp(known.since) if status and known and known.since else None
            fields = {"reason": reason, "status": status, "since": since, "cites": entry_id}
            cited.setdefault(kind, []).append(item(text, fields, lead=lead))
    return cited, notes


def summaries(workspace: Workspace) -> list[Entry]:
    """The summaries and checkpoints that are not archived, newest first."""
    paths = store.listing(workspace, "sessions", skip=("sessions/archive",))
    return newest_first(workspace, store.load(workspace, paths).entries)


def _replaced(
    present: Sequence[Entry],
    title: str,
    header: dict[str, str | None],
    resumes: str | None,
    now: datetime,
) -> list[Entry]:
    checkpoints = [entry for entry in present if entry.kind == "checkpoint"]
    named = [entry for entry in checkpoints if entry.id == (resumes or "").strip().upper()]
    if resumes and not named:
        raise UsageError(f"There is no checkpoint {resumes!r}.", fix="wikimem records --kind checkpoint")
    mine = [entry for entry in checkpoints if entry.fields.get("by") == header["author"]]
    same_work = [e for e in mine if slug(e.text) == slug(title) and e.project in (header["project"], None)]
    same_session = [e for e in mine if header["session"] and e.fields.get("session") == header["session"]]
    if found := list({entry.path: entry for entry in named + same_session + same_work}.values()):
        return found
    # Without sessions, a final summary under a new title still ends the only checkpoint of the last hours.
    recent = [
        entry
        for entry in mine
        if entry.at and now - entry.at < timedelta(hours=12) and entry.project in (header["project"], None)
        if not (entry.fields.get("session") and header["session"])
        if set(slug(entry.text).split("-")) & set(slug(title).split("-")) - {"the", "a", "of", "to", "fix", "add"}
    ]
    return recent if len(recent) == 1 and not header["checkpoint"] else []


def _keep(workspace: Workspace, entry: Entry) -> str:
    data = store.raw(workspace, entry.path)
    place = workspace.state / "checkpoints" / f"{entry.id}-{bytes_hash(data)[:8]}.md"
    write_whole(place, data)
    return place.relative_to(workspace.root).as_posix()


def _archive_older(workspace: Workspace, present: Sequence[Entry], saved: str) -> list[Entry]:
    """Archive all but the newest summaries, which are returned. Open checkpoints and `saved` stay."""
    kept = list(present[:KEPT])
    for entry in present[KEPT:]:
        path = f"sessions/archive/{entry.path.rpartition('/')[2]}"
        target = store.real(workspace, path)
        if entry.path != saved and not (entry.kind == "checkpoint" and entry.is_open) and not target.exists():
            target.parent.mkdir(exist_ok=True)
            replace(store.real(workspace, entry.path), target)
            store.announce(workspace, entry.path)
            store.announce(workspace, path)
    return kept


def _index(workspace: Workspace, kept: Sequence[Entry]) -> None:
    listed = [
        f"- {entry.path[9:19]} [{_label(entry.text)}]({quote(entry.path[9:])})"
        + (" (checkpoint)" if entry.kind == "checkpoint" else "")
        for entry in kept
    ]

    def edit(old: str) -> str:
        lines = old.removesuffix("\n").split("\n") if old.strip() else ["# Latest summaries", ""]
        at = next((n for n, line in enumerate(lines) if _INDEX_LINE.fullmatch(line)), len(lines))
        typed = [line for line in lines[at:] if not _INDEX_LINE.fullmatch(line)]
        return "\n".join([*lines[:at], *listed, *typed]) + "\n"

    if not os.path.lexists(ignore := store.real(workspace, "sessions") / ".gitignore"):
        write_whole(ignore, b"/index.md\n")
    store.change(workspace, "sessions/index.md", edit)


def _label(title: str) -> str:
    return re.sub(r"[\\\[\]<`]", r"\\\g<0>", title)
