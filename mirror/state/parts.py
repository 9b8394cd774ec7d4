"""A part is one reference of a file, with all that this machine knows about it."""

from ...config.dates import iso
from ...config.refs import Ref
from ...config.text import normalize
from ...memory.blobs import Blobs
from ...memory.header import BaseRef
from .model import PageRecord, Part, PartRecord, Seen
from .records import KEPT, Records, is_listing


def cut(text: str, section: str | None) -> str | None:
    if not section:
        return text
    from ..convert.sections import section as find

    return find(text, section)


def part_of(records: Records, blobs: Blobs, key: str, ref: Ref, now: float) -> Part:
    """Return the part for `ref`, after updating its record from the page's latest text."""
    record = records.pages.get(key, PageRecord())
    if not (record.page and record.text):
        return Part(ref, key, record, (), record.gone)
    section = (None if is_listing(key) else ref.section or record.page.section) or ""
    old = next((part for part in record.parts if part.section == section), PartRecord(section, "", False, ()))
    new = _current(old, record, blobs, now)
    if new is None:
        return Part(ref, key, record._replace(checked_at=None), (), record.gone)
    if new != old:
        others = (part for part in record.parts if part.section != section)
        record = records.pages[key] = record._replace(parts=(*others, new))
    seen = tuple(item._replace(mark=item.mark._replace(ref=str(ref))) for item in new.seen)
    return Part(ref, key, record, seen, record.gone or (None if new.found else f"it has no section {section!r}"))


def _current(part: PartRecord, record: PageRecord, blobs: Blobs, now: float) -> PartRecord | None:
    """Return the part's record for the page's latest text, or None if that text is lost from the store."""
    page = record.page
    assert page
    last = part.seen[-1] if part.seen else None
    if part.cut_from == record.text:
        if not (part.found and last):
            return part
        name, lines = last.mark.hash, last.mark.lines
        if part.section and blobs.text(name) is None and (whole := blobs.text(record.text)):
            blobs.keep(cut(whole, part.section) or "")  # It was lost from the store.
    else:
        whole = blobs.text(record.text)
        if whole is None:
            return None
        text = cut(whole, part.section)
        if text is None:
            return part._replace(cut_from=record.text, found=False)
        name, lines = blobs.keep(text), normalize(text).count("\n")
    at = iso(page.as_of) if page.as_of else ""
    mark = BaseRef("", page.revision, name, lines, record.converter, at, page.id, page.sequence or 0)
    if last and last.mark.hash == name:
        return PartRecord(part.section, record.text, True, (*part.seen[:-1], last._replace(mark=mark)))
    dated = None if last and last.mark.at == at else page.as_of or page.mtime  # An include changes no time.
    changed = min(now, dated.timestamp()) if dated else now
    return PartRecord(part.section, record.text, True, (*part.seen, Seen(mark, changed))[-KEPT:])
