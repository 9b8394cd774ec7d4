"""How storage format writes text, inline markup and blocks, for `splice`."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from html import escape, unescape
from itertools import groupby

from ...convert.links import destination
from ...convert.tree import BLOCKS, HEADINGS, attributes_of, is_hidden, names
from ...splice.blocks import Block, InlineStyle, plain
from ...splice.dialect import Dialect, Neighbours, Patch, PlacedBlock, Span, Unwritable, Ways
from .convert import MACROS, QUOTED, TITLED, Place
from .links import link_target
from .storage_format import ENTITY, parse, tokens

_MARKS = names("a b code del em i s strong")
_STRUCTURE = BLOCKS | names("br col colgroup ac:task-list ac:task ac:task-body")
_BOOKKEEPING = names("ac:task-id ac:task-uuid ac:task-status")
_OPAQUE = names("ac:parameter ac:adf-attribute ac:adf-fallback ac:placeholder script style")
_LISTS = {"ul": "*", "ac:task-list": "*", "ol": "#"}
_HOLD_BLOCKS = names("ac:layout-cell ac:rich-text-body ac:adf-content ac:task-body blockquote div li") | {""}
_TAGS = {
    "item": ("li", "ac:task"),
    "row": ("tr",),
    "heading": tuple(HEADINGS),
    "code": ("pre", *MACROS),
    "paragraph": ("p",),
}


@dataclass(eq=False)
class _Node:
    """An element, by position. `inner` is where its content starts and `close` where its end tag does."""

    tag: str
    attributes: dict[str, str]
    parent: "_Node | None"
    start: int
    inner: int
    close: int
    end: int
    children: "list[_Node]" = field(default_factory=list["_Node"])

    @property
    def name(self) -> str:
        return self.attributes.get("ac:name", "")

    def outwards(self) -> "Iterator[_Node]":
        node: _Node | None = self
        while node:
            yield node
            node = node.parent

    @property
    def path(self) -> str:
        """The `Block.path` of what stands directly inside."""
        quoted = self.tag == "blockquote" or (self.tag in MACROS and self.name in QUOTED)
        return (self.parent.path if self.parent else "") + (">" if quoted else _LISTS.get(self.tag, ""))


def is_well_formed(source: str) -> bool:
    """Whether the tags balance. The converter accepts markup that Confluence would reject or repair."""
    open_tags: list[str] = []
    for token in tokens(source):
        if token.kind == "open":
            open_tags.append(token.tag)
        elif token.kind == "close" and (not open_tags or open_tags.pop() != token.tag):
            return False
    return not open_tags


def _tree(source: str) -> _Node:
    root = node = _Node("", {}, None, 0, 0, len(source), len(source))
    for kind, start, end, tag, attributes in tokens(source):
        if kind == "close":
            if node.parent and node.tag == tag:
                node.close, node.end, node = start, end, node.parent
        else:
            node.children.append(_Node(tag or f"#{kind}", attributes_of(attributes), node, start, end, end, end))
            if kind == "open":
                node = node.children[-1]
    return root


class Storage(Dialect):
    """The dialect of one page's source."""

    renders = 16
    line_break = "<br />"

    def __init__(self, source: str, place: Place, shown: Callable[[str], str]) -> None:
        """`shown` gives the words that a piece of source converts to."""
        self._source, self._place, self._shown = source, place, shown
        self._root = _tree(source)
        self._links: dict[str, str] = {}
        """The page's own opening markup for each link address, so that a page link stays a page link."""

    def scan(self, source: str) -> Iterator[Span]:
        for node in self._root.children:
            yield from self._spans(node)

    def _spans(self, node: _Node) -> Iterator[Span]:
        source, tag = self._source, node.tag
        if tag == "#text":
            for entity in ENTITY.finditer(source, node.start, node.end):
                yield Span(*entity.span(), "text", unescape(entity[0]))
            return
        if tag == "#cdata":
            start, end = node.start + len("<![CDATA["), node.end - len("]]>")
            yield from (Span(node.start, start, "mark"), Span(start, end, "raw"), Span(end, node.end, "mark"))
            return
        if tag == "ac:link" and "<ri:user" not in source[node.start : node.end]:
            yield from self._link_spans(node)
            return
        if tag in ("ac:link", "ac:emoticon", "time"):  # Its words cannot be edited, but may be written beside.
            yield Span(node.start, node.end, "keep", self._shown(source[node.start : node.end]))
            return
        macro = next((each for each in node.outwards() if each.tag in MACROS), None)
        if tag in _BOOKKEEPING or (macro and _is_bare_code(macro) and tag == "ac:parameter"):
            yield Span(node.start, node.end, "block")
            return
        is_title = macro and node.name == "title" and macro.name in TITLED
        if (tag in _OPAQUE and not is_title and (macro and macro.name, node.name) != ("jira", "key")) or is_hidden(
            node.attributes
        ):
            yield Span(node.start, node.end, "keep", " ")
            return
        if tag == "a":
            self._links[destination(node.attributes.get("href", ""), self._place.url) or ""] = source[
                node.start : node.inner
            ]
        if tag in _MARKS:
            role, shows = "mark", None
        elif tag in _STRUCTURE or (macro and _is_bare_code(macro)) or _is_task_wrapper(node):
            role, shows = "block", None
        else:
            role, shows = "keep", " " if ":" in tag and tag != "ac:inline-comment-marker" else None
        yield Span(node.start, node.inner, role, shows)
        for each in node.children:
            yield from self._spans(each)
        yield Span(node.close, node.end, role, shows)

    def _link_spans(self, link: _Node) -> Iterator[Span]:
        source = self._source
        url, title = link_target(parse(source[link.start : link.end]).elements()[0], self._place)
        body = next((each for each in link.children if each.tag.endswith("link-body")), None)
        if link.inner < link.end:
            self._links[destination(url, self._place.url) or ""] = source[
                link.start : body.start if body else link.close
            ]
        if body is None or not body.children:
            yield Span(link.start, link.end, "mark", title)
            return
        yield Span(link.start, body.inner, "mark")
        for each in body.children:
            yield from self._spans(each)
        yield Span(body.close, link.end, "mark")

    def text(self, text: str) -> str:
        return escape(text, quote=False)

    def raw(self, text: str) -> str:
        return text.replace("]]>", "]]]]><![CDATA[>")

    def wrap(self, mark: InlineStyle, inner: str) -> str | None:
        match mark.kind:
            case "strong" | "em" | "s":
                return f"<{mark.kind}>{inner}</{mark.kind}>"
            case "code":
                return f"<code>{self.text(inner)}</code>"
            case "image":
                return f'<ac:image ac:alt="{escape(inner)}"><ri:url ri:value="{escape(mark.target)}" /></ac:image>'
            case "link":
                title = f' title="{escape(mark.title)}"' if mark.title else ""
                head = self._links.get(mark.target) or f'<a href="{escape(mark.target)}"{title}>'
                if head.startswith("<ac:link"):
                    return f"{head}<ac:link-body>{inner}</ac:link-body></ac:link>"
                return f"{head}{inner}</a>"
            case _:
                return None

    def tick(self, source: str, item: PlacedBlock, done: bool) -> Patch | None:
        status = re.compile(r"(?<=<ac:task-status>)[^<]*").search(source, item.start, item.end)
        return Patch(*status.span(), "complete" if done else "incomplete") if status else None

    def write(self, blocks: Sequence[Block], *, literal: bool = False, beside: tuple[Block, str] | None = None) -> str:
        return self._blocks(blocks, 0)

    def _blocks(self, blocks: Sequence[Block], depth: int) -> str:
        """Write blocks whose first `depth` enclosing lists or quotes are already open."""
        parts: list[str] = []
        for (step, rows, _), grouped in groupby(
            blocks, lambda b: (b.path[depth : depth + 1], _in_table(b, depth), b.group)
        ):
            inside = list(grouped)
            if step == ">":
                parts.append(f"<blockquote>{self._blocks(inside, depth + 1)}</blockquote>")
            elif step:
                for tasks, items in groupby(_items(inside, depth + 1), lambda item: item[0].task is not None):
                    tag = "ac:task-list" if tasks else "ul" if step == "*" else "ol"
                    start = f' start="{inside[0].start}"' if tag == "ol" and inside[0].start not in (None, 1) else ""
                    parts.append(f"<{tag}{start}>{''.join(self._item(item, depth + 1) for item in items)}</{tag}>")
            elif rows:
                parts.append(f"<table><tbody>{''.join(map(self._block, inside))}</tbody></table>")
            else:
                parts += map(self._block, inside)
        return "".join(parts)

    def _item(self, blocks: Sequence[Block], depth: int) -> str:
        first, rest = self.inline(blocks[0].cells[0]), self._blocks(blocks[1:], depth)
        if blocks[0].task is None:
            return f"<li><p>{first}</p>{rest}</li>"
        status = f"<ac:task-status>{'complete' if blocks[0].task else 'incomplete'}</ac:task-status>"
        return f"<ac:task>{status}<ac:task-body>{first}{rest}</ac:task-body></ac:task>"

    def _block(self, block: Block) -> str:
        match block.kind:
            case "paragraph":
                return f"<p>{self.inline(block.cells[0])}</p>"
            case "heading":
                return f"<h{block.level}>{self.inline(block.cells[0])}</h{block.level}>"
            case "rule":
                return "<hr />"
            case "row":
                tag = "th" if block.level else "td"
                return f"<tr>{''.join(f'<{tag}><p>{self.inline(cell)}</p></{tag}>' for cell in block.cells)}</tr>"
            case "code":
                language = f'<ac:parameter ac:name="language">{self.text(block.info)}</ac:parameter>' * bool(block.info)
                body = f"<ac:plain-text-body><![CDATA[{self.raw(plain(block.cells[0]))}]]></ac:plain-text-body>"
                return f'<ac:structured-macro ac:name="code">{language}{body}</ac:structured-macro>'
            case _:
                raise Unwritable

    def _around(self, start: int, end: int) -> _Node:
        node = self._root
        while inner := next((each for each in node.children if each.start <= start and end <= each.end), None):
            node = inner
        return node

    def extent(self, source: str, start: int, end: int, block: Block) -> tuple[int, int]:
        around = self._around(start, end).outwards()
        node = next((each for each in around if each.tag in _TAGS.get(block.kind, ())), None)
        return (node.start, node.end) if node else (start, end)

    def insert(self, source: str, blocks: Sequence[Block], between: Neighbours, *, literal: bool) -> Ways:
        """Yield the places to insert, those furthest outside of macros first."""
        after, before = between
        spots: list[tuple[_Node | None, int]] = []
        if after:
            near = self._around(after.start, after.end)
            ends = [(each.parent, each.end) for each in near.outwards()]
            spots += [(holder, at) for holder, at in reversed(ends) if not before or at <= before.start]
            inner = next((each for each in near.children if each.tag == "ac:task-body"), near)
            spots.append((inner, next((each.start for each in inner.children if each.tag in _LISTS), inner.close)))
        if before:
            starts = [(each.parent, each.start) for each in self._around(before.start, before.end).outwards()]
            spots += [(holder, at) for holder, at in reversed(starts) if not after or at > after.start]
        # A macro that stands between the neighbours, or at an end of the page, may have no words of its own.
        spots += [(self._root, at) for at, near in ((len(source), before), (0, after)) if near is None]
        low, high = after.end if after else 0, before.start if before else len(source)
        shared = self._around(after.start, before.end) if after and before else self._root
        spots += [(shared, each.end) for each in shared.children if each.tag in MACROS and low < each.end < high]
        ways = [
            (holder, Patch(at, at, text)) for holder, at in spots if holder and (text := self._into(holder, blocks))
        ]
        laid_out = any(each.tag == "ac:layout" for each in self._root.children)
        ways.sort(key=lambda way: (way[0].tag in _HOLD_BLOCKS, laid_out and way[0] is self._root))
        return ([patch] for _, patch in ways)

    def _into(self, holder: _Node, blocks: Sequence[Block]) -> str | None:
        """Write `blocks` as children of `holder`, or return None if it cannot hold them."""
        path = holder.path
        if not all(block.path.startswith(path) for block in blocks):
            return None
        if holder.tag in ("tbody", "thead", "table"):
            fits = all(block.kind == "row" and not block.level for block in blocks) and holder.tag != "thead"
            has_rows = any(each.tag == "tr" for each in holder.children)
            return "".join(map(self._block, blocks)) if fits and has_rows else None
        starts_item = blocks[0].kind == "item" and blocks[0].path == path
        if holder.tag in _LISTS and starts_item:
            items = _items(blocks, len(path))
            fits = all((item[0].task is not None) == (holder.tag == "ac:task-list") for item in items)
            return "".join(self._item(item, len(path)) for item in items) if fits else None
        new_item = any(block.kind == "item" and block.path == path for block in blocks)
        with suppress(Unwritable):  # They may continue a list that is nested deeper.
            return self._blocks(blocks, len(path)) if holder.tag in _HOLD_BLOCKS and not new_item else None
        return None

    def remove(self, source: str, blocks: Sequence[PlacedBlock]) -> Ways:
        """Delete the blocks, and any list or table that this leaves empty."""
        going = {self._around(each.start, each.end): each for each in blocks}
        patches = [Patch(each.start, each.end, "") for each in blocks]
        whole = {node for node, each in going.items() if (node.start, node.end) == (each.start, each.end)}
        for node in list(whole):
            for holder in list(node.outwards())[1:]:
                rest = (each for each in holder.children if each not in whole and each.tag != "colgroup")
                emptied = not any(source[each.start : each.end].strip() for each in rest)
                if not emptied or holder.tag not in (*_LISTS, "table", "thead", "tbody", "blockquote"):
                    break
                whole.add(holder)
                patches.append(Patch(holder.start, holder.end, ""))
        yield patches

    def replace(self, source: str, old: Sequence[PlacedBlock], new: Sequence[Block], *, literal: bool) -> Ways:
        node, first = self._around(old[0].start, old[0].end), old[0].block
        single = len(old) == len(new) == 1
        if single and first.shape == new[0].shape and (first.task is None) == (new[0].task is None):
            if first.kind == "row":  # Any other block would only lose formatting that Markdown does not show.
                yield self._cells(node, first, new[0])
        elif single and first.cells == new[0].cells and node.tag in HEADINGS | {"p"} and _is_prose(first, new[0]):
            tag = f"h{new[0].level}" if new[0].kind == "heading" else "p"
            name = node.start + 1
            yield [Patch(name, name + len(node.tag), tag), Patch(node.close, node.end, f"</{tag}>")]
        elif all(each.block.kind != "row" for each in old):  # A row written anew would lose its spans and lists.
            if node.parent and (text := self._into(node.parent, new)):
                yield [Patch(old[0].start, old[0].start, text), *(Patch(each.start, each.end, "") for each in old)]
            gone = next(self.remove(source, old))
            for way in self.insert(source, new, Neighbours(old[-1], None), literal=literal):
                if not any(patch.start < way[0].start < patch.end for patch in gone):
                    yield [*gone, *way]

    def _cells(self, row: _Node, old: Block, new: Block) -> list[Patch]:
        """Rewrite the cells that changed, which must be empty or hold only text."""
        cells = [each for each in row.children if each.tag in ("td", "th")]
        if len(cells) != len(old.cells):
            raise Unwritable
        patches: list[Patch] = []
        for cell, before, after in zip(cells, old.cells, new.cells, strict=True):
            if before == after:
                continue
            inner, text = self._source[cell.inner : cell.close], self.inline(after)
            if cell.inner == cell.end:
                patches.append(Patch(cell.end - len("/>"), cell.end, f"><p>{text}</p></{cell.tag}>"))
            elif bare := re.fullmatch(r"(?:<p(?: [^<>]*)?(?<!/)>)?([^<&]*|<br ?/>|&nbsp;)(?:</p>)?", inner):
                patches.append(Patch(cell.inner + bare.start(1), cell.inner + bare.end(1), text))
            elif not before and not re.search(r"<(?!/?(?:p|br)\b)", inner):
                patches.append(Patch(cell.inner, cell.close, f"<p>{text}</p>"))
            else:
                raise Unwritable
        return patches


def _is_bare_code(macro: _Node) -> bool:
    """Whether this is a code macro with no settings that Markdown hides, so that it may be deleted."""
    settings = {each.name for each in macro.children if each.tag == "ac:parameter"}
    return macro.name == "code" and settings <= {"language", "breakoutMode", "breakoutWidth"}


def _is_prose(old: Block, new: Block) -> bool:
    return old.path == new.path and {old.kind, new.kind} <= {"heading", "paragraph"}


def _is_task_wrapper(node: _Node) -> bool:
    return node.attributes.get("class") == "placeholder-inline-tasks"


def _in_table(block: Block, depth: int) -> bool:
    return block.kind == "row" and len(block.path) == depth


def _items(blocks: Sequence[Block], depth: int) -> list[list[Block]]:
    """Group blocks by list item, each with its nested blocks."""
    items: list[list[Block]] = []
    for block in blocks:
        if block.kind == "item" and len(block.path) == depth:
            items.append([])
        elif not items:
            raise Unwritable
        items[-1].append(block)
    return items
