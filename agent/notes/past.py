"""The whole memory at an earlier moment, from this machine's history, from git, and from the entries' own dates."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from ...config.dates import iso
from ...config.errors import InputError, WikimemError
from ...config.text import decode
from ...memory.header import parse as parse_document
from ...memory.notes import write
from ...memory.notes.fields import start_of
from ...memory.notes.model import Entry, FormatProblem, day_of, seconds
from ...memory.notes.read import parse, role_of
from ...mirror.actions.history import text_of, versions_at
from ...mirror.workspace import Workspace
from . import store


def memory_at(
    workspace: Workspace, moment: datetime, *, file: str | None = None, header: bool = False
) -> tuple[dict[str, str], list[FormatProblem]]:
    """Texts by their path from the root: the loaded files, then the notes, newest first."""
    only = file and path_of(workspace, file)
    committed, committed_at = _committed(workspace, moment, only)
    seen = versions_at(workspace, None, moment)
    notes, problems = notes_at(workspace, moment, only)
    texts: dict[str, str] = {}
    for version in seen:
        path = workspace.shown(version.file)
        if only in (None, path):
            texts[path] = text_of(workspace, version, header=header)
            if path in committed and version.at < committed_at and _changed(workspace, path, version.at, moment):
                del texts[path]
    for path, text in committed.items():
        inner = path.removeprefix(store.shown(workspace, ""))
        if inner != path and role_of(inner)[0] not in ("other", "tracker"):
            notes[path] = _joined(inner, text, notes.get(path), moment)
        elif path not in texts:
            texts[path] = text if header else _body(text)
    for name in workspace.files():
        # A file that neither history knows was as it is now, if it has not been saved since.
        with suppress(OSError, WikimemError):
            place = workspace.path(name)
            if only in (None, workspace.shown(name)) and place.stat().st_mtime <= moment.timestamp():
                text = decode(place.read_bytes())
                texts.setdefault(workspace.shown(name), text if header else _body(text))
    moved = {path.replace("sessions/archive/", "sessions/") for path in notes if "sessions/archive/" in path}
    order = sorted(notes.keys() - moved - texts.keys(), key=lambda p: (str(day_of(p) or "~"), p), reverse=True)
    return texts | {path: notes[path] for path in order if notes[path]}, problems


def path_of(workspace: Workspace, file: str) -> str:
    """The path from the root of a memory file or a note, by its name or any path to it."""
    name = workspace.name_of(file)
    with suppress(WikimemError):
        return workspace.shown(workspace.file(name).name)
    note = store.shown(workspace, f"{name}.md")
    return note if (workspace.root / note).is_file() else workspace.shown(name)


def notes_at(
    workspace: Workspace, moment: datetime | None, only: str | None
) -> tuple[dict[str, str], list[FormatProblem]]:
    """Today's files without what was added or changed later. Undated files count if they were last saved by then."""
    problems: list[FormatProblem] = []
    judged = {workspace.shown(name) for name in workspace.files()}
    paths = [path for path in sorted(store.listing(workspace), reverse=True) if path != "sessions/index.md"]
    paths = [p for p in paths if only in (None, store.shown(workspace, p)) and store.shown(workspace, p) not in judged]
    texts: dict[str, str] = {}
    for path, text in store.texts(workspace, paths, problems):
        saved_by_then = not moment or (workspace.notes / path).lstat().st_mtime <= moment.timestamp()
        if then := _rewound(path, text, moment, undated=saved_by_then) if moment else text:
            texts[store.shown(workspace, path)] = then
    return texts, [problem._replace(path=store.shown(workspace, problem.path)) for problem in problems]


