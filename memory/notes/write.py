"""Edits a note file's text. Each function adds or changes the lines that it must, and no others."""

import re
from collections.abc import Mapping, Sequence
from datetime import date

from ...config.errors import UsageError
from . import tables
from .blocks import BULLET, HeadingLine, ListItem, TableLines, cells, scan
from .fields import item, with_field
from .model import CLOSED, KINDS, SECTIONS, TABLE_KINDS, Entry, folded
from .read import section_named


def new_diary(day: date) -> str:
    # git joins two changes that lie within three lines of each other, which would mix up two teammates'
    # sections. The spare blank line keeps them four apart.
    return f"# {day}\n\n" + "\n\n".join(f"## {title}\n\n" for title in SECTIONS.values())


def add_to_diary(text: str, section: str, line: str, *, first: bool = False) -> str:
    lines = _lines(text)
    blocks = scan(lines).blocks
    headings = [block for block in blocks if isinstance(block, HeadingLine)]
    heading = next((h for h in headings if section_named(h.title) == section), None)
    if heading is None:
        return _appended(lines, [f"## {SECTIONS[section]}", "", line])
    stop = next((h.line for h in headings if h.line > heading.line), len(lines))
    items = [block for block in blocks if isinstance(block, ListItem) and heading.line < block.line < stop]
    if items:
        _insert(lines, items[0].line if first else items[-1].end, _in_style(line, lines[items[0].line]))
    else:
        at = next(n + 1 for n in range(stop - 1, heading.line - 1, -1) if lines[n].strip())
        if at < stop:
            _insert(lines, at + 1, line)
        else:
            lines[at:at] = ["", line, ""] if at < len(lines) else ["", line]
    return _text(lines)


def add_item(text: str, title: str, line: str) -> str:
    """Add a list item at the end of any Markdown text, or of the part right below the heading `title`."""
    lines = _lines(text)
    blocks = scan(lines).blocks
    headings, stop = [block for block in blocks if isinstance(block, HeadingLine)], len(lines)
    if title:
        start = next((h.line for h in headings if folded(h.title) == folded(title)), None)
        if start is None:
            known = ", ".join(heading.title for heading in headings)
            raise UsageError(f"The file has no heading {title!r}.", fix=f"Leave it out, or use one of: {known}.")
        stop = next((h.line for h in headings if h.line > start), stop)
    at = next((n + 1 for n in reversed(range(stop)) if lines[n].strip()), 0)
    last = next((lines[b.line] for b in blocks if isinstance(b, ListItem) and b.end == at), "")
    joins = last.lstrip().startswith(("-", "*", "+"))
    _insert(lines, at, _in_style(line, last) if joins else f"\n{line}" if at else line)
    return _text(lines)


def add_record(text: str, kind: str, body: str, fields: Mapping[str, str | None]) -> str:
    """Add a record at the top of the file's first list or table."""
    lines = _lines(text if text.strip() else f"# {KINDS[kind].title()}\n")
    blocks = scan(lines).blocks
    first = next((block for block in blocks if isinstance(block, ListItem)), None)
    table = next((b for b in blocks if isinstance(b, TableLines) and kind in TABLE_KINDS), None)
    if table:
        lines.insert(table.line + 2, "|" + " |" * len(cells(lines[table.line])))
        tables.set_fields(lines, table._replace(end=table.end + 1), table.line + 2, {"text": body, **fields})
        return _text(lines)
    if kind in TABLE_KINDS:
        return add_record(_appended(lines, tables.new_table(kind)), kind, body, fields)
    line = item(body, {**fields, "added": None}, lead=fields.get("added") or "")
    if first is None:
        return _appended(lines, [line])
    _insert(lines, first.line, _in_style(line, lines[first.line]))
    return _text(lines)


def with_fields(text: str, entry: Entry, fields: Mapping[str, str]) -> str:
    """Set fields of an entry that was read from this very text."""
    lines = _lines(text)
    found = scan(lines)
    start = entry.line - 1
    table = next((b for b in found.blocks if isinstance(b, TableLines) and b.line < start < b.end), None)
    if entry.kind in ("summary", "checkpoint"):
        return _with_header(lines, found.body, fields)
    if table:
        # A tracker's own ids, such as OPS-12, are not ours to replace.
        tables.set_fields(lines, table, start, {k: v for k, v in fields.items() if k != "id" or k not in entry.fields})
        return _text(lines)
    raw = "\n".join(lines[start : entry.end])
    if "status" in fields and (bullet := BULLET.match(raw)):
        box = "[x]" if fields["status"] in CLOSED else "[ ]"
        raw = bullet[0] + re.sub(r"^\[[ xX]\](?=\s)", box, raw[bullet.end() :])
    for key, value in fields.items():
        raw = with_field(raw, key, value)
    lines[start : entry.end] = raw.split("\n")
    return _text(lines)


def header_line(key: str, value: str) -> str:
    value = " ".join(value.split())
    plain = re.fullmatch(r"\w(?:[\w .+/-]|:(?=\d))*", value)
    return f"{key}: {value}" if plain else f"{key}: '" + value.replace("'", "''") + "'"


def _with_header(lines: list[str], body: int, fields: Mapping[str, str]) -> str:
    header = lines[:body] or ["---", "---"]
    for key, value in fields.items():
        old = next((n for n, line in enumerate(header) if line.lower().startswith(f"{key}:")), None)
        if old is not None:
            header[old] = header_line(key, value)
        elif key != "id":
            header.insert(-1, header_line(key, value))
    return _text(header + lines[body:])


def cut(text: str, entry: Entry) -> tuple[str, list[str]]:
    """The text without the entry; and the entry's lines, under the heading or the table's head that they need."""
    lines = _lines(text)
    start = entry.line - 1
    blocks = scan(lines).blocks
    table = next((b for b in blocks if isinstance(b, TableLines) and b.line < start < b.end), None)
    context = [f"## {SECTIONS[entry.kind]}", ""] if entry.kind in SECTIONS else []
    if table:
        context = lines[table.line : table.line + 2]
    return _text(lines[:start] + lines[entry.end :]), context + lines[start : entry.end]


def appended(text: str, block: Sequence[str]) -> str:
    return _appended(_lines(text), block)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _text(lines: Sequence[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


def _appended(lines: list[str], block: Sequence[str]) -> str:
    return _text([*lines, *([""] if lines and lines[-1].strip() else []), *block])


def _insert(lines: list[str], at: int, line: str) -> None:
    follows_text = at < len(lines) and lines[at].strip() and not BULLET.match(lines[at])
    lines[at:at] = [line, ""] if follows_text else [line]


def _in_style(line: str, neighbour: str) -> str:
    """Return the list item with the indent and the bullet of its neighbour."""
    match = re.match(r"([ \t]*)([*+](?=\s))?", neighbour)
    return f"{match[1]}{match[2] or '-'}{line[1:]}" if match else line
