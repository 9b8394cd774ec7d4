"""The notes folder: listing, reading, and whole-file writes under one lock."""

import json
import os
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path
from stat import S_ISLNK, S_ISREG
from typing import NamedTuple

from ...config.errors import InputError, WikimemError, bad_input_as, command
from ...config.stored import read_json
from ...config.text import MAX_BYTES, decode, encode_like
from ...memory.disk import inside, locked, write_whole
from ...memory.notes.fields import start_of
from ...memory.notes.identity import settled
from ...memory.notes.model import KINDS, TEAM, Entry, FormatProblem, own_path, seconds
from ...memory.notes.read import Parsed, parse, role_of
from ...mirror.state import outbox
from ...mirror.workspace import Workspace

_NEVER = 1e12
_UNION = ("/????-??-??.md", "/archive/**/*.md", *(f"/*/{name}.md" for name in KINDS.values()))
_ATTRIBUTES = "# Teammates add entries to these files at once. git keeps the lines of both.\n" + "".join(
    f"{pattern} merge=union\n" for pattern in _UNION
)


class Saved(NamedTuple):
    path: str
    """From the workspace's root."""
    id: str
    notes: tuple[str, ...] = ()
    """What else happened, as sentences."""

    def as_text(self) -> str:
        return " ".join([f"Saved {self.id} in {self.path}.", *self.notes])


def now() -> datetime:
    return datetime.fromtimestamp(time.time()).astimezone()


def shown(workspace: Workspace, path: str) -> str:
    """A path from the notes folder, as one from the workspace's root."""
    folder = workspace.settings.notes or workspace.settings.memory
    return path if folder == "." or path.startswith(TEAM) else f"{folder}/{path}"


def listing(workspace: Workspace, folder: str = "", *, skip: tuple[str, ...] = (), team: bool = False) -> Iterator[str]:
    """The Markdown files, without those that a wiki feeds. Symlinked folders are not followed."""
    fed = {workspace.shown(name) for name, spec in workspace.settings.files.items() if spec.refs}
    folders = [folder, TEAM[:-1]] if team else [folder]
    while folders:
        folder = folders.pop()
        with suppress(OSError), os.scandir(_place(workspace, folder)) as found:
            for entry in found:
                path = f"{folder}/{entry.name}" if folder else entry.name
                if entry.name.startswith(".") or own_path(path) in skip:
                    continue
                if entry.name.endswith(".md"):
                    if shown(workspace, path) not in fed:
                        yield path
                elif entry.is_dir(follow_symlinks=False):
                    folders.append(path)


def _place(workspace: Workspace, path: str) -> str:
    return f"{workspace.root if f'{path}/'.startswith(TEAM) else workspace.notes}/{path}"


def real(workspace: Workspace, path: str) -> Path:
    place = inside(workspace.root, workspace.notes / path)
    if place.suffix != Path(path).suffix or not place.is_relative_to(os.path.realpath(workspace.notes)):
        raise WikimemError(f"{shown(workspace, path)} is a symlink to {place}.", fix="Replace it with a real file.")
    return place


def raw(workspace: Workspace, path: str) -> bytes:
    """Empty if there is no such file."""
    place = _place(workspace, path)
    try:
        found = os.lstat(place)
        if S_ISLNK(found.st_mode):
            found = real(workspace, path).stat()
        if not S_ISREG(found.st_mode):
            return b""
        if found.st_size > MAX_BYTES:
            raise InputError("it is larger than the limit of 5 MiB.", fix="Split it into smaller files.")
        with open(place, "rb", buffering=0) as file:
            return file.readall()
    except (FileNotFoundError, NotADirectoryError):
        return b""


def texts(workspace: Workspace, paths: Iterable[str], problems: list[FormatProblem]) -> Iterator[tuple[str, str]]:
    for path in paths:
        try:
            yield path, decode(raw(workspace, path))
        except OSError as error:
            problems.append(FormatProblem(path, 1, f"it cannot be read: {error.strerror}. Check its permissions."))
        except WikimemError as error:
            line = error.line if isinstance(error, InputError) else None
            problems.append(FormatProblem(path, line or 1, f"{error.problem} {error.fix}"))


def parsed(texts: Iterable[tuple[str, str]]) -> Parsed:
    """Return the files' lines, not yet joined into entries. A teammate's format problems are theirs to mend."""
    found = Parsed([], [])
    for path, text in texts:
        entries, problems = parse(path, text)
        found.entries.extend(entries[::-1] if role_of(path)[0] == "diary" else entries)
        found.problems.extend(() if path.startswith(TEAM) else problems)
    return found


