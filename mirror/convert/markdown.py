"""Markdown pages and site sources as plain Markdown. Lines that need no change keep their bytes and their order."""

import posixpath
import re
from collections.abc import Callable
from functools import partial
from urllib.parse import quote

from ...config.errors import InputError
from ...config.text import MAX_BYTES, one_line
from .clean import finish, without_controls
from .code import check_size, rewrite
from .declared import Converted, declared_in, freshness_comment, is_marked
from .embedded import convert_blocks
from .header import Fields, split_header
from .html import html_to_markdown
from .links import unsigned
from .sections import title_of
from .templates import Context, expand_components, expand_tags, uses_components

Link = Callable[[str], str]
Include = Callable[[str], str | None]
LabelFirst = Callable[[str, str], bool]

_SUFFIX = re.compile(r"(?i)(?:(?:\.html)*\.(?:md|markdown|mdown|mkd|mdx)(?:\.erb|\.liquid)?|\.html\.erb)$")
_MAX_PARTIALS = 50
_WIKI_SYNTAX = re.compile(
    r"(?m)(?P<drop>\[\[_TO(?:C|SP)_\]\]|^\[(?:TOC|\[toc\])\]$|^(?:[-*]|1\.) .*+\n\{:toc\}"
    r"|\{:[ .#:\w][^{}\n]*+\}(?=$|[ .,])"
    r"|(?<=\))\{\.[^{}\n]*+\}|(?<!\S)%%(?:[^%]|%(?!%))*+%%(?!\S))"
    r"|(?P<embed>!?)\[\[(?P<target>[^\s\[\]][^\[\]\n]{0,300}+)\]\](?![(\[])"
    r"|(?<=> )\[!(?P<callout>[a-z]\w{1,19})\][+-]?"
)
_GENERATED_CONTENTS = re.compile(
    r"(?i)<!-- ?(?:toc|start doctoc)\b[^<>\n]*+>\n"
    r"(?:(?: *+(?:[-*+]|\d++\.) \[[^\n]*\]\(#[^\s()]*+\)|<!-- don't edit[^<>\n]*+>|\*\*table of contents[^<\n]*+)?\n)*+"
    r"<!-- ?(?:/toc|tocstop|end doctoc)\b[^<>\n]*+>"
)
_TARGET = re.compile(
    r"(?m)(?:\]\( ?|^ {0,3}\[(?!\^)[^\[\]\n]++\]: *+(?=\S++(?: ++[\"'(].*+)? *+$))"
    r"(<[^<>\n]*+>|(?:[^\s()]|\([^\s()]*+\))++)"
)
_NOT_RELATIVE = re.compile(r"[A-Za-z][\w+.-]*+:|//|#|\{\{")
_MEDIA = re.compile(r"(?i)\.(?:png|jpe?g|gif|svg|webp|bmp|pdf|mp[34]|canvas)$")


def is_page(path: str) -> bool:
    return _SUFFIX.search(path) is not None


def page_stem(path: str) -> str:
    """The file's name without its folder and its page suffixes."""
    return _SUFFIX.sub("", posixpath.basename(path))


def convert_markdown(
    source: str,
    *,
    path: str = "",
    link: Link | None = None,
    include: Include | None = None,
    label_first: LabelFirst | None = None,
) -> Converted:
    """`link` maps a relative target to one that works from a memory file; `include` reads a path from the root.

    `label_first(a, b)` says that `[[a|b]]` leads to `b`, as on a code host's wiki, and not to `a`, as in a vault.
    """
    check_size(source)
    fields, body = split_header(without_controls(source))
    body = _Expansion(fields, include).expand(body, (path,))
    text = finish(_wiki_syntax(body, label_first))
    if (linked := _retarget(text, link)) != text:
        text = finish(linked)
    stated = fields.get("title")
    title = one_line(stated) if isinstance(stated, str) else ""
    heading = title_of(text)
    if title and not heading:
        text = finish(f"# {title}\n\n{text}")
    declared = declared_in(text, freshness_comment(body) | fields)
    if is_marked(fields, "deprecated") and not declared.withdrawn and "deprecat" not in text.lower():
        text = finish(re.sub(r"\A(# .*)?\n*", r"\1\n\n**Deprecated.**\n\n", text))
    return Converted(title or heading, text, declared)


