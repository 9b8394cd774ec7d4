"""One consistent reading of the workspace: each file, the records behind it, and the plan for it."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ...config.errors import InputError, WikimemError, from_os_error
from ...config.settings import FileSpec
from ...config.text import MAX_BYTES, bytes_hash, decode
from ...memory.blobs import Blobs
from ...memory.header import Document, parse
from ...memory.history import History
from ..plan.base import hashes
from ..plan.owners import Owner, find_owner
from ..plan.planner import Plan, plan_digest, plan_local, plan_mirror, plan_pointer
from ..state.parts import Part, part_of
from ..state.records import FileMemo, Records, ref_key
from ..workspace import Workspace
from .evidence import FilePast

if TYPE_CHECKING:
    from ..merge import Merge
    from ..plan.git_conflict import Sides


class DiskFile(NamedTuple):
    """A file as it is on the disk."""

    path: Path
    raw: bytes | None = None
    """None if it is absent, or could not be read at all."""
    document: Document = Document()
    error: WikimemError | None = None
    sides: "Sides | None" = None
    """Set if git left its markers in the file."""


class FileState(NamedTuple):
    """A file, and all that is known about it."""

    spec: FileSpec
    found: DiskFile
    document: Document
    """The one that was found or, where git left markers, its two sides merged."""
    parts: tuple[Part, ...]
    evidence: FilePast
    plan: Plan
    owner: Owner
    git_merge: "Merge | None" = None

    @property
    def contested(self) -> "Merge | None":
        """The merge that waits for a person: git's first, then the wiki's."""
        return next((merge for merge in (self.git_merge, self.plan.merge) if merge and merge.conflicts), None)

    @property
    def behind(self) -> bool:
        return hashes(self.plan.wiki if self.spec.mode == "digest" else self.plan.marks) != hashes(self.plan.base)


class Snapshot:
    """Reads and never writes. Whoever holds the workspace's lock may change `records` and call `save`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        borrowed = workspace.borrowed_state
        self.records = Records.load(workspace.state, borrowed)
        self.blobs = Blobs(workspace.state / "texts", borrowed and borrowed / "texts")
        self.history = History(workspace.state / "history", self.blobs)
        self.now = time.time()
        self.confirmed: set[str] = set()
        """The keys of the records that this very run confirmed."""

    def save(self) -> None:
        self.blobs.flush()
        self.records.save(self.workspace.state)

    def parts(self, spec: FileSpec) -> tuple[Part, ...]:
        sources = self.workspace.settings.sources
        keys = [ref_key(sources[ref.source], ref, spec.mode) for ref in spec.refs]
        return tuple(part_of(self.records, self.blobs, *pair, self.now) for pair in zip(keys, spec.refs, strict=True))

    def memo(self, name: str) -> FileMemo:
        return self.records.files.get(name, FileMemo())

    def evidence(self, spec: FileSpec, found: DiskFile) -> FilePast:
        memo = self.memo(spec.name)
        present = [side for side in found.sides[:3] if side] if found.sides else [found.document]
        is_news = memo.raw != bytes_hash(found.raw or b"")
        checkout = self.workspace.checkout
        return FilePast(spec.name, found.path, present, memo, self.blobs, self.history, checkout, is_news=is_news)

    def case(self, spec: FileSpec, found: DiskFile | None = None) -> FileState:
        parts = self.parts(spec)
        found = found or self.read(spec)
        evidence = self.evidence(spec, found)
        document, git_merge = found.document, None
        if found.sides and spec.mode == "pointer":
            document = found.sides.ours
        elif found.sides:
            from ..plan.git_conflict import merge_git_conflict

            document, git_merge = merge_git_conflict(found.sides, parts, evidence, spec.mode)
        plan = Plan("") if found.error else _plan(spec, document, parts, evidence)
        recorded = [part.mark.hash for part in parts if part.mark]
        informed = all(part.record.page for part in parts) and hashes(plan.wiki) == recorded
        default = self.workspace.settings.defaults.owner
        owned_parts = () if spec.mode == "pointer" else parts
        owner = find_owner(spec, document.header, owned_parts, default, informed=informed or bool(found.error))
        return FileState(spec, found, document, parts, evidence, plan, owner, git_merge)

    def read(self, spec: FileSpec) -> DiskFile:
        found = DiskFile(self.workspace.memory / f"{spec.name}.md")
        try:
            found = DiskFile(self.workspace.path(spec.name))
            if found.path.exists() and not found.path.is_file():
                raise InputError("it is not a file.", fix="Move it out of the way.")
            with found.path.open("rb") as file:
                raw = file.read(MAX_BYTES + 1)
            found = found._replace(raw=raw if len(raw) <= MAX_BYTES else None)
            text = decode(raw)
            if "<<<<<<<" in text and (sides := self._sides(spec, found.path, text)):
                return found._replace(sides=sides)
            return found._replace(document=parse(text, linked=bool(spec.refs)))
        except FileNotFoundError:
            return found
        except InputError as error:
            return found._replace(error=WikimemError(error.at(self.workspace.shown(spec.name)), fix=error.fix))
        except WikimemError as error:
            return found._replace(error=error)
        except OSError as error:
            return found._replace(error=from_os_error(error))

    def _sides(self, spec: FileSpec, path: Path, text: str) -> "Sides | None":
        """None if the markers are only an example, as on a page about git."""
        from ..plan.git_conflict import sides_of, split_at_markers

        blocks = split_at_markers(text)[2]
        if not blocks:
            return None
        checkout = self.workspace.checkout
        staged = {stage: decode(data) for stage, data in checkout.sides(path).items()} if checkout else {}
        if not staged and blocks <= self._examples(spec, text):
            return None
        sides = sides_of(text, staged)
        # In a rebase, and when a stash is applied, git's "ours" is the other people's work.
        rebasing = checkout and any((checkout.git_dir / name).is_dir() for name in ("rebase-merge", "rebase-apply"))
        if rebasing or "\n>>>>>>> Stashed changes" in text:
            return sides._replace(ours=sides.theirs, theirs=sides.ours)
        return sides

    def _examples(self, spec: FileSpec, text: str) -> int:
        from ..plan.git_conflict import fenced_examples, split_at_markers

        if spec.mode != "mirror":
            return fenced_examples(text)
        try:
            document = parse(text)
        except InputError:
            return 0
        evidence = self.evidence(spec, DiskFile(self.workspace.path(spec.name), document=document))
        marks = document.header.stamp.parts or [part.mark for part in self.parts(spec) if part.mark]
        return sum(split_at_markers(evidence.text(mark) or "")[2] for mark in marks)


def _plan(spec: FileSpec, document: Document, parts: Sequence[Part], evidence: FilePast) -> Plan:
    match spec.mode:
        case "mirror":
            return plan_mirror(spec, document, parts, evidence)
        case "digest":
            return plan_digest(spec, document, parts, evidence)
        case "pointer":
            return plan_pointer(document, parts, evidence)
        case "local":
            return plan_local(document, evidence)
