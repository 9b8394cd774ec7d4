"""Letting a person edit a text in their own editor."""

import os
from collections.abc import Generator
from contextlib import contextmanager

import click

from ..config.errors import UsageError, WikimemError
from ..mirror.workspace import Workspace
from .output import is_interactive
from .params import read_text


@contextmanager
def edited_text(workspace: Workspace, name: str, text: str) -> Generator[str]:
    """Yield `text` as edited in $EDITOR. If using it fails, the draft is kept and the error names it."""
    if not (is_interactive() or os.environ.get("VISUAL") or os.environ.get("EDITOR")):
        raise UsageError("There is no terminal to edit in.", fix="Give the text with --from PATH.")
    path = workspace.keep_draft(name, text)
    try:
        click.edit(filename=str(path))
        yield read_text(str(path))
    except click.ClickException as error:
        raise WikimemError(
            f"{error.message}. Nothing was written; the draft is {path}.", fix="Check $EDITOR."
        ) from None
    except WikimemError as error:
        raise WikimemError(f"{error.problem} Your text is kept in {path}.", fix=error.fix) from None
    path.unlink()
