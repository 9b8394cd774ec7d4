"""One consistent reading of the workspace: each file, the records behind it, and the plan for it.

What only planning needs is imported where it is used, so that a check can load it while the wiki is waited for.
"""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ...config.errors import InputError, WikimemError, from_os_error
from ...config.settings import FileSpec
from ...config.text import MAX_BYTES, decode
from ...config.windows import retried_if_in_use
from ...memory.blobs import Blobs
from ...memory.header import Document, parse
from ..plan.disk_file import DiskFile
from ..state.model import FileMemo, Part
from ..state.parts import part_of
from ..state.records import Records, ref_key
from ..workspace import Workspace

if TYPE_CHECKING:
    from ...memory.history import History
    from ..plan.base import Evidence
    from ..plan.git_conflict import Sides
    from ..plan.model import FileState


class Snapshot:
    """Reads and never writes. Whoever holds the workspace's lock may change `records` and call `save`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        borrowed = workspace.borrowed_state
        self.records = Records.load(workspace.state, borrowed)
        self.blobs = Blobs(workspace.state / "texts", borrowed and borrowed / "texts")
        self.now = time.time()
        self.confirmed: set[str] = set()
        """The keys of the records that this very run confirmed."""

    @cached_property
    def history(self) -> History:
        from ...memory.history import History

        return History(self.workspace.state / "history", self.blobs)

    def save(self) -> None:
        self.blobs.flush()
        self.records.save(self.workspace.state)

    def parts(self, spec: FileSpec) -> tuple[Part, ...]:
        parts = self.wiki_parts(spec)
        if not (any(part.record.error for part in parts) and self.workspace.has_publisher):
            return parts
        from ..state.publication import or_published

        return tuple(or_published(part, spec.name, self.records) for part in parts)

    def wiki_parts(self, spec: FileSpec) -> tuple[Part, ...]:
        """Return the parts as the wiki itself last gave them, without any publisher's word."""
        sources = self.workspace.settings.sources
        keys = [ref_key(sources[ref.source], ref, spec.mode) for ref in spec.refs]
        return tuple(part_of(self.records, self.blobs, *pair, self.now) for pair in zip(keys, spec.refs, strict=True))

    def memo(self, name: str) -> FileMemo:
        return self.records.files.get(name, FileMemo())

    def evidence(self, spec: FileSpec, found: DiskFile, parts: Sequence[Part]) -> Evidence:
        from .evidence import Archive, gather

        archive = Archive(spec.name, found.path, self.blobs, self.history, self.workspace.checkout)
        return gather(spec, found, parts, self.memo(spec.name), archive)

    def case(self, spec: FileSpec, found: DiskFile | None = None) -> FileState:
        """Read the file, unless `found` stands in for it, and plan it."""
        from ..plan.planner import plan_file

        parts, found = self.parts(spec), found or self.read(spec)
        return plan_file(spec, found, parts, self.evidence(spec, found, parts), self.default_owner(spec))

    def default_owner(self, spec: FileSpec) -> str | None:
        theirs = self.base_document(spec)
        inherited = (theirs and theirs.header.typed_owner) or (spec.inherited and spec.inherited.owner)
        return inherited or self.workspace.settings.defaults.owner

    def base_document(self, spec: FileSpec) -> Document | None:
        """Return an inherited file as its base has it, unless the base keeps it out of git."""
        file = spec.inherited and self.workspace.bases[spec.inherited.base].copy.files.get(spec.name)
        return _parsed(file.text) if file else None

    def base_digest(self, spec: FileSpec) -> tuple[FileSpec, DiskFile] | None:
        """For an heir's copy of a digest, return the base's own, which is what its pages are compared with."""
        if spec.inherited and spec.inherited.mode == "digest" != spec.mode and (theirs := self.base_document(spec)):
            from ..plan.base import Evidence
            from ..plan.find_base import digest_base

            original = spec._replace(mode="digest", refs=spec.inherited.refs)
            earlier = self.workspace.bases[spec.inherited.base].copy.files[spec.name].earlier
            parts = digest_base(theirs, Evidence(committed=tuple(filter(None, map(_parsed, earlier)))))
            theirs = theirs._replace(header=theirs.header._replace(stamp=theirs.header.stamp._replace(parts=parts)))
            return original, DiskFile(self.workspace.memory / f"{spec.name}.md", theirs.body.encode(), theirs)
        return None

    def read(self, spec: FileSpec) -> DiskFile:
        found = DiskFile(self.workspace.memory / f"{spec.name}.md")
        try:
            found = DiskFile(self.workspace.path(spec.name))
            if found.path.exists() and not found.path.is_file():
                raise InputError("it is not a file.", fix="Move it out of the way.")
            with retried_if_in_use(lambda: found.path.open("rb")) as file:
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

    def _sides(self, spec: FileSpec, path: Path, text: str) -> Sides | None:
        """Return the sides of git's conflict, or None if the markers are only an example, as on a page about git."""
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
        parts = self.parts(spec)
        evidence = self.evidence(spec, DiskFile(self.workspace.path(spec.name), document=document), parts)
        marks = document.header.stamp.parts or [part.mark for part in parts if part.mark]
        return sum(split_at_markers(evidence.text(mark) or "")[2] for mark in marks)


@lru_cache(maxsize=64)  # One judgement asks for a base's file several times.
def _parsed(text: str) -> Document | None:
    with suppress(InputError):
        return parse(text)
    return None
