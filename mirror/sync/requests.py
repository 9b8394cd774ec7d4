"""Work out what to ask each source, and ask."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from ...config.refs import SourceSpec
from ...config.settings import FileSpec
from ...memory.header import BaseRef, Document
from ..pages import CONVERTER, Proposed
from ..plan.disk_file import DiskFile
from ..plan.owners import people
from ..sources.base import PageRequest
from ..state.model import PageRecord, Part
from ..state.records import page_key, ref_key
from .fetch import FetchRequest, FetchResult, SectionRequest, ask
from .snapshot import Snapshot

if TYPE_CHECKING:
    from ..plan.base import Evidence


class _Need:
    """What the files that use one page need from it."""

    def __init__(self) -> None:
        self.max_age = float("inf")
        self.people: dict[str, None] = {}
        self.id = ""


class Answers(NamedTuple):
    """What the sources said. They are asked without the lock, so this is recorded later, in a new snapshot."""

    specs: Sequence[FileSpec]
    results: Sequence[FetchResult]
    headers: Mapping[str, Sequence[BaseRef]]
    """By page key, the bases that the files named before the sources were asked."""
    believe: bool


def ask_sources(
    snapshot: Snapshot,
    specs: Sequence[FileSpec],
    until: float,
    progress: Callable[[int, int], None] | None,
    *,
    believe: bool,
    meanwhile: Callable[[], None],
) -> Answers:
    settings = snapshot.workspace.settings
    pages: dict[str, dict[str, _Need]] = defaultdict(lambda: defaultdict(_Need))
    globs: dict[str, dict[str, _Need]] = defaultdict(lambda: defaultdict(_Need))
    lost: dict[str, list[tuple[str, BaseRef]]] = defaultdict(list)
    proposals: dict[str, list[tuple[str, BaseRef, Proposed]]] = defaultdict(list)
    headers: dict[str, list[BaseRef]] = defaultdict(list)
    sections: dict[str, list[SectionRequest]] = defaultdict(list)
    originals = [original for spec in specs if (original := snapshot.base_digest(spec))]
    files = [*((spec, snapshot.read(spec)) for spec in specs), *originals]
    for spec, found in files:
        parts = snapshot.parts(spec)
        documents = found.sides[:2] if found.sides else [found.document]
        marks = [mark for document in documents for mark in document.header.stamp.parts]
        stood, without_text = _possible_bases(snapshot, spec, found, parts, marks)
        for source, asked in _proposals(spec, documents):
            proposals[source].append(asked)
        owners = (spec.owner, found.document.header.typed_owner, settings.defaults.owner)
        for part in parts if spec.mode != "pointer" and not believe else ():
            sections[part.ref.source].append(_section_request(part, marks))
        for ref in spec.refs:
            need = (globs if spec.mode == "pointer" else pages)[ref.source][ref.page]
            need.max_age = min(need.max_age, spec.max_age.total_seconds())
            need.people |= dict.fromkeys(name for owner in owners for name in people(owner))
            for mark in (mark for mark in stood if mark.ref == str(ref)):
                need.id = mark.id  # A listing has none.
                headers[ref_key(settings.sources[ref.source], ref, spec.mode)].append(mark)
                if spec.mode != "pointer" and mark in without_text:
                    lost[ref.source].append((ref.page, mark))
    requests = [
        _request_for(snapshot, source, pages[name], globs[name], lost[name])._replace(
            sections=sections[name], proposals=proposals[name]
        )
        for name, source in settings.sources.items()
        if pages[name] or globs[name]
    ]
    results = ask(snapshot.workspace, requests, max(0.05, until - time.monotonic()), progress, meanwhile)
    return Answers([spec for spec, _ in files], results, headers, believe)


def _possible_bases(
    snapshot: Snapshot, spec: FileSpec, found: DiskFile, parts: Sequence[Part], marks: Sequence[BaseRef]
) -> tuple[Sequence[BaseRef], Sequence[BaseRef]]:
    """Return the bases that the file may have, and those of its header's `marks` whose text is nowhere to be found."""
    is_named = marks and not found.sides
    if is_named and not found.document.differs_from_saved and all(snapshot.blobs.text(mark.hash) for mark in marks):
        return marks, ()  # The usual case needs no search through the file's past.
    from ..plan.find_base import digest_base

    evidence = snapshot.evidence(spec, found, parts)
    stood = marks if is_named else [*_earlier_marks(evidence), *marks]
    if found.document.differs_from_saved:
        stood = [*digest_base(found.document, evidence), *stood]
    return stood, [mark for mark in marks if evidence.text(mark) is None]


def _section_request(part: Part, marks: Sequence[BaseRef]) -> SectionRequest:
    titles = tuple(mark.heading for mark in (part.mark, *marks) if mark and mark.heading and mark.ref == str(part.ref))
    section = part.ref.section or (part.record.page and part.record.page.section)
    own = (each.cut_from if each.found else each.traced for each in part.record.parts if each.section == section)
    return SectionRequest(part.ref.page, part.ref.section, titles, next(own, ""))


def _proposals(spec: FileSpec, documents: Sequence[Document]) -> Iterator[tuple[str, tuple[str, BaseRef, Proposed]]]:
    """Yield, by source, what to ask about the edits that these versions of a file have proposed."""
    for metadata in (document.header.stamp for document in documents if document.header.stamp.proposed):
        from ..plan.proposal import proposal_in

        proposal, marks = proposal_in(metadata), {mark.ref: mark for mark in metadata.parts}
        for ref in spec.refs:
            if proposal and ref.source == proposal.source and str(ref) in marks:
                yield ref.source, (ref.page, marks[str(ref)], proposal.at)


def _earlier_marks(evidence: "Evidence") -> list[BaseRef]:
    """Return every base that a headerless file may have. The wiki's coming answer is newer than all of them."""
    last = evidence.last
    return [*(mark for base in evidence.bases for mark in base.marks), *(last.header.stamp.parts if last else ())]


def _request_for(
    snapshot: Snapshot,
    source: SourceSpec,
    pages: dict[str, _Need],
    globs: dict[str, _Need],
    lost: Sequence[tuple[str, BaseRef]],
) -> FetchRequest:
    def record_of(name: str) -> PageRecord:
        return snapshot.records.pages.get(page_key(source, name), PageRecord())

    digests = [spec for spec in snapshot.workspace.settings.files.values() if spec.mode == "digest"]
    dated = {ref.page for spec in digests for ref in spec.refs if ref.source == source.name}

    def wanted(name: str, need: _Need) -> PageRequest:
        record = record_of(name)
        text = snapshot.blobs.text(record.text) if record.converter == CONVERTER else None
        known = record.page._replace(text=text) if record.page and text else None
        reread = bool(record.gone) or not 0 <= snapshot.now - record.read_at < need.max_age
        page_id = record.page.id if record.page else need.id
        return PageRequest(name, known, reread, page_id, tuple(need.people), dated=name in dated)

    listing = min(globs.values(), key=lambda need: need.max_age, default=_Need())
    listings = {glob: snapshot.records.pages.get(page_key(source, glob, listing=True), PageRecord()) for glob in globs}
    oldest_first = sorted(pages, key=lambda name: record_of(name).checked_at or 0)
    return FetchRequest(
        source,
        [wanted(name, pages[name]) for name in oldest_first],
        {name: record_of(name).name for name in (*pages, *globs) if record_of(name).name},
        list(globs),
        partial(wanted, need=listing),
        lost,
        last_listings={glob: record.page for glob, record in listings.items() if record.page},
    )