def _rewound(path: str, text: str, moment: datetime, *, undated: bool) -> str:
    entries, day = parse(path, text).entries, day_of(path)
    if role_of(path)[0] == "diary" and day:
        existed = start_of(day) <= moment
    else:
        existed = any(entry.at and entry.at <= moment for entry in entries)
        existed = existed or (undated and not any(entry.at for entry in entries))
    if not existed:
        return ""
    for entry in reversed(entries):
        if entry.kind in ("summary", "checkpoint"):
            continue
        if entry.at and entry.at > moment:
            text = write.cut(text, entry)[0]
        elif entry.since and entry.since > moment:
            text = write.with_fields(text, entry, {"status": "open", "since": "-", "outcome": "-"})
            text = text.replace(" | status: open | since: - | outcome: -", "").replace(" | status: open | since: -", "")
    return text


def _joined(path: str, committed: str, rewound: str | None, moment: datetime) -> str:
    """git knows what has since been reworded or deleted; the dates know what was not yet committed."""
    if not rewound:
        return committed
    then, lines = {entry.id: entry for entry in parse(path, committed).entries}, rewound.split("\n")
    now = parse(path, rewound).entries
    unseen = [entry for entry in now if _is_news(entry, then.get(entry.id), moment)]
    if not unseen:
        return committed
    for entry in reversed(unseen):
        if entry.id in then:
            old = next(e for e in parse(path, committed).entries if e.id == entry.id)
            kept = committed.split("\n")
            kept[old.line - 1 : old.end] = lines[entry.line - 1 : entry.end]
            committed = "\n".join(kept)
    added = list(_new_lines(rewound, [entry for entry in unseen if entry.id not in then]))
    return (
        write.appended(committed, ["<!-- Written by then, but not yet committed: -->", *added]) if added else committed
    )


def _is_news(entry: Entry, old: Entry | None, moment: datetime) -> bool:
    if entry.kind in ("summary", "checkpoint"):
        return False
    if old is None:
        return "id" in entry.fields and entry.at is not None
    return bool(entry.since and seconds(old.since) <= entry.since.timestamp() <= moment.timestamp()) and (
        entry.status != old.status
    )


def _new_lines(text: str, entries: list[Entry]) -> Iterator[str]:
    context: list[str] | None = None
    for entry in entries:
        block, length = write.cut(text, entry)[1], entry.end - entry.line + 1
        if block[:-length] != context:
            context = block[:-length]
            yield from ["", *context]
        yield from block[-length:]


def _body(text: str) -> str:
    with suppress(InputError):
        return parse_document(text).body
    return text


def _changed(workspace: Workspace, path: str, after: float, moment: datetime) -> bool:
    """Whether a commit touched the file after this machine last saw it."""
    if not workspace.checkout:
        return False
    spec = workspace.checkout.pathspec(workspace.root / path)
    at = workspace.checkout.git("log", "-1", "--first-parent", f"--until={iso(moment)}", "--format=%ct", "--", spec)
    return at.strip().isdigit() and int(at) > after


def _committed(workspace: Workspace, moment: datetime, only: str | None) -> tuple[dict[str, str], float]:
    """The memory's files in the last commit before `moment`, and that commit's time."""
    if not (checkout := workspace.checkout):
        return {}, 0
    found = checkout.git("log", "-1", "--first-parent", f"--until={iso(moment)}", "--format=%H %ct", "HEAD").split()
    if len(found) != 2 or int(found[1]) > moment.timestamp():
        return {}, 0
    top = checkout.prefix(workspace.root)
    wanted = [only] if only else [store.shown(workspace, ""), *map(workspace.shown, workspace.files())]
    wanted += [workspace.shown("")] if not only and workspace.settings.memory != "." else []
    tree = checkout.git("ls-tree", "-rz", found[0].decode(), "--", *(f":(literal){top}{path}" for path in wanted))
    rows = [row.split(None, 3) for row in tree.split(b"\0") if row.startswith(b"100") and row.endswith(b".md")]
    texts: dict[str, str] = {}
    for row, data in zip(rows, checkout.blobs([row[2] for row in rows]), strict=False):
        with suppress(InputError):
            if data:
                texts[row[3].decode("utf-8", "replace").removeprefix(top)] = decode(data)
    return texts, float(found[1])
