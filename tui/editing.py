"""Edit a text in the person's own editor, outside the app."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import click

from ..config.errors import WikimemError, bad_input_as
from ..config.text import decode
from .base_app import BaseApp


def with_terminal(app: BaseApp, use: Callable[[], object]) -> None:
    """Lend the terminal to another program. Textual only takes it back if nothing is raised meanwhile."""
    failure = None
    with nullcontext() if app.is_headless else app.suspend():
        try:
            use()
        except Exception as error:
            failure = error
    if failure:
        raise failure


def edit_file(app: BaseApp, path: Path) -> None:
    try:
        with_terminal(app, lambda: click.edit(filename=str(path)))
    except click.ClickException as error:
        raise WikimemError(f"{error.message}. The text is in {path}.", fix="Check $EDITOR.") from None


def edited(app: BaseApp, name: str, text: str) -> str:
    path = app.workspace.keep_draft(name, text)
    edit_file(app, path)
    with bad_input_as(WikimemError, path):
        text = decode(path.read_bytes())
    path.unlink()
    return text
