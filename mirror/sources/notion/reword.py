"""Changes words within existing blocks through the block endpoints, which leave the rest of the page alone.

These take no guard, so they serve only for a page that an edit of its export would damage.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

from ....config.text import one_line
from ...pages import Unpushable
from ...splice.blocks import parse, plain, same_document
from ..base import Deadline
from .api import NotionApi, bare, changed, error_of
from .markup import own_blocks

_MAX_BLOCKS = 20
_MAX_TRIES = 24
_MAX_ITEM = 2000
_BY_ID = ("user", "page", "database")


class Rewording(NamedTuple):
    """One block as it was read, and as it is to be."""

    old: Any
    new: Any


def rewordings(blocks: Sequence[Any], old: str, new: str, render: Callable[[Sequence[Any]], str]) -> list[Rewording]:
    """Return the changes of blocks that make `render` give `new` instead of `old`. Empty if there are none such."""
    before, after, edited = parse(old), parse(new), deepcopy(blocks)
    if [(block.shape, len(block.cells)) for block in before] != [(block.shape, len(block.cells)) for block in after]:
        return []
    cells = [
        (number, column, plain(was), plain(now))
        for number, (one, other) in enumerate(zip(before, after, strict=True))
        for column, (was, now) in enumerate(zip(one.cells, other.cells, strict=True))
        if was != now
    ]
    if len(cells) > _MAX_BLOCKS:
        return []
    for number, column, was, now in cells:
        for _, (item, text) in zip(range(_MAX_TRIES), _candidates(edited, was, now), strict=False):
            kept, item["plain_text"] = item["plain_text"], text
            shown = parse(render(edited))
            if len(shown) == len(after) and shown[number].cells[column : column + 1] == (after[number].cells[column],):
                break
            item["plain_text"] = kept
    if not same_document(render(edited), new):
        return []
    pairs = map(Rewording, own_blocks(blocks), own_blocks(edited))
    reworded = [pair for pair in pairs if _texts(pair.old) != _texts(pair.new)]
    return reworded if all(_sent(item) for pair in reworded for text in _texts(pair.new) for item in text) else []


def save(api: NotionApi, changes: Sequence[Rewording], deadline: Deadline) -> None:
    """Write each block, having seen just before that it is as it was read."""
    for old, new in changes:
        path, kind = f"blocks/{bare(old['id'])}", old["type"]
        now = api.find(path, deadline)
        if not now or now.get("in_trash") or now["type"] != kind or _texts(now) != _texts(old):
            raise changed()
        texts = [[_sent(item) for item in text if item["plain_text"]] for text in _texts(new)]
        body = {kind: {"cells": texts} if kind == "table_row" else {"rich_text": texts[0]}}
        reply = api.send("PATCH", path, deadline, body=body)
        if reply.status in (400, 404, 409) and (message := error_of(reply)[1]):
            raise Unpushable(
                f"Notion refused the edit: {one_line(message)[:200].rstrip('.')}.", fix="Make it in Notion itself."
            )
        api.read(reply)


def _texts(block: Any) -> list[list[Any]]:
    body: Any = block.get(block.get("type")) or {}
    return body.get("cells") or [body.get("rich_text", [])]


def _candidates(blocks: Sequence[Any], was: str, now: str) -> Iterator[tuple[Any, str]]:
    """Yield each piece of text that the change from `was` to `now` may lie in, with what it would become."""
    head = _shared(was, now)
    tail = _shared(was[head:][::-1], now[head:][::-1])
    removed, added = was[head : len(was) - tail], now[head : len(now) - tail]
    for text in (text for block in own_blocks(blocks) for text in _texts(block)):
        whole = "".join(item["plain_text"] for item in text)
        if _letters(whole) != _letters(was):
            continue
        # An icon, or a mention's `@`, may stand on one side of the change.
        for start in dict.fromkeys((head, len(whole) - tail - len(removed))):
            for item in text:
                own = item["plain_text"]
                if item["type"] == "text" and 0 <= start <= len(own) and own.startswith(removed, start):
                    yield item, own[:start] + added + own[start + len(removed) :]
                start -= len(own)


def _shared(one: str, other: str) -> int:
    """Return how many characters the two start with alike."""
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def _sent(item: Any) -> dict[str, Any] | None:
    """Return a piece of rich text as a request spells it, or None if the API cannot write it."""
    kind = item["type"]
    body = item[kind]
    if kind == "text":
        body = {"content": item["plain_text"], "link": body.get("link")}
        if len(item["plain_text"].encode("utf-16-le", "replace")) > 2 * _MAX_ITEM:
            return None
    elif kind == "mention":
        target = body[body["type"]]
        if body["type"] not in (*_BY_ID, "date"):
            return None
        body = {body["type"]: {"id": target["id"]} if body["type"] in _BY_ID else target}
    return {"type": kind, kind: body, "annotations": item["annotations"]}
