"""What the agent writes down and looks up: the diary, summaries and records. Arguments are plain strings."""

# The imports are this package's interface.
# ruff: noqa: F401
# pyright: reportUnusedImport=false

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
