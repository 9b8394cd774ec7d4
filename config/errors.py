"""Errors are raised where the cause is known and carry their fix. Front ends only print the two."""

from collections.abc import Generator, Iterable
from contextlib import contextmanager
from typing import Literal, Self, TypeAlias, get_args

from . import windows

Action: TypeAlias = Literal[
    "check", "connect", "digest", "doctor", "drift", "init", "link", "log", "login", "own",
    "publish", "pull", "push", "records", "reset", "resolve", "schedule", "search", "share", "show",
    "status", "tidy", "undo", "unlink", "verify",
]  # fmt: skip
"""The commands that a fix can name."""


class Fix(str):
    """The text of a fix, with the command that it advises. Branch on `action`; the text is only for display."""

    action: Action | None

    def __new__(cls, text: str, action: Action | None = None) -> Self:
        fix = super().__new__(cls, text)
        fix.action = action
        return fix


def shell_line(words: Iterable[str]) -> str:
    """Return a command line that is safe to paste into this system's shell."""
    import shlex

    return " ".join(map(windows.quote if windows.IS_WINDOWS else shlex.quote, words))


def command(action: Action, *arguments: str) -> Fix:
    """Return a wikimem command line that is safe to paste into a shell."""
    return Fix(shell_line(["wikimem", action, *arguments]), action)


def action_of(fix: str | None) -> Action | None:
    return fix.action if isinstance(fix, Fix) else None


def stored_fix(text: str) -> Fix:
    """Read a fix back from the state folder, which keeps only its text. A bare command line regains its action."""
    return Fix(text, next((action for action in get_args(Action) if text.split()[:2] == ["wikimem", action]), None))


class WikimemError(Exception):
    """Something could not be done."""

    exit_code = 1

    def __init__(self, problem: str, *, fix: str) -> None:
        super().__init__(problem)
        self.problem = problem
        self.fix = fix
        self.action = action_of(fix)


class UsageError(WikimemError):
    """The command line or the settings are wrong."""

    exit_code = 2


class InputError(WikimemError):
    """A text cannot be read. Whoever knows the file's name adds it."""

    def __init__(self, problem: str, *, fix: str, line: int | None = None) -> None:
        super().__init__(problem, fix=fix)
        self.line = line

    def at(self, file: object) -> str:
        return f"{file}:{self.line}: {self.problem}" if self.line else f"{file}: {self.problem}"


@contextmanager
def bad_input_as(kind: type[WikimemError], file: object = None) -> Generator[None]:
    """Raise `kind` in place of an InputError, with the name of the `file` if one is given."""
    try:
        yield
    except InputError as error:
        raise kind(error.problem if file is None else error.at(file), fix=error.fix) from None


def from_os_error(error: OSError, kind: type[WikimemError] = WikimemError) -> WikimemError:
    where = f"{error.filename}: " if error.filename else ""
    if windows.IS_WINDOWS and isinstance(error, PermissionError):
        remedy = "Close the program that has it open, or check its permissions"
    else:
        remedy = "Check the permissions and the free disk space there"
    problem = f"{where}{error.strerror or error}".rstrip(".")
    return kind(f"{problem}.", fix=f"{remedy}, then run the command again.")


def as_wikimem_error(error: OSError | WikimemError) -> WikimemError:
    return from_os_error(error) if isinstance(error, OSError) else error
