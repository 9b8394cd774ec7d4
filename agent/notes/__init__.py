"""What the agent writes down and looks up: the diary, summaries and records. Arguments are plain strings."""

from ...memory.notes import Entry, Summary
from .alerts import Debt, debts, owed
from .chain import Chain, why
from .entries import add_note, add_record, mark
from .events import Timeline, timeline
from .hygiene import Tidying, archive, monthly_tidy, tidy, tidy_seen
from .queries import Listing, recent, records, tasks
from .sessions import save_summary, summaries
from .store import Saved, author

__all__ = [
    "Chain",
    "Debt",
    "Entry",
    "Listing",
    "Saved",
    "Summary",
    "Tidying",
    "Timeline",
    "add_note",
    "add_record",
    "archive",
    "author",
    "debts",
    "mark",
    "monthly_tidy",
    "owed",
    "recent",
    "records",
    "save_summary",
    "summaries",
    "tasks",
    "tidy",
    "tidy_seen",
    "timeline",
    "why",
]
