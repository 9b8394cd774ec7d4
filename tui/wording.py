"""A report in words. Text only ever reaches a widget as `(text, tone)` pieces, never as markup."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple, TypeAlias

from ..config.dates import local
from ..config.durations import ago
from ..config.text import count, listed, one_line
from ..mirror.report import FileReport, Finding, PageLink, Report
from . import deadlines
from .keys import KEYS, spelled

Piece: TypeAlias = str | tuple[str, str] | tuple[str, str, str]
"""Text, (text, tone), or (text, tone, the key that a click on it presses)."""


def key_hint(key: str, label: str) -> list[Piece]:
    return [(spelled(key), "key", key), (f" {label}", "", key)]


def tab_bar(names: Sequence[str], opened: int) -> list[Piece]:
    """Return the tabs' names, each after the key that opens it."""
    pieces: list[Piece] = []
    for n, name in enumerate(names):
        key = str(n + 1)
        pieces += [(f"[{key} {name}]", "key", key) if n == opened else (f" {key} {name} ", "dim", key), " "]
    return pieces


def age(moment: datetime | None, now: datetime, otherwise: str = "-") -> str:
    return "now" if moment and (now - moment).total_seconds() < 60 else ago(moment, now, otherwise)


def local_time(moment: datetime) -> str:
    return f"{local(moment):%Y-%m-%d %H:%M}"


def badge(finding: Finding) -> tuple[str, str]:
    if finding.blocking:
        return f"✗ {finding.code}", "bad"
    return f"{'~' if finding.waived else '!'} {finding.code}", "warn"


def worst_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: not finding.blocking)


def state(file: FileReport) -> tuple[str, str]:
    if not file.findings:
        return "✓ ok" + (f", {count(len(file.gaps), 'gap')}" if file.gaps else ""), "good"
    text, tone = badge(worst_first(file.findings)[0])
    return text + (f" +{len(file.findings) - 1}" if file.findings[1:] else ""), tone


def origin(file: FileReport) -> str:
    if file.base and file.mode == "local":
        return file.base
    return file.origin + (f" +{len(file.links) - 1}" if file.links[1:] else "")


def base_of(file: FileReport) -> str:
    """Return the short name of an inherited file's base, such as `agent-memory`."""
    return (file.base or "").partition("/")[2]


def fix_of(file: FileReport, finding: Finding) -> str:
    """The finding's fix, without the address of the base in which it is carried out."""
    return one_line(finding.fix.removeprefix(f"In the base {file.base_url}: "))


def verified(file: FileReport) -> str:
    """When the file was last vouched for, and by whom."""
    if not file.verified_at:
        return "never"
    return local_time(file.verified_at) + (f" by {file.verified_by}" if file.verified_by else "")


def remarks(file: FileReport) -> list[Piece]:
    """What is worth knowing about a file although it is no finding. Each remark starts with a line break."""
    pieces: list[Piece] = []
    if file.base:
        text = f"↳ Inherited from {base_of(file)}{', which requires it' * file.required}.  "
        pieces += ["\n", (text, "dim"), *key_hint(KEYS["base"], "What can be done here")]
    if file.gaps:
        text = f"{count(len(file.gaps), 'part')} of its page could not be mirrored.  "
        pieces += ["\n", (text, "dim"), *key_hint(KEYS["gaps"], "Show the gaps")]
    return pieces


def last_edit(links: Sequence[PageLink]) -> str:
    """Who changed the pages last and when, as far as the wiki says."""
    link = max(links, key=lambda link: link.as_of.timestamp() if link.as_of else 0, default=None)
    return ", ".join(filter(None, (link.author, link.as_of and local_time(link.as_of)))) if link else ""


class Item(NamedTuple):
    """A finding of one file, or of all the files that one failure of a source has left unconfirmed."""

    finding: Finding
    files: list[FileReport]

    @property
    def name(self) -> str:
        source = (self.finding.cause or "").partition(":")[0]
        return f"{len(self.files)} files of {source}" if self.files[1:] else self.files[0].name


def together(findings: Iterable[tuple[FileReport, Finding]]) -> list[Item]:
    items: dict[object, Item] = {}
    for file, finding in findings:
        shared = finding.code == "unconfirmed" and finding.cause
        items.setdefault((finding.code, finding.blocking, shared or file.name), Item(finding, [])).files.append(file)
    return list(items.values())


def verdict(report: Report) -> tuple[str, str]:
    """Return whether the agent may start, and why, in words."""
    files = sorted(report.files, key=lambda file: file.severity)
    if blocked := together((file, worst_first(file.findings)[0]) for file in files if file.blocked):
        return "✗ Blocked", f"by {listed([f'{item.name} ({item.finding.code})' for item in blocked])}"
    if doubtful := [file.name for file in files if any(finding.waived for finding in file.findings)]:
        return "✓ The agent may start", f"allowed although doubtful: {listed(doubtful)}"
    warnings = sum(len(file.findings) for file in files)
    return "✓ The agent may start", f"{count(len(files), 'file')}, {count(warnings, 'warning')}"


_MODES = {
    "mirror": "a mirror of its page",
    "digest": "a digest that somebody writes",
    "pointer": "a generated index",
    "local": "local only",
}


def facts(file: FileReport, report: Report) -> list[tuple[str, str]]:
    """A file's details, as (label, text) with those about time first."""
    share = f"at a start, {file.tokens / max(1, report.budget):.1%} of the budget"
    rows = deadlines.facts(file, report)
    rows += [("Verified", verified(file)), ("Base", base_of(file) + ", which requires it" * file.required)]
    rows.append(("Loads", share if file.load == "start" else "on demand"))
    kind = "written by hand in the base" if file.base and file.mode == "local" else _MODES[file.mode]
    rows += [("Kind", kind), ("Owner", f"{file.owner}, from {file.owner_origin}" if file.owner else "-")]
    for link in file.links:
        rows += [
            ("Page", link.ref),
            ("", f"pinned to {link.pinned}" if link.pinned else ""),
            ("", link.url if link.url and link.url != link.ref else ""),
            ("", last_edit([link])),
        ]
    rows += [("" if n else "Gaps", f"line {gap.line}: {gap.what}") for n, gap in enumerate(file.gaps)]
    return [(label, one_line(text)) for label, text in rows if text]
