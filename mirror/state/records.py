"""What this machine has learnt: a record per page, a memo per file, and the waivers. One JSON file, replaced whole."""

import json
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

from ...config import stored
from ...config.errors import WikimemError
from ...config.refs import Ref, SourceSpec
from ...config.text import bytes_hash
from ...config.windows import retried_if_in_use
from ...memory.disk import write_whole
from ...memory.header import BaseRef
from ..pages import Declared, Page
from .model import Base, FileMemo, PageRecord, PartRecord, Seen

FORMAT = 1
KEPT = 100
"""How many earlier texts of a part, and earlier bases of a file, are remembered."""


class Records:
    def __init__(self) -> None:
        self.pages: dict[str, PageRecord] = {}
        self.files: dict[str, FileMemo] = {}
        self.waivers: dict[str, float] = {}
        """When each waived finding, by its key, blocks again."""
        self.swept_at: float = 0
        self._saved = b""

    @staticmethod
    def load(folder: Path, borrowed: Path | None = None) -> "Records":
        """Read the records. Damaged ones count as empty, so nothing is confirmed until the next fetch."""
        records = Records()
        own = _read(folder)
        state = own or (_read(borrowed) if borrowed else None)
        if state:
            records.pages = {key: _page_record(item) for key, item in state["pages"].items()}
            records.files = {name: _file_memo(item) for name, item in state["files"].items()}
        if own:
            records.waivers, records.swept_at = own["waivers"], own["swept_at"]
        else:
            records.files = {name: FileMemo(bases=memo.bases) for name, memo in records.files.items()}
        return records

    def save(self, folder: Path) -> None:
        state = {"pages": self.pages, "files": self.files, "waivers": self.waivers, "swept_at": self.swept_at}
        payload = json.dumps(_plain(state), separators=(",", ":")).encode()
        if payload != self._saved:
            data = _opening(payload) + payload + b"}"
            if data != _bytes(folder):  # The hooks and the terminal UI take any write for news.
                write_whole(folder / "records.json", data)
            self._saved = payload

    def texts(self) -> Iterable[str]:
        """The hashes of all texts that the records name."""
        for record in self.pages.values():
            yield record.text
            yield from (seen.mark.hash for part in record.parts for seen in part.seen)
        yield from (mark.hash for memo in self.files.values() for base in memo.bases for mark in base.marks)


def page_key(source: SourceSpec, page: str, *, listing: bool = False) -> str:
    """Return the key of a page's record. It depends on the source's address, so a new one confirms nothing."""
    site = bytes_hash(f"{source.kind} {source.url} {source.ref}{source.folder and ' '}{source.folder}".encode())[:8]
    return f"{site}{'*' if listing else ':'}{page}"


def is_listing(key: str) -> bool:
    return key[8] == "*"


def ref_key(source: SourceSpec, ref: Ref, mode: str) -> str:
    return page_key(source, ref.page, listing=mode == "pointer")


def page_to_json(page: Page) -> str:
    """Return a page without its text, in the form in which records store it."""
    return json.dumps(_plain(page._replace(text="")), separators=(",", ":"))


def page_from_json(text: str) -> Page:
    return _page(json.loads(text))


def _opening(payload: bytes) -> bytes:
    return b'{"version":%d,"check":"%s","state":' % (FORMAT, bytes_hash(payload).encode())


def _bytes(folder: Path) -> bytes:
    try:
        return retried_if_in_use((folder / "records.json").read_bytes)
    except OSError:
        return b""


def _read(folder: Path) -> Any:
    data = _bytes(folder)
    payload = data[len(_opening(b"")) : -1]
    if data.startswith(_opening(payload)):
        return json.loads(payload)
    version = data.removeprefix(b'{"version":').partition(b",")[0][:9]
    if version.isdigit() and int(version) > FORMAT:
        raise WikimemError(f"{folder} was written by a newer wikimem.", fix="Upgrade wikimem.")
    return None


_KEYS: dict[object, stored.Keys] = {
    PageRecord: stored.PAGE_RECORD,
    Page: stored.PAGE,
    Declared: stored.DECLARED,
    PartRecord: stored.PART_RECORD,
    Seen: stored.SEEN,
    FileMemo: stored.FILE_MEMO,
    Base: stored.BASE,
    BaseRef: stored.BASE_REF,
}
_SCALARS = str | int | float | None


def _plain(value: Any) -> Any:
    """Return `value` as JSON data. Records leave out the fields that have their default."""
    if isinstance(value, _SCALARS):
        return value
    if isinstance(value, datetime):
        return value.isoformat()
    if keys := _KEYS.get(value.__class__):
        value = keys.dump(value, defaults=False)
    if hasattr(value, "items"):
        return {key: _plain(item) for key, item in value.items()}
    return [_plain(item) for item in value]


def _reader(kind: Callable[..., Any], /, **readers: Callable[[Any], object]) -> Callable[[Any], Any]:
    return lambda item: _KEYS[kind].load(kind, item, **readers)


def _each(read: Callable[[Any], object]) -> Callable[[Any], object]:
    return lambda items: tuple(map(read, items))


_time = datetime.fromisoformat
_declared = _reader(Declared, suggestions=tuple, review_by=_time, reviewed_at=_time)
_page = _reader(Page, as_of=_time, mtime=_time, arrived=_time, declared=_declared, disabled=tuple)
_part = _reader(PartRecord, seen=_each(_reader(Seen, mark=_reader(BaseRef))))
_page_record = _reader(
    PageRecord, page=_page, error=tuple, parts=_each(_part), superseded=tuple, proposals=_each(tuple)
)
_file_memo = _reader(FileMemo, bases=_each(_reader(Base, marks=_each(_reader(BaseRef)))))
