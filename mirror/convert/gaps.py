"""Placeholders for what a reader of the page sees and the mirror lacks.

Gaps are read back from the text itself, so they are right for any section, digest or clone.
"""

import re

from ..report import Gap

_PLACEHOLDER = re.compile(
    r"\[(?:(?:Not mirrored|Not converted|(?:generated content, )?not included|template|Embedded page): "
    r"(?P<what>(?:[^\[\]\\\n]|\\.|\[[^\[\]\n]*+\]){1,1000}+)|Embedded content)\]"
    r"(?:\((?P<url>(?:[^\s()]|\([^\s()]*+\))*+)\))?"
)
"""The first spelling is what `placeholder` writes. Files that release 0.1 wrote hold the others."""


def placeholder(what: str, url: str = "") -> str:
    """Return the Markdown that stands for `what`."""
    words = " ".join(re.sub(r"[`<>\\]", "", what[:900]).replace("[", "(").replace("]", ")").split())
    return f"[Not mirrored: {words}]" + (f"({url})" if url else "")


def gaps_in(text: str, *, first_line: int = 1, page_url: str | None = None) -> tuple[Gap, ...]:
    """Return one gap for each placeholder. One that has no link of its own gets `page_url`."""
    gaps: list[Gap] = []
    line, counted = first_line, 0
    for match in _PLACEHOLDER.finditer(text):
        from .code import mask  # Every report passes here, and few files have a gap.

        is_whole_line = text[max(0, match.start() - 80) : match.start()].rpartition("\n")[2].strip(" \t>") == ""
        # Inside code, a placeholder counts only on a line of its own, where it stands for a missing include.
        if mask(text)[match.start()] == "[" or (is_whole_line and match[0].startswith("[Not mirrored")):
            line, counted = line + text.count("\n", counted, match.start()), match.start()
            what = re.sub(r"\\(\W|_)", r"\1", match["what"] or "embedded content")
            gaps.append(Gap(line, what, match["url"] or page_url))
    return tuple(gaps)


def is_only_gaps(text: str) -> bool:
    """Return whether the text has placeholders, and no other words than its title."""
    rest, found = _PLACEHOLDER.subn("", text)
    return bool(found) and not re.search(r"[^\W_]", re.sub(r"\A\s*# .*|(?m:^ *\d+\. *$)", "", rest))
