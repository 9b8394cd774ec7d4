"""Reading a page's body, and telling cheaply whether it must be read again.

`last_edited_time` is rounded to the minute and does not move for some edits, so it never confirms a page. The
page's Markdown export does, at one request. The text itself is made from the blocks, whose form is fully specified.
"""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple

from ....config.errors import WikimemError
from ....config.text import text_hash
from ....memory.disk import inside
from ..base import Deadline, PageFault
from ..hosted import moment
from .api import NotionApi, bare, error_of, is_absent
from .database import board, title_of

MAX_ROWS = 500
_MAX_DEPTH = 40
_SETTLED = timedelta(minutes=2)
_NOTES_LAST = 24 * 3600
_SIGNATURE = re.compile(r"\?[^\s\"()<>]*(?:X-Amz-|[Ss]ignature=|expirationTimestamp=|\bsig=)[^\s\"()<>]*")


class Export(NamedTuple):
    source: str
    digest: str
    taken: datetime | None

    def vouches_for(self, edited: str) -> bool:
        """Whether the export can confirm the page. With an `<unknown>` block, the last edit's minute must be over."""
        return "<unknown" not in self.source or bool(self.taken and self.taken - moment(edited) >= _SETTLED)


def export(api: NotionApi, page: str, deadline: Deadline) -> Export | None:
    """Return the page's Markdown export, or None if Notion does not offer one."""
    reply = api.send("GET", f"pages/{page}/markdown", deadline)
    if reply.status in (400, 403, 404) and error_of(reply)[0]:
        return None
    whole = api.read(reply)
    parts: list[str] = [whole["markdown"]]
    for identifier in whole["unknown_block_ids"]:
        part = api.find(f"pages/{bare(identifier)}/markdown", deadline)
        if part and part["truncated"]:
            return None
        parts.append(part["markdown"] if part else "")
    return Export(parts[0], text_hash(_SIGNATURE.sub("", "\n\0\n".join(parts))), reply.time())


class SavedListings:
    """The listings of an unfinished read. A page may need more requests than one run has time for."""

    def __init__(self, api: NotionApi, page: str, state: str) -> None:
        self._site, self._page = api.web.site, page
        self._path = self._site.cache / f"{page}-{text_hash(state)}.jsonl"
        self.listings: dict[str, list[Any]] = {}
        with suppress(OSError, ValueError, TypeError):
            if time.time() - self._path.stat().st_mtime > _NOTES_LAST:
                self._path.unlink()
            for line in self._path.read_bytes().splitlines():
                with suppress(ValueError):  # A run may have been killed in the middle of a line.
                    self.listings.update(json.loads(line))

    def add(self, parent: str, blocks: list[Any]) -> None:
        with suppress(OSError, WikimemError):
            path = inside(self._site.cache.resolve(), self._path)
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps({parent: blocks}))

    def drop(self) -> None:
        with suppress(OSError):
            for path in self._site.cache.glob(f"{self._page}-*.jsonl"):
                path.unlink(missing_ok=True)


class Reader:
    """Reads pages during one fetch. What several of them include is read once."""

    def __init__(self, api: NotionApi, deadline: Deadline) -> None:
        self.api, self.deadline = api, deadline
        self._included: dict[str, Any] = {}

    def tree(self, parent: str, notes: SavedListings | None = None, above: tuple[str, ...] = ()) -> list[Any]:
        if len(above) > _MAX_DEPTH:
            raise PageFault(f"the page is nested more than {_MAX_DEPTH} deep.", fix="Link a simpler page.")
        blocks = notes.listings.get(parent) if notes else None
        if blocks is None:
            blocks = list(self.api.each("GET", f"blocks/{parent}/children", self.deadline))
            if notes:
                notes.add(parent, blocks)
        return [self._filled(block, notes, (*above, parent)) for block in blocks if not block.get("in_trash")]

    def included(self, key: str, above: tuple[str, ...] = ()) -> Any:
        """What `board:ID` or `synced:ID` adds to a block."""
        if key not in self._included:
            kind, _, identifier = key.partition(":")
            if kind == "board":
                database = self.api.find(f"databases/{identifier}", self.deadline)
                self._included[key] = self.board(database) if database and not database.get("in_trash") else {}
            else:
                self._included[key] = {"children": self._reachable(identifier, above)}
        return self._included[key]

    def board(self, database: Any) -> dict[str, str]:
        newest_first = [{"timestamp": "created_time", "direction": "descending"}]
        tables: list[str] = []
        times: list[str] = [database["last_edited_time"]]
        for source in database["data_sources"]:
            path = f"data_sources/{bare(source['id'])}/query"
            results = list(islice(self.api.each("POST", path, self.deadline, sorts=newest_first), MAX_ROWS + 1))
            rows = [row for row in results[:MAX_ROWS] if row["object"] == "page" and not withdrawn(row)]
            name = source["name"] if len(database["data_sources"]) > 1 else title_of(database)
            tables.append(board(database["id"], name, rows, whole=len(results) <= MAX_ROWS))
            times += [row["last_edited_time"] for row in rows]
        return {"board": "\n\n".join(tables), "last_edited_time": max(times, key=moment)}

    def _filled(self, block: Any, notes: SavedListings | None, above: tuple[str, ...]) -> Any:
        identifier, kind = bare(block["id"]), block.get("type")
        if key := include_of(block):
            return {**block, **self.included(key, above)}
        if kind == "child_page" or not block.get("has_children"):
            return block
        if kind == "unsupported":
            return {**block, "children": self._reachable(identifier, above)}
        return {**block, "children": self.tree(identifier, notes, above)}

    def _reachable(self, parent: str, above: tuple[str, ...]) -> list[Any] | None:
        if parent in above:
            return None
        reply = self.api.send("GET", f"blocks/{parent}/children", self.deadline, query={"page_size": 100})
        if is_absent(reply):
            return None
        first = self.api.read(reply)
        blocks: list[Any] = first["results"]
        if first["has_more"]:
            blocks += self.api.each(
                "GET", f"blocks/{parent}/children", self.deadline, start_cursor=first["next_cursor"]
            )
        return [self._filled(block, None, (*above, parent)) for block in blocks if not block.get("in_trash")] or None


def include_of(block: Any) -> str | None:
    """Return the key of content that a block includes from elsewhere, which can change without the page."""
    if block.get("type") == "child_database":
        return f"board:{bare(block['id'])}"
    original = block.get("synced_block", {}).get("synced_from")
    return f"synced:{bare(original['block_id'])}" if original else None


def digest_of(included: Any) -> str:
    """Hash included content, without the signatures of file addresses, which differ in every reply."""

    def lasting(node: dict[str, Any]) -> Any:
        return node["url"].partition("?")[0] if "expiry_time" in node else node

    return text_hash(json.dumps(json.loads(json.dumps(included), object_hook=lasting), sort_keys=True))


def every(blocks: list[Any]) -> Iterator[Any]:
    for block in blocks:
        yield block
        yield from every(block.get("children") or [])


def withdrawn(page: Any) -> str | None:
    if page["in_trash"]:
        return "it is in the trash"
    return "it is archived" if page.get("is_archived") else None