class _Expansion:
    """Turns a page's template tags, partials and HTML into Markdown."""

    def __init__(self, fields: Fields, include: Include | None) -> None:
        self._fields = fields
        self._include = include
        self._partials = self._size = 0

    def expand(self, text: str, trail: tuple[str, ...]) -> str:
        path = trail[-1].lower()
        if path.endswith(".mdx") or uses_components(text):
            text = expand_components(text)
        is_html = re.search(r"\.(?:html|svg)(?:\.erb)?$|^[^.]*\.erb$", path) and re.search(r"</\w+>", text)
        if not is_html:
            text = expand_tags(text, Context(self._fields, partial(self._partial, trail=trail)))
            check_size(text)
            return convert_blocks(text)
        # A partial's Markdown must not go through the HTML converter, so a numbered placeholder stands in.
        waiting: list[str] = []

        def later(name: str) -> str | None:
            if (included := self._partial(name, trail)) is None:
                return None
            waiting.append(included)
            return f"<p>\ue000{len(waiting) - 1}\ue001</p>"

        flush = re.sub(r"(?m)^[ \t]++(?=<|\{[{%])", "", text)
        text = html_to_markdown(expand_tags(flush, Context(self._fields, later)), base_url=None)
        for number, included in enumerate(waiting):
            text = text.replace(f"\ue000{number}\ue001", included.strip("\n"))
        return text

    def _partial(self, name: str, trail: tuple[str, ...]) -> str | None:
        self._partials += 1
        page = trail[-1]
        if not self._include or self._partials > _MAX_PARTIALS or len(trail) > 5:
            return None
        for path in _partial_paths(name, page):
            if path not in trail and (source := self._include(path)) is not None:
                self._size += len(source)
                if self._size > MAX_BYTES:
                    raise InputError("its partials are larger than the limit of 5 MiB.", fix="Include fewer of them.")
                check_size(source)
                return self.expand(split_header(without_controls(source))[1], (*trail, path))
        return None


def _partial_paths(name: str, page: str) -> list[str]:
    """Return the paths where Middleman, Jekyll, Eleventy and DocFX look for a partial, nearest first."""
    folder, file = posixpath.split(name.lstrip("/~"))
    if "." in file:
        spellings = [posixpath.join(folder, file), posixpath.join("_includes", folder, file)]
    else:
        spellings = [
            posixpath.join(folder, f"_{file}{end}") for end in (".html.md.erb", ".md.erb", ".md", ".html.erb", ".erb")
        ]
    parents = page.split("/")[:-1]
    paths = (
        posixpath.normpath(posixpath.join(*parents[:n], s)) for n in range(len(parents), -1, -1) for s in spellings
    )
    return [path for path in dict.fromkeys(paths) if not path.startswith("..") and _is_partial(path)]


def _is_partial(path: str) -> bool:
    """Whether a page may include this file. Others, such as `.env`, must not reach the agent."""
    return is_page(path) or path.endswith((".erb", ".html", ".liquid"))


def _wiki_syntax(text: str, label_first: LabelFirst | None) -> str:
    def plain_markdown(match: re.Match[str]) -> str | None:
        if match["drop"]:
            return None if re.fullmatch(r"\{: ?#[\w-]+ ?\}", match[0]) else ""
        if match["callout"]:
            return f"**{match['callout'].capitalize()}:**"
        inside = text[match.start("target") : match.end("target")].replace("\\|", "|")
        if re.match(r"[-$\"']|:\w+:$|\d{1,3}$|[\d. ]+,[\d., ]*$", inside):  # A shell test, a citation or an array.
            return None
        target, _, label = (part.strip() for part in inside.partition("|"))
        is_labelled_page = label and not match["embed"] and "://" not in target
        if "://" in label or (is_labelled_page and label_first and label_first(target, label)):
            target, label = label, target
        page, mark, anchor = target.partition("#")
        if "://" in target:
            address = target.replace(" ", "%20")
        else:
            suffix = "" if not page or is_page(page) or _MEDIA.search(page) else ".md"
            address = quote(page + suffix) + mark + quote(anchor)
        if match["embed"] and _MEDIA.search(page):
            return f"![{page if not label or label[0].isdigit() else label}]({address})"
        return f"[{'Embedded page: ' if match['embed'] else ''}{label or target}]({address})"

    if "<!--" in text:
        text = rewrite(text, _GENERATED_CONTENTS, lambda _: "")
    if any(sign in text for sign in ("[[", "[!", "[TOC", "{", "%%")):
        text = rewrite(text, _WIKI_SYNTAX, plain_markdown)
    return text


def _retarget(text: str, link: Link | None) -> str:
    def retargeted(match: re.Match[str]) -> str | None:
        old = text[match.start(1) : match.end(1)]
        target = old[1:-1] if old.startswith("<") else old
        relative = target and not _NOT_RELATIVE.match(target)
        new = link(target) if link and relative else unsigned(target)
        return None if new == target else text[match.start() : match.start(1)] + new.replace(" ", "%20")

    return rewrite(text, _TARGET, retargeted) if "](" in text or "]:" in text else text
