"""Confluence's storage format as a tree: XML with HTML's entities and undeclared prefixes. No DTD is ever read."""

import re
from collections.abc import Iterator
from html import unescape
from typing import Literal, NamedTuple

from ....config.errors import InputError
from ....config.text import MAX_BYTES
from ...convert.tree import ATTRIBUTES, MAX_ELEMENTS, VOID, Element, attributes_of

MAX_DEPTH = 100
ENTITY = re.compile(r"&(?:#[0-9]{1,8}|#[xX][0-9a-fA-F]{1,6}|\w{1,32});")
_MARKUP = re.compile(rf"<(?:(/?)([A-Za-z][^\s/<>]*+)({ATTRIBUTES})>|!--|!\[CDATA\[|![A-Z]|\?[^<>]*+>)")


class XmlToken(NamedTuple):
    kind: Literal["text", "cdata", "open", "close", "empty", "comment"]
    start: int
    end: int
    tag: str = ""
    attributes: str = ""


def tokens(source: str) -> Iterator[XmlToken]:
    at = 0
    while found := _MARKUP.search(source, at):
        if found.start() > at:
            yield XmlToken("text", at, found.start())
        start, at = found.span()
        if found[2]:
            tag = found[2].lower()
            empty = found[3].endswith("/") or tag in VOID
            yield XmlToken("close" if found[1] else "empty" if empty else "open", start, at, tag, found[3])
        elif found[0] in ("<!--", "<![CDATA["):
            end = source.find("-->" if found[0] == "<!--" else "]]>", at)
            if end < 0:
                raise InputError("it is cut off inside a comment or code block.", fix="Save the page again.")
            at = end + 3
            yield XmlToken("comment" if found[0] == "<!--" else "cdata", start, at)
        elif found[0].startswith("<!"):
            raise InputError("it declares a document type or entities, which no page may.", fix="Save the page again.")
        else:
            yield XmlToken("comment", start, at)
    if at < len(source):
        yield XmlToken("text", at, len(source))


def parse(source: str) -> Element:
    if len(source) > MAX_BYTES or len(source.encode("utf-8", "replace")) > MAX_BYTES:
        raise too_much("5 MiB")
    if source.count("<") > 2 * MAX_ELEMENTS:
        raise too_much(f"{MAX_ELEMENTS:,} elements")
    if source.count("=") + source.count("&") > 8 * MAX_ELEMENTS:
        raise too_much(f"{8 * MAX_ELEMENTS:,} attributes and entities")
    stack = [Element("", {})]
    for kind, start, end, tag, attributes in tokens(source):
        if kind == "text":
            stack[-1].children.append(ENTITY.sub(lambda entity: unescape(entity[0]), source[start:end]))
        elif kind == "cdata":
            stack[-1].children.append(source[start + len("<![CDATA[") : end - len("]]>")])
        elif kind == "close":
            depth = next((n for n in range(len(stack) - 1, 0, -1) if stack[n].tag == tag), len(stack))
            del stack[depth:]
        elif kind != "comment":
            element = Element(tag, attributes_of(attributes) if attributes else {})
            stack[-1].children.append(element)
            if kind == "open":
                stack.append(element)
            if len(stack) > MAX_DEPTH:
                raise too_much(f"{MAX_DEPTH} nested elements")
    return stack[0]


def too_much(limit: str) -> InputError:
    return InputError(f"it is over the limit of {limit}.", fix="Simplify the page, or split it.")


def child(element: Element, *tags: str) -> Element | None:
    return next((each for each in element.elements() if each.tag in tags), None)


def verbatim(element: Element | None) -> str:
    return "".join(node for node in element.walk() if isinstance(node, str)) if element else ""
