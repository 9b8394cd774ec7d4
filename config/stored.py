"""The keys under which records are stored. They are a file format, so they stay when a field is renamed.

After renaming a field, write `stored_key=new_field` here. A new field needs a new key, and a default in its class.
"""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

_T = TypeVar("_T")


class Keys:
    def __init__(self, keys: str) -> None:
        self._fields = {word.partition("=")[0]: word.rpartition("=")[2] for word in keys.split()}

    def dump(self, record: Any, *, defaults: bool = True) -> dict[str, Any]:
        """Return a named tuple's values by stored key. Without `defaults`, omit those that equal their default."""
        assert len(record) == len(self._fields), f"a field of {type(record).__name__} has no stored key"
        omitted: Mapping[str, Any] = {} if defaults else record._field_defaults
        values = ((key, field, getattr(record, field)) for key, field in self._fields.items())
        return {key: value for key, field, value in values if field not in omitted or value != omitted[field]}

    def load(self, kind: Callable[..., _T], stored: Mapping[str, Any], /, **readers: Callable[[Any], object]) -> _T:
        """Build a `kind` from stored values. `readers` convert them, by stored key. Unknown keys are ignored."""
        values = {key: readers[key](value) if key in readers else value for key, value in stored.items()}
        return kind(**{field: values[key] for key, field in self._fields.items() if key in values})

    def row(self, record: Any) -> list[Any]:
        """Return the values alone, for a record that is stored as a list."""
        return list(self.dump(record).values())

    def load_row(self, kind: Callable[..., _T], row: Sequence[Any]) -> _T:
        return self.load(kind, dict(zip(self._fields, row, strict=False)))


# The `mirror` key of a file's header
SYNC_METADATA = Keys(
    "parts mode owner typed chosen verified outline unverified words rejected inherited saved by proposed"
)
BASE_REF = Keys("ref revision hash lines converter at id sequence heading")

# .wikimem/records.json
PAGE_RECORD = Keys(
    "page text converter name asked_at checked_at read_at gone error parts superseded publisher proposals"
)
PAGE = Keys(
    "title text revision id url as_of mtime author declared disabled sequence section moved_to memo arrived pinned"
)
DECLARED = Keys("owner inherited inherited_from suggestions review_by reviewed_at withdrawn")
PART_RECORD = Keys("section cut_from found seen traced")
SEEN = Keys("mark changed arrived")
FILE_MEMO = Keys("raw body changed_at bases inputs")
BASE = Keys("hash marks")

# .wikimem/history/*.jsonl
VERSION = Keys("file at hash why from_wiki note")

# .wikimem/scheduler/ and .wikimem/alerts.json
PULSE = Keys("pid at awake busy_since timetable last_run next_run failures done stopped")
FAILURE = Keys("job problem fix shown_elsewhere")
INSTALLED = Keys("manager starts_by")
PROBLEM = Keys("file code owner detail")

# .wikimem/drift.json and .wikimem/removals.json
LOST_REFERENCE = Keys("path line column text kind commit now place")
REMOVAL = Keys("commit path script renamed_to")

# .wikimem/agents/sessions/
SESSION = Keys(
    "format at due on_stale watched transcript told digests looks began worked asked_for_summary hits suggest scoped"
)
LOOKS = Keys("at failures slow settings")

# .wikimem/bases.json
BASE_COPY = Keys("settings files verified commit checked_at error pinned")
BASE_FILE = Keys("text changed author earlier")

# published.json on the `publish` branch, and .wikimem/publish-holds.json
PUBLISHED_PART = Keys("ref key confirmed_at gone problem page seen superseded in_file listing")
PUBLISH_HOLD = Keys("at published reasons")

# .wikimem/copies.json
COPY_USE = Keys("site account scopes tried_at error")

# .wikimem/maps.json
DRAWN_MAP = Keys("text replaces stamp")

# Sharing: the ledger of deliveries, and a user's consent
SHARE_MEMO = Keys("mine seen parked dropped settled")
DESTINATION = Keys("url ref folder notes")

BAD_SHAPE = (LookupError, TypeError, AttributeError, ValueError, OverflowError, RecursionError)
"""What code raises when it reads JSON that is invalid, or not of the shape that it expects."""


def read_json(path: Path, read: Callable[[Any], _T]) -> _T | None:
    """Return what `read` makes of a JSON file, or None if the file is missing, unreadable or damaged."""
    try:
        return read(json.loads(path.read_bytes()))
    except (OSError, *BAD_SHAPE):
        return None
