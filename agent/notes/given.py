"""Checks what a writer hands in, before anything is written."""

import os
from datetime import date, datetime

from ...config.errors import UsageError, WikimemError, bad_input_as
from ...config.moments import parse_moment
from ...config.text import one_line
from ...config.windows import names_device
from ...memory.notes.fields import cleaned
from ...memory.notes.model import CLOSED, GENERAL, OPEN, RESERVED, slug, status_named
from ...memory.secrets import find_secrets
from ...mirror.workspace import Workspace
from .store import now

_MAX_TEXT = 20_000


def accepted(text: str | None, what: str) -> str | None:
    """The text as it is stored, or None if it is blank."""
    text = cleaned(text or "")
    if len(text) > _MAX_TEXT:
        raise UsageError(
            f"The {what} is longer than {_MAX_TEXT:,} characters.", fix="Write the gist, and name the rest as a source."
        )
    if secrets := find_secrets(text):
        raise WikimemError(
            f"The {what} holds a secret ({secrets[0].kind}), so nothing was written.",
            fix="Leave the secret out, and say where it is kept.",
        )
    return text or None


def required(text: str | None, what: str) -> str:
    if found := accepted(text, what):
        return found
    raise UsageError(f"The {what} is empty.", fix="Say in a sentence what is to be remembered.")


def project_named(workspace: Workspace, name: str | None) -> str:
    """The folder that the project has, however its name is spelled, or the one that it will get."""
    name = name or GENERAL
    wanted = slug(accepted(name, "project's name") or "")
    if not wanted or wanted in RESERVED or names_device(wanted):
        raise UsageError(f"A project cannot be named {name!r}.", fix="Use a short name of letters, such as billing.")
    fitting = [folder for folder in _projects(workspace) if slug(folder) == wanted]
    return name if name in fitting else next(iter(fitting), wanted)


def mistyped(workspace: Workspace, folder: str) -> list[str]:
    """A remark if this would begin a project whose name is nearly another's."""
    from difflib import get_close_matches

    known = _projects(workspace)
    close = [] if folder in (*known, GENERAL) else get_close_matches(folder, known, n=1, cutoff=0.8)
    return [f"It begins the project {folder}, beside {one_line(name)}." for name in close]


def _projects(workspace: Workspace) -> list[str]:
    folders = sorted(e.name for e in os.scandir(workspace.notes) if e.is_dir()) if workspace.notes.is_dir() else []
    return [folder for folder in folders if not folder.startswith(".") and folder not in RESERVED]


def known_status(word: str) -> str:
    if (status := status_named(word)) not in (*OPEN, *CLOSED):
        raise UsageError(f"There is no status {word!r}.", fix=f"Use one of: {', '.join(OPEN + CLOSED)}.")
    return status


def moment_named(given: str | datetime | None, *, ahead: bool = False, day_start: bool = False) -> datetime | None:
    if isinstance(given, datetime) or not given:
        return given or None
    with bad_input_as(UsageError):
        return parse_moment(given, now(), ahead=ahead, day_start=day_start)


def day_named(given: str | None) -> date | None:
    """`friday` is the coming one."""
    moment = moment_named(given, ahead=True)
    return moment.astimezone().date() if moment else None
