"""Putting an edit into a page's file, and leaving every other byte as it is."""

import re

from ....config.text import MAX_BYTES, encode_like, normalize, one_line
from ...pages import Page, Unpushable
from ..base import PageChanged
from .names import is_hidden, is_page, under_root
from .source import Tree


def changed(name: str) -> PageChanged:
    return PageChanged(f"{one_line(name)} has changed since it was read.", fix="Merge that first: wikimem pull")


def edited(tree: Tree, path: str, page: Page, text: str) -> bytes:
    """The file at `path`, changed so that it converts to `text`."""
    from ...splice.markdown import MARKDOWN
    from ...splice.prove import splice

    data = tree.read(path)
    if data is None or (now := tree.render(path)).page.text != page.text:
        raise changed(path)
    if not normalize(text):
        raise Unpushable("the edit would empty the page.", fix="Delete the page on the wiki, if that is meant.")
    source = splice(now.source, page.text, normalize(text), MARKDOWN, lambda draft: tree.render(path, draft).page.text)
    if sorted(tree.render(path, source).directives) != sorted(now.directives):
        raise Unpushable(
            "this edit would remove, move or overwrite an include, a variable or a comment of the page.",
            fix="Make this change on the wiki itself, or take it out of the file and push the rest.",
        )
    return _bounded(encode_like(data, source))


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
