"""Compare all that an agent is given to read with the code: the memory, the current notes and the hosts' files."""

import os
import re
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import Literal, NamedTuple

from ..config.errors import UsageError, WikimemError, as_wikimem_error, bad_input_as
from ..config.text import MAX_BYTES, decode
from ..memory.checkout import Checkout
from ..memory.header import parse
from ..mirror.drift import dismissed
from ..mirror.drift.judge import Text
from ..mirror.drift.scan import Scan
from ..mirror.drift.scripts import NOT_OURS
from ..mirror.references import LostReference
from ..mirror.report import Notice
from ..mirror.workspace import Workspace
from .notes import store

_INSTRUCTIONS = re.compile(
    r"(?:^|/)(?:(?:AGENTS|CLAUDE|GEMINI)(?:\.local|\.override)?\.md|\.cursorrules|\.github/copilot-instructions\.md"
    r"|(?:\.claude/rules|\.cursor/rules|\.github/instructions)/.+\.mdc?)$"
)
_OF_ONE_DAY = ("summary", "checkpoint", "plan", "status")
"""Kinds of note that tell of a moment, and claim nothing about today."""


class Doubtful(NamedTuple):
    """A document with its lost references."""

    file: Path
    role: Literal["memory", "note", "other"]
    name: str
    """The name of a memory file, or the id of a note."""
    text: Text
    lost: Sequence[LostReference] = ()


class Survey(NamedTuple):
    documents: Sequence[Doubtful]
    read: int
    """How many files were read."""
    notes: Sequence[Notice]
    errors: Sequence[Notice]
    """The files that could not be read."""

    @property
    def references(self) -> list[LostReference]:
        return [one for document in self.documents for one in document.lost]

    def as_json(self) -> dict[str, object]:
        notes = [note._asdict() for note in (*self.errors, *self.notes)]
        found = [one.as_json() for one in self.references]
        whole: dict[str, object] = {"version": 1, "ok": not (found or self.errors), "references": found}
        return whole | ({"notes": notes} if notes else {})


def survey(
    workspace: Workspace | None,
    files: Sequence[str] = (),
    *,
    since: str | None = None,
    after: int | None = None,
    seconds: float = 600,
) -> Survey:
    """Judge `files` (paths, or names of memory files), or else all that an agent reads. See `Scan` for the options."""
    checkout = Checkout.around(Path.cwd().resolve()) if not workspace else workspace.checkout
    if checkout is None:
        raise UsageError(
            "This folder is not in a git repository, so no history shows what was lost.",
            fix="Run it in a clone of the code, or name one: wikimem -C DIR drift",
        )
    reader = _Reader(Scan(checkout, workspace, seconds, save=True, since=since, after=after), workspace)
    documents = [one for file in files for one in reader.named(file)] if files else list(reader.everything())
    documents = list({(one.file.resolve(), one.text.first_line): one for one in reversed(documents)}.values())[::-1]
    right = dismissed.load(workspace) if workspace else {}
    found: list[Doubtful] = []
    for document in documents:
        passed = right.get(document.name, ()) if document.role == "memory" else ()
        if lost := [one for one in reader.scan.lost(document.text) if one.text not in passed]:
            found.append(document._replace(lost=lost))
    return Survey(found, len({one.file for one in documents}), list(reader.scan.notes(always=True)), reader.errors)


class _Reader:
    def __init__(self, scan: Scan, workspace: Workspace | None) -> None:
        self.scan, self.workspace, self.top = scan, workspace, scan.repository.top
        self.errors: list[Notice] = []
        specs = workspace.files().values() if workspace else ()
        self.memory = {workspace.memory / f"{spec.name}.md": spec for spec in specs if workspace}

    def everything(self) -> Iterator[Doubtful]:
        paths = [path for path, spec in self.memory.items() if spec.mode != "pointer"]
        listed = (path for path in self.scan.repository.files if _INSTRUCTIONS.search(path))
        paths += sorted((self.top / path for path in listed if not NOT_OURS.search(path)), key=Path.is_symlink)
        for path in filter(Path.is_file, paths):
            try:
                yield self._document(path)
            except (OSError, WikimemError) as error:
                failure = as_wikimem_error(error)
                self.errors.append(Notice(failure.problem, failure.fix))
        if self.workspace:
            yield from self._notes(self.workspace)

    def named(self, word: str) -> Iterator[Doubtful]:
        path = Path(os.path.realpath(word))
        if self.workspace and not path.is_file():
            named = self.workspace.memory / f"{self.workspace.name_of(word)}.md"
            path = named if named in self.memory else path
        if not path.exists():
            raise UsageError(f"There is no file {word!r}.", fix="Name a text file, a folder, or a memory file.")
        paths = sorted(filter(Path.is_file, path.rglob("*.md"))) if path.is_dir() else [path]
        yield from map(self._document, paths)

    def _document(self, path: Path) -> Doubtful:
        shown = Path(os.path.relpath(path, self.top)).as_posix()
        with bad_input_as(UsageError, shown), path.open("rb") as file:
            text = decode(file.read(MAX_BYTES + 1))
            if self.workspace and (spec := self.memory.get(path)):
                return Doubtful(path, "memory", spec.name, self.scan.text_of(self.workspace, spec.name, parse(text)))
        return Doubtful(path, "other", "", Text(shown, text, 1, self.scan.home_of(self.workspace)))

    def _notes(self, workspace: Workspace) -> Iterator[Doubtful]:
        today: date = store.now().date()
        for entry in sorted(store.load(workspace).entries, key=lambda entry: (entry.path, entry.line)):
            path = workspace.notes / entry.path
            is_current = entry.holds and entry.kind not in _OF_ONE_DAY and (entry.expires or today) >= today
            if is_current and not entry.teammate and path not in self.memory:
                text = Text(path.relative_to(self.top).as_posix(), entry.text, entry.line, self.scan.home_of(workspace))
                yield Doubtful(path, "note", entry.id, text)
