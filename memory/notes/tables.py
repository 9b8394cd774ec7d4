"""Tasks, reminders, awaited answers and people's own trackers: tables whose columns are found by name."""

import re
from collections.abc import Iterator, Mapping, Sequence

from .blocks import TableLines, cells, with_cell
from .fields import KEYS, breaks_read, breaks_written
from .model import FormatProblem, folded

_COMMON = ("Status", "Owner", "Due", "Since", "Outcome", "Reason", "Links", "Source", "Added", "By", "ID")
COLUMNS = {"task": ("Task", *_COMMON), "reminder": ("Reminder", *_COMMON), "waiting": ("Question", *_COMMON)}
_NAMES = {
    "text": "task, reminder, question, what, title, item, milestone, deliverable, name, задача, что",
    "status": "state, done, статус",
    "owner": "who, assignee, responsible, кто, ответственный",
    "due": "due date, due by, deadline, срок, дедлайн",
    "added": "created, asked",
}
_FIELDS = {key: key for key in KEYS} | {name: key for key, names in _NAMES.items() for name in names.split(", ")}


def columns_of(heading: str) -> dict[str, int]:
    """Each known field's column. The text is in the first other column, unless one is named for it."""
    names = [folded(name) for name in cells(heading)]
    found: dict[str, int] = {}
    for index, name in sorted(enumerate(names), key=lambda pair: pair[1] not in KEYS):
        if name in _FIELDS:
            found.setdefault(_FIELDS[name], index)
    others = [n for n, name in enumerate(names) if n not in found.values() and name not in ("#", "no", "№")]
    if "text" not in found and others:
        found["text"] = others[0]
    elif "text" not in found and "deadline" in names and "date" not in names:
        return {}
    if names and names[0] == "deadline" and "date" in names:
        found |= {"text": 0, "due": names.index("date")}
    return found


def rows(lines: Sequence[str], table: TableLines) -> Iterator[tuple[int, dict[str, str]]]:
    columns = columns_of(lines[table.line])
    for n in range(table.line + 2, table.end):
        row = [cell.replace("\\|", "|") for cell in cells(lines[n])] if "|" in lines[n] else []
        fields = {key: breaks_read(row[index]) for key, index in columns.items() if index < len(row)}
        fields = {key: value for key, value in fields.items() if key == "text" or value not in ("-", "—", "–")}
        if fields.get("text"):
            yield n, {key: value for key, value in fields.items() if value}


def drift(path: str, lines: Sequence[str], table: TableLines) -> Iterator[FormatProblem]:
    names = cells(lines[table.line])
    if table.declared:
        present, declared = [folded(name) for name in names], {folded(name) for name in table.declared}
        extra = [name for n, name in enumerate(names) if present[n] not in declared or present[n] in present[:n]]
        missing = [name for name in table.declared if folded(name) not in present]
        faults = [f"{name!r} is not declared" for name in extra] + [f"{name!r} is missing" for name in missing]
        if faults:
            fix = f"Change the table, or the `columns:` on line {(table.declared_at or 0) + 1}."
            yield FormatProblem(
                path, table.line + 1, f"the columns have drifted: {', '.join(faults)}. {fix}", drift=True
            )
    for n in range(table.line + 2, table.end):
        if any(cells(lines[n])[len(names) :]):
            message = "the row has more cells than the table has columns. Write a | inside a cell as \\|."
            yield FormatProblem(path, n + 1, message, drift=True)


def new_table(kind: str) -> list[str]:
    names = COLUMNS[kind]
    return [f"<!-- columns: {', '.join(names)} -->", "", f"| {' | '.join(names)} |", "|" + " --- |" * len(names)]


def set_fields(lines: list[str], table: TableLines, row: int, fields: Mapping[str, str | None]) -> None:
    """Set the row's cells, adding a column at the right for a field that has none. Other rows stay as they are."""
    for key, value in fields.items():
        if not value:
            continue
        index = columns_of(lines[table.line]).get(key)
        if index is None:
            index = max(len(cells(line)) for line in lines[table.line : table.end])
            _add_column(lines, table, index, {"id": "ID", "text": "What"}.get(key, key.title()))
        lines[row] = with_cell(lines[row], index, breaks_written(value).replace("|", "\\|"))


def _add_column(lines: list[str], table: TableLines, index: int, name: str) -> None:
    lines[table.line] = with_cell(lines[table.line], index, name)
    for missing in range(len(cells(lines[table.line + 1])), index + 1):
        lines[table.line + 1] = with_cell(lines[table.line + 1], missing, "---")
    if table.declared_at is not None and folded(name) not in map(folded, table.declared):
        lines[table.declared_at] = re.sub(r"[\s\]]*(?:-->.*)?$", rf", {name}\g<0>", lines[table.declared_at], count=1)
