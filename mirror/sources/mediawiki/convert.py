"""MediaWiki's HTML as Markdown."""

import re
from html import escape
from itertools import count

from ...convert.html import html_to_markdown

_RED_LINK = re.compile(r'href="[^"?]*+\?title=([^"&]++)&amp;action=edit&amp;redlink=1"')
_TOOLTIP = re.compile(r'(<a [^<>]*?) title="[^"]*+"')
_UNLABELLED = re.compile(r"(<a (?=[^<>]*?(?:autonumber|mw:ExtLink))[^<>]*+>)</a>")
"""Parsoid leaves the number of a bare `[https://example.org]` to CSS."""
_FRENCH_SPACE = re.compile("&#160;(?=[?:;!%»›])|(?<=[«‹])&#160;")


def rendered_to_markdown(html: str, *, url: str, article_path: str) -> str:
    """Convert HTML. A red link is written as a normal one, since no probe notices when its target is created."""
    html = _RED_LINK.sub(lambda link: f'href="{escape(article_path).replace("$1", link[1])}"', html)
    numbers = count(1)
    html = _UNLABELLED.sub(lambda link: f"{link[1]}[{next(numbers)}]</a>", html)
    return html_to_markdown(_FRENCH_SPACE.sub(" ", _TOOLTIP.sub(r"\1", html)), base_url=url)
