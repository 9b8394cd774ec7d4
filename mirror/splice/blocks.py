"""Markdown as a flat list of blocks, without differences of notation such as `*` or `-` bullets."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.token import Token

OBJECT = "\ufffc"
"""The text of an image that has none."""

_OUTSIDE_IN = ("link", "strong", "em", "s", "image", "code", "html")
_TASK = re.compile(r"\[([ xX])\](?: |$)")
_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_SPACES = re.compile(r"[ \t]+")


class InlineStyle(NamedTuple):
    kind: str
    """`link`, `strong`, `em`, `s`, `image`, `code` or `html`, which is also the order in which they nest."""
    target: str = ""
    title: str = ""


class Run(NamedTuple):
    """Text under one set of marks. Outside code blocks, a newline is a hard line break."""

    text: str
    marks: tuple[InlineStyle, ...] = ()


Inline: TypeAlias = tuple[Run, ...]
Kind: TypeAlias = Literal["paragraph", "item", "heading", "row", "code", "rule", "html", "definition"]


class Block(NamedTuple):
    kind: Kind
    """An `item` is the first paragraph of a list item."""
    cells: tuple[Inline, ...]
    """One for each cell of a row; exactly one for every other kind."""
    path: str = ""
    """What it stands in, outermost first: `*` a bullet list, `#` a numbered list, `>` a quote."""
    level: int = 0
    """A heading's level, or 1 for a table's header row."""
    info: str = ""
    """A code block's language, or the alignments of a header row."""
    task: bool | None = None
    """Whether an item's checkbox is ticked, if it has one."""
    line: int = 0
    group: int = 0
    """Shared by the blocks of one outermost list, table or quote."""
    start: int | None = None
    """The first number, on the first item of a numbered list."""

    @property
    def shape(self) -> tuple[object, ...]:
        return self.kind, self.path, self.level, self.info, len(self.cells)

    @property
    def key(self) -> str:
        """Equal for blocks that read the same."""
        return repr((self.shape, self.task, self.cells))

    @property
    def text(self) -> str:
        return " ".join(plain(cell) for cell in self.cells)


def plain(runs: Sequence[Run]) -> str:
    return "".join(run.text for run in runs)


def links_in(runs: Sequence[Run]) -> list[InlineStyle]:
    """Links and images, in the order in which they end."""
    ends = zip(runs, [*runs[1:], Run("")], strict=False)
    ended = (mark for run, following in ends for mark in reversed(run.marks) if mark not in following.marks)
    return [mark for mark in ended if mark.kind in ("link", "image")]


def _definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Parse a link definition, unless it is a footnote, which looks like one if it has one word."""
    at = state.bMarks[start] + state.tShift[start]
    return not state.src.startswith("[^", at) and reference(state, start, end, silent)


class _Parser(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


@cache
def _parser() -> MarkdownIt:
    parser = _Parser("commonmark", {"inline_definitions": True, "maxNesting": 100}).enable(["table", "strikethrough"])
    parser.block.ruler.at("reference", _definition)
    return parser


def parse(markdown: str) -> list[Block]:
    blocks: list[Block] = []
    path, group, line, level = "", 0, 0, 0
    fresh = False
    start: int | None = None
    row: list[Inline] | None = None
    aligns: list[str] = []

    def add(kind: Kind, *cells: Inline, level: int = 0, info: str = "", task: bool | None = None) -> None:
        nonlocal fresh, start
        if fresh and kind != "item":
            add("item", ())
        blocks.append(Block(kind, cells, path, level, info, task, line, group, start))
        fresh, start = False, None

    for token in _parser().parse(markdown):
        if token.level == 0 and token.nesting >= 0:
            group += 1
        if token.map:
            line = token.map[0]
        match token.type:
            case "bullet_list_open" | "ordered_list_open" | "blockquote_open":
                if fresh:
                    add("item", ())
                path += {"ul": "*", "ol": "#", "blockquote": ">"}[token.tag]
                start = int(token.attrs.get("start", 1)) if token.tag == "ol" else None
            case "bullet_list_close" | "ordered_list_close" | "blockquote_close":
                path = path[:-1]
            case "list_item_open":
                fresh = True
            case "list_item_close" if fresh:
                add("item", ())
            case "heading_open":
                level = int(token.tag[1])
            case "heading_close":
                level = 0
            case "tr_open":
                row, aligns = [], []
            case "th_open":
                aligns.append(str(token.attrs.get("style", "")).removeprefix("text-align:"))
            case "tr_close":
                add("row", *row or (), level=int(bool(aligns)), info=",".join(aligns) if any(aligns) else "")
                row = None
            case "inline":
                runs = _runs(token.children or [])
                if row is not None:
                    row.append(runs)
                elif level:
                    add("heading", runs, level=level)
                elif fresh and (box := _checkbox(token.content, runs)):
                    add("item", joined([Run(runs[0].text[box.end() :]), *runs[1:]]), task=box[1] != " ")
                else:
                    add("item" if fresh else "paragraph", runs)
            case "fence" | "code_block":
                add("code", (Run(token.content.removesuffix("\n")),), info=token.info.strip())
            case "html_block":
                add("html", (Run(token.content.rstrip()),))
            case "hr":
                add("rule", ())
            case "definition":
                add("definition", (Run("[{label}]: {url} {title}".format_map(token.meta).rstrip()),))
            case _:
                pass
    return blocks


def _checkbox(spelling: str, runs: Inline) -> re.Match[str] | None:
    """Match a list item's checkbox. Escaped brackets and an `[x]` link are not one."""
    return _TASK.match(runs[0].text) if runs and not runs[0].marks and re.match(r"\[[ xX]\]", spelling) else None


