"""Which lines are one entry: its home, the lines that cite it, and repeats of it by teammates or in old summaries."""

import math
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from .model import CLOSED, KINDS, OPEN, Entry, day_of, is_archived, seconds
from .summary import reasoned


def family(kind: str) -> str | None:
    """Return the kind among which equal words make one entry, or None if they never do."""
    return "task" if kind in ("next", "tomorrow") else kind if kind in (*KINDS, "facts", "problems", "plan") else None


def words(kind: str, text: str) -> str:
    """Return the text without spacing, final stop, capitals (but `-F` is not `-f`) and a decision's reason."""
    text = unicodedata.normalize("NFC", reasoned(text)[0] if kind == "decision" else text)
    return " ".join(word.casefold() if word[0].isalnum() else word for word in text.split()).rstrip(".!")


def is_stray(line: Entry) -> bool:
    """Return whether a record stands in a summary or a diary, as 0.1 wrote them, and not in a project's file."""
    return line.kind in ("next", "tomorrow") or (line.kind in KINDS and day_of(line.path) is not None)


def settled(lines: Sequence[Entry]) -> list[Entry]:
    """Join the lines into entries, newest first. A citation of an entry that is not among them is dropped."""
    left = {(str(day_of(line.path)), line.text): line.id for line in lines if line.kind == "tomorrow"}
    cited = [line.cites or left.get((line.fields.get("carried", ""), line.text)) for line in lines]
    groups: defaultdict[tuple[str, str], list[Entry]] = defaultdict(list)
    citations: defaultdict[str, list[Entry]] = defaultdict(list)
    for line, target in zip(lines, cited, strict=True):
        (citations[target] if target else groups[line.id, words(line.kind, line.text)]).append(line)
    newer = {link.target: line for line in lines for link in line.links if link.type == "supersedes"}
    entries: list[Entry] = []
    alike: defaultdict[tuple[str | None, str], list[int]] = defaultdict(list)
    for (entry_id, said), group in groups.items():
        entry = _joined(group + citations[entry_id])
        if entry_id in newer and entry.status not in CLOSED:
            entry = entry._replace(status="superseded", since=newer[entry_id].at)
        places = alike[family(entry.kind), said] if family(entry.kind) else []
        if (n := next((n for n in places if _are_one(entries[n], entry)), None)) is None:
            places.append(len(entries))
            entries.append(entry)
        else:
            closed = next((one for one in (entries[n], entry) if one.status in CLOSED), None)
            entries[n] = _joined([*entries[n].lines, *entry.lines], closed)
    return sorted(entries, key=lambda entry: seconds(entry.at), reverse=True)


def _joined(lines: list[Entry], last: Entry | None = None) -> Entry:
    """Return the entry as its home has it, in the state of the line that changed `last`."""
    if len(lines) == 1:
        return lines[0]
    home, *others = sorted(lines, key=_distance_from_home)
    marked = (line for line in others if "status" in line.fields and line.status in (*OPEN, *CLOSED))
    last = last or max([home, *marked], key=_recency)
    return home._replace(
        status=last.status,
        since=last.since,
        due=last.due or home.due,
        links=tuple(dict.fromkeys(link for line in lines for link in line.links)),
        fields={**home.fields, **{key: last.fields[key] for key in ("outcome", "owner") if key in last.fields}},
        joined=(home, *others),
    )


def _distance_from_home(line: Entry) -> tuple[bool, bool, bool, bool, float]:
    is_copy = bool(line.cites) or "carried" in line.fields
    return is_copy, is_archived(line.path), bool(line.teammate), is_stray(line), seconds(line.at)


def _recency(line: Entry) -> tuple[float, bool, bool]:
    """Order the changes of one entry. A line that was closed by hand has no time, and counts as the last."""
    is_closed = line.status in CLOSED
    return math.inf if is_closed and not line.since else seconds(line.since), not line.cites, is_closed


def _are_one(a: Entry, b: Entry) -> bool:
    """Return whether two entries with the same words are one. One writer's own repeats are left to `tidy`."""
    if any(x and y and x != y for x, y in ((a.due, b.due), (a.fields.get("owner"), b.fields.get("owner")))):
        return False
    if is_stray(a) or is_stray(b):
        return _began_while_open(a, b) and _began_while_open(b, a)
    writers = {entry.fields["by"] for entry in (a, b) if "by" in entry.fields}
    return a.is_open and b.is_open and (a.teammate != b.teammate or len(writers) > 1)


def _began_while_open(entry: Entry, other: Entry) -> bool:
    """Return whether `entry` was written before `other` was closed.

    Times are only exact to the minute. In a tie, a stray line counts as earlier, and a record as written anew.
    """
    if other.status not in CLOSED:
        return True
    began, closed = seconds(entry.at) // 60, seconds(other.since) // 60
    return "by" in entry.fields and (began <= closed if is_stray(entry) else began < closed)
