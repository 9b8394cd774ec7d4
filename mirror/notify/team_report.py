"""The state of the files, grouped by who answers for them: as Markdown, HTML, JSON and CI annotations."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple
from urllib.parse import quote

from ...config.dates import iso
from ...config.durations import ago
from ...config.text import one_line
from ..plan.owners import people
from ..report import FileReport, Notice, Report

_NOBODY = "no owner"
_COLUMNS = ("File", "State", "From", "Confirmed", "Changed or verified")
_STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100%; table-layout: fixed }
th, td { text-align: left; padding: .3rem .6rem; border-bottom: 1px solid #8885; overflow-wrap: anywhere }
tr.blocked td:nth-child(2) { color: #d33; font-weight: 600 }
tr.warned td:nth-child(2) { color: #b70 }
"""


class Group(NamedTuple):
    owner: str | None
    files: Sequence[FileReport]
    """Worst first."""
    generated: bool = False
    """Pointers, which need no owner."""

    @property
    def title(self) -> str:
        return self.owner or ("Generated" if self.generated else "No owner")


def groups(report: Report) -> list[Group]:
    """Worst first. A file with several owners is listed under each, and `@Dana` is `dana`."""
    spelling: dict[str, str] = {}
    found: dict[tuple[str | None, bool], dict[str, FileReport]] = {}
    for file in sorted(report.files, key=lambda file: file.severity):
        owners = [spelling.setdefault(name.lstrip("@").casefold(), name) for name in people(file.owner)]
        for owner in owners or [None]:
            found.setdefault((owner, not owner and file.mode == "pointer"), {})[file.name] = file
    return [Group(owner, list(files.values()), generated) for (owner, generated), files in found.items()]


def as_json(report: Report) -> dict[str, Any]:
    whole = report.to_json()
    files = {file["name"]: file for file in whole.pop("files")}
    owners = [
        {"owner": group.owner, "generated": group.generated, "files": [files[file.name] for file in group.files]}
        for group in groups(report)
    ]
    return {**whole, "at": iso(report.at), "owners": owners}


def as_markdown(report: Report, project: str) -> str:
    def row(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    def items(notes: Sequence[Notice]) -> list[str]:
        listed = [f"- {_markdown(text)}" + (f" Fix: {_code(fix)}" if fix else "") for text, fix in notes]
        return [*listed, ""] if listed else []

    lines = [f"# Agent memory of {_markdown(project)}", "", _summary(report), "", *items(_general(report))]
    for group in groups(report):
        lines += [f"## {_markdown(group.title)}", "", row(_COLUMNS), row(["---"] * len(_COLUMNS))]
        lines += [row(_cells(file, report.at, _markdown, _markdown_link)) for file in group.files]
        lines += ["", *items(_findings(group))]
    return "\n".join(lines)


def as_html(report: Report, project: str) -> str:
    def items(notes: Sequence[Notice]) -> list[str]:
        listed = [f"<li>{_html(t)}" + (f" Fix: <code>{_html(fix)}</code>" if fix else "") + "</li>" for t, fix in notes]
        return ["<ul>", *listed, "</ul>"] if listed else []

    title = f"Agent memory of {_html(project)}"
    lines = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">""",
        f"<title>{title}</title>\n<style>{_STYLE}</style>\n</head>\n<body>\n<h1>{title}</h1>",
        f"<p>{_summary(report)}</p>",
        *items(_general(report)),
    ]
    for group in groups(report):
        heading = "".join(f"<th>{column}</th>" for column in _COLUMNS)
        lines.append(f"<h2>{_html(group.title)}</h2>\n<table>\n<tr>{heading}</tr>")
        for file in group.files:
            cells = "".join(f"<td>{cell}</td>" for cell in _cells(file, report.at, _html, _html_link))
            lines.append(
                f'<tr class="{"blocked" if file.blocked else "warned" if file.findings else "ok"}">{cells}</tr>'
            )
        lines += ["</table>", *items(_findings(group))]
    return "\n".join([*lines, "</body>\n</html>\n"])


def as_annotations(report: Report, prefix: str) -> str:
    """GitHub Actions' workflow commands. `prefix` leads from the repository's top to the workspace."""
    lines = [
        annotation(
            "error" if finding.blocking else "warning",
            f"{finding.code} ({file.owner or _NOBODY})",
            finding.message,
            finding.fix,
            prefix + file.path,
            finding.line,
        )
        for file in sorted(report.files, key=lambda file: file.severity)
        for finding in file.findings
    ]
    return "".join([*lines, *(annotation("warning", "wikimem", *note) for note in _general(report))])


def annotation(level: str, title: str, message: str, fix: str | None, path: str = "", line: int = 1) -> str:
    place = f"file={_property(path)},line={line}," if path else ""
    return f"::{level} {place}title={_property(title)}::{_data(message, fix)}\n"


def _summary(report: Report) -> str:
    blocked = sum(file.blocked for file in report.files)
    warned = sum(bool(file.findings) for file in report.files) - blocked
    counts = f"{blocked} blocked, {warned} with warnings, {len(report.files) - blocked - warned} in order"
    return f"{'An agent may' if report.ok else 'No agent may'} start, as of {report.at:%Y-%m-%d %H:%M} UTC: {counts}."


def _general(report: Report) -> list[Notice]:
    return list(dict.fromkeys((*report.errors, *report.source_errors, *report.notes)))


def _findings(group: Group) -> list[Notice]:
    return [
        Notice(f"{file.name}: {f.code}{' (blocks)' if f.blocking else ''}. {f.message}", f.fix)
        for file in group.files
        for f in file.findings
    ]


def _cells(file: FileReport, now: datetime, text: Callable[[str], str], link: Callable[[str, str], str]) -> list[str]:
    def sources() -> Iterator[str]:
        for item in file.links:
            is_web = item.url and re.match(r"(?i)https?://", item.url)
            yield link(item.ref, item.url) if item.url and is_web else text(item.ref)

    return [
        text(file.path),
        ", ".join(finding.code for finding in file.findings) or "ok",
        ", ".join(sources()) or "-",
        ago(file.checked_at, now, "never" if file.links else "-"),
        ago(file.touched_at, now),
    ]


def _markdown(text: str) -> str:
    escaped = re.sub(r"[\\`*_\[\]<>|&~#$]|^[-+]", r"\\\g<0>", one_line(text))
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", escaped)


def _code(text: str) -> str:
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    space = " " if "`" in text else ""
    return f"{fence}{space}{one_line(text)}{space}{fence}"


def _markdown_link(label: str, url: str) -> str:
    return f"[{_markdown(label)}]({quote(url, safe=':/?#@!$&+,;=%', errors='replace')})"


def _html(text: str) -> str:
    return html.escape(one_line(text))


def _html_link(label: str, url: str) -> str:
    return f'<a href="{_html(url)}">{_html(label)}</a>'


def _data(message: str, fix: str | None = None) -> str:
    """Escape an annotation's text, including `##[command]`, which the runner obeys anywhere in a line."""
    text = one_line(f"{message} Fix: {fix}" if fix else message)
    return text.replace("%", "%25").replace("##[", "## [")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
