"""Fall back on a publisher for the pages that the wiki did not give."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...config.errors import WikimemError
from ...config.refs import Ref
from ...config.settings import FileSpec
from ...config.text import one_line, text_hash
from ...memory.header import Document
from ..plan.findings import CLOCK_SLACK
from ..report import Notice
from ..sources.base import Deadline
from ..sources.published import Branch, Publisher, publisher_in
from ..state.model import PageRecord, Part, mark_id
from ..state.publication import (
    MANIFEST,
    PublishedFile,
    PublishedPart,
    or_published,
    parse_manifest,
    part_key,
    record_key,
)
from ..state.records import KEPT
from ..workspace import Workspace
from .fetch import as_source_error
from .snapshot import Snapshot


class Publication(NamedTuple):
    publisher: str
    files: Mapping[str, PublishedFile] = {}
    texts: Mapping[str, str] = {}
    """By hash, so a text that somebody changed on the branch is never taken for the wiki's."""
    failure: str | None = None


def key_of(workspace: Workspace, spec: FileSpec, ref: Ref) -> str:
    typed = workspace.inheritance.typed.get(ref.source) if workspace.inheritance else None
    return part_key(typed or workspace.settings.sources[ref.source], ref, spec.mode)


def read_publication(publisher: Publisher, branch: Branch) -> Publication:
    manifest = branch.read(MANIFEST).get(MANIFEST)
    if manifest is None:
        return Publication(str(publisher), failure="nothing has been published there yet.")
    files = parse_manifest(manifest)
    documents = branch.documents(*(file.path for file in files.values() if any(p.in_file for p in file.parts)))
    texts = [text for file in files.values() for text in _texts(file, documents.get(file.path, Document()))]
    return Publication(str(publisher), files, {text_hash(text): text for text in texts})


def _texts(file: PublishedFile, document: Document) -> Iterator[str]:
    lines, start = document.body.split("\n"), 0
    for part in file.parts:
        if part.listing:
            yield part.listing
        elif part.in_file and part.mark:
            yield "\n".join(lines[start : start + part.mark.lines]) + "\n"
            start += part.mark.lines + 1


def ask_publishers(workspace: Workspace, seconds: float) -> list[Publication]:
    """Read the workspace's own branch and those of its bases, all at once. Each ends by the deadline."""
    deadline, found = Deadline(seconds), list[Publication]()

    def publication(publisher: Publisher) -> Publication:
        return read_publication(publisher, Branch(publisher, publisher.repository(workspace), deadline))

    def read(branch: str, place: Publisher | Path) -> None:
        name = f"the branch {branch}"
        try:
            if publisher := place if isinstance(place, Publisher) else publisher_in(place, branch):
                name = str(publisher)
                found.append(workspace.once((name, publisher.folder), lambda: publication(publisher)))
        except (OSError, WikimemError) as error:
            found.append(Publication(name, failure=as_source_error(error).problem))

    threads = [threading.Thread(target=read, args=place, daemon=True) for place in _places(workspace)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join(deadline.left + 0.15)
    return sorted(found, key=lambda publication: publication.publisher)


def _places(workspace: Workspace) -> Iterator[tuple[str, Publisher | Path]]:
    """Yield each branch, with its publisher or with the checkout whose origin has it."""
    if branch := workspace.settings.publish:
        yield branch, workspace.root
    for base in workspace.bases.values():
        place, branch = base.place, base.settings.publish
        is_checkout = not place.is_remote and (
            not place.is_git or Path(place._replace(path="").folder, ".git").exists()
        )
        if branch:
            yield branch, Path(place.folder) if is_checkout else Publisher(place.url, branch, place.path)


def record_publications(
    snapshot: Snapshot, specs: Sequence[FileSpec], found: Sequence[Publication], failures: Sequence[Notice]
) -> list[Notice]:
    """Record what was published of each page that the wiki failed to give, and return the `failures` that remain."""
    left: dict[Notice, list[Notice]] = {}
    for spec in specs:
        for own in snapshot.wiki_parts(spec):
            if own.record.error and own.key not in snapshot.confirmed:
                failure = Notice(f"{own.ref.source}: {own.record.error[0]}", own.record.error[1])
                stands_in = _record(snapshot, spec, own, found)
                problem, fix = or_published(own, spec.name, snapshot.records).record.error or own.record.error
                left.setdefault(failure, []).extend([] if stands_in else [Notice(f"{own.ref.source}: {problem}", fix)])
    return [notice for failure in failures for notice in left.get(failure, [failure])]


def _record(snapshot: Snapshot, spec: FileSpec, own: Part, found: Sequence[Publication]) -> bool:
    """Return whether a publisher stands in for the page."""
    key, (problem, fix) = record_key(own, spec.name), own.record.error or ("", "")
    record = snapshot.records.pages.get(key, PageRecord(publisher=found[0].publisher))
    said = [f"{publication.publisher}: {publication.failure}" for publication in found if publication.failure]
    for publication in found:
        part = _offered(publication, spec, key_of(snapshot.workspace, spec, own.ref))
        text = publication.texts.get(part.mark.hash) if part and part.mark else None
        said += [f"its publisher says: {part.problem}"] if part and part.problem else []
        if not (part and part.confirmed_at):
            continue
        if part.confirmed_at > snapshot.now + CLOCK_SLACK or part.confirmed_at == record.read_at:
            record = record._replace(read_at=part.confirmed_at)  # So that it does not count once its day has come.
            said.append(f"{publication.publisher} is dated in the future, so it confirms nothing.")
        elif text is None and spec.mode != "digest" and not part.gone:
            said.append(f"{spec.name} was changed by hand on {publication.publisher}, so it confirms nothing.")
        elif part.confirmed_at >= (record.checked_at or 0):
            earlier = [mark_id(seen.mark) for old in record.parts for seen in old.seen]
            superseded = tuple(dict.fromkeys((*record.superseded, *earlier, *part.superseded)))[-KEPT:]
            record = part.record()._replace(superseded=superseded, publisher=publication.publisher)
            if text:
                snapshot.blobs.keep(text)
    source = [f"Its text comes from {record.publisher}."] if record.checked_at else []
    error = one_line(" ".join([problem, *source, *(text[0].upper() + text[1:] for text in said)]))
    if record.checked_at or said:
        snapshot.records.pages[key] = record._replace(error=(error, fix), asked_at=snapshot.now)
    return bool(record.checked_at and snapshot.now - record.checked_at <= spec.max_age.total_seconds())


def _offered(publication: Publication, spec: FileSpec, key: str) -> PublishedPart | None:
    """Return the part from the file of the same name or, failing that, from any file that has its text."""
    files = sorted(publication.files.items(), key=lambda item: item[0] != spec.name)
    parts = ((name, part) for name, file in files for part in file.parts if part.key == key)
    return next(
        (p for name, p in parts if p.in_file or p.listing or (name == spec.name and spec.mode != "mirror")), None
    )
