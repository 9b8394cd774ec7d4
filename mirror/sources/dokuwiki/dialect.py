"""How an edit of a page's Markdown is written in DokuWiki's markup."""

import re
from collections.abc import Callable, Iterator, Sequence
from urllib.parse import unquote

from ...splice.blocks import OBJECT, Block, InlineStyle
from ...splice.dialect import Dialect, Neighbours, Patch, PlacedBlock, Span, Ways, line_end, line_start
from .convert import dokuwiki_to_markdown, link_of
from .links import Links
from .syntax import STYLES, Line, Token, lines

_WRAPS = {"strong": "**{}**", "em": "//{}//", "s": "<del>{}</del>"}
_TAGS = {"u": "__", "b": "**", "i": "//"}
_URL = r"\b(?:https?|ftp)://[\w/#~:.?+=&%@!;,-]+"
_OPENER = re.compile(rf"{_URL}|(\*\*|//|__|''|%%|\[\[|\{{\{{|\(\(|~~[A-Z]|</?[A-Za-z]+[ >])")
"""What may be markup to the wiki, or to a plugin, even where the converter sees text."""
_TYPESET = re.compile(r"^--\w")
_TYPESET_IN_CODE = re.compile(r"""["']|--|[-=]>|<[-=]|<<|>>|\.\.\.|\dx\d|\((?:c|tm|r)\)|[:;8]-""")
_RISKY = re.compile(r"[|^]|\\\\|==|:::|\)\)|^[*/_'%\[{(>-]$|^[*/_'%>]|[*/_'%]$")


