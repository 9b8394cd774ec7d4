"""Push what a pull would give to a branch of the origin, for the clones and heirs that cannot reach the wiki."""

import posixpath
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from ...config.errors import InputError, UsageError, WikimemError, command
from ...config.settings import FILE_NAME, FileSpec
from ...config.text import count, decode, listed, text_hash
from ...memory.header import BaseRef, Document, parse
from ..plan.base import Evidence
from ..plan.disk_file import DiskFile
from ..plan.find_base import digest_base
from ..plan.findings import CLOCK_SLACK
from ..plan.holds import reasons_to_hold
from ..plan.model import FileState
from ..plan.planner import plan_file
from ..report import Notice
from ..sources.base import Deadline, PageChanged, SourceError
from ..sources.published import Branch, Publisher, publisher_in
from ..state.model import Part
from ..state.publication import MANIFEST, PublishedFile, PublishedPart, manifest_text
from ..state.publish_holds import PublishHold, save_holds
from ..sync.apply import header_for, with_index
from ..sync.published import Publication, key_of, read_publication
from ..sync.run import Progress, refresh
from ..sync.snapshot import Snapshot
from ..workspace import Workspace

_PATIENCE = 120
_ATTEMPTS = 5
_TEXTS_KEPT = 20


class Published(NamedTuple):
    publisher: str
    files: int
    changed: tuple[str, ...]
    gone: tuple[str, ...]
    """The references that are published as gone."""
    problems: tuple[Notice, ...]
    """What keeps its old text and its old time."""


def publish(
    workspace: Workspace,
    *,
    dry_run: bool = False,
    believe: bool = False,
    interactive: bool = False,
    progress: Progress | None = None,
) -> Published:
    """Ask the wiki and push one commit. `believe` is as for a pull. No file of the checkout is changed."""
    publisher, began = _publisher(workspace), time.time()
    refresh(workspace, believe=believe, timeout=_PATIENCE, progress=progress)
    if unread := [base for base in workspace.bases.values() if base.copy.settings is None]:
        raise WikimemError(
            f"The base {unread[0].place} cannot be read, so nothing was published.", fix=command("doctor")
        )
    repository = publisher.repository(workspace, interactive=interactive)
    for _ in range(_ATTEMPTS):
        deadline = Deadline(_PATIENCE)
        try:
            branch = Branch(publisher, repository, deadline)
            _require_own(publisher, branch)
            edition = _Edition(Snapshot(workspace), read_publication(publisher, branch), branch, began, believe=believe)
            files = edition.files()
            changed = [
                name
                for name, file in {**edition.old.files, **edition.manifest}.items()
                if branch.blob_id(file.path) != (repository.blob_id(data) if (data := files[file.path]) else None)
            ]
            message = f"Update {listed(changed)}" if changed else f"Confirm {count(len(edition.manifest), 'file')}"
            if not dry_run:
                paths = {publisher.path(path): data for path, data in files.items()}
                expected = {publisher.path(MANIFEST): branch.blob_id(MANIFEST)}
                repository.commit_and_push(paths, message, deadline, expected=expected)
        except PageChanged:  # Another publisher was quicker, so the holds must be judged again.
            continue
        except SourceError as error:
            fix = f"Let this account push to {publisher.branch}." if error.action == "push" else error.fix
            raise WikimemError(f"Nothing was published: {error.problem}", fix=fix) from None
        save_holds(workspace.state, edition.holds)
        gone = [part.ref for file in edition.manifest.values() for part in file.parts if part.gone]
        problems = tuple(dict.fromkeys(edition.problems))
        return Published(str(publisher), len(edition.manifest), tuple(changed), tuple(gone), problems)
    raise WikimemError(f"Nothing was published: {publisher} keeps changing.", fix="Run only one publisher at a time.")


def _publisher(workspace: Workspace) -> Publisher:
    if not (branch := workspace.settings.publish):
        raise UsageError(
            f"{FILE_NAME} names no branch to publish on.",
            fix="Add `publish: memory` to it, if everybody who can read this repository may read the linked pages.",
        )
    if not (publisher := publisher_in(workspace.root, branch, pushing=True)):
        raise UsageError("This folder is in no git checkout that has an origin.", fix="git remote add origin URL")
    return publisher