def joined(runs: Sequence[Run]) -> Inline:
    """Join adjacent runs that have the same marks, and drop empty ones."""
    grouped = groupby((run for run in runs if run.text), key=lambda run: run.marks)
    return tuple(Run(plain(list(same)), marks) for marks, same in grouped)


def _runs(tokens: Sequence[Token]) -> Inline:
    runs = joined([_unlinked(run) for run in _flat(tokens)])
    return tuple(run if InlineStyle("code") in run.marks else run._replace(text=_spaced(run.text)) for run in runs)


def _spaced(text: str) -> str:
    return _SPACES.sub(" ", text).replace(" \n", "\n").replace("\n ", "\n")


def _unlinked(run: Run) -> Run:
    """Drop the link mark from an address that links to itself, so that `<URL>` equals a bare URL."""
    if (
        run.marks
        and run.marks[0] in (InlineStyle("link", run.text), InlineStyle("link", f"mailto:{run.text}"))
        and ("://" in run.text or "@" in run.text)
    ):
        return Run(run.text, run.marks[1:])
    return run


def _flat(tokens: Sequence[Token]) -> Iterator[Run]:
    marks: list[InlineStyle] = []

    def run(text: str, *more: InlineStyle) -> Run:
        return Run(text, tuple(sorted({*marks, *more}, key=lambda mark: _OUTSIDE_IN.index(mark.kind))))

    for token in tokens:
        title = str(token.attrs.get("title", ""))
        if token.nesting > 0:
            marks.append(InlineStyle(token.type.removesuffix("_open"), str(token.attrs.get("href", "")), title))
        elif token.nesting < 0:
            marks.pop()
        elif token.type == "image":
            yield run(
                plain(_runs(token.children or [])) or OBJECT, InlineStyle("image", str(token.attrs["src"]), title)
            )
        elif token.type == "code_inline":
            yield run(token.content, InlineStyle("code"))
        elif token.type == "hardbreak" or (token.type == "html_inline" and _BREAK.fullmatch(token.content)):
            yield run("\n")
        elif token.type == "html_inline":
            yield run(token.content, InlineStyle("html"))
        else:
            yield run(" " if token.type == "softbreak" else token.content)


def readings(blocks: Sequence[Block]) -> list[str]:
    """Return each block's key, marked if it opens a quote, so that one quote differs from two."""
    opens = [not n or block.group != blocks[n - 1].group for n, block in enumerate(blocks)]
    return [block.key + ">" * (new and block.path.startswith(">")) for block, new in zip(blocks, opens, strict=True)]


def same_document(a: str, b: str) -> bool:
    """Whether two texts differ in nothing but Markdown's spelling: bullets, padding, escapes, wrapping."""
    if a == b:
        return True
    ours, theirs = parse(a), parse(b)
    return readings(ours) == readings(theirs) and [block.start for block in ours] == [block.start for block in theirs]
