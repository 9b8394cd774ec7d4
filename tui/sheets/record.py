"""A record or a task as its text and fields, rather than as the line that stores them."""

from ...memory.notes.model import Entry
from ...memory.secrets import redact
from ..wording import local_time
from .rows import RowCell, Rows, labelled, shown_lines

_SHOWN_OTHERWISE = ("id", "status", "due", "expires", "links", "since", "at", "added", "project")


def record(entry: Entry) -> Rows:
    fields = [
        ("Kind", entry.kind),
        ("Project", entry.project or ""),
        (
            "Status",
            entry.status + (f" since {local_time(entry.since)}" if entry.since and entry.since != entry.at else ""),
        ),
        ("Due", str(entry.due or "")),
        ("Expires", str(entry.expires or "")),
        *((name.capitalize(), text) for name, text in entry.fields.items() if name not in _SHOWN_OTHERWISE),
        ("Links", ", ".join(map(str, entry.links))),
        ("Written", local_time(entry.at) if entry.at else ""),
        ("Id", entry.id),
    ]
    text = [(RowCell(line, "strong"),) for line in shown_lines(redact(entry.text))]
    return Rows([*text, (RowCell(),), *labelled([(name, redact(value)) for name, value in fields]).rows])