class DokuWikiDialect(Dialect):
    renders = 12
    line_break = "\\\\ "
    bullet = re.compile(r"(?: {2,}|\t+)[*-] ?")

    def __init__(self, links: Links) -> None:
        self.links = links
        self._targets: dict[str, str] = {}
        """How the page itself spells the targets of its links."""
        self._code: list[Token] = []

    def scan(self, source: str) -> Iterator[Span]:
        for line in lines(source):
            if line.kind == "heading":
                end = line.start + len(source[line.start : line.end].rstrip(" \t").rstrip("="))
                yield from _enclosed(line.start, (line.body, end), line.end, block=True)
            elif line.kind == "pre":
                yield Span(line.start, line.end, "raw")
            else:
                yield Span(line.start, line.body, "block")
            for token in line.tokens:
                yield from self._spans(source, line, token)

    def _spans(self, source: str, line: Line, token: Token) -> Iterator[Span]:
        start, end = token.start, token.end
        if token.kind in ("code", "nowiki"):
            self._code += [token] if token.kind == "code" and line.kind == "paragraph" else []
            yield from _enclosed(start, token.inner, end, block=token.kind == "code")
        elif token.kind in ("link", "media") and (link := link_of(token, source, self.links)):
            target = source[token.inner[0] : token.inner[1]].partition("|")[0]
            if link.url and token.kind == "link":
                self._targets[link.url] = target
            # Size, alignment, a plugin's options and a picture as the label are not in the Markdown.
            more = "{{" in source[start + 1 : end] or (token.kind == "media" and re.search(r"[?>]|^ | $", target))
            if link.written:
                label = token.inner[0] + len(target) + 1
                yield Span(start, label, "keep" if more else "mark")
                yield from (Span(label, token.inner[1], "raw"), Span(token.inner[1], end, "mark"))
            else:
                yield Span(start, end, "keep" if more else "mark", link.label or OBJECT)
        elif token.kind == "email":
            yield from _enclosed(start, (start + 1, end - 1), end, block=False)
        elif token.kind == "break":
            yield Span(start, end, "text", "\n")
        elif token.kind == "bar" or token.name == "footnote":
            yield Span(start, end, "block")
        elif token.kind in ("on", "off") or token.name == "todo":
            yield Span(start, end, "mark" if token.kind in ("on", "off") else "block")
        elif token.kind != "url":
            yield Span(start, end, "keep", " " if token.name in ("note", "box", "hidden") else None)

    def renderer(self, original: str) -> Callable[[str], str]:
        """The API has no preview, so the converter checks candidates. It forgives a stray `//` or `**`, which would
        restyle the rest of the real page, so a candidate that adds one proves nothing."""
        allowed = _strays(original)
        return lambda source: dokuwiki_to_markdown(source, self.links) if _strays(source) <= allowed else ""

    def text(self, text: str) -> str:
        return re.sub(
            r"\S+", lambda word: _nowiki(word[0]) if _opens(word[0]) or _TYPESET.match(word[0]) else word[0], text
        )

    def literal(self, text: str) -> str:
        return re.sub(r"\S+", lambda word: _nowiki(word[0]) if _RISKY.search(word[0]) else self.text(word[0]), text)

    def wrap(self, mark: InlineStyle, inner: str) -> str | None:
        if mark.kind == "code":
            return f"''{_nowiki(inner) if _opens(inner) or _TYPESET_IN_CODE.search(inner) else inner}''"
        if mark.kind == "html":
            name = inner.strip("</>")
            return inner if name in STYLES else _TAGS.get(name)
        if mark.kind in _WRAPS:
            return _WRAPS[mark.kind].format(inner)
        if styled := re.fullmatch(r"(\*\*|//|'')(.+)\1", inner):  # A label is plain text, so its style goes outside.
            return f"{styled[1]}{self.wrap(mark, styled[2])}{styled[1]}"
        media = mark.target.removeprefix(f"{self.links.base}lib/exe/fetch.php?media=")
        if mark.kind == "image" or media != mark.target:
            target = mark.target if media == mark.target else f":{unquote(media)}"
            return "{{" + target + (f"|{inner}" if inner else "") + "}}"
        page = mark.target.removeprefix(self.links.url(""))
        target = mark.target.removeprefix("mailto:") if page == mark.target else f":{unquote(page)}"
        return f"[[{self._targets.get(mark.target, target)}|{inner.replace('%%', '')}]]"

    def block(self, block: Block, cells: Sequence[str]) -> str | None:
        text, lists = cells[0], block.path.strip(">")
        match block.kind:
            case "heading" if block.level < 6:
                signs = "=" * (7 - block.level)
                return f"{signs} {block.text} {signs}"
            case "item" if lists:
                box = "" if block.task is None else "[x] " if block.task else "[ ] "
                return f"{'  ' * len(lists)}{'*' if lists[-1] == '*' else '-'} {box}{text}"
            case "paragraph":
                return f"{block.path} {text}" if block.path and not lists else text
            case "row":
                bar = "^" if block.level else "|"
                return f"{bar} {f' {bar} '.join(cells)} {bar}"
            case "code":
                tag = "file" if "</code>" in text else "code"
                return f"<{f'{tag} {block.info}'.strip()}>\n{text}\n</{tag}>"
            case "rule":
                return "----"
            case _:
                return None

    def between(self, above: Block, below: Block) -> str:
        if below.kind != "item" and below.path.strip(">"):
            return " "  # An item is one line, so its code block starts on that line.
        quoted = above.kind == below.kind == "paragraph" and above.path and below.path
        return "\n" if quoted and above.group == below.group else super().between(above, below)

    def extent(self, source: str, start: int, end: int, block: Block) -> tuple[int, int]:
        for code in self._code if block.kind == "code" else ():
            if code.start <= start < code.end:
                return code.start, code.end
        return line_start(source, start), line_end(source, end)

    def insert(self, source: str, blocks: Sequence[Block], between: Neighbours, *, literal: bool) -> Ways:
        yield from super().insert(source, blocks, between, literal=literal)
        if all(block.path.startswith(">") for block in blocks):  # What shows as a quote may be a note.
            inside = [block._replace(path=block.path[1:]) for block in blocks]
            yield from super().insert(source, inside, between, literal=literal)

    def replace(self, source: str, old: Sequence[PlacedBlock], new: Sequence[Block], *, literal: bool) -> Ways:
        body_rows = (placed for placed in old if placed.block.kind == "row" and not placed.block.level)
        if not any("^" in source[row.start : row.end] for row in body_rows):  # Markdown does not show row headers.
            yield from super().replace(source, old, new, literal=literal)

    def tick(self, source: str, item: PlacedBlock, done: bool) -> Patch | None:
        tag = re.compile(r"<todo\b[^>]*>").search(source, item.start, item.end)
        if not tag:
            return super().tick(source, item, done)
        return Patch(*tag.span(), f"{tag[0][:-1]} #>" if done else re.sub(r" #[^\s>]*", "", tag[0]))


def _opens(text: str) -> int:
    return sum(bool(match[1]) for match in _OPENER.finditer(f"{text} "))


def _strays(source: str) -> int:
    count = 0
    for line in lines(source):
        if line.kind not in ("heading", "pre"):
            edges = [line.body, *(edge for token in line.tokens for edge in (token.start, token.end)), line.end]
            count += sum(_opens(source[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True))
    return count


def _nowiki(text: str) -> str:
    return f"<nowiki>{text}</nowiki>" if "%" in text else f"%%{text}%%"


def _enclosed(start: int, inner: tuple[int, int], end: int, *, block: bool) -> Iterator[Span]:
    role = "block" if block else "mark"
    yield from (Span(start, inner[0], role), Span(*inner, "raw"), Span(inner[1], end, role))
