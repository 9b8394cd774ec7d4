"""What the agent writes down and looks up: the diary, summaries and records. Arguments are plain strings.

A start needs few of its modules, or none, so they are imported on first use.
"""

# The imports are this package's interface.
# ruff: noqa: F401
# pyright: reportUnusedImport=false

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...memory.notes.model import Entry
    from ...memory.notes.summary import Summary
    from .alerts import Debt, debts, owed
    from .chain import Chain, why
    from .entries import add_note, add_record, mark
    from .events import Timeline, timeline
    from .hygiene import Tidying, archive, monthly_tidy, tidy, tidy_seen
    from .queries import Listing, read_entry, recent, records, tasks
    from .sessions import save_summary, summaries
    from .store import Saved

_LAZY = {
    "...memory.notes.model": ("Entry",),
    "...memory.notes.summary": ("Summary",),
    ".alerts": ("Debt", "debts", "owed"),
    ".chain": ("Chain", "why"),
    ".entries": ("add_note", "add_record", "mark"),
    ".events": ("Timeline", "timeline"),
    ".hygiene": ("Tidying", "archive", "monthly_tidy", "tidy", "tidy_seen"),
    ".queries": ("Listing", "read_entry", "recent", "records", "tasks"),
    ".sessions": ("save_summary", "summaries"),
    ".store": ("Saved",),
}


def __getattr__(name: str) -> object:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(import_module(module, __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
