"""A hook's command line, for the shells in which the hosts run it.

If wikimem is missing or fails, the line prints a fixed answer and exits 0. Otherwise some hosts would block every
prompt, and others would go on without a word.
"""

import re
import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_OR = "${if_powershell+'}; if ($?) { exit }; <#'} || `#>`"
"""`||` for both sh and Windows PowerShell 5.1, which has no such operator. Most hosts take one line for all systems.

In sh, `${...+'...'}` expands to nothing, and so does the comment in backticks: only `||` is left. In PowerShell, the
variable ends at the first `}` and is null, the `if` runs, and `<# ... #>` is a comment that hides the `||`.
"""


class Lines(NamedTuple):
    portable: str
    """For sh and PowerShell."""
    posix: str
    """For a login shell, which may be fish."""
    bare: str
    """The command alone, which cmd.exe can also run."""


def lines(words: Sequence[str], fallback: str) -> Lines:
    """`fallback` is the answer, which must hold no `'`."""
    portable = " ".join(_quoted(word, double=bool(re.search("['\u2018-\u201b]", word))) for word in words)
    return Lines(
        f"{portable} {_OR} echo '{fallback}'",
        f"{shlex.join(words)} || echo '{fallback}'",
        " ".join(_quoted(word, double=True) for word in words),
    )


def needs_posix(commands: Iterable[str], settings: str) -> bool:
    """Return whether some of the hook commands in these settings cannot run in Windows PowerShell."""
    return "commandWindows" not in settings and any("||" in line.replace(_OR, "") for line in commands)


def _quoted(word: str, *, double: bool) -> str:
    """The shells agree on single quotes around a word without any, and on double quotes around one without `$`."""
    if re.fullmatch(r"[A-Za-z0-9_./-]+", word):
        return word
    if double and not re.search('[$`"\\\\\u201c-\u201e]', word):
        return f'"{word}"'
    return "'" + word.replace("'", "'\"'\"'") + "'"
