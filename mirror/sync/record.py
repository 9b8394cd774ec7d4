"""Turn a source's answers into page records. A failure never confirms, and never changes a text."""

import time
from collections.abc import Iterable, Mapping, Sequence

from ...config.errors import command
from ...config.refs import Ref
from ...config.text import MAX_BYTES, text_hash
from ...memory.blobs import Blobs
from ...memory.header import BaseRef
from ..convert.gaps import is_only_gaps
from ..pages import CONVERTER, Gone, Page
from ..report import Notice
from ..sources.base import Answer, SourceError
from ..state.model import PageRecord, mark_id
from ..state.parts import cut, part_of
from ..state.records import KEPT, Records, page_key
from .fetch import FetchResult
from .requests import Answers
from .snapshot import Snapshot


def record_answers(snapshot: Snapshot, answers: Answers) -> list[Notice]:
    """Put the answers into the snapshot's records, and return the failures."""
    records, failures = snapshot.records, list[Notice]()
    sections = {(ref.page, ref.section) for spec in answers.specs for ref in spec.refs}
    for result in answers.results:
        source = result.request.source
        snapshot.confirmed |= update_records(records, snapshot.blobs, result, answers.headers, believe=answers.believe)
        for want, title in result.titles.items():
            ref = Ref(source.name, want.page, want.section)
            part_of(records, snapshot.blobs, page_key(source, want.page), ref, snapshot.now, title)
        for name in {name for name, _, _ in result.outcomes}:
            key, heard = page_key(source, name), tuple(item[1:] for item in result.outcomes if item[0] == name)
            records.pages[key] = records.pages[key]._replace(proposals=heard)
        for name, text in result.old_texts:
            page = result.answers[name][0]
            for section in (s or (page.section if isinstance(page, Page) else None) for n, s in sections if n == name):
                snapshot.blobs.keep(cut(text, section) or text)
        keys = [page_key(source, page.name) for page in result.request.wanted]
        keys += [page_key(source, glob, listing=True) for glob in result.request.globs]
        errors = filter(None, (records.pages[key].error for key in keys if key not in snapshot.confirmed))
        failures += [Notice(f"{source.name}: {problem}", fix) for problem, fix in errors]
    return failures


def update_records(
    records: Records,
    blobs: Blobs,
    result: FetchResult,
    headers: Mapping[str, Sequence[BaseRef]],
    *,
    believe: bool = False,
) -> set[str]:
    """Returns the keys of the records that this fetch confirmed.

    `headers` has, by key, the marks that files held before the fetch. `believe` accepts a wiki that has gone back to
    an older version, or whose linked pages are all gone.
    """
    source = result.request.source
    silence = result.error or SourceError("it said nothing about the page.", fix=command("doctor"))
    answers = {name: result.answers.get(name, (silence, 0.0)) for name in result.wanted}
    known = {name: records.pages.get(page_key(source, name), PageRecord()) for name in answers}
    if not believe and _all_vanished({name: answer for name, (answer, _) in answers.items()}, known):
        problem = SourceError(
            "all of its linked pages are missing at once, which looks like lost access or a wrong address.",
            fix=command("doctor"),
        )
        answers = dict.fromkeys(answers, (problem, 0.0))
    confirmed: set[str] = set()

    def note(key: str, answer: Answer, at: float, *, reread: bool, name: str = "") -> None:
        old, marks = records.pages.get(key, PageRecord()), headers.get(key, ())
        if isinstance(answer, Page):
            answer = _vetted(answer, old, marks, believe=believe)
        if result.asked_at < old.asked_at <= time.time():
            confirmed.add(key)  # A fetch that began later has already been recorded.
        elif isinstance(answer, SourceError):
            records.pages[key] = old._replace(error=(answer.problem, answer.fix))
        else:
            old = old._replace(asked_at=result.asked_at, checked_at=at, error=None, name=name)
            records.pages[key] = _updated(old, answer, blobs, marks, reread=reread)
            confirmed.add(key)

    for name, (answer, at) in answers.items():
        wanted = result.wanted[name]
        note(
            page_key(source, name),
            answer,
            at,
            reread=wanted.reread or not wanted.known,
            name=result.names.get(name, ""),
        )
    for glob in result.request.globs:
        listing = _listing(glob, result, records, blobs) if glob in result.listings else None
        listing = listing or result.answers.get(glob, (silence, 0.0))[0]
        note(page_key(source, glob, listing=True), listing, result.ended_at, reread=True)
    return confirmed


