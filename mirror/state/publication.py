"""What `publish` says about each page, and how a machine without the wiki uses it in place of its own record."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from ...config import stored
from ...config.errors import WikimemError
from ...config.refs import Ref, SourceSpec
from ...memory.header import BaseRef
from ..pages import Page
from .model import PageRecord, Part, PartRecord, Seen, mark_id
from .records import Records, page_from_json, page_to_json, ref_key

MANIFEST = "published.json"
FORMAT = 1


class PublishedPart(NamedTuple):
    """One reference of a published file."""

    ref: str
    key: str
    """The same for every workspace that links this page or section, whatever it calls the source."""
    confirmed_at: float | None = None
    gone: str | None = None
    problem: str | None = None
    """Why the last run could not confirm it."""
    page: Page | None = None
    seen: tuple[Seen, ...] = ()
    """The texts that were published, oldest first."""
    superseded: tuple[str, ...] = ()
    in_file: bool = False
    """Whether its text is in the file. That of a digest's page is not published."""
    listing: str | None = None
    """For a pointer, the lines that list the pages."""

    @property
    def mark(self) -> BaseRef | None:
        return self.seen[-1].mark if self.seen else None

    def record(self) -> PageRecord:
        text, at = self.mark.hash if self.mark else "", self.confirmed_at
        parts = (PartRecord("", text, True, self.seen),)
        return PageRecord(self.page, text, checked_at=at, gone=self.gone, parts=parts, superseded=self.superseded)


class PublishedFile(NamedTuple):
    path: str
    """From the manifest's folder."""
    parts: tuple[PublishedPart, ...] = ()


def part_key(typed: SourceSpec, ref: Ref, mode: str) -> str:
    """Return a part's key, the same on every machine. `typed` is the source as its own wikimem.yaml has it."""
    return f"{ref_key(typed, ref, mode)}\n{ref.section or ''}"


def record_key(part: Part, file: str) -> str:
    return f"{part.key}\n{part.ref.section or ''}\npublished for {file}"


def or_published(own: Part, file: str, records: Records) -> Part:
    """Return the part as a publisher confirmed it, if the wiki has failed and that is the later word."""
    theirs = records.pages.get(record_key(own, file)) if own.record.error else None
    if theirs and not theirs.checked_at:  # It only says why the publisher is of no help either.
        return own._replace(record=own.record._replace(error=theirs.error))
    if not (theirs and (theirs.checked_at or 0) > (own.record.checked_at or 0)):
        return own
    seen = tuple(item._replace(mark=item.mark._replace(ref=str(own.ref))) for item in theirs.parts[0].seen)
    if own.mark and seen and own.mark.hash != seen[-1].mark.hash and _is_newer(own, seen):
        return own
    published = {item.mark.hash for item in seen}
    earlier = tuple(item for item in own.seen if item.mark.hash not in published) if seen else own.seen
    superseded = (*own.record.superseded, *(mark_id(item.mark) for item in own.seen), *theirs.superseded)
    record = theirs._replace(superseded=superseded)
    return Part(own.ref, own.key, record, (*earlier, *seen), theirs.gone)


def _is_newer(own: Part, published: Sequence[Seen]) -> bool:
    """Return whether the texts themselves show that ours is the newer, whatever the two machines' clocks say."""
    ours, theirs = own.seen[-1].mark, published[-1].mark
    if ours.id == theirs.id and ours.sequence and theirs.sequence and ours.sequence != theirs.sequence:
        return ours.sequence > theirs.sequence
    return all(mark_id(item.mark) != mark_id(ours) for item in published) and bool(own.follows(theirs))


def manifest_text(files: Mapping[str, PublishedFile]) -> str:
    def part(it: PublishedPart) -> dict[str, Any]:
        values = stored.PUBLISHED_PART.dump(it) | {
            "confirmed_at": it.confirmed_at and datetime.fromtimestamp(it.confirmed_at, UTC).isoformat(),
            "page": it.page and json.loads(page_to_json(it.page._replace(memo={}, mtime=None))),
            "seen": [
                stored.BASE_REF.dump(seen.mark) | {"changed": seen.changed, "arrived": seen.arrived} for seen in it.seen
            ],
        }
        return {key: value for key, value in values.items() if value}

    listed = {name: {"path": file.path, "parts": [*map(part, file.parts)]} for name, file in files.items()}
    return json.dumps({"version": FORMAT, "files": listed}, indent=1) + "\n"


def parse_manifest(data: bytes) -> dict[str, PublishedFile]:
    try:
        manifest = json.loads(data)
        if manifest["version"] > FORMAT:
            raise WikimemError(f"{MANIFEST} was written by a newer wikimem.", fix="Upgrade wikimem.")
        files = manifest["files"].items()
        return {name: PublishedFile(_texts(it["path"])[0], tuple(map(_part, it["parts"]))) for name, it in files}
    except stored.BAD_SHAPE:
        fix = f"Revert the commit that changed {MANIFEST} by hand, or delete the branch and publish again."
        raise WikimemError(f"{MANIFEST} is damaged.", fix=fix) from None


def _part(item: Any) -> PublishedPart:
    part = stored.PUBLISHED_PART.load(
        PublishedPart,
        item,
        confirmed_at=lambda at: datetime.fromisoformat(at).astimezone(UTC).timestamp(),
        page=lambda page: page_from_json(json.dumps(page)),
        seen=lambda items: tuple(map(_seen, items)),
        superseded=lambda marks: _texts(*marks),
    )
    _texts(part.ref, part.key, part.gone or "", part.problem or "", part.listing or "")
    if page := part.page:
        said = (page.url, page.author, page.declared.owner, page.declared.inherited, page.declared.inherited_from)
        _texts(page.title, *(text or "" for text in said), *page.disabled, *page.declared.suggestions)
    return part


def _seen(item: Any) -> Seen:
    mark = stored.BASE_REF.load(BaseRef, item, lines=int, converter=int, sequence=int)
    _texts(mark.ref, mark.revision, mark.id, mark.heading, mark.at and datetime.fromisoformat(mark.at).isoformat())
    if len(bytes.fromhex(mark.hash)) != 10:
        raise ValueError(mark.hash)
    return Seen(mark, _moment(item["changed"]), _moment(item["arrived"]) if item.get("arrived") else None)


def _moment(at: Any) -> float:
    return datetime.fromtimestamp(at, UTC).timestamp()


def _texts(*values: Any) -> tuple[str, ...]:
    if not all(isinstance(value, str) for value in values):
        raise TypeError(values)
    return values
