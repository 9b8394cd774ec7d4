"""Rewrites what a web page shows by style, script or a click into plain HTML that says the same."""

import re
from collections.abc import Iterator
from itertools import islice

from .tree import APART, BLOCKS, STRUCK, Element
from .unshown import is_unshown

_STREAMED = re.compile(r"""\$R([CS])\(["']([\w:-]++)["'], ?["']([\w:-]++)["']""")
_ROMAN = (100, "c"), (90, "xc"), (50, "l"), (40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")
_MATH = {"msup": "{}^({})", "msub": "{}_({})", "mfrac": "({})/({})", "mroot": "({})^(1/{})"}


def make_plain(root: Element) -> None:
    """Modifies the tree. What stays hidden is left for `prune`."""
    elements = list(root.descendants())
    by_id = {element.get("id"): element for element in reversed(elements) if element.get("id")}
    _place_streamed(elements, by_id)
    styles = "".join(element.text() for element in elements if element.tag == "style")[:500_000]
    rules = (rule.partition("{") for rule in styles.split("}") if re.search(STRUCK, rule))
    struck = {selector.strip()[1:] for rule in rules for selector in rule[0].split(",") if selector.strip()[:1] == "."}
    parents = {child: parent for parent in (root, *root.descendants()) for child in parent.elements()}
    stack = [root]
    while stack:  # Only what is shown, so that a hidden control opens nothing.
        element = stack.pop()
        if element.attributes or element.tag in ("math", "svg", "ol", "tr", "table", "tbody"):
            _rewrite(element, parents, by_id)
            if re.search(STRUCK, element.get("style")) or not struck.isdisjoint(element.classes):
                _strike(element)
        if not is_unshown(element):
            stack += reversed(element.elements())


def _rewrite(element: Element, parents: dict[Element, Element], by_id: dict[str, Element]) -> None:
    tag, classes = element.tag, element.classes
    if element.get("id") == "toc" and not any(inner.get("href").startswith("#") for inner in _first(element)):
        del element.attributes["id"]  # It only has the name of a table of contents.
    if tag == "script" and element.get("type").startswith("math/tex"):
        element.tag, element.attributes = "code", {}
    if tag in ("i", "span", "svg") and _is_in_cell(element, parents):
        _name_icon(element)
    if is_unshown(element):
        return
    if element.get("role") == "tablist" or "tabbed-labels" in classes:
        _label_tabs(element, parents, by_id)
    elif (panel := _controlled(element, by_id)) and "aria-haspopup" not in element.attributes and element.opening():
        _show(panel)
    elif tag == "math" and not element.get("alttext"):
        element.attributes["alttext"] = _formula(element)
    elif tag == "ol":
        _spell_markers(element)
    elif tag in ("table", "tbody"):  # A browser shows text between the rows too.
        element.children = [_new("tr", c) if isinstance(c, str) and c.strip() else c for c in element.children]
    elif tag == "tr":
        _drop_line_numbers(element)
    elif tag == "span" and {"ln", "line-number"} & {*classes} and element.opening().isdigit():
        element.children = []
    elif tag in ("div", "pre") and "mermaid" in classes and not element.elements():
        element.tag, element.attributes = "pre", {"class": "language-mermaid"}
    elif "admonitionblock" in classes:  # Asciidoctor lays a notice out as a table.
        element.attributes["class"] += " admonition"
        for table in element.elements():
            table.attributes["role"] = "presentation"


def _new(tag: str, *children: Element | str, **attributes: str) -> Element:
    element = Element(tag, attributes)
    element.children += children
    return element


def _first(element: Element) -> Iterator[Element]:
    return islice(element.descendants(), 200)


def _place_streamed(elements: list[Element], by_id: dict[str, Element]) -> None:
    """React sends the late parts of a page hidden, each with a script that moves it to its place."""
    scripts = " ".join(element.text() for element in elements if element.tag == "script")
    for kind, first, second in _STREAMED.findall(scripts)[:200]:
        place, part = (by_id.get(name) for name in ((first, second) if kind == "C" else (second, first)))
        if place and part and place.tag == "template" and place is not part and place not in part.descendants():
            place.tag, place.children, part.children = "span", part.children, []


def _controlled(control: Element, by_id: dict[str, Element]) -> Element | None:
    toggles = any(name in control.attributes for name in ("data-toggle", "data-bs-toggle"))
    target = control.get("data-bs-target") or control.get("data-target") or control.get("href") if toggles else ""
    return by_id.get(control.get("aria-controls") or target.removeprefix("#"))


def _show(panel: Element) -> None:
    for name in ("hidden", "aria-hidden", "style"):
        panel.attributes.pop(name, None)
    panel.classes = [name for name in panel.classes if name not in ("hidden", "d-none")]


def _label_tabs(bar: Element, parents: dict[Element, Element], by_id: dict[str, Element]) -> None:
    """Move each tab's label to the start of its panel."""
    tabs = [tab for tab in _first(bar) if (tab.get("role") == "tab" or tab.tag == "label") and not is_unshown(tab)]
    panels, around = list[Element](), bar
    for _ in range(3):
        around = parents.get(around, around)
        panels = panels or list(_panels(around, 3))
    labelled = {panel.get("aria-labelledby"): panel for panel in panels if panel.get("aria-labelledby")}
    named = [_controlled(tab, by_id) or labelled.get(tab.get("id")) for tab in tabs]
    if not any(named) and len(panels) != len(tabs):
        if panels and tabs:  # Which of them the page holds is not known, unless it says so.
            named = [panels[0] if len(panels) == 1 and tab.get("aria-selected") == "true" else None for tab in tabs]
        if not any(named):
            return
    absent: list[Element | str] = []
    for tab, panel in zip(tabs, named if any(named) else panels, strict=True):
        label = tab.opening() or tab.get("aria-label")
        if panel and (panel.elements() or panel.opening()):
            _show(panel)
            panel.children.insert(0, _new("p", _new("strong", label)))
        else:
            absent.append(_new("p", f"[Not mirrored: the tab {label}]"))
    bar.tag, bar.attributes, bar.classes, bar.children = "div", {}, [], absent


def _panels(element: Element, depth: int) -> Iterator[Element]:
    for child in islice(element.elements(), 200):
        if child.get("role") == "tabpanel" or "tabbed-block" in child.classes:
            yield child
        elif depth:
            yield from _panels(child, depth - 1)


def _strike(element: Element) -> None:
    if element.tag in BLOCKS and element.elements() and all(child.tag in BLOCKS for child in element.elements()):
        for child in element.elements():
            _strike(child)
        element.children = [_new("del", c) if isinstance(c, str) and c.strip() else c for c in element.children]
    elif element.tag in ("code", "pre"):
        element.children = [_new(element.tag, *element.children)]
        element.tag = "del"
    else:
        element.children = [_new("del", *element.children)]


def _is_in_cell(element: Element, parents: dict[Element, Element]) -> bool:
    for _ in range(3):
        element = parents.get(element, element)
        if element.tag in ("td", "th"):
            return True
    return False


def _name_icon(icon: Element) -> None:
    """An icon in a cell is often the cell's whole answer."""
    titles = [child.text() for child in icon.elements() if child.tag == "title"]
    if (icon.tag == "svg" or not icon.children) and (label := icon.get("title") or "".join(titles[:1])):
        icon.attributes.setdefault("aria-label", label)
        icon.attributes.pop("aria-hidden", None)


def _formula(element: Element) -> str:
    tex = next((inner for inner in _first(element) if inner.get("encoding") == "application/x-tex"), None)
    return tex.text() if tex else _spelled(element)


def _spelled(node: Element | str) -> str:
    if isinstance(node, str):
        return node.strip()
    parts = [part for child in node.children if (part := _spelled(child))]
    if node.tag in _MATH and len(parts) == 2:
        return _MATH[node.tag].format(*parts)
    if node.tag.startswith("annotation"):
        return ""
    return f"sqrt({''.join(parts)})" if node.tag == "msqrt" else "".join(parts)


def _drop_line_numbers(row: Element) -> None:
    cells = row.elements()
    if len(cells) == 2 and all(any(inner.tag == "pre" for inner in islice(c.descendants(), 3)) for c in cells):
        numbers = cells[0].text().split()
        is_gutter = re.search(r"lntd|gutter|linenos", cells[0].get("class")) or len(numbers) > 1
        if is_gutter and all(map(str.isdigit, numbers)):
            row.children = [cells[1]]


def _spell_markers(numbered: Element) -> None:
    """Markdown can only count up in digits, so other markers become text. The page may refer to them."""
    items = [child for child in numbered.elements() if child.tag == "li"]
    kind, step = numbered.get("type"), -1 if "reversed" in numbered.attributes else 1
    if kind not in ("a", "A", "i", "I") and step == 1 and not any(item.get("value") for item in items):
        return
    number = _number(numbered.get("start"), 1 if step == 1 else len(items)) - step
    for item in items:
        number = _number(item.get("value"), number + step)
        if marker := _marker(number, kind):
            first = next((child for child in item.children if isinstance(child, Element) or child.strip()), item)
            (first if isinstance(first, Element) and first.tag == "p" else item).children.insert(0, f"{marker}. ")
        else:
            item.tag = "ol"
            item.children = [_new("li", *item.children)]
            item.attributes |= {"start": str(number), APART: ""}
    numbered.tag = "ul" if kind in ("a", "A", "i", "I") else "div"


def _number(text: str, default: int) -> int:
    return int(text) if re.fullmatch(r"[0-9]{1,8}", text) else default


def _marker(number: int, kind: str) -> str:
    """Return the letters for an item's number, or nothing if its list counts in digits."""
    if kind not in ("a", "A", "i", "I"):
        return ""
    letters, left = "", number if 0 < number < 400 else 0
    while left:
        if kind.lower() == "a":
            left, letter = divmod(left - 1, 26)
            letters = chr(97 + letter) + letters
        else:
            worth, sign = next(pair for pair in _ROMAN if pair[0] <= left)
            left, letters = left - worth, letters + sign
    return (letters.upper() if kind.isupper() else letters) or f"({number})"
