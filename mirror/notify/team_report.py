"""The state of the files, grouped by owner: as Markdown, HTML, JSON and CI annotations."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ...config.dates import iso
from ...config.durations import ago
from ...config.text import count, one_line
from ..plan.owners import people
from ..report import FileReport, Finding, Notice, Report
from .document import Document, Item, Link, Row, Section, Tone

_NOBODY = "no owner"
_LINES_QUOTED = 20
_COLUMNS = ("File", "State", "From", "Confirmed", "Changed or verified")


class Group(NamedTuple):
    owner: str | None
    files: Sequence[FileReport]
    """Worst first."""
    generated: bool = False
    """Pointers, which need no owner."""

    @property
    def title(self) -> str:
        return self.owner or ("Generated" if self.generated else "No owner")


def groups(files: Sequence[FileReport]) -> list[Group]:
    """Return the files by owner, worst first. One with several owners is under each, and `@Dana` is `dana`."""
    spelling: dict[str, str] = {}
    found: dict[tuple[str | None, bool], dict[tuple[str, str], FileReport]] = {}
    for file in sorted(files, key=lambda file: file.severity):
        owners = [spelling.setdefault(name.lstrip("@").casefold(), name) for name in people(file.owner)]
        for owner in owners or [None]:
            found.setdefault((owner, not owner and file.mode == "pointer"), {})[file.place, file.name] = file
    return [Group(owner, list(files.values()), generated) for (owner, generated), files in found.items()]


def as_json(report: Report) -> dict[str, Any]:
    whole = report.to_json()
    del whole["files"]
    owners = [
        {"owner": group.owner, "generated": group.generated, "files": [file.to_json() for file in group.files]}
        for group in groups(report.files)
    ]
    return {**whole, "at": iso(report.at), "owners": owners}


def as_document(report: Report, project: str) -> Document:
    def row(file: FileReport) -> Row:
        confirmed = ago(file.checked_at, report.at, "never" if file.links else "-")
        if file.pinned:
            confirmed = f"pinned to {file.pinned}" if file.is_frozen else f"{confirmed}; partly pinned to {file.pinned}"
        return Row(
            [file.path, state_of([file]), links_of(file), confirmed, ago(file.touched_at, report.at)], tone_of([file])
        )

    sections = [
        Section(
            group.title,
            columns=_COLUMNS,
            rows=[row(file) for file in group.files],
            items=[item_of(file, finding) for file in group.files for finding in file.findings],
        )
        for group in groups(report.files)
    ]
    notices = [Item(*notice) for notice in general(report)]
    return Document(f"Agent memory of {project}", _summary(report), tone_of(report.files), notices, sections)


def tone_of(files: Sequence[FileReport]) -> Tone:
    if any(file.blocked for file in files):
        return "blocked"
    return "warned" if any(file.findings for file in files) else "ok"


def state_of(files: Sequence[FileReport]) -> str:
    return ", ".join(dict.fromkeys(finding.code for file in files for finding in file.findings)) or "ok"


def links_of(file: FileReport) -> list[Link]:
    """Return a link for each of the file's parts. A further section of the same page is named by its heading alone."""
    links, previous = list[Link](), None
    for link in file.links:
        page, *heading = re.split(r"(?<!\\)#", link.ref, maxsplit=1)
        links.append(Link(f"#{heading[0]}" if heading and page == previous else link.ref, link.url))
        previous = page
    return links


def item_of(file: FileReport, finding: Finding) -> Item:
    text = f"{file.name}: {finding.code}{' (blocks)' if finding.blocking else ''}. {_message(finding)}"
    return Item(text, finding.fix, finding.replaced[:_LINES_QUOTED])


def _message(finding: Finding) -> str:
    """Return the finding's message, with what introduces the lines that are quoted after it."""
    number = len(finding.replaced)
    which = f"of which the first {_LINES_QUOTED} are quoted below" if number > _LINES_QUOTED else "quoted below"
    return finding.message + (f" The edits replace {count(number, 'line')} of the wiki, {which}." if number else "")


def as_annotations(report: Report, prefix: str) -> str:
    """GitHub Actions' workflow commands. `prefix` leads from the repository's top to the workspace."""
    lines = [
        annotation(
            "error" if finding.blocking else "warning",
            f"{finding.code} ({file.owner or _NOBODY})",
            _message(finding),
            finding.fix,
            prefix + file.path,
            finding.line,
            finding.replaced[:_LINES_QUOTED],
        )
        for file in sorted(report.files, key=lambda file: file.severity)
        for finding in file.findings
    ]
    return "".join([*lines, *(annotation("warning", "wikimem", *note) for note in general(report))])


def annotation(
    level: str, title: str, message: str, fix: str | None, path: str = "", line: int = 1, quoted: Sequence[str] = ()
) -> str:
    place = f"file={_property(path)},line={line}," if path else ""
    text = "%0A> ".join([_data(message, fix), *map(_data, quoted)])
    return f"::{level} {place}title={_property(title)}::{text}\n"


def _summary(report: Report) -> str:
    blocked = sum(file.blocked for file in report.files)
    warned = sum(bool(file.findings) for file in report.files) - blocked
    counts = f"{blocked} blocked, {warned} with warnings, {len(report.files) - blocked - warned} in order"
    return f"{'An agent may' if report.ok else 'No agent may'} start, as of {report.at:%Y-%m-%d %H:%M} UTC: {counts}."


def general(report: Report) -> list[Notice]:
    """Return the failures and warnings that concern no single file."""
    return list(dict.fromkeys((*report.errors, *report.source_errors, *report.notes)))


def _data(message: str, fix: str | None = None) -> str:
    """Escape an annotation's text, including `##[command]`, which the runner obeys anywhere in a line."""
    text = one_line(f"{message} Fix: {fix}" if fix else message)
    return text.replace("%", "%25").replace("##[", "## [")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
