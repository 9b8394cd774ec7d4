"""What the brief says has changed: on the wiki since the last start, by local edits, and under a digest."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TypeAlias

from ...config.durations import brief_age
from ...config.errors import WikimemError
from ...config.text import bytes_hash, count
from ...mirror.actions.agent_view import AgentView
from ...mirror.diffs import opcodes, unified
from ...mirror.report import FileReport, Report
from ...mirror.workspace import Workspace
from .text import fenced, for_agent, line_for_agent

Seen: TypeAlias = Mapping[str, Sequence[str]]
"""For each mirror, the hashes of the wiki's lines as they were at some start."""

REVIEWED = "Review is on for it, so a person brings it up to date."
_HOLDS = "If it still holds, `update` it with unchanged."
_LINES_SHOWN = 5
_LINE_WIDTH = 200
_DIFF_SHOWN = 2500


def wiki_lines(view: AgentView) -> list[str] | None:
    """Return the lines of a mirror's base, cleaned for an agent."""
    return None if view.base is None else _lines(for_agent(view.base))


def seen_in(views: Mapping[str, AgentView]) -> dict[str, Sequence[str]]:
    lines = {name: found for name, view in views.items() if (found := wiki_lines(view)) is not None}
    return {name: [bytes_hash(line.encode())[:10] for line in found] for name, found in lines.items()}


def news(report: Report, views: Mapping[str, AgentView], seen: Seen | None, now_seen: Seen) -> Iterator[str]:
    """Yield what changed in each mirror since `seen`. Old wording is left out, since a model might use it."""
    if seen is None:
        return
    for file in report.files:
        lines = wiki_lines(views[file.name])
        if lines is None:
            continue
        if file.name not in seen:
            yield f"- {file.path} is new."
            continue
        steps = [step for step in opcodes(seen[file.name], now_seen[file.name]) if step[0] != "equal"]
        if not steps:
            continue
        present = set(_lines(for_agent(file.body)))
        added = [line for step in steps for line in lines[step[3] : step[4]] if line in present]
        removed = sum(step[2] - step[1] for step in steps)
        dropped = f" {count(removed, 'line')} replaced or removed." if removed else ""
        yield f"- {file.path}{_edit(file, report)}:{dropped}{' It now says:' if added else ''}{_quoted(added)}"


def replaced(report: Report, views: Mapping[str, AgentView]) -> Iterator[str]:
    for file in report.files:
        view = views[file.name]
        if not (view.edited and file.body and (lines := wiki_lines(view))):
            continue
        own = _lines(for_agent(file.body))
        kept = set(own)
        if not (lost := [line for line in lines if line not in kept]):
            continue
        if view.may_be_rejected:
            yield f"- {file.path}: {count(len(lost), 'line')}, not shown, since a person may have rejected them."
        else:
            yield f"- {file.path}, where the wiki says:{_quoted(lost)}"


def digests_owed(report: Report, workspace: Workspace) -> Iterator[str]:
    for file in report.files:
        if not file.owes_digest:
            continue
        try:
            from ...mirror.actions import digest  # Slow to import, and seldom needed.

            work = digest.owed(workspace, file.name)
        except WikimemError:
            continue  # Its page is unread, which a finding already says.
        if work.needs_review:
            yield f"- {file.path} lacks changes to its page. {REVIEWED}"
            continue
        how = "the `read` and `update` tools"
        if work.base is None:
            state = "is only a generated outline" if file.is_outline else "lacks changes to its page"
            yield f"- {file.path} {state}. Write it from the page, with {how}."
            continue
        diff = fenced(safe_diff(work.base, work.wiki), "diff")
        if len(diff) > _DIFF_SHOWN:
            yield f"- {file.path} lacks more changes than fit here. See them and rewrite it with {how}."
        else:
            yield f"- {file.path} lacks these changes to its page. Rewrite it with {how}. {_HOLDS}\n{diff}"


def safe_diff(old: str, new: str) -> str:
    """Return a diff for an agent. Each side is cleaned whole, since a hunk may hold just part of a private key."""
    return unified(for_agent(old), for_agent(new), context=1) or "(only text that is not shown to an agent)"


def _lines(text: str) -> list[str]:
    return [line for line in text.split("\n") if line.strip()]


def _quoted(lines: Sequence[str]) -> str:
    more = f"\n  and {count(len(lines) - _LINES_SHOWN, 'line')} more" if len(lines) > _LINES_SHOWN else ""
    return "".join(f"\n  | {line_for_agent(line, _LINE_WIDTH)}" for line in lines[:_LINES_SHOWN]) + more


def _edit(file: FileReport, report: Report) -> str:
    """Say when and by whom the page was edited, but only if the file holds that very revision."""
    link = next((link for link in file.links if link.as_of and link.as_of == file.as_of), None)
    if not (link and link.as_of):
        return ""
    author = f" by {line_for_agent(link.author, 60)}" if link.author else ""
    return f" (edited {brief_age(report.at - link.as_of)} ago{author})"
