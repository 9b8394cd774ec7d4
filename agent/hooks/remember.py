"""The stop hook of `connect --remember`. Each request is recorded before it is made, so it is never repeated."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...config.text import text_hash
from ...mirror.workspace import Workspace
from ..brief.text import line_for_agent
from . import session as sessions
from .call import HookCall
from .left_behind import left_behind
from .session import Session

_ASK = (
    "wikimem: before you finish, save a summary of this work for the next session, with the `save` tool (without it, "
    "see `wikimem save --help`). If the work is unfinished, save a checkpoint. You are asked only once."
)
_MAX_WALKED = 20_000
_GENERATED = frozenset(("node_modules", "__pycache__", "venv", "target", "build", "dist"))


def at_stop(workspace: Workspace, call: HookCall, session: Session) -> str:
    """Return what the agent must do before it stops, or an empty string if it may stop."""
    if call.payload.get("stop_hook_active") or call.payload.get("loop_count"):
        return ""
    if call.text("status") in ("aborted", "error"):
        return ""
    message = call.text("last_assistant_message")
    worked = session.worked or (not session.asked_for_summary and _has_worked(workspace, call))
    reason, after = "", session._replace(worked=worked)
    if (hit := _hit(workspace, message)) and text_hash(hit) not in session.hits:
        reason, after = hit, after._replace(hits=(*session.hits, text_hash(hit)))
    elif worked and not session.asked_for_summary and not _has_saved(workspace, session):
        reason, after = _ASK, after._replace(asked_for_summary=True)
    if began := _turn_began(call):  # The host lets a hook ask only once for each stop, so the requests go together.
        outdated, keys = left_behind(workspace, began, session.hits, _changed_at)
        if outdated:
            reason, after = f"{outdated}\n\n{reason}".rstrip(), after._replace(hits=(*after.hits, *keys))
    return reason if after != session and sessions.save(workspace, call, after) else ""


def _hit(workspace: Workspace, message: str) -> str:
    from ..search import answer_for

    hit = answer_for(workspace, message)
    if hit is None:
        return ""
    place = line_for_agent(f"{hit.path}:{hit.line}" + (f" (owner {hit.owner})" if hit.owner else ""))
    return (
        f"wikimem: the memory may already answer your question. {place} says:\n"
        f"| {line_for_agent(hit.text, 1200)}\n"
        "If that settles it, go on with the work. If not, ask again."
    )


def _has_saved(workspace: Workspace, session: Session) -> bool:
    """Return whether this author saved a summary during the session. Checkpoints do not count."""
    from ...memory.notes.model import seconds
    from ..notes import summaries

    recent = [e for e in summaries(workspace) if e.kind == "summary" and seconds(e.at) >= int(session.began)]
    return bool(recent) and workspace.author() in [entry.fields.get("by") for entry in recent]


def _turn_began(call: HookCall) -> int:
    """Return the time in nanoseconds, or 0 if it is not known."""
    try:
        return os.stat(call.state_file("turn")).st_mtime_ns
    except OSError:
        return 0


def _has_worked(workspace: Workspace, call: HookCall) -> bool:
    """Return whether the project changed during this turn. Edits made between turns do not count."""
    began = _turn_began(call)
    if not began:
        return False
    ours = {workspace.state, workspace.notes, workspace.memory} - {workspace.root}
    files = {workspace.memory / f"{name}.md" for name in workspace.files()}
    return any(
        _changed_at(path) > began
        for path in (_touched_in_git(workspace, began) if workspace.checkout else _walked(workspace.root))
        if path not in files and ours.isdisjoint((path, *path.parents))
    )


def _changed_at(path: Path) -> int:
    """Return when a file last changed. For a deleted file, use its nearest existing folder."""
    for place in (path, *path.parents):
        with suppress(OSError):
            stat = place.lstat()
            return max(stat.st_mtime_ns, stat.st_ctime_ns)
    return 0


def _touched_in_git(workspace: Workspace, began: int) -> Iterator[Path]:
    """Yield files that differ from the last commit or were committed during the turn, except ignored ones."""
    if checkout := workspace.checkout:
        status = checkout.git("status", "--porcelain", "-z", "--no-renames", "-uall")
        log = checkout.git("log", f"--since=@{began // 10**9} +0000", "-n50", "-z", "--name-only", "--format=")
        names = [*(row[3:] for row in status.split(b"\0")), *log.split(b"\0")]
        yield from (checkout.top / os.fsdecode(name) for name in names if name)


def _walked(root: Path) -> Iterator[Path]:
    def files() -> Iterator[Path]:
        for folder, inner, names in os.walk(root):
            inner[:] = [name for name in inner if not name.startswith(".") and name not in _GENERATED]
            yield from (Path(folder, name) for name in names)

    return islice(files(), _MAX_WALKED)
