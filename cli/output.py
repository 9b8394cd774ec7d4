"""Writing to the terminal. Data goes to stdout and the rest to stderr; whatever a wiki wrote is only ever text."""

import os
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from typing import TextIO, TypeAlias

from ..config.text import one_line, printable

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
_NARROWEST = 19
"""A table's column that is cut to less than this says little. A date with its time just fits."""

Cell: TypeAlias = str | tuple[str, str]
"""A text, or a text and its style."""


def has_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def is_interactive() -> bool:
    return all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout))


def write(stream: TextIO, cells: Sequence[Cell], end: str = "\n") -> None:
    colour = has_colour(stream)
    for cell in cells:
        text, style = (cell, "") if isinstance(cell, str) else cell
        text = printable(text)
        stream.write(f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour and style else text)
    stream.write(end)
    stream.flush()


def out(*cells: Cell, end: str = "\n") -> None:
    write(sys.stdout, cells, end)


def say(*cells: Cell) -> None:
    write(sys.stderr, cells)


def say_error(problem: str, fix: str | None, *, label: Cell = ("error: ", "red")) -> None:
    say(label, problem)
    if fix:
        say(("  fix: ", "dim"), fix)


def say_note(message: str, fix: str | None = None) -> None:
    say_error(message, fix, label=("note: ", "yellow"))


def say_warning(message: str, fix: str | None = None) -> None:
    say_error(message, fix, label=("warning: ", "yellow"))


def out_json(value: object) -> None:
    import json

    sys.stdout.write(json.dumps(value, indent=2) + "\n")


def out_table(heading: Sequence[str], rows: Sequence[Sequence[Cell]], *, spare: str | None = None) -> None:
    """Print a table. On a narrow terminal, cut the widest columns, and then leave out the `spare` one."""
    table = [[(title, "dim") for title in heading]]
    table += [
        [(one_line(cell), "") if isinstance(cell, str) else (one_line(cell[0]), cell[1]) for cell in row]
        for row in rows
    ]
    widths = {n: max(_width(row[n][0]) for row in table) for n in range(len(heading))}
    if room := _columns():
        if spare and sum(min(width, _NARROWEST) + 2 for width in widths.values()) - 2 > room:
            del widths[heading.index(spare)]
        for _ in range(sum(width + 2 for width in widths.values()) - 2 - room):
            widest = max(widths, key=widths.__getitem__)
            widths[widest] -= widths[widest] > _NARROWEST // 2
    for row in table:
        cells = [(shortened(row[n][0], width), row[n][1], width) for n, width in widths.items()]
        out(*((text + " " * (width + 2 - _width(text)), style) for text, style, width in cells[:-1]), cells[-1][:2])


def _columns() -> int:
    """Return the terminal's width, or 0 if stdout is no terminal or its size is unknown."""
    try:
        return os.get_terminal_size(sys.stdout.fileno()).columns
    except (OSError, ValueError):
        return 0


def shortened(text: str, width: int) -> str:
    if _width(text) <= width:
        return text
    text = text[: width - 1]
    while text and _width(text) >= width:
        text = text[:-1]
    return text + "…"


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(char) else 2 if east_asian_width(char) in "WF" else 1 for char in text)


@contextmanager
def progress() -> Generator[Callable[..., None]]:
    """Yield a callback that shows a progress line on the terminal. The line is erased afterwards."""
    shown = 0

    def show(done: int, total: int, doing: str = "Asking the wiki") -> None:
        nonlocal shown
        if sys.stderr.isatty():
            line = f"{doing}: {done} of {total} pages".ljust(shown)
            shown = len(line)
            sys.stderr.write(f"\r{line}")
            sys.stderr.flush()

    try:
        yield show
    finally:
        if shown:
            sys.stderr.write("\r" + " " * shown + "\r")
