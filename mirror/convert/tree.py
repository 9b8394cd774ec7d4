"""A forgiving HTML parser with limits. The standard library's takes quadratic time on broken tags."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from ...config.errors import InputError
from ...config.patterns import lazy_pattern
from ...config.text import MAX_BYTES

MAX_DEPTH = 150
MAX_ELEMENTS = 50_000

ATTRIBUTES = r"""(?:[^<>"'=]++|=\s*+(?:"[^"]*+"|'[^']*+')|["'=])*+"""
APART = "kept apart"
"""An attribute, which no page can write, of a list that does not continue the one before it."""
STRUCK = r"(?i)text-decoration(?:-line)? ?:[^;{}]{0,80}?line-through"
_TOKEN = lazy_pattern(rf"<(?:(/?)([A-Za-z][^\s/<>]*+)({ATTRIBUTES})>|!--|!\[CDATA\[|[!?][^<>]*+>)")
_ATTRIBUTE = lazy_pattern(r"""([^\s=/"']++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")
_HIDING_STYLE = lazy_pattern(
    r"(?i)(?:^|;)\s*+(?:display\s*+:\s*+none|visibility\s*+:\s*+(?:hidden|collapse)|color\s*+:\s*+transparent"
    r"|(?:opacity|font-size)\s*+:\s*+0(?:\.0++)?(?![.\d])|(?:left|top|text-indent)\s*+:\s*+-\d{4})"
)


def names(text: str) -> frozenset[str]:
    return frozenset(text.split())


VOID = names("area base br col embed hr img input link meta param source track wbr")
HEADINGS = names("h1 h2 h3 h4 h5 h6")
BLOCKS = HEADINGS | names(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset figcaption figure footer"
    " form header hr html legend li main menu nav ol p pre section summary table tbody td tfoot th thead tr ul"
)
_RAW_END = {tag: re.compile(f"(?i)</{tag}[^<>]*+>") for tag in ("script", "style", "textarea", "title")}
_CELLS = names("td th caption")
_ROWS = _CELLS | {"tr"}
_GROUPS = _ROWS | {"thead", "tbody", "tfoot"}
# For each start tag: the open elements that it closes, and those at which that search stops.
_IMPLIED_ENDS = {
    **dict.fromkeys(BLOCKS, (names("p head"), BLOCKS)),
    **dict.fromkeys(HEADINGS, (HEADINGS | {"p", "head"}, BLOCKS)),
    "li": (names("li p"), names("ul ol menu table")),
    **dict.fromkeys(("dt", "dd"), (names("dt dd p"), names("dl table"))),
    **dict.fromkeys(("td", "th"), (_CELLS, names("table"))),
    "tr": (_ROWS, names("table")),
    **dict.fromkeys(("thead", "tbody", "tfoot"), (_GROUPS, names("table"))),
    "a": (names("a"), BLOCKS),
    "option": (names("option"), names("select")),
}


class Element:
    __slots__ = ("attributes", "children", "classes", "tag")

    def __init__(self, tag: str, attributes: dict[str, str]) -> None:
        self.tag = tag
        self.attributes = attributes
        self.classes = attributes.get("class", "").split()
        self.children: list[Element | str] = []

    def get(self, name: str) -> str:
        return self.attributes.get(name, "")

    def elements(self) -> "list[Element]":
        return [child for child in self.children if isinstance(child, Element)]

    def walk(self) -> "Iterator[Element | str]":
        """Everything inside, in document order."""
        stack = self.children[::-1]
        while stack:
            node = stack.pop()
            yield node
            if isinstance(node, Element):
                stack += node.children[::-1]

    def descendants(self) -> "Iterator[Element]":
        return (node for node in self.walk() if isinstance(node, Element))

    def text(self) -> str:
        return " ".join("".join(node for node in self.walk() if isinstance(node, str)).split())

    def opening(self) -> str:
        """Return the start of the text. Unlike `text`, this is cheap enough to call at every level of a deep tree."""
        return " ".join("".join(node[:2000] for node in islice(self.walk(), 40) if isinstance(node, str)).split())


def attributes_of(source: str) -> dict[str, str]:
    return dict(_attributes(source[:20_000]))


@lru_cache(maxsize=256)  # A page repeats a few classes many times.
def _attributes(source: str) -> dict[str, str]:
    found = _ATTRIBUTE.findall(source)
    return {name.lower(): _unescape_value(double or single or bare) for name, double, single, bare in reversed(found)}


def _unescape(text: str) -> str:
    import html  # Slow to import, and cleaning Markdown seldom needs it.

    return html.unescape(text)


def _unescape_value(value: str) -> str:
    """Unescape only entities that end in `;`, so that `?a=1&copy=2` stays as it is."""
    return re.sub(r"&#?\w{1,32};", lambda match: _unescape(match[0]), value) if "&" in value else value


def _unescape_text(text: str) -> str:
    return _unescape(re.sub(r"&#\d{9,}", "\ufffd", text)) if "&" in text else text


def is_hidden(attributes: dict[str, str]) -> bool:
    if attributes.get("hidden", "until-found") != "until-found":
        return True
    return "style" in attributes and _HIDING_STYLE.search(attributes["style"]) is not None


def too_complex(what: str) -> InputError:
    return InputError(f"its HTML has more than the limit of {what}.", fix="Simplify the page, or split it.")


def parse(html: str) -> Element:
    if len(html) > MAX_BYTES:
        raise InputError("it is larger than the limit of 5 MiB.", fix="Split the page into smaller ones.")
    if html.count("<") > 2 * MAX_ELEMENTS or html.count("=") + html.count("&") > 8 * MAX_ELEMENTS:
        raise too_complex(f"{MAX_ELEMENTS:,} elements or {8 * MAX_ELEMENTS:,} attributes and entities")
    stack = [Element("", {})]
    open_tags = [""]
    position = count = 0
    while token := _TOKEN.search(html, position):
        if token.start() > position:
            stack[-1].children.append(_unescape_text(html[position : token.start()]))
        position = token.end()
        tag = (token[2] or "").lower()
        if token[0] == "<!--":
            end = html.find("-->", position - 2)
            position = len(html) if end < 0 else end + 3
        elif token[0] == "<![CDATA[":
            end = html.find("]]>", position)
            stack[-1].children.append(html[position : len(html) if end < 0 else end])
            position = len(html) if end < 0 else end + 3
        elif token[1]:
            depth = _closed_depth(open_tags, tag)
            del stack[depth:], open_tags[depth:]
        elif tag:
            depth = _implied_depth(open_tags, tag)
            del stack[depth:], open_tags[depth:]
            element = Element(tag, attributes_of(token[3]) if token[3] else {})
            stack[-1].children.append(element)
            if (count := count + 1) > MAX_ELEMENTS:
                raise too_complex(f"{MAX_ELEMENTS:,} elements")
            if tag in VOID or token[3].endswith(('"/', "'/", " /")) or token[3] == "/":
                continue
            if tag in _RAW_END:
                closer = _RAW_END[tag].search(html, position)
                element.children.append(_unescape_text(html[position : closer.start() if closer else len(html)]))
                position = closer.end() if closer else len(html)
                continue
            stack.append(element)
            open_tags.append(tag)
            if len(stack) > MAX_DEPTH:
                raise too_complex(f"{MAX_DEPTH} nested elements")
    stack[-1].children.append(_unescape_text(html[position:]))
    return stack[0]


def _closed_depth(open_tags: list[str], tag: str) -> int:
    """Return how many tags stay open after this end tag. A stray one closes nothing, nor one outside its table."""
    if open_tags[-1] == tag:
        return len(open_tags) - 1
    if tag not in open_tags:
        return len(open_tags)
    inside = open_tags[::-1].index(tag)
    return len(open_tags) if "table" in open_tags[len(open_tags) - inside :] else len(open_tags) - inside - 1


def _implied_depth(open_tags: list[str], tag: str) -> int:
    depth = len(open_tags)
    if tag in _IMPLIED_ENDS:
        ended, shields = _IMPLIED_ENDS[tag]
        if not ended.isdisjoint(open_tags):
            for index in range(len(open_tags) - 1, 0, -1):
                if open_tags[index] in ended:
                    depth = index
                elif open_tags[index] in shields:
                    break
    return depth
