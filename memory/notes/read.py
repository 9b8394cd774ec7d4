"""Reads any note file into entries, and says by line what it could not understand."""

import re
import unicodedata
from collections.abc import Callable
from datetime import date
from functools import cached_property
from typing import NamedTuple, TypeVar

from ...config.errors import InputError
from ..secrets import redact
from . import fields as spelling
from . import tables
from .blocks import BULLET, Blocks, HeadingLine, ListItem, TableLines, scan
from .model import (
    CLOSED,
    ID,
    KINDS,
    OPEN,
    Entry,
    FormatProblem,
    day_of,
    derived_id,
    folded,
    is_archived,
    own_path,
    status_named,
)

_T = TypeVar("_T")
_DIARY = {
    "plan": "plan, plans, today, план, планы",
    "facts": "facts, fact, факты",
    "status": "status, status by project, project status, статус, статус по проектам",
    "problems": "problems, problem, blockers, проблемы",
    "tomorrow": "tomorrow, for tomorrow, завтра, на завтра",
}
_SUMMARY = {
    "work": "done, what was done, сделано",
    "decision": "decisions, решения",
    "pitfall": "pitfalls",
    "file": "files, files touched, файлы",
    "state": "state, состояние",
    "next": "next, next steps, следующие шаги",
}
_TITLES = {
    role: {title: key for key, titles in sections.items() for title in titles.split(", ")}
    for role, sections in (("diary", _DIARY), ("summary", _SUMMARY))
}
_KIND_OF = {f"{name}.md": kind for kind, name in KINDS.items()}


class Parsed(NamedTuple):
    entries: list[Entry]
    """`parse` gives them in the file's order. A summary's first entry stands for the whole of it."""
    problems: list[FormatProblem]


def role_of(path: str) -> tuple[str, str | None]:
    """`diary`, `summary`, a kind of record, `tracker` or `other`; and the project."""
    *folders, name = own_path(path).removeprefix("archive/").split("/")
    if not folders:
        return "diary" if len(name) == 13 and day_of(name) else "other", None
    if folders[0] == "sessions":
        return "summary" if day_of(name) else "other", None
    return _KIND_OF.get(name.lower(), "tracker") if len(folders) == 1 else "tracker", folders[0]


def section_named(title: str, role: str = "diary") -> str | None:
    return _TITLES.get(role, {}).get(re.sub(r"^[\W\d]+|\W+$", "", folded(title)))


def parse(path: str, text: str) -> Parsed:
    """`path` is from the notes folder, and `text` is decoded."""
    lines = text.replace("\xa0", " ").split("\n")
    return _Reader(path, lines, scan(lines)).read()


def closed_lines(path: str, text: str) -> set[int]:
    """The lines, from 1, that are superseded, closed or archived."""
    if is_archived(path):
        return set(range(1, len(text.removesuffix("\n").split("\n")) + 1))
    entries = parse(path, text).entries
    replaced = {link.target for entry in entries for link in entry.links if link.type == "supersedes"}
    closed = replaced | {entry.id for entry in entries if not entry.holds}
    return {line for entry in entries if entry.id in closed for line in range(entry.line, entry.end + 1)}


