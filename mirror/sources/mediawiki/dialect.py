"""How wikitext writes text, inline markup and new blocks."""

import html
import re
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from ...splice.blocks import Block, InlineStyle
from ...splice.dialect import Dialect, Neighbours, Patch, Span, Ways, line_end, line_start

_TOKEN = re.compile(
    r"""
      (?P<comment><!--.*?(?:-->|\Z)|__[A-Z]++__|\{\{\{[^{}]*+\}\}\}|<nowiki\s*/>)
    | (?P<raw><(?P<tag>nowiki|pre|syntaxhighlight|source)\b[^<>]*+>(?P<inside>.*?)</(?P=tag)\s*>)
    | (?P<hidden><(?P<unseen>includeonly|templatedata)>.*?</(?P=unseen)>
        | \[\[(?:Category|[a-z]{2}):[^\[\]\n]*+\]\])
    | (?P<file>\[\[(?i:File|Image):(?:[^\[\]|\n]*+\|)*+)
    | (?P<labelled>\[\[[^\[\]|\n{}]++\||\[(?:https?:|ftp:|mailto:|(?=//))[^\s\]]++\ ++)
    | (?P<link>\[\[:?(?P<title>[^\[\]|\n{}]++)\]\])
    | (?P<numbered>\[https?://[^\s\]]++\])
    | (?P<template>\{\{[^{}|]*+)
    | (?P<end>\}\}|\]\]?)
    | (?P<table>^\ *+(?:\{\|[^\n]*+|\|\}(?!\})|\|-[^\n]*+))
    | (?P<bar>(?:^\ *+(?:\|\+?|!)|\|\||!!)(?:\ *+(?:[\w-]++\ *+=\ *+(?:"[^"\n]*+"|[^\s|]++)\ *+)++\|(?!\|))?|\|)
    | (?P<block>^(?:[*\#:;]++|={1,6}|-{4,})|={1,6}(?=[ \t]*+$)|<br\s*/?>)
    | (?P<mark>'{2,5}|</?(?:b|i|s|del|em|strong|code|tt|kbd)>)
    | (?P<parting></?(?:div|p|ref|references|blockquote|li|ul|ol|table|tr|td|th|center)\b[^<>]*+>)
    | (?P<element></?(?:span|u|sup|sub|small|big|font|abbr|ins|var|samp|cite|noinclude|onlyinclude|section)\b[^<>]*+>)
    | (?P<entity>&\#?\w{1,32};)
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_ENTITY = re.compile(r"&#?\w{1,32};")
_ARGUMENT = re.compile(r"\|(?:[^=|{}\[\]<\n]*+=)?")


class Wikitext(Dialect):
    bullet = re.compile(r"[*#:]+ *")

    def __init__(self, articles: str) -> None:
        self._before_title, _, self._after_title = articles.partition("$1")

    def scan(self, source: str) -> Iterator[Span]:
        """A template's name and keys are kept. Its arguments are text, since most templates show them."""
        opened: list[str] = []
        tables = at = 0
        while token := _TOKEN.search(source, at):
            kind, (start, at), text = token.lastgroup, token.span(), token[0].lstrip()
            if kind in ("bar", "table") and opened[-1:] == ["template"]:
                argument = _ARGUMENT.match(source, at - len(text))
                if argument:
                    at = argument.end()
                    yield Span(start, at, "keep", " ")
            elif kind == "table":
                tables = max(0, tables + text.startswith("{|") - text.startswith("|}"))
                yield Span(start, at, "block")
            elif kind == "bar":
                if tables:
                    yield Span(start, at, "block")
            elif kind == "raw":
                yield from _raw(token)
            elif kind in ("template", "file", "labelled"):
                opened.append(kind)
                yield Span(start, at, "mark" if kind == "labelled" else "keep")
            elif kind == "end":
                if opened and (opened[-1] == "template") == (text == "}}"):
                    yield Span(start, at, "mark" if opened.pop() == "labelled" else "keep")
            elif kind in ("link", "entity"):
                yield Span(start, at, "mark" if kind == "link" else "text", token["title"] or html.unescape(text))
            elif kind in ("block", "mark"):
                yield Span(start, at, "block" if kind == "block" else "mark")
            else:
                yield Span(start, at, "keep", " " if kind == "parting" else None)

    def literal(self, text: str) -> str:
        return f"<nowiki>{html.escape(text, quote=False)}</nowiki>" if re.search(r"[^\w\s.,]|__", text) else text

    def wrap(self, mark: InlineStyle, inner: str) -> str | None:
        if mark.kind == "link":
            return self._link(mark.target, inner)
        if mark.kind == "code":
            plain = not re.search(r"[<&\[{~|]|''|__|://|[ ][?:;!%]", inner)
            return f"<code>{inner if plain else self.literal(inner)}</code>"
        return {"strong": f"'''{inner}'''", "em": f"''{inner}''", "s": f"<s>{inner}</s>"}.get(mark.kind)

    def _link(self, target: str, label: str) -> str | None:
        if target.startswith(self._before_title) and not self._after_title and "?" not in target:
            title = unquote(target.removeprefix(self._before_title)).replace("_", " ")
            if not re.search(r"[\[\]{}|<>\n]", title):
                colon = ":" if re.match(r"(?i)(category|file|image|[a-z]{2,3}):", title) else ""
                return f"[[{colon}{title}]]" if label == title else f"[[{colon}{title}|{label}]]"
        if not re.fullmatch(r"(https?://|ftp://|mailto:)[^\s\[\]{}<>|]+", target):
            return None
        return target if label == target else f"[{target} {label}]"

    def block(self, block: Block, cells: Sequence[str]) -> str | None:
        if block.kind == "row":
            bar = "!" if block.level else "|"
            return f"|-\n{bar} " + f" {bar * 2} ".join(cells)
        if block.kind == "code":
            if block.info and re.fullmatch(r"[\w+#-]+", block.info):
                return f'<syntaxhighlight lang="{block.info}">\n{cells[0].rstrip()}\n</syntaxhighlight>'
            return f"<pre>\n{html.escape(cells[0].rstrip(), quote=False)}\n</pre>"
        if block.kind == "heading":
            return f"{'=' * block.level} {cells[0]} {'=' * block.level}"
        if block.kind == "item":
            return f"{block.path} {'' if block.task is None else '[x] ' if block.task else '[ ] '}{cells[0]}"
        if block.kind == "paragraph":
            return f"<blockquote>{cells[0]}</blockquote>" if block.path == ">" else cells[0]
        return "----" if block.kind == "rule" else None

    def write(self, blocks: Sequence[Block], *, literal: bool = False, beside: tuple[Block, str] | None = None) -> str:
        """Write blocks, wrapping rows that begin with a header in `{|` and `|}`."""
        start = next((n for n, block in enumerate(blocks) if block.kind == "row" and block.level), None)
        if start is None:
            return super().write(blocks, literal=literal, beside=beside)
        rest = range(start + 1, len(blocks))
        end = next((n for n in rest if blocks[n].kind != "row" or blocks[n].level), len(blocks))
        parts = [
            super().write(blocks[:start], literal=literal, beside=beside),
            '{| class="wikitable"\n' + super().write(blocks[start:end], literal=literal) + "\n|}",
            self.write(blocks[end:], literal=literal),
        ]
        return self.gap.join(filter(None, parts))

    def insert(self, source: str, blocks: Sequence[Block], between: Neighbours, *, literal: bool) -> Ways:
        after = between.after
        if after and after.block.kind == "row" and all(block.kind == "row" and not block.level for block in blocks):
            yield [Patch(after.end, after.end, "\n" + self.write(blocks, literal=literal))]
        yield from super().insert(source, blocks, between, literal=literal)

    def extent(self, source: str, start: int, end: int, block: Block) -> tuple[int, int]:
        start, end = line_start(source, start), line_end(source, end)
        if block.kind == "row":
            above = [*re.finditer(r"(?m)^(?:\|-|\{\|)", source[:start])][-1:]
            below = re.compile(r"\n\|[-}]").search(source, end)
            if above and below:
                return above[0].start() if above[0][0] == "|-" else start, below.start()
        if block.kind == "code":
            opener = re.search(r"<(?:pre|syntaxhighlight|source)\b[^<>]*>\s*\Z", source[:start])
            closer = re.compile(r"\s*</(?:pre|syntaxhighlight|source)>").match(source, end)
            return opener.start() if opener else start, closer.end() if closer else end
        return start, end


def _raw(token: re.Match[str]) -> Iterator[Span]:
    role = "mark" if token["tag"] == "nowiki" else "block"
    at, end = token.span("inside")
    yield Span(token.start(), at, role)
    if token["tag"] in ("nowiki", "pre"):
        for entity in _ENTITY.finditer(token.string, at, end):
            yield Span(at, entity.start(), "raw")
            yield Span(*entity.span(), "text", html.unescape(entity[0]))
            at = entity.end()
    yield Span(at, end, "raw")
    yield Span(end, token.end(), role)
