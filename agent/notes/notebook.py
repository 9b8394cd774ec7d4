"""Looks entries up by id or by words, and parses only the files that can hold them."""

import re
import unicodedata
from collections.abc import Sequence

from ...config.errors import UsageError, WikimemError, command
from ...memory.notes.identity import settled, words
from ...memory.notes.model import Entry, is_archived, new_id
from ...mirror.workspace import Workspace
from ..hints import Hint
from . import store


class Notebook:
    """All notes as they were when it was made, with the teammates'."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._texts = dict(store.texts(workspace, sorted(store.listing(workspace, team=True)), []))
        self._folded = {path: unicodedata.normalize("NFC", f"{path} {t}").casefold() for path, t in self._texts.items()}

    def unused_id(self) -> str:
        while self._holding((fresh := new_id()).lower()):
            pass
        return fresh

    def alike(self, kind: str, text: str) -> list[Entry]:
        """Return the entries of any kind and status that have these words."""
        said = words(kind, text)
        paths = self._holding(r"(?:\W|br)+".join(re.findall(r"\w+", said.casefold())[:8]))
        if ids := {line.cites or line.id for line in self._lines(paths) if words(line.kind, line.text) == said}:
            paths |= self._holding("|".join(map(re.escape, ids)).lower())
        return [entry for entry in settled(self._lines(paths)) if words(entry.kind, entry.text) == said]

    def find(self, entry_id: str) -> Entry:
        wanted = entry_id.strip("` ").upper()
        # An id that is derived from the text is written nowhere, so all files are parsed for it.
        for paths in (self._holding(re.escape(wanted.lower())), set(self._texts)):
            if found := [entry for entry in settled(self._lines(paths)) if wanted in entry.ids]:
                break
        else:
            fix = Hint(f"{command('records')} lists the ids.", "`recall` records lists the ids.")
            raise UsageError(f"No entry has the id {entry_id!r}.", fix=fix)
        ours = [entry for entry in found if not (is_archived(entry.path) or entry.teammate)]
        if len(ours) > 1:
            places = " and ".join(store.shown(self.workspace, entry.place) for entry in ours)
            raise WikimemError(f"{places} have the same id, {wanted}.", fix="Delete the id from all but one of them.")
        entry = (ours or found)[0]
        return next((whole for whole in self.alike(entry.kind, entry.text) if entry.lines[0] in whole.lines), entry)

    def _holding(self, pattern: str) -> set[str]:
        search = re.compile(pattern).search
        return {path for path, text in self._folded.items() if search(text)}

    def _lines(self, paths: set[str]) -> Sequence[Entry]:
        return store.parsed((path, self._texts[path]) for path in sorted(paths)).entries
