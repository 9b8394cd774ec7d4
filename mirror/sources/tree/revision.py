"""The partials that count towards a page's revision: those that release 0.1 looks for, and no others.

That release leaves a newer converter's text alone only while it computes the same revision. So this module is a
stored format, and must not follow the converter. Other included files are watched apart.
"""

import re
from collections.abc import Callable, Iterator

from ...convert.clean import without_controls
from ...convert.code import mask
from ...convert.dialects import is_partial, partial_paths
from ...convert.header import split_header
from .names import is_hidden

_TAG = re.compile(
    r"<%(?P<erb>(?:[^%<]|%(?!>)|<(?!%))*+)%>"
    r"|\{\{[<%](?P<hugo>(?:[^>%{]|[>%](?!\}\})|\{(?!\{))*+)[>%]\}\}"
    r"|\{%(?P<liquid>(?:[^%{]|%(?!\})|\{(?!%))*+)%\}"
    r"|\{\{#include (?P<mdbook>[^{}\n]{1,200}+)\}\}|<!-- ?@include: ?(?P<vitepress>[^\s<>]{1,200}?) ?-->"
    r"|(?<![^\n ])--8<-- \"(?P<snippet>[^\"\n]{1,200}+)\""
    r"|\[!(?i:include) ?\[[^\[\]]*+\]\((?P<docfx>[^()\n]*+)\)\]"
)
_STRING = re.compile(r""""([^"]*+)"|'((?:[^'\\]|\\.)*+)'""")


def counted_partials(
    source: str, path: str, read: Callable[[str], str | None], real_path: Callable[[str], str | None]
) -> dict[str, str | None]:
    """Return the text of each partial that is asked for, in order, or None where there is no such file."""
    asked: dict[str, str | None] = {}
    count = 0

    def visit(text: str, trail: tuple[str, ...]) -> None:
        nonlocal count
        parts = trail[-1].split("/")[:-1]
        for name in _names(split_header(without_controls(text))[1], trail[-1]):
            if (count := count + 1) > 50 or len(trail) > 5:
                continue
            for file in partial_paths(name, ["/".join(parts[:depth]) for depth in range(len(parts), -1, -1)]):
                if file not in trail and _counts(file) and _counts(real_path(file) or ""):
                    asked[file] = found = read(file)
                    if found is not None:
                        visit(found, (*trail, file))
                        break

    if _TAG.search(source):
        visit(source, (path,))
    return asked


def _counts(path: str) -> bool:
    return is_partial(path) and not any(map(is_hidden, path.split("/")))


def _names(text: str, path: str) -> Iterator[str]:
    if re.search(r"(?i)\.(?:html|svg)(?:\.erb)?$|^[^.]*\.erb$", path) and re.search(r"</\w+>", text):
        text = re.sub(r"(?m)^[ \t]++(?=<|\{[{%])", "", text)
    skip_to, unclosed = 0, set[str]()
    for tag in _TAG.finditer(mask(text)):
        kind = tag.lastgroup or ""
        inside = text[tag.start(kind) : tag.end(kind)].strip("-").strip()
        word, arguments = [*inside.split(maxsplit=1), "", ""][:2]
        first = next((double or single for double, single in _STRING.findall(inside)), None)
        if tag.start() < skip_to:
            continue
        if kind == "erb":
            if first is not None and re.match(r"[= ]*(?:partial|render)(?![\w.])", inside):
                yield first
        elif kind not in ("liquid", "hugo"):
            yield inside
        elif word in ("comment", "highlight", "raw") and word not in unclosed:
            closer = re.compile(rf"\{{%-? *+end{word} *+-?%\}}|\{{\{{[<%] *+/ ?{word} *+[>%]\}}\}}")
            if end := closer.search(text, tag.end()):
                skip_to = end.end()
            else:
                unclosed.add(word)
        elif word in ("include", "include_relative", "render", "readfile"):
            bare = arguments.partition(" ")[0]
            yield first if first is not None and (bare[0] in "\"'" or "=" in bare) else bare