def _all_vanished(answers: Mapping[str, Answer], known: Mapping[str, PageRecord]) -> bool:
    newly = [name for name in answers if not known[name].gone]
    return len(newly) > 1 and all(isinstance(answer, Gone) for answer in answers.values())


def _vetted(page: Page, old: PageRecord, marks: Iterable[BaseRef], *, believe: bool) -> Answer:
    if page.declared.withdrawn:
        return page
    if not page.text.strip():
        return SourceError(f"{page.title} came back empty.", fix="Restore the page, or link the file to another.")
    if is_only_gaps(page.text):
        return SourceError(
            f"{page.title} holds nothing that can be mirrored, only macros, embeds or includes that cannot be read.",
            fix="Link the page that holds the text itself.",
        )
    if len(page.text) > MAX_BYTES // 4 and len(page.text.encode("utf-8", "replace")) > MAX_BYTES:
        return SourceError(f"{page.title} is larger than the limit of 5 MiB.", fix="Link a smaller page.")
    # A mark that an accepted answer has overruled says nothing more, or a rollback would be doubted for ever.
    earlier = [mark.sequence for mark in marks if mark.id == page.id and mark_id(mark) not in old.superseded]
    if old.page and old.page.id == page.id:
        earlier.append(old.page.sequence or 0)
    if page.sequence is not None and page.sequence < max(earlier, default=0) and not believe:
        return SourceError(
            f"it answered with an older version of {page.title} than it did before.",
            fix="Try again later. If the wiki was really rolled back: wikimem pull --believe",
        )
    return page


def _updated(
    old: PageRecord, answer: Page | Gone, blobs: Blobs, marks: Iterable[BaseRef], *, reread: bool
) -> PageRecord:
    if isinstance(answer, Gone):
        return old._replace(gone=answer.reason)
    if answer.declared.withdrawn:  # Its text is not taken, but its owner is who to ask.
        page = (old.page or answer)._replace(text="", declared=answer.declared)
        return old._replace(gone=answer.declared.withdrawn, page=page)
    text = text_hash(answer.text)
    if reread or text != old.text:
        blobs.keep(answer.text)
    return old._replace(
        page=answer._replace(text=""),
        text=text,
        converter=CONVERTER,
        gone=None,
        read_at=(old.checked_at or 0) if reread or text != old.text else old.read_at,
        superseded=tuple(dict.fromkeys([*old.superseded, *map(mark_id, marks)]))[-KEPT:],
    )


def _is_hollow(answer: Answer) -> bool:
    """Return whether it is a page of nothing but gaps, which a pointer leaves out."""
    return isinstance(answer, Page) and is_only_gaps(answer.text)


def _listing(glob: str, result: FetchResult, records: Records, blobs: Blobs) -> Answer | None:
    """The index of a pointer's pages, as if it were a page itself. None if the fetch was cut short."""
    from ..plan.index import page_line

    source = result.request.source
    listed = result.listings[glob]
    if any(item.name not in result.answers for item in listed):
        return None
    listed = [item for item in listed if not _is_hollow(result.answers[item.name][0])]
    members = [(item, records.pages[page_key(source, item.name)]) for item in listed]
    if failed := next((record.error for _, record in members if record.error and record.page), None):
        return SourceError(failed[0], fix=failed[1])
    pages = [(item, record.page, record.text) for item, record in members if record.page and not record.gone]
    if not pages:
        failed = next((record.error for _, record in members if record.error), None)
        return SourceError(failed[0], fix=failed[1]) if failed else Gone("no page matches")
    revision = text_hash(
        repr([(item.name, page.title, page.url, page.declared[:2], text) for item, page, text in pages])
    )
    old = records.pages.get(page_key(source, glob, listing=True), PageRecord())
    text = blobs.text(old.text) if old.page and old.page.memo.get("of") == revision else None
    text = text or "".join(
        page_line(source.name, item.name, page._replace(text=blobs.text(stored) or "")) for item, page, stored in pages
    )
    as_of = max((page.as_of for _, page, _ in pages if page.as_of), default=None)
    memo = {"of": revision, "members": {item.name: page.id for item, page, _ in pages}}
    moved_to, pinned = result.moved.get(glob), pages[0][1].pinned
    return Page(glob, text, text_hash(text), as_of=as_of, moved_to=moved_to, memo=memo, pinned=pinned)
