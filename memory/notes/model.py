"""What a note file holds, as values, and where each kind of file lives."""

import hashlib
import os
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import NamedTuple

SECTIONS = {
    "plan": "Plan",
    "facts": "Facts",
    "status": "Status by project",
    "problems": "Problems",
    "tomorrow": "For tomorrow",
}
"""A diary's sections. An entry's kind is its section's key."""
KINDS = {
    "decision": "decisions",
    "pitfall": "pitfalls",
    "observation": "observations",
    "hypothesis": "hypotheses",
    "task": "tasks",
    "reminder": "reminders",
    "waiting": "waiting",
}
"""The kinds of record, and the file that each has in a project's folder."""
TABLE_KINDS = ("task", "reminder", "waiting")
LINK_TYPES = ("supersedes", "because-of", "contradicts", "blocks")
OPEN = ("open", "todo", "doing", "blocked")
CLOSED = ("done", "dropped", "answered", "confirmed", "refuted", "dismissed", "superseded")
RESERVED = ("sessions", "archive")
GENERAL = "general"
"""The project of a record that names none."""
TEAM = ".wikimem/team/"
"""A teammate's file has the path TEAM + `AUTHOR/` + its path from their notes folder."""
ID = r"[0-9A-Z]{6}"

_ID_LETTERS = "23456789ABCDEFGHJKMNPQRSTVWXYZ"
_STATUS_WORDS = {
    "todo": "no, to do, not started, new, planned, backlog, к выполнению",
    "doing": "in progress, wip, started, ongoing, в работе",
    "blocked": "on hold, stuck, заблокировано",
    "done": "x, yes, ✓, ✔, ✅, closed, complete, completed, finished, resolved, fixed, merged, shipped, released, "
    "launched, delivered, deployed, готово, сделано",
    "dropped": "cancelled, canceled, wontfix, won't do, obsolete, отменено",
}
_STATUSES = {word: status for status, words in _STATUS_WORDS.items() for word in words.split(", ")}


class Link(NamedTuple):
    type: str
    target: str
    weight: float = 1.0

    def __str__(self) -> str:
        return f"{self.type} {self.target}" + ("" if self.weight == 1 else f" {self.weight:g}")


class Entry(NamedTuple):
    """A list item, a table row, or a whole summary."""

    id: str
    kind: str
    text: str
    path: str
    line: int
    end: int
    """Its last line."""
    at: datetime | None = None
    project: str | None = None
    status: str = "open"
    since: datetime | None = None
    """When it got its status."""
    due: date | None = None
    expires: date | None = None
    links: tuple[Link, ...] = ()
    fields: Mapping[str, str] = {}
    """All fields as typed: `by`, `owner`, `reason`, `source`, `outcome` and the rest."""
    joined: "tuple[Entry, ...]" = ()

    @property
    def lines(self) -> "tuple[Entry, ...]":
        """Every place where the entry stands, as it is written there. The first is its home."""
        return self.joined or (self,)

    @property
    def ids(self) -> set[str]:
        return {line.cites or line.id for line in self.lines}

    @property
    def cites(self) -> str | None:
        """The id of the entry that this line only refers to."""
        return self.fields.get("cites", "").upper() or None

    @property
    def teammate(self) -> str | None:
        """The author's folder, if sharing brought the entry here."""
        return self.path.split("/")[2] if self.path.startswith(TEAM) else None

    @property
    def is_open(self) -> bool:
        return self.status not in CLOSED and not is_archived(self.path)

    @property
    def holds(self) -> bool:
        """Whether the entry is still valid: open, confirmed or answered, and not archived."""
        return self.is_open or (self.status in ("confirmed", "answered") and not is_archived(self.path))

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}"

    def as_json(self) -> dict[str, object]:
        times = {"at": self.at, "since": self.since, "due": self.due, "expires": self.expires}
        return {
            **{key: getattr(self, key) for key in ("id", "kind", "text", "project", "status", "path", "line")},
            **{key: value and value.isoformat() for key, value in times.items()},
            **{key: self.fields.get(key) for key in ("by", "owner", "reason", "source", "outcome")},
            "links": [link._asdict() for link in self.links],
        }


class FormatProblem(NamedTuple):
    path: str
    line: int
    message: str
    """A lower-case clause, then what to do about it."""
    drift: bool = False

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"


def seconds(moment: datetime | None) -> float:
    return moment.timestamp() if moment else 0


def own_path(path: str) -> str:
    """Return the path from its author's notes folder."""
    return path.removeprefix(TEAM).partition("/")[2] if path.startswith(TEAM) else path


def is_archived(path: str) -> bool:
    return own_path(path).startswith(("archive/", "sessions/archive/"))


def day_of(path: str) -> date | None:
    """The day that a diary's or a summary's name begins with."""
    with suppress(ValueError):
        if match := re.match(r"\d{4}-\d\d-\d\d", path.rpartition("/")[2]):
            return date.fromisoformat(match[0])
    return None


def new_id() -> str:
    return _spelled(os.urandom(8))


def derived_id(*parts: str) -> str:
    """The id of an entry that was typed without one. It is the same on every machine."""
    return _spelled(hashlib.sha256("\0".join(parts).encode("utf-8", "replace")).digest()[:8])


def _spelled(data: bytes) -> str:
    """Encode bytes as an id. It starts with a letter and a digit, so it is neither a word nor a number."""
    number, letters = int.from_bytes(data), ""
    for alphabet in (_ID_LETTERS[8:], _ID_LETTERS[:8], *[_ID_LETTERS] * 4):
        number, index = divmod(number, len(alphabet))
        letters += alphabet[index]
    return letters


def folded(name: str) -> str:
    """A heading, a column's name or a status, without its case, emphasis and spacing."""
    return " ".join(re.sub(r"[-_*`:\ufe0f]", " ", unicodedata.normalize("NFC", name).casefold()).split())


def status_named(word: str) -> str:
    word = folded(word).strip("[]. ")
    word = re.sub(r"^\W+(?=\w)|(?<=\w)\W+$| *\(.*", "", word)
    return _STATUSES.get(word, word)


def slug(title: str) -> str:
    """One short path segment of letters, digits and hyphens, in any script."""
    letters = (c if unicodedata.category(c)[0] in "LMN" else " " for c in unicodedata.normalize("NFC", title.lower()))
    return "-".join("".join(letters).split())[:48].strip("-")
