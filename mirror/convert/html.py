"""HTML as Markdown: a wiki's rendered content, or a whole web page."""

from ...config.text import one_line
from .clean import finish
from .declared import Converted, declared_in
from .header import Fields, key_of
from .links import destination
from .simplify import Simplifier
from .tree import Element, parse
from .unshown import prune
from .webpage import apply_styles, main_content, redirect_of, title_in
from .widgets import make_plain
from .writer import write


def html_to_markdown(html: str, *, base_url: str | None, escape: bool = True, widgets: bool = True) -> str:
    """Convert a content fragment. With `escape` off, its text is taken to be Markdown already.

    With `widgets` off, the text is that of release 0.1, which some revisions are a hash of.
    """
    root = parse(html)
    if widgets:
        make_plain(root)
    prune(root)
    return _write(root, base_url, escape=escape)


def web_page(html: str, url: str, *, widgets: bool = True) -> Converted:
    """Convert the main content of a whole document. For `widgets`, see `html_to_markdown`."""
    root = parse(html)
    elements = list(root.descendants())
    base = next((destination(e.get("href"), url) for e in elements if e.tag == "base"), None)
    fields: Fields = {key_of(e.get("name")): e.get("content") for e in elements if e.tag == "meta"}
    fields.pop("expires", None)  # A hint for caches.
    title, redirect = title_in(elements), redirect_of(elements)
    apply_styles(root)
    if widgets:
        make_plain(root)
    content = main_content(root)
    text = _write(content, base or url, escape=True)
    if redirect and len(text) < 300:
        fields["redirect_to"] = destination(redirect, url) or ""
    heading = next((e.text() for e in content.descendants() if e.tag == "h1"), "")
    return Converted(one_line(heading or title) or None, text, declared_in(text, fields))


def _write(root: Element, base_url: str | None, *, escape: bool) -> str:
    return finish(write(Simplifier(base_url, escape=escape).inside(root)))
