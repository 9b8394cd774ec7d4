"""What the agent writes down and looks up: the diary, summaries and records. Arguments are plain strings.

A start needs only `owed` and `recent`, so the modules that write, explain and tidy are imported on first use.
"""

# The imports are this package's interface.
# ruff: noqa: F401
# pyright: reportUnusedImport=false

from importlib import import_module
from typing import TYPE_CHECKING

from ...memory.notes.model import Entry
from .alerts import Debt, debts, owed
from .queries import Listing, read_entry, recent, records, tasks
from .store import Saved

if TYPE_CHECKING:
    from ...memory.notes.summary import Summary
    from .chain import Chain, why
    from .entries import add_note, add_record, mark
    from .events import Timeline, timeline
    from .hygiene import Tidying, archive, monthly_tidy, tidy, tidy_seen
    from .sessions import save_summary, summaries

_LAZY = {
    "...memory.notes.summary": ("Summary",),
    ".chain": ("Chain", "why"),
    ".entries": ("add_note", "add_record", "mark"),
    ".events": ("Timeline", "timeline"),
    ".hygiene": ("Tidying", "archive", "monthly_tidy", "tidy", "tidy_seen"),
    ".sessions": ("save_summary", "summaries"),
}


def __getattr__(name: str) -> object:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
