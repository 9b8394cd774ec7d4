"""What a tool call is owed: the files whose `paths` it matches, and a warning if it read one that is not trusted."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from ...config.text import text_hash
from ...mirror import sync
from ...mirror.report import FileReport, Report
from ...mirror.workspace import Workspace
from ..brief import compose
from ..brief.compose import Brief
from ..brief.text import for_agent, line_for_agent
from ..hosts import Host
from . import given
from .call import HookCall
from .session import last_run
from .touched import touched

_MOST_SPELLINGS = 64


def patterns(report: Report) -> dict[str, str]:
    """Return the regular expression for each thing that may be owed, by a key that changes with its text."""
    arriving = {_key(file): _pattern(file.paths) for file in _scoped(report)}
    return arriving | {key: re.escape(file.path) for key, file in _untrusted(report).items()}


def arrive_by_themselves(workspace: Workspace, host: Host) -> bool:
    """Return whether the host's tool hook is known to work. A host silently skips one that nobody has approved."""
    if not last_run(workspace, host.name, "tool"):
        return False
    from ..hosts.connect import has_hook

    return has_hook(workspace, host, "tool")


def arriving(workspace: Workspace, call: HookCall, standing: Path) -> Brief | None:
    """Return the files that this tool call is owed, and record them as given."""
    report, paths = sync.status(workspace), touched(call)
    files: list[FileReport] = []
    lines: list[str] = []
    for file in _scoped(report):
        match = next((path for path in paths if re.fullmatch(_pattern(file.paths), path)), None)
        if match and given.claim(call, _key(file), for_agent(file.body)):
            files.append(file)
            entry = compose.entry(file._replace(loaded=True), report.at)
            lines.append(f"- {entry} It applies to {line_for_agent(match, 200)}.")
    read = [
        f for key, f in _untrusted(report).items() if f.path in paths and given.claim(call, key, "") and f not in files
    ]
    warning = compose.distrust(report._replace(files=(*files, *read)))
    if not files:
        return Brief(f"# Project memory (wikimem)\n\n{warning}") if warning else None
    opening = "# Project memory for these files (wikimem)\n\nFollow it, also in what you have just written. It replaces"
    sections = [
        f"{opening} any earlier copy in this conversation.{compose.whereabouts(workspace, standing)}",
        "\n".join(lines),
        warning,
    ]
    return Brief("\n\n".join(filter(None, sections)), tuple(map(compose.attach, files)))


def _scoped(report: Report) -> list[FileReport]:
    return [file for file in report.files if file.paths and file.body and not file.loaded]


def _untrusted(report: Report) -> dict[str, FileReport]:
    """Return the doubtful files that the agent reads by itself, and so without a mark."""
    doubts = {file.name: " ".join(finding.key for finding in compose.doubts(file)) for file in report.files}
    return {f"{f.path} read {text_hash(doubts[f.name])}": f for f in report.files if doubts[f.name] and not f.loaded}


def _key(file: FileReport) -> str:
    return f"{file.path} {text_hash(file.body)}"


def _pattern(globs: Sequence[str]) -> str:
    """Read globs as .gitignore does: one without an inner `/` matches at any depth, and a folder covers its files."""
    from ...mirror.sources.tree.names import glob_pattern

    spellings = [each.rstrip("/") for glob in globs for each in islice(_without_braces(glob), _MOST_SPELLINGS)]
    choices = (glob_pattern(each if "/" in each else f"**/{each}").pattern for each in spellings)
    return f"(?:{'|'.join(choices)})(?:/.*)?"


def _without_braces(glob: str) -> Iterator[str]:
    """Yield `*.ts` and `*.tsx` for `*.{ts,tsx}`."""
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", glob)
    if not braces:
        yield glob
        return
    for choice in braces[1].split(","):
        yield from _without_braces(glob[: braces.start()] + choice.strip() + glob[braces.end() :])