def _require_own(publisher: Publisher, branch: Branch) -> None:
    """Refuse a branch that holds anything but publications, such as the code."""
    names = {posixpath.basename(path) for path in branch.blobs}
    if FILE_NAME in names or (names and MANIFEST not in names):
        raise UsageError(
            f"The branch {publisher.branch} holds other work, so nothing was published.",
            fix=f"Name a new branch as publish in {FILE_NAME}.",
        )


class _Edition:
    """The branch's next content, worked out from its tip and from what the wiki has just said."""

    def __init__(self, snapshot: Snapshot, old: Publication, branch: Branch, began: float, *, believe: bool) -> None:
        self._snapshot, self._workspace, self._branch = snapshot, snapshot.workspace, branch
        self._began, self._believe, self._texts = began, believe, dict(old.texts)
        self.old = old
        self.manifest: dict[str, PublishedFile] = {}
        self.problems: list[Notice] = []
        self.holds: dict[str, PublishHold] = {}

    def files(self) -> dict[str, bytes | None]:
        """Return the bytes by path from the workspace, with None for what is to be deleted."""
        files: dict[str, bytes | None] = {file.path: None for file in self.old.files.values()}
        states: list[FileState] = []
        for spec in sorted(self._workspace.files().values(), key=lambda spec: spec.mode == "pointer"):
            path = self._workspace.shown(spec.name)
            data = self._committed(spec) if spec.mode in ("local", "digest") else None
            found = _read(DiskFile(self._workspace.root / path), data)
            parts = self._parts(spec, found)
            state = self._state(spec, found, parts)
            if spec.mode in ("mirror", "pointer"):
                data = self._generated(state, path, states)
                state = state._replace(document=_read(found, data).document)
            if original := self._snapshot.base_digest(spec):
                parts += self._parts(*original)
            if data or parts:
                files[path], self.manifest[spec.name] = data, PublishedFile(path, parts)
            states.append(state)
        return files | {MANIFEST: manifest_text(self.manifest).encode()}

    def _committed(self, spec: FileSpec) -> bytes | None:
        checkout = self._workspace.checkout
        assert checkout
        path = self._workspace.path(spec.name).relative_to(checkout.top).as_posix()
        return checkout.git("cat-file", "blob", f"HEAD:{path}") or None

    def _state(self, spec: FileSpec, found: DiskFile, published: Sequence[PublishedPart]) -> FileState:
        parts = tuple(
            Part(ref, "", it.record(), it.seen, it.gone) for ref, it in zip(spec.refs, published, strict=True)
        )
        return plan_file(spec, found, parts, Evidence(self._texts), self._snapshot.default_owner(spec))

    def _generated(self, state: FileState, path: str, others: Iterable[FileState]) -> bytes | None:
        marks = [part.mark for part in state.parts if part.mark]
        if state.spec.mode == "pointer":
            last = self._branch.documents(path).get(path, Document())  # It has the map of the wiki.
            body = with_index(self._snapshot, state._replace(document=last), others).plan.body or last.body
        else:
            body = "\n".join(self._texts[mark.hash] for mark in marks)
        header = header_for(state._replace(spec=state.spec._replace(inherited=None)), body, marks)
        return Document().rewritten(header, body).encode("utf-8", "replace") if body else None

    def _parts(self, spec: FileSpec, found: DiskFile) -> tuple[PublishedPart, ...]:
        before = {part.key: part for part in self.old.files.get(spec.name, PublishedFile("")).parts}
        digest = self._snapshot.case(spec, found) if spec.mode == "digest" and found.document.body else None
        # A reader gets no text of a digest's page, so it could not tell that a change leaves the digest right.
        base = digest_base(digest.document, digest.evidence) if digest and not digest.behind else ()
        covered = {mark.ref: mark for mark in base}
        parts: list[PublishedPart] = []
        for part in self._snapshot.wiki_parts(spec):
            key = key_of(self._workspace, spec, part.ref)
            old = self._usable(spec, before.get(key, PublishedPart("", key)), str(part.ref))
            parts.append(self._next(spec, part, old, covered.get(str(part.ref)) or part.mark))
        if spec.name in self.holds:
            texts = [self.old.texts.get(old.mark.hash, "") for old in before.values() if old.in_file and old.mark]
            self.holds[spec.name] = self.holds[spec.name]._replace(published="\n".join(texts))
        return tuple(parts)

    def _usable(self, spec: FileSpec, old: PublishedPart, ref: str) -> PublishedPart:
        """Return the tip's entry, or an empty one if its text is not on the branch as this file needs it."""
        if spec.mode != "digest" and old.mark and old.mark.hash not in self.old.texts:
            old = PublishedPart("", old.key)
        seen = tuple(item._replace(mark=item.mark._replace(ref=ref)) for item in old.seen)
        return old._replace(ref=ref, problem=None, seen=seen, in_file=spec.mode == "mirror")

    def _next(self, spec: FileSpec, part: Part, old: PublishedPart, mark: BaseRef | None) -> PublishedPart:
        record = part.record
        if record.error or record.asked_at < self._began:
            problem, fix = record.error or ("it was not asked.", command("doctor"))
            return self._kept(old, f"{part.ref.source}: {problem}", fix)
        if record.asked_at < (old.confirmed_at or 0) <= time.time() + CLOCK_SLACK:
            return old  # Another publisher has asked since.
        if part.gone:
            return old._replace(gone=part.gone, confirmed_at=record.asked_at)
        text = self._snapshot.blobs.text(mark.hash) if mark else None
        if not mark or (text is None and spec.mode != "digest"):
            return self._kept(old, f"The text of {part.ref} is lost from this machine.", "Run it again.")
        if old.mark and mark.id == old.mark.id and 0 < mark.sequence < old.mark.sequence and not self._believe:
            fix = "Try again later. If the wiki was really rolled back: wikimem publish --believe"
            return self._kept(old, f"The wiki answered with an older version of {part.ref} than is published.", fix)
        if spec.mode == "mirror" and (reasons := self._reasons_to_hold(spec, old, text or "")):
            self.holds[spec.name] = PublishHold(self._snapshot.now, "", reasons)
            fix = f"{command('resolve', spec.name)}, then run wikimem publish on that machine."
            return self._kept(old, f"A change of {part.ref} waits for a person: {'; '.join(reasons[:3])}.", fix)
        self._texts[mark.hash] = text or ""
        if old.mark and old.mark.hash == mark.hash:
            seen = (*old.seen[:-1], old.seen[-1]._replace(mark=mark))
        else:
            seen = (*old.seen, part.seen[-1]._replace(mark=mark))[-_TEXTS_KEPT:]
        superseded = tuple(dict.fromkeys((*old.superseded, *record.superseded)))[-_TEXTS_KEPT:]
        listing = text if spec.mode == "pointer" else None
        return old._replace(
            confirmed_at=record.asked_at, gone=None, page=record.page, seen=seen, superseded=superseded, listing=listing
        )

    def _kept(self, old: PublishedPart, problem: str, fix: str) -> PublishedPart:
        self.problems.append(Notice(problem, fix))
        return old._replace(problem=problem)

    def _reasons_to_hold(self, spec: FileSpec, old: PublishedPart, text: str) -> tuple[str, ...]:
        """Judge the change against the tip, or against a later text that a person has accepted on this machine."""

        def against(known: str | None) -> tuple[str, ...]:
            review = ("review is on for this file",) if spec.review and known else ()
            return () if known == text else (*reasons_to_hold(known, text), *review)

        reasons = against(self._texts[old.mark.hash] if old.mark else None)
        history = self._snapshot.history
        for version in history.versions(spec.name) if reasons else ():
            document = history.document(version) if version.why == "resolved" else None
            for mark in document.header.stamp.parts if document and not document.header.stamp.rejected else ():
                is_recent = version.at > (old.confirmed_at or 0) or mark.hash == text_hash(text)
                accepted = self._snapshot.blobs.text(mark.hash) if mark.ref == old.ref and is_recent else None
                if accepted and not against(accepted):
                    return ()
        return reasons


def _read(found: DiskFile, data: bytes | None) -> DiskFile:
    with suppress(InputError):
        return found._replace(raw=data, document=parse(decode(data or b"")))
    return found