def _lines(workspace: Workspace, paths: Iterable[str]) -> Parsed:
    unread: list[FormatProblem] = []
    lines, problems = parsed(texts(workspace, sorted(path for path in paths if role_of(path)[0] != "other"), unread))
    return Parsed(lines, unread + problems)


def load(workspace: Workspace, paths: Iterable[str] | None = None) -> Parsed:
    """Return the entries, by default with the teammates'. A file that cannot be read stops no other."""
    lines, problems = _lines(workspace, listing(workspace, team=True) if paths is None else paths)
    return Parsed(settled(lines), problems)


def lately(workspace: Workspace, now: datetime, days: int) -> Parsed:
    """All that can matter within `days` of `now`, without reading the files that cannot.

    Diaries and summaries are picked by name. For other files a cache keeps the latest date in each.
    """
    start, cache = now.timestamp() - days * 86400, workspace.state / "notes-cache.json"
    cached = read_json(cache, lambda rows: {path: [float(a), float(b), float(c)] for path, (a, b, c) in rows.items()})
    known = cached or {}
    first_day = str((now - timedelta(days + 1)).date())
    stats: dict[str, list[float]] = {}
    paths: list[str] = []
    for path in listing(workspace, skip=("archive",), team=True):
        if "/" not in own_path(path) or own_path(path).startswith("sessions/"):
            paths += [path] if path.rpartition("/")[2] >= first_day else []
            continue
        with suppress(OSError):
            stat = os.stat(_place(workspace, path))
            stats[path] = [stat.st_size, stat.st_ctime + stat.st_mtime]
            if known.get(path, [])[:2] != stats[path] or known[path][2] >= start:
                paths.append(path)
    notes = _lines(workspace, paths)
    fresh = {path: known[path] for path in stats if path in known}
    fresh |= {path: [*stats[path], 0] for path in paths if path in stats}
    for path, last in [*((e.path, _last_word(e)) for e in notes.entries), *((p.path, _NEVER) for p in notes.problems)]:
        if path in fresh:
            fresh[path][2] = max(fresh[path][2], last)
    if fresh != known:
        with suppress(OSError, WikimemError):
            write_whole(workspace.make_state() / cache.name, json.dumps(fresh).encode())
    return Parsed(settled(notes.entries), notes.problems)


def _last_word(entry: Entry) -> float:
    if entry.cites or (entry.kind == "task" and entry.is_open) or (entry.links and not entry.at):
        return _NEVER
    due = start_of(entry.due) + timedelta(1) if entry.due and entry.is_open else None
    return max(seconds(entry.at), seconds(entry.since), seconds(due))


@contextmanager
def writing(workspace: Workspace) -> Generator[None]:
    """Hold the notes' lock. It is not the workspace's, so that a note never waits for a pull."""
    with locked(workspace.make_state() / "notes.lock", wait=60):
        yield


def change(workspace: Workspace, path: str, edit: Callable[[str], str]) -> None:
    """Call it while `writing`. If an editor saves the file meanwhile, the edit is made again on that."""
    place = real(workspace, path)
    while True:
        with bad_input_as(WikimemError, shown(workspace, path)):
            before = raw(workspace, path)
            after = encode_like(before, edit(decode(before)))
        if len(after) > MAX_BYTES:
            raise WikimemError(f"{shown(workspace, path)} would pass the limit of 5 MiB.", fix=command("tidy"))
        if after == before:
            return
        if raw(workspace, path) == before:
            break
    write_whole(place, after)
    _prepare_for_git(workspace)
    announce(workspace, path)


def _prepare_for_git(workspace: Workspace) -> None:
    path = workspace.notes / ".gitattributes"
    with suppress(OSError):
        had = path.read_bytes() if path.is_file() else b""
        if not path.is_symlink() and _UNION[0].encode() not in had:
            write_whole(path, (had.rstrip(b"\r\n") + b"\n" if had else b"") + _ATTRIBUTES.encode())


def announce(workspace: Workspace, path: str) -> None:
    """Put a changed file in the outbox. A failure is harmless, since a delivery finds every changed file itself."""
    if workspace.settings.share and path != "sessions/index.md":
        with suppress(OSError, WikimemError):
            outbox.add(workspace, str(workspace.notes / path))
