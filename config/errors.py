"""Errors are raised where the cause is known and carry their fix. Front ends only print the two."""

import shlex


class WikimemError(Exception):
    """Something could not be done."""

    exit_code = 1

    def __init__(self, problem: str, *, fix: str) -> None:
        super().__init__(problem)
        self.problem = problem
        self.fix = fix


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


def command(*words: str) -> str:
    """A wikimem command line that is safe to paste into a shell."""
    return shlex.join(["wikimem", *words])


def from_os_error(error: OSError) -> WikimemError:
    where = f"{error.filename}: " if error.filename else ""
    return WikimemError(
        f"{where}{error.strerror or error}.",
        fix="Check the permissions and the free disk space there, then run the command again.",
    )
