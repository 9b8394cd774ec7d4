"""A tree of Notion blocks as Markdown.

A block is the API's own object, to which the reader has added what took further requests: `children` (None if
they are out of reach), and for an inline database its Markdown as `board`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import unquote, urlsplit

from ...convert.clean import finish
from ...convert.code import check_size, fenced
from .text import address, inline, link, paragraph, placeholder, plain, table

_ITEMS = {"bulleted_list_item": "-", "to_do": "-", "toggle": "-", "numbered_list_item": "."}
_LAYOUT = {"column_list", "column", "tab", "synced_block"}
_NAVIGATION = {"table_of_contents", "breadcrumb"}
_FILES = {"image": "Image", "video": "Video", "audio": "Audio", "pdf": "PDF", "file": "File"}


def to_markdown(blocks: Sequence[Any], page: str, *, above: str = "") -> str:
    check_size("\n".join(_typed(blocks)), marks="*_~]&")
    return finish(f"{above}\n\n{_blocks(blocks, page)}")


def _typed(blocks: Sequence[Any]) -> Iterator[str]:
    for block in blocks:
        body: Any = block.get(block.get("type")) or {}
        texts: Sequence[Any] = body.get("cells") or [body.get("rich_text", ())]
        yield "".join(item["plain_text"] for text in texts for item in text)
        yield from _typed(block.get("children") or ())


def _blocks(blocks: Sequence[Any], page: str) -> str:
    parts: list[str] = []
    family, number = None, 0
    for block in _flattened(blocks):
        kind = block.get("type")
        if kind == "numbered_list_item":
            number = block[kind].get("list_start_index") or (number + 1 if family == "." else 1)
        text = _item(block, f"{number}. " if _ITEMS[kind] == "." else "- ", page) if kind in _ITEMS else None
        text = text or _block(block, page)
        if text:
            parts += ["\n" if family and family == _ITEMS.get(kind) else "\n\n", text]
        family = _ITEMS.get(kind)
    return "".join(parts[1:])


def _flattened(blocks: Sequence[Any]) -> Iterator[Any]:
    for block in blocks:
        if block.get("type") in _LAYOUT and block.get("children", ()) is not None:
            yield from _flattened(block.get("children", ()))
        else:
            yield block


def _inside(block: Any, page: str) -> str:
    children = block.get("children", ())
    return placeholder("nested content", address(page, block["id"])) if children is None else _blocks(children, page)


def _item(block: Any, marker: str, page: str) -> str:
    body = block[block["type"]]
    text, inside = paragraph(body["rich_text"]), _inside(block, page)
    if block["type"] == "to_do":
        text = f"[{'x' if body['checked'] else ' '}] {text}".rstrip()
    if inside:
        # Only a list that starts with text, and at 1, may follow a line directly.
        text += ("\n" if not text or re.match(r"(?:-|1\.) \S", inside) else "\n\n") + inside
    first, *rest = text.split("\n")
    return "\n".join([(marker + first).rstrip(), *(" " * len(marker) + line if line else "" for line in rest)])


def _block(block: Any, page: str) -> str:
    kind = block.get("type", "unreadable")
    body, here = block.get(kind, {}), address(page, block["id"])
    if kind == "callout" and not body["rich_text"] and (first := _first_paragraph(block)):
        # The icon goes before the first words, whichever block holds them.
        children = [*first.get("children", ()), *block["children"][1:]]
        body, block = {**body, "rich_text": first["paragraph"]["rich_text"]}, {**block, "children": children}
    if kind in ("quote", "callout"):
        text = _together(_iconed(body), _inside(block, page))
        return "\n".join(f"> {line}" if line else ">" for line in text.split("\n")) if text else ""
    if kind == "table" and block.get("children"):
        rows = [[inline(cell, breaks="<br>") for cell in row["table_row"]["cells"]] for row in block["children"]]
        return table(rows if body["has_column_header"] else [[], *rows])
    if kind == "synced_block":
        return placeholder("a synced block whose original is deleted or not shared", here)
    if kind == "child_database":
        return block.get("board") or placeholder(f"the database {body['title']}".strip(), address(block["id"]))
    return _together(_own(kind, body, block["id"], here), _inside(block, page))


def _first_paragraph(block: Any) -> Any:
    children: Sequence[Any] = block.get("children") or ()
    return children[0] if children and children[0].get("type") == "paragraph" else None


def _own(kind: str, body: Any, identifier: str, here: str) -> str:
    match kind:
        case "paragraph" | "template":
            return _iconed(body)
        case _ if re.fullmatch("heading_[1-6]", kind):
            title = re.sub(r"(?<!\S)#+$", r"\\\g<0>", inline(body["rich_text"], breaks=" "))
            return f"{'#' * int(kind[-1])} {title}" if title else ""
        case "code":
            language = "" if body["language"] == "plain text" else re.sub(r"[^\w+#./-]", "-", body["language"])
            return _together(_fenced(plain(body["rich_text"]), language), paragraph(body.get("caption", ())))
        case "equation":
            return _fenced(body["expression"], "math")
        case "divider":
            return "---"
        case "child_page":
            return link(body["title"] or "Untitled", address(identifier))
        case "link_to_page" if body["type"] != "comment_id":
            return link("Linked page", address(body[body["type"]]))
        case "bookmark" | "embed" | "link_preview" if body["url"]:
            return link(plain(body.get("caption", ())), body["url"])
        case "meeting_notes":
            return link(f"Meeting notes: {plain(body.get('title', ())) or 'Untitled'}", here)
        case _ if kind in _FILES:
            return _file(_FILES[kind], body, here)
        case _ if kind in _NAVIGATION:
            return ""
        case _:
            what = placeholder(f"{body.get('block_type', kind).replace('_', ' ')} block", here)
            return _together(what, paragraph(body.get("rich_text", ())))


def _file(what: str, body: Any, here: str) -> str:
    """Link to a file. A hosted file's address expires in an hour, so its block is linked instead."""
    url: str = body.get(body.get("type"), {}).get("url", "")
    name = plain(body.get("caption", ())).strip() or body.get("name") or unquote(urlsplit(url).path.rpartition("/")[2])
    return link(f"{what}: {name}" if name else what, url if url and body["type"] == "external" else here)


def _iconed(body: Any) -> str:
    icon: Any = body.get("icon") or {}
    lead = [{"plain_text": icon["emoji"] + " "}] if "emoji" in icon else []
    return paragraph([*lead, *body["rich_text"]])


def _fenced(code: str, language: str) -> str:
    return fenced(code.replace("\r\n", "\n").replace("\r", "\n"), language)


def _together(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))
