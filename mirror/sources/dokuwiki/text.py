"""Styled text as Markdown that reads back as the same text."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from ...convert.code import code_span

_OUTSIDE_IN = ("strong", "em", "s", "u", "sub", "sup", "kbd")
_SIGNS = {"strong": "**", "em": "*", "s": "~~"}
_TAGS = {"strong": "b", "em": "i", "s": "del"}
_SPECIAL = re.compile(
    r"\\(?![^\W_]| )|`|(?<! )\*|\*(?! )|(?<![^\W_])_|_(?![^\W_])|~(?=~)|(?<=~)~|^~|~$|<(?=[A-Za-z/!?]|\S{1,64}@|$)"
    r"|&(?=#?\w{1,32};)|\](?=[(:])|\[(?=\^)"
)
_MAYBE_SPECIAL = re.compile(r"[\\`*_~<&\[\]]")
_LINE_START = re.compile(
    r"^(?:\d{1,9}(?=[.)](?: |$))|(?=#{1,6}(?: |$)|[-+*](?: |$)|[>|]|[-=:][-=:| ]*$))", re.MULTILINE
)


class StyledRun(NamedTuple):
    text: str
    styles: frozenset[str] = frozenset()
    ready: bool = False
    """Whether `text` is Markdown already."""


def escape(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text) if _MAYBE_SPECIAL.search(text) else text


def link(label: str, url: str, *, image: bool = False, code: bool = False) -> str:
    if label == url and not code:
        return url if escape(url) == url else f"<{url}>"
    text = code_span(label) if code else re.sub(r"\\.|([\[\]])", lambda m: "\\" * bool(m[1]) + m[0], escape(label))
    return f"{'!' * image}[{text}]({url})"


def paragraph(pieces: Sequence[StyledRun]) -> str:
    lines = (line.strip(" \t") for line in inline(pieces).split("\n"))
    return "\n".join(_no_block(line) for line in lines if line and line != "<br>")


def _no_block(line: str) -> str:
    start = _LINE_START.match(line)
    return f"{start[0]}\\{line[start.end() :]}" if start else line


def inline(pieces: Sequence[StyledRun]) -> str:
    """Write styled text as Markdown, without the spaces and line breaks at its ends."""
    shown = [
        n for n, piece in enumerate(pieces) if piece.text.strip() and piece != StyledRun("<br>", piece.styles, True)
    ]
    return _styled(pieces[shown[0] : shown[-1] + 1], _OUTSIDE_IN).strip() if shown else ""


def _styled(pieces: Sequence[StyledRun], styles: Sequence[str]) -> str:
    present = frozenset[str]().union(*(piece.styles for piece in pieces))
    styles = [style for style in styles if style in present]
    if not styles:
        return _unstyled(pieces)
    style = styles[0]
    groups = [
        (on, _styled(list(same), styles[1:])) for on, same in groupby(pieces, lambda piece: style in piece.styles)
    ]
    parts: list[str] = []
    for number, (on, text) in enumerate(groups):
        if on and (core := text.strip()):
            lead, trail = text[: len(text) - len(text.lstrip())], text[len(text.rstrip()) :]
            before = lead or (parts[-1][-1:] if parts else "")
            after = trail or (groups[number + 1][1][:1] if number + 1 < len(groups) else "")
            if style in _SIGNS and _flanks(core[0], before) and _flanks(core[-1], after):
                text = f"{lead}{_SIGNS[style]}{core}{_SIGNS[style]}{trail}"
            else:
                text = "{0}<{1}>{2}</{1}>{3}".format(lead, _TAGS.get(style, style), core, trail)
        parts.append(text)
    return "".join(parts)


def _flanks(inside: str, outside: str) -> bool:
    """Whether Markdown reads a `*` or `~` between these two characters as emphasis."""
    return outside not in ("*", "~") and (inside.isalnum() or not outside.isalnum())


def _unstyled(pieces: Sequence[StyledRun]) -> str:
    parts: list[str] = []
    for (ready, code), same in groupby(pieces, lambda piece: (piece.ready, "code" in piece.styles)):
        text = "".join(piece.text for piece in same)
        if not text:
            continue
        if ready:
            if text.startswith("[") and parts and parts[-1].endswith("!"):
                parts[-1] = parts[-1][:-1] + "\\!"
            parts.append(text)
        elif code and text.strip():
            parts.append(code_span(text.replace("\n", " ")))
        else:
            after_bracket = text[0] in "(:" and parts and parts[-1].endswith("]")
            parts.append("\\" * bool(after_bracket) + escape(re.sub("  +", " ", text.replace("\t", " "))))
    return "".join(parts)
