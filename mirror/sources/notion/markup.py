"""Notion's tagged Markdown, the only form in which it guards an edit, read back into blocks.

One line is one block, and tabs nest. The form says little about mentions, files and embedded things, so those
are taken from the page's real blocks.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

INLINE = re.compile(
    r"(?P<escape>\\[!-/:-@\[-`{-~])"
    r"|(?P<equation>\$`(?P<expression>.+?)`\$)"
    r"|(?P<code>(?P<ticks>`+)(?!`)(?P<typed>.+?)(?<!`)(?P=ticks)(?!`))"
    r"|(?P<mention><mention-[\w-]+[^<>]*?(?:/>|>.*?</mention-[\w-]+>))"
    r"|(?P<br><br\s*/?>)"
    r"|(?P<style></?span\b[^<>]*>| ?\{(?:[\w-]+=\"[^\"]*\" ?)+\}$)"
    r"|(?P<toggle>\*\*|\*|~~)"
    r"|(?P<open>\[)|(?P<close>\]\((?P<url>(?:[^()\s]|\([^()\s]*\))*)\))"
)
PREFIX = re.compile(
    r"(?P<heading>#{1,6}) |- \[(?P<box>[ xX])\](?: |$)|(?P<bullet>-)(?: |$)"
    r"|(?P<step>\d{1,9})\.(?: |$)|(?P<quote>>)(?: |$)"
)
FENCE = re.compile(r"(`{3,})([^`]*)$|\$\$$")
TAG = re.compile(r"<(/?)(?!span\b|mention-|br\b)([a-z_-]+)((?: [^<>]*?)?)(/?)>")
ENCLOSED = re.compile(r"(<(?:td|summary)\b[^<>]*>)(.*)(</(?:td|summary)>)$")
SEALED = ("synced_block_reference", "meeting-notes")
"""Their content is another page's, or a recording's."""

_CONTAINERS = {
    "details": "toggle",
    "callout": "callout",
    "columns": "column_list",
    "column": "column",
    "synced_block": "synced_block",
    "table": "table",
    "tr": "table_row",
    "colgroup": "column",
}
_TOGGLES = {"**": "bold", "*": "italic", "~~": "strikethrough"}
_ID = re.compile(r"[0-9a-f]{32}(?![0-9a-f])")


def closing_line(lines: Sequence[str], start: int) -> int:
    """Where the code or sealed element that opens at `start` ends. For any other line, that line."""
    text = lines[start].lstrip("\t")
    if fence := FENCE.match(text):
        closer = fence[1] or "$$"
    elif (tag := TAG.match(text)) and tag[2] in SEALED and not tag[1] and not tag[4] and f"</{tag[2]}>" not in text:
        closer = f"</{tag[2]}>"
    else:
        return start
    return next((n for n in range(start + 1, len(lines)) if lines[n].strip() == closer), len(lines) - 1)


def read_markup(source: str, real: Sequence[Any] = ()) -> list[Any]:
    return _Reader(list(own_blocks(real))).blocks(source.split("\n"))


def own_blocks(blocks: Sequence[Any]) -> Iterator[Any]:
    """Yield every block at any depth, but for those that belong to another page or a recording."""
    for block in blocks:
        yield block
        if not block.get("synced_block", {}).get("synced_from") and block.get("type") != "meeting_notes":
            yield from own_blocks(block.get("children") or ())


def mentions_in(blocks: Iterable[Any]) -> list[Any]:
    """Return the rich text items of these blocks that are mentions."""
    bodies = [block[block["type"]] for block in blocks if "type" in block]
    texts = [text for body in bodies for text in body.get("cells", [body.get("rich_text", ())])]
    return [item for text in texts for item in text if "mention" in item]


def _block(kind: str, **body: Any) -> dict[str, Any]:
    return {"id": "", "type": kind, kind: body, "children": []}


def _belongs(tag: str, parent: Any) -> bool:
    """Whether `parent` may hold `tag`. Some hold only certain tags, and a toggle's summary comes first."""
    kind: str = parent["type"]
    if tag == "summary":
        return kind == "toggle" and not parent["children"]
    only = {"table": ("tr", "colgroup"), "table_row": ("td",), "column_list": ("column",)}
    return tag in only[kind] if kind in only else not any(tag in tags for tags in only.values())


def _attribute(tag: str, name: str) -> str:
    found = re.search(rf'\b{name}="([^"]*)"', tag)
    return found[1] if found else ""


def _last_id(text: str) -> str:
    return ["", *_ID.findall(text.replace("-", ""))][-1]


