"""Reduces an HTML tree to the few tags that the Markdown writer gets right."""

import re
from collections.abc import Iterator
from html import escape as html_escape
from itertools import islice, takewhile

from .clean import without_controls
from .code import MAX_MARKS, code_span
from .links import destination
from .tables import has_rows, is_layout, row_groups, span_of
from .tree import APART, BLOCKS, HEADINGS, Element, names, too_complex
from .writer import GAP, LINE_END, LINK, PIPE, ROW_END, SPACE, STAND_INS, literal

_MEANINGFUL = re.compile(
    r"[\\`*_\[\]<&~](?:(?<=\\)(?![^\W_]| )|(?<=`)|(?<=\*)(?:(?<! \*)|(?! ))|(?<=_)(?:(?<!\w_)"
    r"|(?!_{0,9}[^\W_])|(?<=\W__))"
    r"|(?<=\])(?=\(|:)|(?<=\[)(?=\^)|(?<=<)(?=[A-Za-z/!?]|$)|(?<=&)(?=#?\w{1,32};)|(?<=~)(?:(?=~)|(?<=~~)))"
)
_LINE_BREAK = f"{LINE_END}<br>"
_BREAK = literal("<br>")
_BARE_BRACKET = re.compile(f"(?<!{STAND_INS[chr(92)]})[{literal('[]')}]")
_MAX_CELLS = 100_000

_KEPT = HEADINGS | names("p blockquote")
_EMPHASIS = {"b": "strong", "strong": "strong", "i": "em", "em": "em", "s": "del", "del": "del", "strike": "del"}
_CODE = names("code tt kbd samp")
_NOTICE = re.compile(
    r"(?:^| )(?:admonition|alert|callout|notice|note|warning|tip|caution|(?:warning|error|success|message)box"
    r"|(?:mw|cdx)-message(?:-box)?|[aoti]?mbox|markdown-alert|govuk-warning-text)(?: |$)"
)
_LANGUAGE = re.compile(r"(?:^| )(?:mw-highlight-lang-|language-|lang-|highlight-(?:source-)?|brush: )([\w+#.-]{1,30})")
_RAISED = {"sup": ("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻", "^"), "sub": ("0123456789+-−", "₀₁₂₃₄₅₆₇₈₉₊₋₋", "_")}


def _trimmed(html: str) -> str:
    """Remove line breaks at the ends, and collapse repeated ones."""
    return _LINE_BREAK.join(part for piece in html.split(_LINE_BREAK) if (part := piece.strip()))


def _tight(item: str) -> str:
    """Unwrap a list item's paragraph, which would put blank lines between the items."""
    wrapped = re.match(r"<(p|div)>((?:[^<]++|</?(?:strong|em|del|br)>)*+)</\1> *+(?=<[uo]l|$)", item)
    return wrapped[2] + item[wrapped.end() :] if wrapped else item


def _tidy_inline(html: str) -> str:
    """Join blocks, whose ends are marked by NUL, into one line with breaks."""
    return _BREAK.join(part for piece in html.split("\0") if (part := piece.strip()))


