"""Tell the agent which lines of a file name things that the repository has lost."""

from collections import defaultdict

from ...config.text import listed
from ...mirror.report import FileReport
from .text import line_for_agent

_NAMES_SHOWN = 5


def marked(file: FileReport) -> str:
    """Return the body with a warning at the end of each such line, where the agent will read it before acting."""
    warnings: dict[int, dict[str, None]] = defaultdict(dict)
    for one in file.lost:
        successor = f", and may now be {one.now}" if one.now else ""
        warnings[one.line - file.body_line][f"{one.text} no longer exists{successor}."] = None
    lines = file.body.split("\n")
    for row, found in warnings.items():
        lines[row] += f"  [OUTDATED, check before you act on this line: {' '.join(found)}]"
    return "\n".join(lines)


def outdated(file: FileReport) -> str:
    """Return a sentence for a file that the agent will read by itself, and so without marks. It may be empty."""
    names = list(dict.fromkeys(one.text for one in file.lost))
    return f" OUTDATED where it names {line_for_agent(listed(names, _NAMES_SHOWN))}." if names else ""
