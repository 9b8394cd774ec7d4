"""Work out what to ask each source, ask, and hand back a way to record the answers."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from ...config.refs import SourceSpec
from ...config.settings import FileSpec
from ...memory.header import Mark
from ..pages import CONVERTER, Page
from ..plan.base import Past
from ..plan.owners import people
from ..report import Note
from ..sources.base import Wanted
from ..state.parts import cut
from ..state.records import PageRecord, page_key, ref_key
from .fetch import Question, ask
from .record import learn
from .snapshot import Survey


class _Need:
    """What the files that use one page need from it."""

    def __init__(self) -> None:
        self.max_age = float("inf")
        self.people: dict[str, None] = {}
        self.id = ""


def inquire(
    survey: Survey,
    specs: Sequence[FileSpec],
    until: float,
    progress: Callable[[int, int], None] | None,
    *,
    believe: bool,
) -> Callable[[Survey], list[Note]]:
    """Asks now, without the lock. The result records the answers in a later survey, and returns the failures."""
    settings = survey.workspace.settings
    pages: dict[str, dict[str, _Need]] = defaultdict(lambda: defaultdict(_Need))
    globs: dict[str, dict[str, _Need]] = defaultdict(lambda: defaultdict(_Need))
    lost: dict[str, list[tuple[str, Mark]]] = defaultdict(list)
    headers: dict[str, list[Mark]] = defaultdict(list)
    for spec in specs:
        found = survey.read(spec)
        past = survey.past(spec, found)
        documents = found.sides[:2] if found.sides else [found.document]
        marks = [mark for document in documents for mark in document.header.stamp.parts]
        stood = marks if marks and not found.sides else [*_earlier_marks(past), *marks]
        owners = (spec.owner, found.document.header.typed_owner, settings.defaults.owner)
        for ref in spec.refs:
            need = (globs if spec.mode == "pointer" else pages)[ref.source][ref.page]
            need.max_age = min(need.max_age, spec.max_age.total_seconds())
            need.people |= dict.fromkeys(name for owner in owners for name in people(owner))
            for mark in (mark for mark in stood if mark.ref == str(ref)):
                need.id = mark.id  # A listing has none.
                headers[ref_key(settings.sources[ref.source], ref, spec.mode)].append(mark)
                if spec.mode != "pointer" and mark in marks and past.text(mark) is None:
                    lost[ref.source].append((ref.page, mark))
    questions = [
        _question(survey, source, pages[name], globs[name], lost[name])
        for name, source in settings.sources.items()
        if pages[name] or globs[name]
    ]
    looks = ask(survey.workspace, questions, max(0.05, until - time.monotonic()), progress)

    def record(later: Survey) -> list[Note]:
        failures: list[Note] = []
        for look in looks:
            source = look.question.source
            later.confirmed |= learn(later.records, later.blobs, look, headers, believe=believe)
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
            failures += [Note(f"{source.name}: {problem}", fix) for problem, fix in errors]
        return failures

    return record


def _earlier_marks(past: Past) -> list[Mark]:
    """All that a file without a header may be planned from. The wiki's answer is newer than any of it."""
    last = past.last_body()
    return [*(mark for base in past.bases() for mark in base.marks), *(last.header.stamp.parts if last else ())]


def _question(
    survey: Survey,
    source: SourceSpec,
    pages: dict[str, _Need],
    globs: dict[str, _Need],
    lost: Sequence[tuple[str, Mark]],
) -> Question:
    def record_of(name: str) -> PageRecord:
        return survey.records.pages.get(page_key(source, name), PageRecord())

    def wanted(name: str, need: _Need) -> Wanted:
        record = record_of(name)
        text = survey.blobs.text(record.text) if record.converter == CONVERTER else None
        known = record.page._replace(text=text) if record.page and text else None
        reread = bool(record.gone) or not 0 <= survey.now - record.read_at < need.max_age
        return Wanted(name, known, reread, record.page.id if record.page else need.id, tuple(need.people))

    listing = min(globs.values(), key=lambda need: need.max_age, default=_Need())
    oldest_first = sorted(pages, key=lambda name: record_of(name).checked_at or 0)
    return Question(
        source,
        [wanted(name, pages[name]) for name in oldest_first],
        {name: record_of(name).name for name in (*pages, *globs) if record_of(name).name},
        list(globs),
        partial(wanted, need=listing),
        lost,
    )