class Simplifier:
    def __init__(self, base_url: str | None, *, escape: bool) -> None:
        self._base_url = base_url
        self._escape = escape
        self._footnotes: dict[str, str] = {}
        self._emphasis: set[str] = set()
        self._language = ""
        self._inline = False
        self._in_link = False
        self._list_depth = self._cells = self._repeated = self._escaped = self._indented = 0

    def inside(self, element: Element) -> str:
        parts: list[str] = []
        for child in element.children:  # A comprehension would cost a stack frame for each level of nesting.
            parts.append(self._text(child) if isinstance(child, str) else self._element(child))
        return "".join(parts)

    def _text(self, text: str) -> str:
        if text.isspace() or not text:
            return text and " "
        text = " ".join(f".{without_controls(text)}.".replace("\xad", "").split())[1:-1]
        if self._escape:
            text, escaped = _MEANINGFUL.subn(r"\\\g<0>", text, count=MAX_MARKS + 1)
            self._escaped += escaped
            if self._escaped > MAX_MARKS:
                raise too_complex(f"{MAX_MARKS:,} characters that Markdown must escape")
        return literal(text)

    def _line(self, element: Element) -> str:
        """The content without blocks, as in a cell or a heading."""
        outer, self._inline = self._inline, True
        html = self.inside(element)
        self._inline = outer
        return html

    def _block(self, tag: str, html: str) -> str:
        if self._inline:
            return f"\0{html}\0"
        if tag == "blockquote":
            self._indent(html)
        # The writer joins adjacent quotes, unless a paragraph separates them.
        return f"<p>{GAP}</p>" * (tag == "blockquote") + f"<{tag}>{html}</{tag}>"

    def _element(self, element: Element) -> str:
        tag = element.tag
        if tag in _EMPHASIS:
            return self._emphasised(_EMPHASIS[tag], element)
        if tag in _CODE and not any(child.tag == "pre" for child in islice(element.descendants(), 500)):
            return self._code(_code_text(element).replace("\n", " "))
        if tag in HEADINGS:
            title = " ".join(self._line(element).replace("\0", " ").split())
            return title and self._block(tag, f"<strong>{title}</strong>" if self._inline else title)
        match tag:
            case "br":
                return "\0" if self._inline else _LINE_BREAK
            case "hr":
                return "\0" if self._inline else "<hr>"
            case "a":
                return self._link(element)
            case "img":
                return self._image(element)
            case "pre":
                return self._pre(element)
            case "ul" | "ol" | "menu":
                return self._list(element)
            case "table":
                return self._table(element)
            case "sup" | "sub":
                return self._raised(element)
            case "input":
                return literal("[x] " if "checked" in element.attributes else "[ ] ")
            case "select":
                chosen = [option for option in element.descendants() if "selected" in option.attributes]
                return self._text(", ".join(option.text() for option in chosen))
            case "svg":
                words = ", ".join(inner.text() for inner in element.descendants() if inner.tag == "text")
                return self._icon(element) or (words and self._text(f" [diagram: {words}] "))
            case "math" if element.get("alttext"):
                return self._code(without_controls(element.get("alttext")).replace("\n", " "))
            case "iframe" | "video" | "audio" | "embed":
                target = destination(element.get("src"), self._base_url)
                return literal(f"[Embedded content]({target})") if target else ""
            case "dt" | "summary" | "legend":
                return self._block("p", self._emphasised("strong", element))
            case _:
                return self._container(element)

    def _container(self, element: Element) -> str:
        outer = self._language
        language = _LANGUAGE.search(element.get("class")) if element.classes else None
        if language and any(child.tag == "pre" for child in _near(element)):  # Elsewhere `lang-en` means English.
            self._language = language[1]
        html = self.inside(element)
        self._language = outer
        if element.tag not in BLOCKS:
            # Only CSS separates adjacent badges, so add a space.
            badge = element.classes and re.search(r"badge|label|status|pill|chip|tag\b|name", element.get("class"))
            return f" {html} " if badge else html or self._icon(element)
        if element.tag != "p" and _NOTICE.search(element.get("class")) and not self._inline:
            return self._notice(element, html)
        html = _trimmed(html)
        return html and self._block(element.tag if element.tag in _KEPT else "div", html)

    def _notice(self, element: Element, html: str) -> str:
        grave = re.search(r"warning|danger|caution|important|error", element.get("class"))
        titled = any("title" in child.get("class") or "heading" in child.get("class") for child in element.elements())
        opening = re.sub(r"<[^<>]*+>|\s", "", html[:1000])[:20].lower()
        if grave and opening and not titled and grave[0] not in opening:
            html = f"<p><strong>{grave[0].capitalize()}:</strong></p>{html}"
        return self._block("blockquote", html) if html.strip() else ""

    def _icon(self, element: Element) -> str:
        label = element.get("aria-label")
        return f" {self._text(label)} " if 0 < len(label) <= 40 else ""

    def _emphasised(self, tag: str, element: Element) -> str:
        if tag in self._emphasis:
            return self.inside(element)
        self._emphasis.add(tag)
        html = self.inside(element)
        self._emphasis.discard(tag)
        if not html.strip():
            return html or self._icon(element)
        if self._inline:
            return "\0".join(f"<{tag}>{part}</{tag}>" if part.strip() else part for part in html.split("\0"))
        if re.search(r"<(?:p|div|[uo]l|pre|table|blockquote|h\d)\b", html):
            return f"<p>{literal('[struck out:]')}</p>{html}<p>{literal('[end]')}</p>" if tag == "del" else html
        return _LINE_BREAK.join(f"<{tag}>{part}</{tag}>" if part.strip() else part for part in html.split(_LINE_BREAK))

    def _code(self, code: str) -> str:
        if not code.strip():
            return code and " "
        span = literal(code_span(code.strip())).replace(" ", SPACE)
        return " " * code.startswith(" ") + span + " " * code.endswith(" ")

    def _pre(self, element: Element) -> str:
        code = _code_text(element).strip("\n").rstrip()
        if self._inline:
            return "".join(f"\0{self._code(line)}\0" for line in code.split("\n"))
        hints = [element, *element.elements()[:1]]
        named = [found[1] for hint in hints if (found := _LANGUAGE.search(hint.get("class")))]
        named += [hint.get(name) for hint in hints for name in ("data-lang", "data-language")]
        language = re.sub(r"[^\w+#.-]", "", next(filter(None, named), self._language))
        language = "" if language in ("default", "none") else language
        return code and f'<pre><code class="language-{language}">{html_escape(code, quote=False)}</code></pre>'

    def _link(self, element: Element) -> str:
        href = element.get("href")
        if href.startswith("#") and element.opening() in ("", "#", "¶", "§", "🔗", "\u200b"):
            return ""
        red = "redlink=1" in href or ("new" in element.classes and "action=edit" in href) or "wpDestFile=" in href
        target = None if red else destination(href, self._base_url)
        if not target or self._in_link:
            return self.inside(element)
        if target == element.opening() and re.match(r"https?://", target):
            return literal(f"<{target}>")
        self._in_link = True
        label = self._line(element)
        self._in_link = False
        words = " ".join(label.replace("\0", " ").split())
        if words.count(STAND_INS["["]) != words.count(STAND_INS["]"]):
            words = _BARE_BRACKET.sub(literal("\\") + r"\g<0>", words)
        link = words and LINK + words + literal(f"]({target})")
        return (
            self._block("p", link) if "\0" in label else " " * label.startswith(" ") + link + " " * label.endswith(" ")
        )

    def _image(self, element: Element) -> str:
        alt = self._text(re.sub(r"[\[\]]", "", element.get("alt"))).strip()
        source = destination(element.get("data-src") or element.get("src"), self._base_url, image=True)
        if not source or re.search(r"emoji|emoticon|mwe-math", element.get("class")):
            return alt
        return literal("![") + alt + literal(f"]({source})")

    def _raised(self, element: Element) -> str:
        text = element.opening()
        if "reference" in element.classes:
            label = re.sub(r"\W+", "-", text).strip("-")
            for link in element.elements():
                self._footnotes[link.get("href").partition("#")[2]] = label
            return literal(f"[^{label}]")
        usual, raised, mark = _RAISED[element.tag]
        if not element.elements() and not element.text().strip(usual):
            return element.text().translate(str.maketrans(usual, raised))
        html = self.inside(element)
        return html if text in ("st", "nd", "rd", "th", "®", "™") else literal(f"{mark}(") + html + ")"

    def _list(self, element: Element) -> str:
        items: list[Element] = []
        for child in element.children:
            if isinstance(child, Element) and child.tag == "li":
                items.append(child)
            elif isinstance(child, Element) or child.strip():  # Editors put a sublist beside its item.
                items = items or [Element("li", {})]
                items[-1].children.append(child)
        if "references" in element.classes:
            labels = [self._footnotes.get(item.get("id"), str(n)) for n, item in enumerate(items, 1)]
            notes = [" ".join(self._line(item).replace("\0", " ").split()) for item in items]
            return "".join(self._block("p", literal(f"[^{a}]: ") + b) for a, b in zip(labels, notes, strict=True))
        start = int(element.get("start")) if re.fullmatch(r"[0-9]{1,8}", element.get("start")) else 1
        self._list_depth += 1
        contents = [self.inside(item) for item in items]
        self._list_depth -= 1
        if self._inline:
            marks = [f"{start + n}." if element.tag == "ol" else "-" for n in range(len(items))]
            marks = [mark if self._list_depth == 0 or mark != "-" else "◦" for mark in marks]
            return "".join(f"\0{mark} {html.strip(' ' + chr(0))}\0" for mark, html in zip(marks, contents, strict=True))
        body = "".join(f"<li>{_tight(_trimmed(html))}</li>" for html in contents if html.strip() or element.tag == "ol")
        self._indent(body)
        if APART in element.attributes:
            return f'<p>{GAP}</p><ol start="{start}">{body}</ol>'
        return body and (f'<ol start="{start}">{body}</ol>' if element.tag == "ol" else f"<ul>{body}</ul>")

    def _table(self, table: Element) -> str:
        groups = row_groups(table)
        cells = [cell for rows in groups for row in rows for cell in row]
        others = [child for child in table.elements() if child.tag not in ("tr", "thead", "tbody", "tfoot", "colgroup")]
        before = "".join(self._block("div", self.inside(child)) for child in others if not has_rows(child))
        before += "".join(self._block("p", self._text(t)) for t in table.children if isinstance(t, str) and t.strip())
        is_notice = _NOTICE.search(table.get("class"))
        if is_notice or is_layout(table, cells):
            html = "".join(self._block("div", self.inside(cell)) for cell in cells)
            return before + (self._notice(table, html) if is_notice and not self._inline else html)
        grid = [row for rows in groups for row in self._grid(rows)]
        if self._inline:
            return before + "".join("\0" + "; ".join(filter(None, row)) + "\0" for row in grid)
        width = max(map(len, grid))
        self._count(width * len(grid), 0)
        first = next(row for rows in groups for row in rows)
        # A first column of labels is not a header row, but Markdown requires one.
        if first and first[0].tag == "th" and first[-1].tag != "th":
            grid.insert(0, [])
        padded = [[*row, *[""] * (width - len(row))] for row in grid]
        padded.insert(1, ["---"] * width)
        escaped = literal("\\|")
        bar = f"{SPACE}{PIPE}{SPACE}"
        lines = [(bar + bar.join(cell.replace(PIPE, escaped) for cell in row) + bar).strip(SPACE) for row in padded]
        return f"{before}<p>{'<br>'.join(line + ROW_END for line in lines)}</p>"

    def _grid(self, rows: list[list[Element]]) -> list[list[str]]:
        """The cells by position. A merged cell's text stands in each place that it covers."""
        grid: list[dict[int, str]] = [{} for _ in rows]
        outer, self._list_depth = self._list_depth, 0
        for number, row in enumerate(rows):
            column = 0
            for cell in row:
                while column in grid[number]:
                    column += 1
                html = _tidy_inline(self._line(cell))
                across = min(span_of(cell, "colspan") or 1, 1000)
                covered = grid[number : number + (span_of(cell, "rowspan") or len(rows))]
                self._count(across * len(covered) - 1, len(html))
                for places in covered:
                    for place in range(column, column + across):
                        places.setdefault(place, html)
                column += across
        self._list_depth = outer
        self._count(sum(max(places, default=0) + 1 - len(places) for places in grid), 0)
        return [[places.get(place, "") for place in range(max(places, default=0) + 1)] for places in grid]

    def _indent(self, html: str) -> None:
        """Count nested text against a limit: the writer copies it at each level, and aborts if memory runs out."""
        self._indented += len(html) + 40 * html.count("\n")
        if self._indented > 12_000_000:
            raise too_complex("12 MB in quotes and lists, counted once for each level of nesting")

    def _count(self, cells: int, size: int) -> None:
        self._cells += cells
        self._repeated += cells * size
        if self._cells > _MAX_CELLS or self._repeated > 2_000_000:
            raise too_complex(f"{_MAX_CELLS:,} table cells or 2 MB of merged cells")


def _near(element: Element) -> Iterator[Element]:
    """Yield the first few descendants, for as long as they are only wrappers."""
    wrappers = ("div", "table", "tbody", "tr", "td", "span", "button", "pre")
    return takewhile(lambda inner: inner.tag in wrappers, islice(element.descendants(), 12))


def _code_text(element: Element) -> str:
    """Return the text of highlighted code, where a newline, a `<br>` or a block ends a line."""
    pieces: list[str] = []
    stack: list[Element | str | None] = [*reversed(element.children)]  # None stands for the edge of a block.
    while stack:
        node = stack.pop()
        if isinstance(node, str):
            pieces += [node] if node else []
        elif node is None:
            pieces += ["\n"] if pieces and not pieces[-1].endswith("\n") else []
        elif node.tag == "br":
            pieces.append("\n")
        else:
            edge = [None] if node.tag in BLOCKS else []
            stack += [*edge, *reversed(node.children), *edge]
    return without_controls("".join(pieces)).replace("\xa0", " ")
