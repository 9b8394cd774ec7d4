"""A part is one reference of a file, with all that this machine knows about it."""

from ...config.dates import iso
from ...config.refs import Ref
from ...config.text import normalize
from ...memory.blobs import Blobs
from ...memory.header import BaseRef
from .model import PageRecord, Part, PartRecord, Seen
from .records import KEPT, Records, is_listing

_HEADINGS_OFFERED = 3


def cut(text: str, section: str | None) -> str | None:
    if not section:
        return text
    from ..convert.sections import section as find

    return find(text, section)


def part_of(records: Records, blobs: Blobs, key: str, ref: Ref, now: float, traced: str | None = None) -> Part:
    """Return the part for `ref`, after updating its record from the page's latest text.

    `traced` is the title that a header or the wiki's history gives for a lost section, or empty if they give none.
    """
    record = records.pages.get(key, PageRecord())
    if not (record.page and record.text):
        return Part(ref, key, record, (), record.gone)
    section = (None if is_listing(key) else ref.section or record.page.section) or ""
    old = next((part for part in record.parts if part.section == section), PartRecord(section, "", False, ()))
    new = _current(old, record, blobs, now, traced)
    if new is None:
        return Part(ref, key, record._replace(checked_at=None), (), record.gone)
    if new != old:
        others = (part for part in record.parts if part.section != section)
        record = records.pages[key] = record._replace(parts=(*others, new))
    seen = tuple(item._replace(mark=item.mark._replace(ref=str(ref))) for item in new.seen)
    part = Part(ref, key, record, seen, record.gone)
    return part if part.gone or new.found else _lost(part, section, blobs)


def _lost(part: Part, section: str, blobs: Blobs) -> Part:
    from difflib import SequenceMatcher

    from ..convert.likeness import LIKELY, headings_like

    ranked = headings_like((part.mark and blobs.text(part.mark.hash)) or "", blobs.text(part.record.text) or "")
    likely = ranked[0][0] if ranked and ranked[0][1] >= LIKELY else None
    ranked.sort(key=lambda each: (each[0] != likely, -each[1] - SequenceMatcher(None, section, each[0][:200]).ratio()))
    instead = tuple(title for title, _ in ranked[:_HEADINGS_OFFERED])
    return part._replace(gone=f"it has no section {section!r}", instead=instead, likely=likely)


def _renamed(part: PartRecord, page: str, blobs: Blobs, traced: str | None) -> str | None:
    """Return the present title of a section whose linked heading the page lacks."""
    from ..convert.likeness import has_one, renamed_heading

    last = part.seen[-1].mark.heading if part.seen else ""
    if known := next((title for title in (last, traced) if title and has_one(page, title)), None):
        return known
    before = blobs.text(part.cut_from) if part.found else None
    return renamed_heading(before, last or part.section, page) if before else None


def _current(part: PartRecord, record: PageRecord, blobs: Blobs, now: float, traced: str | None) -> PartRecord | None:
    """Return the part's record for the page's latest text, or None if that text is lost from the store."""
    page = record.page
    assert page
    last = part.seen[-1] if part.seen else None
    if part.cut_from == record.text and (part.found or traced is None):
        if not (part.found and last):
            return part
        name, lines, heading = last.mark.hash, last.mark.lines, last.mark.heading
        if part.section and blobs.text(name) is None and (whole := blobs.text(record.text)):
            blobs.keep(cut(whole, heading or part.section) or "")  # It was lost from the store.
    else:
        whole = blobs.text(record.text)
        if whole is None:
            return None
        text, heading = cut(whole, part.section), ""
        if text is None and (heading := _renamed(part, whole, blobs, traced) or ""):
            text = cut(whole, heading)
        if text is None:
            return part._replace(cut_from=record.text, found=False, traced="" if traced is None else record.text)
        name, lines = blobs.keep(text), normalize(text).count("\n")
    at = iso(page.as_of) if page.as_of else ""
    mark = BaseRef("", page.revision, name, lines, record.converter, at, page.id, page.sequence or 0)
    mark = mark._replace(heading=heading)
    if last and last.mark.hash == name:
        return PartRecord(part.section, record.text, True, (*part.seen[:-1], last._replace(mark=mark)))
    # A copy or a checkout renews a file's mtime, so the page's own review date says more.
    hint = min(filter(None, (None if last else page.declared.reviewed_at, page.mtime)), default=None)
    dated = None if last and last.mark.at == at else page.as_of or hint  # An include changes no time.
    changed = min(now, dated.timestamp()) if dated else now
    is_revised = not (last and last.mark.revision == page.revision)
    arrived = min(now, page.arrived.timestamp()) if page.arrived and is_revised else None
    return PartRecord(part.section, record.text, True, (*part.seen, Seen(mark, changed, arrived))[-KEPT:])
