"""What `doctor` says about the offline copies."""

import time
from collections.abc import Iterator
from datetime import timedelta

from ...config.durations import brief_age
from ...config.errors import command
from ...config.text import count
from ..offline.store import Copy, copies, searched, uses
from ..workspace import Workspace
from .doctor import Diagnosis


def diagnose_copies(workspace: Workspace) -> Iterator[Diagnosis]:
    known, by_source = uses(workspace), {copy.source.name: copy for copy in copies(workspace)}
    for source in searched(workspace):
        subject, use, copy = f"copy of {source.name}", known.get(source.name), by_source.get(source.name)
        if use and use.error:
            problem, fix = use.error
            yield Diagnosis("warn", subject, problem.removeprefix(f"{source.name}: "), fix)
        elif not (copy and copy.checked_at):
            yield Diagnosis("warn", subject, "There is none yet.", command("pull"))
        if copy and copy.checked_at:
            yield from _contents(subject, copy, workspace.settings.defaults.max_age)


def _contents(subject: str, copy: Copy, max_age: timedelta) -> Iterator[Diagnosis]:
    age, unread = timedelta(seconds=time.time() - (copy.checked_at or 0)), copy.unread()
    failed = [reason for reason in unread.values() if reason]
    waiting = len(unread) - len(failed)
    message = f"{count(len(copy.entries()), 'page')}, confirmed {brief_age(age)} ago, in {copy.path.parent}."
    message += f" {waiting:,} more are still to be read." if waiting else ""
    is_behind = waiting or age > max_age
    yield Diagnosis("warn" if is_behind else "ok", subject, message, command("pull") if is_behind else None)
    if failed:
        yield Diagnosis("warn", subject, f"{count(len(failed), 'page')} could not be read. The first: {failed[0]}")
