"""Markdown pages and site sources as plain Markdown. Lines that need no change keep their bytes and their order."""

import re
from collections.abc import Callable
from urllib.parse import quote

from ...config.text import one_line
from .clean import finish, without_controls
from .code import check_size, rewrite
from .declared import Converted, declared_in, freshness_comment, is_marked
from .expansion import Expansion
from .gaps import placeholder
from .header import split_header
from .includes import SiteFiles
from .links import MEDIA, is_page, retarget
from .sections import title_of

Link = Callable[[str], str]
Include = Callable[[str], str | None]
LabelFirst = Callable[[str, str], bool]

_WIKI_SYNTAX = re.compile(
    r"(?m)(?P<drop>\[\[_TO(?:C|SP)_\]\]|^\[(?:TOC|\[toc\])\]$|^(?:[-*]|1\.) .*+\n\{:toc\}"
    r"|\{:[ .#:\w][^{}\n]*+\}(?=$|[ .,])"
    r"|(?<=\))\{\.[^{}\n]*+\})"
    r"|(?P<embed>!?)\[\[(?P<target>[^\s\[\]][^\[\]\n]{0,300}+)\]\](?![(\[])"
    r"|(?<=> )\[!(?P<callout>[a-z]\w{1,19})\][+-]?"
)
_GENERATED_CONTENTS = re.compile(
    r"(?i)<!-- ?(?:toc|start doctoc)\b[^<>\n]*+>\n"
    r"(?:(?: *+(?:[-*+]|\d++\.) \[[^\n]*\]\(#[^\s()]*+\)|<!-- don't edit[^<>\n]*+>|\*\*table of contents[^<\n]*+)?\n)*+"
    r"<!-- ?(?:/toc|tocstop|end doctoc)\b[^<>\n]*+>"
)


def convert_markdown(
    source: str,
    *,
    path: str = "",
    link: Link | None = None,
    include: Include | None = None,
    label_first: LabelFirst | None = None,
    site: SiteFiles | None = None,
) -> Converted:
    """`link` maps a relative target to one that works from a memory file; `include` reads a path from the root.

    `label_first(a, b)` says that `[[a|b]]` leads to `b`, as on a code host's wiki, and not to `a`, as in a vault.
    """
    check_size(source)
    fields, body = split_header(without_controls(source))
    body = Expansion(fields, include or (lambda _: None), site or SiteFiles()).expand(body, (path,))
    text = finish(_wiki_syntax(body, label_first))
    if (linked := retarget(text, link)) != text:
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
            suffix = "" if not page or is_page(page) or MEDIA.search(page) else ".md"
            address = quote(page + suffix) + mark + quote(anchor)
        if match["embed"] and MEDIA.search(page):
            return f"![{page if not label or label[0].isdigit() else label}]({address})"
        return placeholder(f"embedded page {target}", address) if match["embed"] else f"[{label or target}]({address})"

    if "<!--" in text:
        text = rewrite(text, _GENERATED_CONTENTS, lambda _: "")
    if any(sign in text for sign in ("[[", "[!", "[TOC", "{")):
        text = rewrite(text, _WIKI_SYNTAX, plain_markdown)
    return text