class _Reader:
    def __init__(self, real: list[Any]) -> None:
        self._unused = [block for block in real if "type" in block]
        self._mentions = mentions_in(self._unused)

    def blocks(self, lines: list[str]) -> list[Any]:
        root = _block("column")
        parents: list[tuple[int | None, Any]] = [(None, root)]  # A tag has no depth: it ends where it is closed.
        number = 0
        while number < len(lines):
            text = lines[number].lstrip("\t")
            depth, last = len(lines[number]) - len(text), closing_line(lines, number)
            inner, number = lines[number + 1 : last], last + 1
            if not text.strip():
                continue
            tag = TAG.match(text)
            closes = bool(tag and tag[1])
            while (above := parents[-1][0]) is not None and (closes or above >= depth):
                parents.pop()
            parent = parents[-1][1]
            if closes:
                parents = parents[:-1] or parents
            elif not _belongs(tag[2] if tag else "", parent):
                root["children"].append({"id": "misplaced", "type": "misplaced"})
            elif cell := ENCLOSED.match(text):
                body = parent[parent["type"]]
                if "cells" in body:
                    body["cells"].append(self._rich(cell[2]))
                else:
                    body["rich_text"] = self._rich(cell[2])
            elif block := self._line(text, inner, depth, parent["children"]):
                if not (tag and tag[2] == "colgroup"):
                    parent["children"].append(block)
                if tag and tag[2] in _CONTAINERS and not tag[4]:
                    parents.append((None, block))
                elif not block["id"]:
                    parents.append((depth, block))
        return root["children"]

    def _line(self, text: str, inner: list[str], depth: int, before: list[Any]) -> Any:
        if fence := FENCE.match(text):
            if all(line.startswith("\t" * depth) for line in inner if line):
                inner = [line[depth:] for line in inner]
            if not fence[1]:
                return _block("equation", expression="\n".join(inner))
            caption = self._take("code").get("code", {}).get("caption", ())
            language = fence[2].strip() or "plain text"
            return _block("code", rich_text=[{"plain_text": "\n".join(inner)}], language=language, caption=caption)
        if tag := TAG.match(text):
            return self._element(tag[2], tag[3])
        if text.startswith("!["):
            return self._take("image")
        if text == "---":
            return _block("divider")
        prefix = PREFIX.match(text)
        rich = self._rich(text[prefix.end() :] if prefix else text)
        if not prefix:
            return _block("paragraph", rich_text=rich)
        if prefix["heading"]:
            return _block(f"heading_{min(4, len(prefix['heading']))}", rich_text=rich)
        if prefix["box"]:
            return _block("to_do", rich_text=rich, checked=prefix["box"] != " ")
        if prefix["step"]:
            goes_on = before and before[-1].get("type") == "numbered_list_item"
            return _block(
                "numbered_list_item", rich_text=rich, list_start_index=None if goes_on else int(prefix["step"])
            )
        return _block("quote" if prefix["quote"] else "bulleted_list_item", rich_text=rich)

    def _element(self, name: str, attributes: str) -> Any:
        if name in _CONTAINERS:
            icon = _attribute(attributes, "icon")
            body: dict[str, Any] = (
                {"cells": []} if name == "tr" else {"rich_text": [], "icon": {} if icon.isascii() else {"emoji": icon}}
            )
            return _block(_CONTAINERS[name], **body, has_column_header=_attribute(attributes, "header-row") == "true")
        if name in ("col", "empty-block", "table_of_contents"):
            return None if name == "col" else _block("paragraph", rich_text=[])
        if name in ("file", "pdf", "audio", "video", "meeting-notes"):
            return self._take(name.replace("-", "_"))
        identifier = _last_id(_attribute(attributes, "url"))
        for block in self._unused:
            original: Any = block.get("synced_block", {}).get("synced_from") or {}
            known_as = (_last_id(block["id"]), _last_id(original.get("block_id", "")))
            if identifier and identifier in known_as and (original or block["type"] != "synced_block"):
                return block
        return {"id": name, "type": name}

    def _take(self, kind: str) -> Any:
        """The next real block of a kind that the markup gives no id for."""
        index = next((n for n, block in enumerate(self._unused) if block["type"] == kind), None)
        return {"id": kind, "type": "unknown"} if index is None else self._unused.pop(index)

    def _rich(self, source: str) -> list[Any]:
        items: list[Any] = []
        marks: dict[str, bool] = {}
        label: int | None = None

        def add(text: str, **more: bool) -> None:
            if text:
                items.append({"plain_text": text, "annotations": {**marks, **more}})

        at = 0
        for found in INLINE.finditer(source):
            add(source[at : found.start()])
            at = found.end()
            if found["escape"]:
                add(found[0][1])
            elif found["code"] or found["equation"]:
                add(found["typed"] or found["expression"], code=True)
            elif found["mention"]:
                items.append(self._mention(found[0]))
            elif found["br"]:
                add("\n")
            elif found["toggle"]:
                marks[_TOGGLES[found[0]]] = not marks.get(_TOGGLES[found[0]])
            elif found["open"]:
                label = len(items)
            elif found["close"] and label is not None:
                items[label:] = [{**item, "href": found["url"]} for item in items[label:]]
                label = None
        add(source[at:])
        return items

    def _mention(self, tag: str) -> Any:
        wanted = _last_id(_attribute(tag, "url"))
        for number, item in enumerate(self._mentions):
            target = item["mention"][item["mention"]["type"]]
            if _last_id(target.get("id", "")) == wanted and target.get("start", "").startswith(
                _attribute(tag, "start")
            ):
                return self._mentions.pop(number)
        return {"plain_text": tag}
