"""Work out what to ask each source, ask, and hand back a way to record the answers."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from ...config.refs import SourceSpec
from ...config.settings import FileSpec
from ...memory.header import BaseRef
from ..pages import CONVERTER, Page
from ..plan.base import Evidence
from ..plan.owners import people
from ..report import Notice
from ..sources.base import PageRequest
from ..state.parts import cut
from ..state.records import PageRecord, page_key, ref_key
from .fetch import FetchRequest, ask
from .record import update_records
from .snapshot import Snapshot


class _Need:
    """What the files that use one page need from it."""

    def __init__(self) -> None:
        self.max_age = float("inf")
        self.people: dict[str, None] = {}
        self.id = ""


def inquire(
    snapshot: Snapshot,
    specs: Sequence[FileSpec],
    until: float,
    progress: Callable[[int, int], None] | None,
    *,
    believe: bool,
) -> Callable[[Snapshot], list[Notice]]:
    """Asks now, without the lock. The result records the answers in a later survey, and returns the failures."""
    settings = snapshot.workspace.settings
    pages: dict[str, dict[str, _Need]] = defaultdict(lambda: defaultdict(_Need))
    globs: dict[str, dict[str, _Need]] = defaultdict(lambda: defaultdict(_Need))
    lost: dict[str, list[tuple[str, BaseRef]]] = defaultdict(list)
    headers: dict[str, list[BaseRef]] = defaultdict(list)
    for spec in specs:
        found = snapshot.read(spec)
        evidence = snapshot.evidence(spec, found, snapshot.parts(spec))
        documents = found.sides[:2] if found.sides else [found.document]
        marks = [mark for document in documents for mark in document.header.stamp.parts]
        stood = marks if marks and not found.sides else [*_earlier_marks(evidence), *marks]
        owners = (spec.owner, found.document.header.typed_owner, settings.defaults.owner)
        for ref in spec.refs:
            need = (globs if spec.mode == "pointer" else pages)[ref.source][ref.page]
            need.max_age = min(need.max_age, spec.max_age.total_seconds())
            need.people |= dict.fromkeys(name for owner in owners for name in people(owner))
            for mark in (mark for mark in stood if mark.ref == str(ref)):
                need.id = mark.id  # A listing has none.
                headers[ref_key(settings.sources[ref.source], ref, spec.mode)].append(mark)
                if spec.mode != "pointer" and mark in marks and evidence.text(mark) is None:
                    lost[ref.source].append((ref.page, mark))
    questions = [
        _question(snapshot, source, pages[name], globs[name], lost[name])
        for name, source in settings.sources.items()
        if pages[name] or globs[name]
    ]
    looks = ask(snapshot.workspace, questions, max(0.05, until - time.monotonic()), progress)

    def record(later: Snapshot) -> list[Notice]:
        failures: list[Notice] = []
        for look in looks:
            source = look.question.source
            later.confirmed |= update_records(later.records, later.blobs, look, headers, believe=believe)
            sections = {(r.page, r.section) for spec in specs for r in spec.refs} if look.old_texts else ()
            for name, text in look.old_texts:
                page = look.answers[name][0]
                for section in (
                    s or (page.section if isinstance(page, Page) else None) for n, s in sections if n == name
                ):
                    later.blobs.keep(cut(text, section) or text)
            keys = [page_key(source, name) for name in pages[source.name]]
            keys += [page_key(source, glob, listing=True) for glob in globs[source.name]]
            errors = filter(None, (later.records.pages[key].error for key in keys if key not in later.confirmed))
            failures += [Notice(f"{source.name}: {problem}", fix) for problem, fix in errors]
        return failures

    return record


def _earlier_marks(evidence: Evidence) -> list[BaseRef]:
    """All that a file without a header may be planned from. The wiki's answer is newer than any of it."""
    last = evidence.last
    return [*(mark for base in evidence.bases for mark in base.marks), *(last.header.stamp.parts if last else ())]


def _question(
    snapshot: Snapshot,
    source: SourceSpec,
    pages: dict[str, _Need],
    globs: dict[str, _Need],
    lost: Sequence[tuple[str, BaseRef]],
) -> FetchRequest:
    def record_of(name: str) -> PageRecord:
        return snapshot.records.pages.get(page_key(source, name), PageRecord())

    def wanted(name: str, need: _Need) -> PageRequest:
        record = record_of(name)
        text = snapshot.blobs.text(record.text) if record.converter == CONVERTER else None
        known = record.page._replace(text=text) if record.page and text else None
        reread = bool(record.gone) or not 0 <= snapshot.now - record.read_at < need.max_age
        return PageRequest(name, known, reread, record.page.id if record.page else need.id, tuple(need.people))

    listing = min(globs.values(), key=lambda need: need.max_age, default=_Need())
    oldest_first = sorted(pages, key=lambda name: record_of(name).checked_at or 0)
    return FetchRequest(
        source,
        [wanted(name, pages[name]) for name in oldest_first],
        {name: record_of(name).name for name in (*pages, *globs) if record_of(name).name},
        list(globs),
        partial(wanted, need=listing),
        lost,
    )
