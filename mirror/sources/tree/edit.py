"""Putting an edit into a page's file, and leaving every other byte as it is."""

import codecs
import re
from collections import Counter

from ....config.text import MAX_BYTES, normalize, one_line
from ...pages import Page, Unpushable
from ..base import PageChanged
from .names import is_hidden, is_page, under_root
from .source import Tree

_ENCODINGS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def changed(name: str) -> PageChanged:
    return PageChanged(f"{one_line(name)} has changed since it was read.", fix="Merge that first: wikimem pull")


def edited(tree: Tree, path: str, page: Page, text: str) -> bytes:
    """The file at `path`, changed so that it converts to `text`."""
    from ...splice import MARKDOWN, splice

    data = tree.read(path)
    if data is None or (now := tree.render(path)).page.text != page.text:
        raise changed(path)
    if not normalize(text):
        raise Unpushable("the edit would empty the page.", fix="Delete the page on the wiki, if that is meant.")
    source = splice(now.source, page.text, normalize(text), MARKDOWN, lambda draft: tree.render(path, draft).page.text)
    return _bounded(saved_like(data, now.source, source))


def saved_like(data: bytes, old: str, new: str) -> bytes:
    """`new` with the encoding, BOM and line ends of `data`, which decodes to `old`."""
    from ...diffs import opcodes

    encoding = next((name for bom, name in _ENCODINGS if data.startswith(bom)), None)
    if encoding is None:
        wide = "utf-16-le" if data[1::2].count(0) > data[0::2].count(0) else "utf-16-be"
        encoding = wide if b"\0" in data else "utf-8"
    raw = data.decode(encoding)
    bom = raw[: len(raw) - len(raw.lstrip("\ufeff"))]
    old_ends: list[str] = re.findall(r"\r\n|\r|\n", raw)
    usual = Counter(old_ends).most_common(1)[0][0] if old_ends else "\n"
    lines = new.split("\n")
    ends = [usual] * len(lines)
    if len(set(old_ends)) > 1:
        for _, start, stop, new_start, new_stop in opcodes(old.split("\n"), lines):
            for at, end in zip(range(new_start, new_stop), old_ends[start:stop], strict=False):
                ends[at] = end
    for at in range(1, len(lines)):
        if ends[at - 1] == "\r" and not lines[at] and ends[at] == "\n":
            ends[at] = "\r"  # Or the two would read as one line end.
    ends[-1] = ""
    return (bom + "".join(line + end for line, end in zip(lines, ends, strict=True))).encode(encoding)


def new_page(tree: Tree, name: str, file: str, text: str) -> tuple[str, bytes]:
    """The path and bytes for a page that is to be called `name`, in the file `file`."""
    path = under_root(file if is_page(file) else f"{file}.md")
    if path is None or any(map(is_hidden, path.split("/"))) or re.search(r'[\x00-\x1f<>:"|?*#]', path):
        raise Unpushable(f"'{one_line(name)}' cannot be a page's file name.", fix="Choose a plainer name.")
    if tree.names.by_path(name) or tree.names.by_path(path) or tree.read(path) is not None:
        raise taken(name)
    if not normalize(text):
        raise Unpushable("the page would be empty.", fix="Write its text first.")
    return path, _bounded(normalize(text).encode())


def taken(name: str) -> Unpushable:
    return Unpushable(
        f"a page called '{one_line(name)}' already exists.", fix="Link that page, or choose another name."
    )


def _bounded(data: bytes) -> bytes:
    if len(data) > MAX_BYTES:
        raise Unpushable("the page would be larger than the limit of 5 MiB.", fix="Split it into smaller pages.")
    return data
