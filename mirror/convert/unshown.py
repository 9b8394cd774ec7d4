"""Removes the parts of an HTML tree that a reader does not see, and a wiki's own controls."""

import re

from .tree import Element, is_hidden, names

_DROPPED = names(
    "script style template head title meta link nav noscript input textarea datalist canvas map object rp source track"
)
_DROPPED_CLASSES = names(
    "mw-editsection mw-cite-backlink mw-jump-link mw-empty-elt mw-indicators catlinks printfooter navbox magnify"
    " toc toc-macro table-of-contents headerlink hash-link anchorjs-link linenos lineno mw-linenumber mbox-image"
)


def is_unshown(element: Element) -> bool:
    if not element.attributes:
        return element.tag in _DROPPED
    if element.tag in ("html", "body") or element.get("role") == "tabpanel":  # Shown once loaded, or at a click.
        return False
    if element.tag == "input" and element.get("type") == "checkbox":
        return is_hidden(element.attributes) or "toggle" in element.get("class")
    if element.tag in _DROPPED or element.get("id") == "toc" or not _DROPPED_CLASSES.isdisjoint(element.classes):
        return True
    if "sr-only" in element.classes or "visually-hidden" in element.classes:
        return len(element.opening()) > 40  # A short one names an icon, such as a status light.
    if "hidden" in element.classes or "d-none" in element.classes:
        return not re.search(r"\b(?:sm|md|lg|xl)[:-]", element.get("class"))
    return is_hidden(element.attributes) or (element.get("aria-hidden") == "true" and element.tag != "img")


def prune(element: Element) -> None:
    element.children = [child for child in element.children if isinstance(child, str) or _stays(child)]
    for child in element.elements():
        prune(child)


def _stays(element: Element) -> bool:
    if not is_unshown(element):
        return True
    element.children = []  # A hidden cell still holds its column.
    return element.tag in ("td", "th")
