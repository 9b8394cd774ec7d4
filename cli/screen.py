"""Opening the terminal UI. Textual is imported here alone, and only once it is certain to be shown."""

import gc
import os
from collections.abc import Sequence
from pathlib import Path

from ..mirror.report import Report
from ..mirror.sync import status
from ..mirror.workspace import NoWorkspace, Workspace, open_workspace
from .output import is_interactive


def has_screen() -> bool:
    return is_interactive() and os.environ.get("TERM") != "dumb"


def open_here() -> None:
    try:
        workspace = open_workspace()
    except NoWorkspace:
        open_app(None, None)
    else:
        open_app(workspace, status(workspace))


def open_app(
    workspace: Workspace | None, report: Report | None, *, command: Sequence[str] = (), resolve: str | None = None
) -> bool:
    """True if `command` may start."""
    gc.disable()  # Importing makes objects that all stay, and searching them for garbage delays the first paint.
    try:
        from ..tui.app import WikimemApp
    finally:
        gc.freeze()
        gc.enable()
    root = workspace.root if workspace else Path.cwd().resolve()
    app = WikimemApp(root, workspace, report, command=command, resolve=resolve)
    may_start = app.run()
    if app.return_code:
        raise SystemExit(app.return_code)
    return bool(may_start)