class _Reader:
    def __init__(self, path: str, lines: list[str], found: Blocks) -> None:
        self.path, self.lines, self.found = path, lines, found
        self.role, self.project = role_of(path)
        self.day: date | None = day_of(path)
        self.entries: list[Entry] = []
        self.problems: list[FormatProblem] = []
        self.seen: dict[str, int] = {}

    def read(self) -> Parsed:
        if self.role == "other":
            return Parsed([], [])
        if self.found.marker is not None:
            message = "git left conflict markers. Keep both sides' entries, and delete the markers."
            self.problems.append(FormatProblem(self.path, self.found.marker + 1, message))
        if self.role == "summary":
            self._summary()
        section, level, subject = None, 0, None
        for block in self.found.blocks:
            if isinstance(block, HeadingLine):
                if named := section_named(block.title, self.role):
                    section, level, subject = named, block.level, None
                elif block.level <= level:
                    section, subject = None, None
                elif section == "status":
                    subject = block.title
            elif isinstance(block, TableLines):
                self._table(block)
            elif self.role != "tracker":
                self._item(block, section, subject)
        return Parsed(self.entries, self.problems)

    def _summary(self) -> None:
        header, name = self.found.header, self.path.rpartition("/")[2]
        titles = (b.title for b in self.found.blocks if isinstance(b, HeadingLine) and b.level == 1)
        title = next(titles, name[11:-3])
        named = re.match(rf"({ID})(?:-|\.md)", name[11:])
        fields = header | {"id": named[1] if named else derived_id(name), "by": header.get("author", "")}
        fields["added"] = header.get("saved", "")
        kind = "checkpoint" if header.get("checkpoint", "").lower() in ("true", "yes") else "summary"
        self._add(kind, title, {key: value for key, value in fields.items() if value}, 0, len(self.lines))

    def _item(self, item: ListItem, section: str | None, subject: str | None) -> None:
        raw = BULLET.sub("", "\n".join(self.lines[item.line : item.end]), count=1)
        text, fields = spelling.split_item(raw)
        if box := re.match(r"\[([ xX])\]\s+", text):
            text = text[box.end() :]
            if box[1] != " " and status_named(fields.get("status", "")) not in CLOSED:
                fields["status"] = "done"
        if struck := re.fullmatch(r"~~(.+)~~", text):
            text, fields = struck[1], {"status": "dropped"} | fields
        kind = self.role
        if self.role == "diary" and self.day:
            at, text = spelling.split_clock(text, self.day, typed="by" not in fields)
            kind, fields = section or "facts", {"added": at.isoformat()} | fields
            fields = {"project": subject} | fields if subject else fields
        elif self.role == "summary":
            whole = {key: value for key, value in self.entries[0].fields.items() if key in ("by", "project")}
            kind, fields = section or "work", whole | fields
        else:
            added, text = spelling.split_stamp(text)
            fields = {"added": added} | fields if added else fields
        if text:
            self._add(kind, spelling.unescaped(spelling.unopened(text)), fields, item.line, item.end)

    def _table(self, table: TableLines) -> None:
        if not self.project:
            return
        ours = self.role in KINDS
        if ours or table.declared or "due" in tables.columns_of(self.lines[table.line]):
            self.problems += tables.drift(self.path, self.lines, table)
        if ours or "due" in tables.columns_of(self.lines[table.line]):
            for line, fields in tables.rows(self.lines, table):
                self._add(self.role if ours else "task", fields.pop("text"), fields, line, line + 1)

    def _add(self, kind: str, text: str, fields: dict[str, str], line: int, end: int) -> None:
        def value(key: str, read: Callable[[str], _T]) -> _T | None:
            if folded(fields.get(key, "")) in ("", "tbd", "n/a", "none", "?"):
                return None
            try:
                return read(fields[key])
            except InputError as error:
                self.problems.append(FormatProblem(self.path, line + 1, redact(f"{key}: {error.problem} {error.fix}")))
                return None

        status = status_named(fields.get("status", "")) or ("todo" if kind == "task" else "open")
        if status not in (*OPEN, *CLOSED) and self.role in KINDS:
            message = f"the status {status!r} is unknown, so it counts as open. Write {', '.join(OPEN + CLOSED)}."
            self.problems.append(FormatProblem(self.path, line + 1, message))
        fallback = (
            self.entries[0].at if self.role == "summary" and self.entries else self.day and spelling.start_of(self.day)
        )
        self.entries.append(
            Entry(
                self._id(text, fields.get("id", "")),
                kind,
                text,
                self.path,
                line + 1,
                end,
                at=value("added", spelling.read_moment) or fallback,
                project=self.project or fields.get("project"),
                status=status,
                since=value("since", spelling.read_moment),
                due=value("due", spelling.read_day),
                expires=value("expires", spelling.read_day),
                links=value("links", spelling.read_links) or (),
                fields=fields,
            )
        )

    def _id(self, text: str, typed: str) -> str:
        if match := re.match(rf"{ID}(?!\S)", typed.strip("`").upper()):
            return match[0]
        words = " ".join(unicodedata.normalize("NFC", text).split())
        while True:
            self.seen[words] = self.seen.get(words, 0) + 1
            derived = derived_id(self.project or "", self.path.rpartition("/")[2], words, str(self.seen[words]))
            if derived not in self.written_ids:
                return derived

    @cached_property
    def written_ids(self) -> set[str]:
        return set(re.findall(rf"(?:id:|\|) *({ID})\b", "\n".join(self.lines)))
