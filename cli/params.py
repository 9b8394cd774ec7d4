"""Arguments that several commands share."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..config.durations import parse_duration
from ..config.errors import InputError, UsageError, WikimemError
from ..config.text import MAX_BYTES, decode
from ..mirror.workspace import open_workspace

if TYPE_CHECKING:
    from click.decorators import FC


def examples(*lines: str) -> str:
    """Return a help epilog that click does not re-wrap."""
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def complete_files(_: click.Context, __: click.Parameter, typed: str) -> list[str]:
    try:
        return [name for name in open_workspace().files() if name.startswith(typed)]
    except (OSError, WikimemError):
        return []


def file_argument(name: str = "file", **options: Any) -> "Callable[[FC], FC]":
    return click.argument(name, shell_complete=complete_files, **options)


def parsed_by(parse: Callable[[Any], object]) -> Callable[[click.Context, click.Parameter, Any], object]:
    """Return a callback that parses an option's text, and reports bad text as wrong usage."""

    def callback(_: click.Context, __: click.Parameter, text: object) -> object:
        try:
            return None if text is None else parse(text)
        except InputError as error:
            raise click.BadParameter(f"{error.problem} {error.fix}") from None

    return callback


def read_text(path: str) -> str:
    """Return the text of a file that the user named, or of standard input for `-`."""
    try:
        if path == "-":
            return decode(sys.stdin.buffer.read(MAX_BYTES + 1))
        with Path(path).open("rb") as file:
            return decode(file.read(MAX_BYTES + 1))
    except InputError as error:
        raise UsageError(error.at(path), fix=error.fix) from None
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.", fix="Name a text file, or - for standard input.") from None


def parse_seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = parse_duration(text).total_seconds()
    if not 0 < seconds <= 86400:
        raise InputError(f"{text!r} is out of range.", fix="Give more than 0 seconds, and at most a day.")
    return seconds
