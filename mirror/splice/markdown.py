"""Markdown sources, with the comments, template tags and front matter of site generators."""

import html
import re
from collections.abc import Iterator, Sequence

from ...config import fences
from ..convert.code import code_span, fenced
from ..diffs import opcodes
from .blocks import Block, InlineStyle
from .dialect import Dialect, Span, Unwritable, line_end, line_start

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?=[\w\"'#-]).*?\n\1[ \t]*$", re.DOTALL | re.MULTILINE)
_TOKEN = re.compile(
    rf"(?P<fence>^[ \t>]*{fences.OPENING})[^\n]*"
    r"""|(?P<block>^[ \t]*\|?[ \t]*:?-+:?[ \t]*(?:\|[ \t]*:?-*:?[ \t]*){1,200}$
        |^[ \t]*(?:>[ \t]?|(?:[-*+]|\d{1,9}[.)])[ \t]+(?:\[[ xX]\][ ])?|\#{1,6}[ \t]){1,20}|^(?:=+|-+)$|\|)
    |(?P<opener><!--|<%|\{%|\{\{|%%(?=[^\n]{0,2000}%%))
    |(?P<text>\\[!-/:-@\[-`{-~]|&\#?\w{1,32};)
    |(?P<ticks>`+)
    |(?P<keep></?[A-Za-z][\w-]*(?:\s[^<>]{0,2000})?/?>|\{[:\#][^{}\n]{0,200}\})
    |(?P<mark>\*+|~~|(?<!\w)_+|(?<!_)_+(?!\w)|!?\[(?=[^\[\]]{0,1000}\][(\[])
        |\]\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}\)|\]\[[^\[\]\n]{0,200}\])""",
    re.MULTILINE | re.VERBOSE,
)
_CLOSERS = {"<!--": "-->", "<%": "%>", "{%": "%}", "{{": "}}", "%%": "%%"}
_TITLE = re.compile(r"""(?m)^title *[:=] *["']?([^\n"'#]*[^\s"'#])""")
_TARGET = re.compile(r"\]\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}\)|\]\[[^\[\]\n]{0,200}\]")
_LINE = re.compile(r"(?m)^.*")


class Markdown(Dialect):
    verbatim = True
    renders = 12
    bullet = re.compile(r"[ \t>]*(?:[-*+]|\d{1,9}[.)])[ \t]+")

    def scan(self, source: str) -> Iterator[Span]:
        at = 0
        if header := _FRONT_MATTER.match(source):
            at = header.end()
            # The heading of a page without its own is its header's title.
            title = None if re.search(r"(?m)^# ", source[at:]) else _TITLE.search(source, 0, at)
            start, end = title.span(1) if title else (at, at)
            yield from (Span(0, start, "keep"), Span(start, end, "raw"), Span(end, at, "keep", " "))
        unclosed: set[str] = set()
        while match := _TOKEN.search(source, at):
            start, at = match.span()
            found = match[0]
            if fence := match["fence"] and fences.opening(found):
                close = next((line for line in _LINE.finditer(source, at) if fence.is_closed_by(line[0])), None)
                end, after = close.span() if close else (len(source), len(source))
                yield from (Span(start, at, "block"), Span(at, end, "raw"), Span(end, after, "block"))
                at = after
            elif match["opener"]:
                end = -1 if found in unclosed else source.find(_CLOSERS[found], at)
                if end < 0:
                    unclosed.add(found)
                else:
                    at = end + len(_CLOSERS[found])
                    yield Span(start, at, "keep")
            elif match["ticks"]:
                close = re.compile(rf"(?<!`){found}(?!`)|\n\n").search(source, at, at + 2000)
                if close and close[0] == found:
                    yield from (Span(start, at, "mark"), Span(at, close.start(), "raw"), Span(*close.span(), "mark"))
                    at = close.end()
            elif match["text"]:
                yield Span(start, at, "text", found[1] if found[0] == "\\" else html.unescape(found))
            elif match["keep"] or "<!--" in found:
                yield Span(start, at, "keep", " " if re.match(r"</?(?:br|p|li|t[dh]|div)\b", found) else None)
            else:
                yield Span(start, at, "block" if match["block"] else "mark")

    def literal(self, text: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|~&#{}%]|^[-+=]|(?<=\d)[.)](?= )", r"\\\g<0>", text)

    def wrap(self, mark: InlineStyle, inner: str) -> str | None:
        if mark.kind in ("link", "image"):
            target = f"<{mark.target}>" if re.search(r"[\s()]", mark.target) else mark.target
            title = ' "{}"'.format(mark.title.replace('"', '\\"')) if mark.title else ""
            return f"{'!' * (mark.kind == 'image')}[{inner}]({target}{title})"
        if mark.kind == "code":
            return code_span(inner)
        sign = {"strong": "**", "em": "*", "s": "~~", "html": ""}[mark.kind]
        return f"{sign}{inner}{sign}"

    def respelled(self, text: str, was: str, links: Sequence[InlineStyle]) -> str:
        targets = _TARGET.findall(was)
        if len(targets) != len(links):
            if any(opener in target for target in targets for opener in _CLOSERS):
                raise Unwritable
            return text
        spelled = {
            (self.wrap(link, "") or "").lstrip("!["): target for link, target in zip(links, targets, strict=True)
        }
        return _TARGET.sub(lambda target: spelled.get(target[0], target[0]), text)

    def block(self, block: Block, cells: Sequence[str]) -> str | None:
        text = cells[0]
        if block.kind == "heading":
            text = f"{'#' * block.level} {text}"
        elif block.kind == "code":
            text = fenced(text, block.info)
        elif block.kind == "row":
            text = f"| {' | '.join(cells)} |" + (f"\n|{' --- |' * len(cells)}" if block.level else "")
        elif block.kind == "rule":
            text = "---"
        elif block.task is not None:
            text = f"[{'x' if block.task else ' '}] {text}"
        indents = [{"*": "  ", "#": "   ", ">": "> "}[outer] for outer in block.path]
        first = [*indents[:-1], "- " if block.path[-1] == "*" else "1. "] if block.kind == "item" else indents
        return "".join(first) + text.replace("\n", "\n" + "".join(indents))

    def extent(self, source: str, start: int, end: int, block: Block) -> tuple[int, int]:
        start, end = super().extent(source, start, end, block)
        if block.kind == "code" and start and fences.opening(source[line_start(source, start - 1) : start]):
            return line_start(source, start - 1), line_end(source, end + 1)
        if block.kind == "row" and block.level:
            return start, line_end(source, end + 1)
        return start, end


def copy_lines(source: str, old: str, new: str) -> tuple[str, str]:
    """Make the edits whose lines stand in `source` just as in `old`, in the user's own spelling.

    Returns the source and the Markdown that it should now convert to.
    """
    ours, before, after = source.split("\n"), old.split("\n"), new.split("\n")
    twin: dict[int, int] = {}
    for tag, i, i2, j, j2 in opcodes(before, ours):
        if tag == "equal":
            twin.update(zip(range(i, i2), range(j, j2), strict=True))
    for tag, i, i2, j, j2 in reversed(opcodes(before, after)):
        if i < i2:
            at = twin.get(i)
        else:
            sides = [(n, twin[n] + i - n) for n in (i - 1, i) if n in twin]
            at = min(sides, key=lambda side: not before[side[0]].strip())[1] if sides else None
        if tag != "equal" and at is not None and all(twin.get(n) == at + n - i for n in range(i, i2)):
            ours[at : at + i2 - i] = before[i:i2] = after[j:j2]
    return "\n".join(ours), "\n".join(before)


MARKDOWN = Markdown()
