"""Find Markdown's fenced code blocks, by CommonMark's rules for opening and closing a fence."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

OPENING = r"(?:(?:[-*+]|\d{1,9}[.)])[ ]++)?(?P<marks>`{3,}+(?![^`\n]*+`)|~{3,}+)"
"""An opening fence, perhaps as a list item's first line. For tokenizers that have matched the indent themselves."""
_OPENING_LINE = re.compile(rf"[ \t>]*+{OPENING}")


class Fence(NamedTuple):
    marks: str
    prefix: str
    """The indent, quote marks and list marker before them."""

    def is_closed_by(self, line: str) -> bool:
        """Return whether the line is only a run of the same marks, no shorter, and not indented as code."""
        rest = line.lstrip(" \t>" if ">" in self.prefix else " \t")
        if not rest.startswith(self.marks) or rest.rstrip().strip(self.marks[0]):
            return False
        return len(line.removesuffix(rest).expandtabs(4)) < len(self.prefix.expandtabs(4)) + 4

    def closing_line(self, lines: Sequence[str], start: int) -> int | None:
        """Return the index of the line that closes the fence which opens at `start`."""
        return next((n for n in range(start + 1, len(lines)) if self.is_closed_by(lines[n])), None)


def opening(line: str) -> Fence | None:
    found = _OPENING_LINE.match(line)
    return Fence(found["marks"], line[: found.start("marks")]) if found else None


def blocks(lines: Sequence[str]) -> Iterator[tuple[Fence, int, int]]:
    """Yield each fence with the indexes of its opening and closing lines. If unclosed, the second is `len(lines)`."""
    end = -1
    for start, line in enumerate(lines):
        if start > end and (fence := opening(line)):
            end = fence.closing_line(lines, start) or len(lines)
            yield fence, start, end


def without_blocks(text: str) -> str:
    """Return the text with the lines of fenced blocks blank, so that the others keep their numbers."""
    lines = text.split("\n")
    code = {n for _, start, end in blocks(lines) for n in range(start, end + 1)}
    return "\n".join("" if n in code else line for n, line in enumerate(lines))
