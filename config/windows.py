"""Where Windows differs: names of devices, files that another program has open, and quotes in its shells."""

import re
import sys
import time
from collections.abc import Callable
from typing import TypeVar

from .patterns import lazy_pattern

_T = TypeVar("_T")

IS_WINDOWS = sys.platform == "win32"

_DEVICE = lazy_pattern(r"(?i)(con|conin\$|conout\$|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\..*)?")
_IN_USE_FOR = 2
"""Seconds for which an open file is waited for. A virus scanner or a sync client lets go sooner."""


def names_device(path: str) -> bool:
    """Return whether Windows takes a part of `path` for a device, as it does `aux.md`. The parts are joined by `/`."""
    return any(_DEVICE.fullmatch(part) for part in path.split("/"))


def retried_if_in_use(action: Callable[[], _T], *, still_wanted: Callable[[], bool] = lambda: True) -> _T:
    """Return `action()`. Windows denies access to a file that another program has open, so there it is tried again."""
    give_up = time.monotonic() + _IN_USE_FOR
    while True:
        try:
            return action()
        except PermissionError:
            if not IS_WINDOWS or time.monotonic() > give_up:
                raise
            time.sleep(0.05)
            if not still_wanted():
                raise


def quote(word: str) -> str:
    """Quote a word for cmd.exe, PowerShell and Git Bash alike. One that no quoting suits all of is PowerShell's."""
    if re.fullmatch(r"[\w.][\w/:+.-]*|-[\w-]+", word):
        return word
    if re.search(r'["“”„$`]', word):
        return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"
    return '"' + re.sub(r"\\+$", r"\g<0>\g<0>", word) + '"'  # A lone backslash would escape the closing quote.
