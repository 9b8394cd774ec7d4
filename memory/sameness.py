"""When two Markdown texts are the same: they parse to the same structure, words and links.

Bullet style, emphasis, wrapping and padding do not count. Striking out, a tick, nesting and a step's number do.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any, cast

from ..config.text import normalize, text_hash
from ..config.yamlread import loader

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_LENGTH = 300_000
"""A longer text is not parsed, and is the same only as its exact copy."""
_MAX_NESTING = 100
_STYLES = ("em_open", "em_close", "strong_open", "strong_close", "hardbreak")
_QUOTED = r"\"(?:[^\"\\\n]|\\.)*+\""


def same_text(a: str, b: str, *, emphasis: bool = False) -> bool:
    """Return whether the texts differ only in formatting. With `emphasis`, what is bold or italic must agree too."""
    return a == b or (_letters(a) == _letters(b) and _blocks(a, emphasis) == _blocks(b, emphasis))


def may_end_with(text: str, ending: str) -> bool:
    """Return False if the end of `text` cannot be the same text as `ending`. Nothing is parsed."""
    is_exact = text.rstrip().endswith(ending.rstrip())
    return is_exact or (len(ending) <= MAX_LENGTH and _letters(text[-2 * MAX_LENGTH :]).endswith(_letters(ending)))


def changed_addresses(a: str, b: str) -> list[tuple[str, str]] | None:
    """Return the old and new address of each link that differs, or None if the texts differ in more than those."""
    if same_text(a, b):
        return []
    old, new = _without_addresses(a), _without_addresses(b)
    if old[0] != new[0] or len(old[1]) != len(new[1]):
        return None
    return [pair for pair in zip(old[1], new[1], strict=True) if pair[0] != pair[1]] or None


def fingerprint(text: str) -> str:
    """Return a hash that is equal for texts that are the same. It begins with a hash of the letters alone."""
    return text_hash(_letters(text))[:6] + text_hash(repr((_letters(text), _blocks(text, False))))[:14]


def has_fingerprint(text: str, expected: str) -> bool:
    """Return whether `text` has this fingerprint, without parsing a text whose letters differ."""
    return expected.startswith(text_hash(_letters(text))[:6]) and expected == fingerprint(text)


@lru_cache(maxsize=16)
def _letters(text: str) -> str:
    """Return the letters and digits, without list numbers. Most edits change these, and so need no parsing."""
    return "".join(re.findall(r"\d++\\?[.)]|(\d++|[^\W\d_]++)", text)).lower()


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    options = {"inline_definitions": True, "maxNesting": _MAX_NESTING}
    return MarkdownIt("commonmark", options).enable(["table", "strikethrough"])


@lru_cache(maxsize=16)
def _blocks(text: str, emphasis: bool) -> tuple[object, ...]:
    text = normalize(text)
    tokens = _tokens(text)
    return tuple(_read(tokens, text.split("\n"), emphasis)) if tokens else (text,)


@lru_cache(maxsize=16)
def _without_addresses(text: str) -> tuple[tuple[object, ...], list[str]]:
    """Return the structure with every link's address blanked, and the addresses. One that a reader sees stays."""
    text = normalize(text)
    tokens, addresses = _tokens(text), list[str]()
    for token in (each for block in tokens for each in (block, *(block.children or ()))):
        for values, key in ((token.attrs, "href"), (token.attrs, "src"), (token.meta, "url")):
            if key in values:
                addresses.append(str(values[key]))
                values[key] = ""
    return tuple(_read(tokens, text.split("\n"), False)) if tokens else (text,), addresses


def _tokens(text: str) -> list["Token"]:
    """Return none for a text that is too long, or so deeply nested that the parser drops some of it."""
    tokens = _parser().parse(text) if len(text) <= MAX_LENGTH else []
    return [] if any(token.level >= _MAX_NESTING - 1 for token in tokens) else tokens


def _read(tokens: Sequence["Token"], lines: Sequence[str], emphasis: bool) -> Iterator[object]:
    """Yield the structure. A list has only its items, since a change of bullet style starts a new list."""
    numbers: list[int | None] = []
    cells = 0
    row = ""
    for before, token in zip([tokens[0], *tokens], tokens, strict=False):
        match token.type:
            case "bullet_list_open" | "ordered_list_open":
                numbers.append(int(token.attrs.get("start", 1)) if token.tag == "ol" else None)
            case "bullet_list_close" | "ordered_list_close":
                numbers.pop()
            case "list_item_open":
                yield "item", numbers[-1]
                numbers[-1] = None if numbers[-1] is None else numbers[-1] + 1
            case "inline":
                words = re.sub(r"[ \t\n]+", " ", "".join(_inline(token.children or (), emphasis))).strip(" ")
                yield words.rstrip(".,;:! \xa0") if before.type == "heading_open" else re.sub(r"^\[X\]", "[x]", words)
            case "fence" | "code_block":
                yield "code", token.info.split(), _code(token.info.strip().lower(), token.content)
            case "html_block":
                yield "html", _code("", token.content)
            case "definition":
                yield "definition", token.meta["id"], token.meta["url"], token.meta["title"]
            case "tr_open":
                cells, row = 0, lines[token.map[0]] if token.map else ""
            case "th_open" | "td_open":
                cells += 1
                yield token.tag, token.attrs.get("style") if emphasis else None
            case "tr_close":  # The parser drops the cells that have no column.
                surplus = re.split(r"(?<!\\)\|", row.strip(" \t>").removeprefix("|"))[cells:]
                yield "row", "|".join(surplus).replace("|", " ").split()
            case _:
                yield token.type, token.tag


def _inline(tokens: Sequence["Token"], emphasis: bool) -> Iterator[str]:
    """Yield the text, with each piece of markup between two NULs, which parsed text never holds."""
    for token in tokens:
        if token.type in ("text", "text_special"):
            yield token.content
        elif token.type in _STYLES and emphasis:
            yield f"\0{token.type}\0"
        elif token.type in ("softbreak", "hardbreak"):
            yield " "
        elif token.type not in _STYLES and token.markup != "autolink":
            content = token.content.strip(" ").replace(" ", "\1") if token.type == "code_inline" else token.content
            yield f"\0{token.type} {token.attrs} {content}\0"


def _code(language: str, code: str) -> object:
    """Return what counts in a code block: every line as it is, but for the layout of JSON and YAML."""
    if language == "json":
        return re.findall(rf"{_QUOTED}|[\w.+-]+|\S", code)
    if language in ("yaml", "yml"):
        import yaml

        try:
            return _yaml_tokens(cast("Any", yaml).parse(code, Loader=loader())), re.findall(r"(?m)#.*\S", code)
        except (yaml.YAMLError, UnicodeError):
            pass
    return [line.rstrip() for line in code.strip("\n").split("\n")]


def _yaml_tokens(events: Iterable[object]) -> list[object]:
    keys = ("value", "anchor", "tag", "implicit")
    return [(type(e).__name__, *(getattr(e, key, None) for key in keys)) for e in events]
