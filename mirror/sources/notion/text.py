"""Notion's rich text as inline Markdown. What an author typed stays text."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from ...convert.code import code_span
from ...convert.links import destination

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

HOME = "https://www.notion.so"
_MARKS = {"bold": "**", "italic": "*", "strikethrough": "~~"}
_SPECIAL = re.compile(
    r"(?=[`\\*_~<&\]])"  # Rules out most places at once.
    r"(?:`|\\(?![^\W_])|(?<!\S )\*|\*(?! \S)|(?<![^\W_])_|_(?![^\W_])"
    r"|(?<![^~\s])(?<![^~\s] )~|~(?! ?[^~\s])"
    r"|<(?! )|&(?=#?\w+;)|\](?=[(:]))"
)
_OPENS_BLOCK = re.compile(r"^(?:#{1,6}(?=\s|$)|>|[-+](?=\s|$)|[-=|:][-=|: \t]*$|\[(?=[ xX]\]))", re.M)
_OPENS_STEP = re.compile(r"^(\d{1,9})([.)])(?=\s|$)", re.M)
_BREAK = re.compile(r"\s*[\n\r\u2028\u2029]\s*")


class RichText(NamedTuple):
    text: str
    marks: frozenset[str] = frozenset()
    link: str | None = None


@cache
def parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def address(identifier: str, block: str | None = None) -> str:
    """Return the address of a page or block, without a title, so that it is the same in every pull."""
    page = f"{HOME}/{quote(identifier.replace('-', ''), safe='')}"
    return f"{page}#{quote(block.replace('-', ''), safe='')}" if block else page


def plain(rich: Iterable[Any]) -> str:
    return "".join(_span(item).text for item in rich)


def inline(rich: Iterable[Any], *, breaks: str = "\\\n") -> str:
    """Convert rich text. `breaks` is written for each line break."""
    spans = _joined(map(_span, rich))
    text = _linked(spans)
    if any(span.marks - {"code"} for span in spans) and _shown(text) != _squeezed(span.text for span in spans):
        # Markdown cannot emphasise everywhere, as in `**a.**b`. The words matter more than the emphasis.
        text = _linked(_joined(span._replace(marks=span.marks & {"code"}) for span in spans))
    return breaks.join(_BREAK.split(text.strip()))


def paragraph(rich: Iterable[Any]) -> str:
    return _OPENS_STEP.sub(r"\1\\\2", _OPENS_BLOCK.sub(r"\\\g<0>", inline(rich)))


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)


def words(text: str) -> str:
    """Escape any text for use within one line."""
    return escape(" ".join(text.split()))


def link(label: str, url: str) -> str:
    return _linked([RichText(" ".join(label.split()) or url, link=_absolute(url))])


def placeholder(what: str, url: str) -> str:
    return link(f"Not mirrored: {what}", url)


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header. Cells are inline Markdown."""
    width = max(1, *map(len, rows))
    padded = [[*row, *[""] * (width - len(row))] for row in (rows[0], ["---"] * width, *rows[1:])]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |" for row in padded)


def date(value: Any) -> str:
    days = " to ".join(filter(None, (value["start"], value.get("end"))))
    return f"{days} ({value['time_zone']})" if value.get("time_zone") else days


def _span(item: Any) -> RichText:
    marks = frozenset(name for name in (*_MARKS, "code") if item.get("annotations", {}).get(name))
    text, url = item["plain_text"], item.get("href")
    match item:
        case {"type": "equation"}:
            return RichText(text, marks | {"code"})
        case {"mention": {"type": "user"}}:
            text = text.removeprefix("@")
        case {"mention": {"type": "date"}}:
            text = date(item["mention"]["date"])
        case {"mention": {"type": "page" | "database"}}:
            url = address(item["mention"][item["mention"]["type"]]["id"])
        case {"mention": {"type": "link_mention"}}:
            mention = item["mention"]["link_mention"]
            text, url = mention.get("title") or text, mention["href"]
        case _:
            pass
    return RichText(text, marks, _absolute(url) if url else None)


def _absolute(url: str) -> str | None:
    return destination(HOME + url if url.startswith("/") else url)


def _joined(spans: Iterable[RichText]) -> list[RichText]:
    """Join spans that differ only in colour, and split them at line breaks, which no markup may cross."""
    pieces: list[RichText] = []
    for span in spans:
        for number, line in enumerate(_BREAK.split(span.text)):
            if number:
                pieces.append(RichText("\n"))
            if line:
                pieces.append(span._replace(text=line) if line.strip() else RichText(line, span.marks - {"code"}))
    return [
        RichText("".join(piece.text for piece in same), marks, url)
        for (marks, url), same in groupby(pieces, lambda piece: (piece.marks, piece.link))
    ]


def _linked(spans: Sequence[RichText]) -> str:
    parts: list[str] = []
    for url, same in groupby(spans, lambda span: span.link):
        text = _marked(list(same), tuple(_MARKS), in_link=url is not None)
        if url is None:
            parts.append(text)
            continue
        if parts and parts[-1].endswith("!"):
            parts[-1] = parts[-1][:-1] + "\\!"
        parts.append(_around(text, "[", f"]({url})"))
    return "".join(parts)


def _marked(spans: Sequence[RichText], marks: Sequence[str], *, in_link: bool) -> str:
    if not marks:
        return "".join(_leaf(span, in_link) for span in spans)
    parts: list[str] = []
    for on, same in groupby(spans, lambda span: marks[0] in span.marks):
        text = _marked(list(same), marks[1:], in_link=in_link)
        parts.append(_around(text, _MARKS[marks[0]], _MARKS[marks[0]]) if on else text)
    return "".join(parts)


def _leaf(span: RichText, in_link: bool) -> str:
    core = span.text.strip()
    if "code" in span.marks and not (in_link and "]:" in core):  # That would read as a link's definition.
        return span.text.replace(core, code_span(core), 1)
    if in_link:
        return "".join(f"\\{part}" if part in ("[", "]") else escape(part) for part in re.split(r"([\[\]])", span.text))
    return escape(span.text)


def _around(text: str, before: str, after: str) -> str:
    core = text.strip()
    if not core:
        return text
    return text.replace(core, before + core + after, 1)


def _shown(markdown: str) -> str:
    tokens = parser().parseInline(markdown)[0].children or ()
    return _squeezed(token.content for token in tokens if token.type in ("text", "code_inline"))


def _squeezed(parts: Iterable[str]) -> str:
    return "".join("".join(parts).split())
