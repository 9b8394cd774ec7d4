"""Turns a page's template tags, includes and HTML into Markdown, by the rules of its site's dialects."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from textwrap import dedent

from ...config.errors import InputError
from ...config.text import MAX_BYTES
from ...config.yamlread import Value
from .clean import without_controls
from .code import check_size, edited, fenced, mask
from .dialects import ANYWHERE, RULES, partial_paths
from .embedded import convert_blocks
from .gaps import placeholder
from .header import Fields, settings_in, split_header
from .html import html_to_markdown
from .includes import Include, Scope, SiteFiles, apply_rule
from .links import retarget
from .mdx import expand_components, uses_components
from .templates import Context, expand_tags

_MAX_INCLUDES = 500
_MAX_DEPTH = 5
_TOKEN = re.compile("\ue000([0-9]{1,9})\ue001")
_CONTAINER = re.compile(r"(?:[ \t>]|(?:[-*+:]|\d{1,9}[.)]) )*+")


class Expansion:
    def __init__(self, fields: Fields, read: Callable[[str], str | None], site: SiteFiles) -> None:
        self._fields, self._site = fields, site
        self._read = cache(read)
        self._settings = cache(self._parsed)
        self._includes = self._size = 0

    def expand(self, text: str, trail: tuple[str, ...]) -> str:
        """Convert the last file of `trail`. Included text is converted apart, so a token holds its place meanwhile."""
        path, waiting = trail[-1], list[Include | str]()

        def insert(item: Include | str) -> str:
            waiting.append(item)
            return f"\ue000{len(waiting) - 1}\ue001"

        scope = Scope(path, self._fields, self._site, self._read, self._settings, insert)
        markers = self._site.markers
        if path.lower().endswith(".mdx") or "docusaurus" in markers or uses_components(text):
            text = expand_components(text, scope._replace(marker=markers.get("docusaurus", "")))
        for dialect, rules in (*((name, RULES[name]) for name in RULES if name in markers), ("", ANYWHERE)):
            for rule in rules:
                text = apply_rule(rule, text, scope._replace(marker=markers.get(dialect, "")))
        is_html = re.search(r"(?i)\.(?:html|svg)(?:\.erb)?$|^[^.]*\.erb$", path) and re.search(r"</\w+>", text)

        def partial(name: str) -> str:
            token = insert(Include(name, partial_paths(name, scope.upwards)))
            return f"<p>{token}</p>" if is_html else token

        context = Context(self._fields, partial, self._site.directive)
        if is_html:
            flush = re.sub(r"(?m)^[ \t]++(?=<|\{[{%])", "", text)
            text = html_to_markdown(expand_tags(flush, context), base_url=None)
        else:
            check_size(text := expand_tags(text, context))
            text = convert_blocks(text)
        return self._filled(text, waiting, trail) if waiting else text

    def _parsed(self, path: str) -> Mapping[str, Value] | None:
        text = self._read(posixpath.normpath(path))
        return None if text is None else settings_in(path, text)

    def _filled(self, text: str, waiting: Sequence[Include | str], trail: tuple[str, ...]) -> str:
        self._site.expect(path for item in waiting[:_MAX_INCLUDES] if isinstance(item, Include) for path in item.paths)
        comments = re.finditer(r"(?s)<!--.*?(?:(-->)|\Z)", mask(text))
        edges = [edge for comment in comments if comment[1] for edge in comment.span()]
        edits: list[tuple[int, int, str]] = []
        for token in _TOKEN.finditer(text):
            if int(token[1]) < len(waiting) and bisect_right(edges, token.start()) % 2 == 0:
                item = waiting[int(token[1])]
                new = item if isinstance(item, str) else self._included(item, trail)
                new = _fitted(new, text, *token.span()) if "\n" in new else new
                self._count(len(new))
                edits.append((*token.span(), new))
        return edited(text, edits)

    def _count(self, size: int) -> None:
        self._size += size
        if self._size > MAX_BYTES:
            raise InputError("its partials are larger than the limit of 5 MiB.", fix="Include fewer of them.")

    def _included(self, include: Include, trail: tuple[str, ...]) -> str:
        self._site.directive(include.name)
        self._includes += 1
        is_code = include.verbatim or include.language is not None
        allowed = (
            self._site.inside(include.paths) if self._includes <= _MAX_INCLUDES and len(trail) <= _MAX_DEPTH else ()
        )
        path = next((path for path in allowed if self._read(path) is not None), None)
        text = None
        if path and (path not in trail or is_code or (include.pick and trail.count(path) == 1)):
            source = without_controls(self._read(path) or "")
            self._count(len(source) // 20)  # Finding a small part of a large file takes time too.
            text = include.pick(source) if include.pick else source
        if path is None or text is None or (path.endswith(".svg") and not is_code):
            return placeholder(include.name, include.url)
        if is_code:
            code = text.strip("\n").rstrip()
            return code if include.verbatim else fenced(dedent(code), re.sub(r"[^\w+#.-]", "", include.language or ""))
        check_size(text)
        text = self.expand(dedent(split_header(text)[1]) if include.pick else split_header(text)[1], (*trail, path))
        if include.own_links:
            folder = posixpath.relpath(f"/{posixpath.dirname(path)}", f"/{posixpath.dirname(trail[-1])}")
            text = retarget(text, lambda to: to if to[0] in "/~" else posixpath.normpath(f"{folder}/{to}"))
        return text.strip("\n")


def _fitted(new: str, text: str, start: int, end: int) -> str:
    """Keep several lines inside the list item, quote, tab or table cell in which they replace `text[start:end]`."""
    before = text[max(0, start - 2000) : start].rpartition("\n")[2]
    container = _CONTAINER.match(before)
    margin = re.sub(r"[^\t>]", " ", container[0] if container else "")
    if before.startswith("|", len(margin)):
        return re.sub(r"\n+", "<br>", new).replace("|", "\\|")
    if new.startswith("```") and len(before) > len(margin):
        new = f"\n{new}"
    if new.endswith("```") and text[end : end + 200].partition("\n")[0].strip():
        new += "\n"
    first, *rest = new.split("\n")
    return "\n".join([first, *(margin + line if line else margin.rstrip() for line in rest)])
