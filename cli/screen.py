"""Opening the terminal UI. Textual is imported here alone, and only once it is certain to be shown."""

import gc
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..mirror.workspace import NoWorkspace, Workspace, open_workspace
from .output import is_interactive

if TYPE_CHECKING:
    from ..mirror.report import Report


def has_screen() -> bool:
    return is_interactive() and os.environ.get("TERM") != "dumb"


def open_here() -> None:
    try:
        workspace = open_workspace()
    except NoWorkspace:
        workspace = None
    open_app(workspace)


def open_app(
    workspace: Workspace | None,
    report: "Report | None" = None,
    *,
    command: Sequence[str] = (),
    resolve: str | None = None,
) -> bool:
    """Run the terminal UI, and return whether `command` may start."""
    gc.disable()  # Importing makes no garbage, so collecting would only delay the first paint.
    from ..tui.app import WikimemApp

    gc.freeze()
    root = workspace.root if workspace else Path.cwd().resolve()
    app = WikimemApp(root, workspace, report, command=command, resolve=resolve)
    may_start = app.run()
    if app.return_code:
        raise SystemExit(app.return_code)
    return bool(may_start)
