"""Finds the main content of a whole web page."""

import re
from itertools import islice
from typing import NamedTuple

from .tree import HEADINGS, Element, names
from .unshown import prune

_CONTENT_IDS = ("mw-content-text", "main-content", "content", "main")
_FURNITURE_ROLES = names("navigation contentinfo search menu menubar toolbar dialog")
_FURNITURE = re.compile(
    r"(?i)(?:^| )(?:(?:site|page|md|wy|top|main)[-_])?(?:nav|navbar|navigation|sidebar"
    r"|sphinxsidebar|footer|breadcrumbs?"
    r"|pagination|skip-?(?:link|nav)|cookies?[-_](?:banner|consent|notice|bar)|edit-?(?:this-)?page|edit-link)(?: |$)"
)


class Size(NamedTuple):
    text: int
    linked: int

    @property
    def mostly_links(self) -> bool:
        return self.linked * 2 >= self.text


def measure(root: Element) -> dict[Element, Size]:
    """The length of each element's text, in one pass."""
    sizes: dict[Element, Size] = {}
    for element in reversed([root, *root.descendants()]):
        text = linked = 0
        for child in element.children:
            inner = (len(" ".join(child.split())), 0) if isinstance(child, str) else sizes[child]
            text, linked = text + inner[0], linked + inner[1]
        sizes[element] = Size(text, text if element.tag == "a" else linked)
    return sizes


def title_in(elements: list[Element]) -> str:
    return next((element.text() for element in elements if element.tag == "title"), "")


def redirect_of(elements: list[Element]) -> str | None:
    for element in elements:
        refresh = element.tag == "meta" and element.get("http-equiv").lower() == "refresh"
        if refresh and (match := re.match(r"(?i)\d ?[;,] ?url=['\"]?([^'\"]+)", element.get("content"))):
            return match[1]
    return None


def main_content(root: Element) -> Element:
    """Return the page's main content with its heading, without navigation. Modifies the tree."""
    prune(root)
    elements = list(root.descendants())
    content = _content_among(elements) or root
    sizes = measure(content)
    _drop_furniture(content, sizes, sizes[content].text, page_level=content.tag != "article")
    titles = [element for element in elements if element.tag == "h1"]
    if len(titles) == 1 and titles[0] not in content.descendants():
        content.children.insert(0, titles[0])
    return content


def apply_styles(root: Element) -> None:
    """Honour the page's own rules of the form `.name {display: none}`."""
    elements = list(root.descendants())
    shown: dict[str, bool] = {}
    depth = 0
    for part in "".join(e.text() for e in elements if e.tag == "style")[:500_000].split("}"):
        *selectors, rules = part.split("{")
        if selectors and (display := re.search(r"display ?: ?(\w+)|visibility ?: ?(hidden)", rules)):
            hides = display[1] in ("none", None)
            for selector in selectors[-1].split(","):
                if not hides:  # Visible in some state of the page.
                    shown |= dict.fromkeys(re.findall(r"[.#][\w-]+", selector), True)
                elif depth == 0 and len(selectors) == 1:
                    shown.setdefault(selector.strip(), False)
        depth = max(depth + len(selectors) - 1, 0)
    for element in elements if shown else ():
        own = [f"#{element.get('id')}", *(f".{name}" for name in element.classes)]
        if {shown[name] for name in own if name in shown} == {False}:
            element.attributes["hidden"] = ""


def _content_among(elements: list[Element]) -> Element | None:
    mains = [element for element in elements if element.tag == "main" or element.get("role") == "main"]
    by_id = {element.get("id"): element for element in elements}
    candidates = [by_id[name] for name in _CONTENT_IDS[:1] if name in by_id] + mains[:1]
    if found := next((element for element in candidates if element.text()), None):
        return found
    # Weaker signs count only where they hold most of the text: a board's one card is an article too.
    articles = [element for element in elements if element.tag == "article"]
    candidates = [by_id[name] for name in _CONTENT_IDS if name in by_id] + (articles if len(articles) == 1 else [])
    size = sum(len(child.strip()) for element in elements for child in element.children if isinstance(child, str))
    return next((element for element in candidates if len(element.text()) > 0.8 * size), None)


def _drop_furniture(element: Element, sizes: dict[Element, Size], whole: int, *, page_level: bool) -> None:
    if element.tag in HEADINGS or element.tag in ("pre", "td"):
        return
    element.children = [
        c for c in element.children if isinstance(c, str) or not _is_furniture(c, sizes[c], whole, page_level)
    ]
    for child in element.elements():
        _drop_furniture(child, sizes, whole, page_level=page_level and child.tag not in ("article", "section", "li"))


def _is_furniture(element: Element, size: Size, whole: int, page_level: bool) -> bool:
    if element.tag == "button":  # Unless it is the title of something that folds.
        return "aria-expanded" not in element.attributes and size.text < 40
    if element.tag == "dialog" or element.get("role") in _FURNITURE_ROLES or (page_level and element.tag == "footer"):
        return True
    if element.tag == "form":
        labels = (inner.opening().lower() for inner in islice(element.descendants(), 100) if inner.tag == "label")
        return size.text < 300 and any("password" in label for label in labels)
    if (page_level and element.tag in ("header", "aside")) or element.get("role") == "banner":
        return size.mostly_links
    named = element.attributes and _FURNITURE.search(f"{element.get('class')} {element.get('id')}")
    if not named or element.tag in HEADINGS or element.tag in ("body", "section", "code"):
        return False
    if any(child.tag in HEADINGS for child in element.elements()[:2]) or not page_level:  # It may be the page's topic.
        return size.mostly_links
    return size.text * 2 < whole or size.mostly_links
