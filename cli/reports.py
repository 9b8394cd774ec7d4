"""Print a report on the terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime

from ..config.durations import ago
from ..config.errors import command
from ..config.text import count, listed
from ..mirror.report import FileReport, Finding, Report
from ..mirror.state.warned import Warned, note_heard, warnings_for
from ..mirror.workspace import Workspace
from .output import Cell, out, out_table, say_error, say_note, shortened

_NAMES_SHOWN = 7
_WARNINGS_SHOWN = 3


def out_status(report: Report) -> None:
    heading = ("FILE", "STATE", "OWNER", "FROM", "CONFIRMED", "CHANGED", "TOKENS")
    out_table(heading, [_row(file, report.at) for file in report.files], spare="FROM")
    for base in dict.fromkeys(file.base_url for file in report.files if file.base_url):
        names = [file.name + " (required)" * file.required for file in report.files if file.base_url == base]
        out((f"Inherited from {base}: ", "dim"), ", ".join(names))
    for source in report.sources:
        if source.pinned:
            out((f"{source.name} is pinned to {source.pinned}, so later edits never arrive.", "dim"))
    out()
    if any(file.findings for file in report.files):
        fixes = out_findings(sorted(report.files, key=lambda file: file.severity), warnings=True)
        to_pull = [file for file in report.files if any(f.action == "pull" and not f.cause for f in file.findings)]
        if len(to_pull) > 1 and command("pull") not in fixes:
            out(f"To pull all {len(to_pull)} at once: wikimem pull")
        out()
    say_notes(report)
    out_verdict(report)


def _row(file: FileReport, now: datetime) -> list[Cell]:
    state = ", ".join(finding.code for finding in file.findings) or "ok"
    state += f" ({count(len(file.gaps), 'gap')})" if file.gaps else ""
    more = f" +{len(file.links) - 1}" if len(file.links) > 1 else ""
    return [
        file.name,
        (state, "red" if file.blocked else "yellow" if file.findings else "green"),
        shortened(file.owner or "-", 40),
        shortened(("digest of " if file.mode == "digest" else "") + file.origin, 60) + more,
        "pinned" if file.is_frozen else ago(file.checked_at, now, "never" if file.links else "-"),
        ago(file.touched_at, now),
        f"{file.tokens}{' on demand' if file.load == 'on-demand' else ''}",
    ]


def out_findings(files: Iterable[FileReport], *, warnings: bool) -> list[str]:
    """Print each finding with its fix, and return the fixes. Without `warnings`, only those that block or are waived.

    A finding that several files have in the same words is printed once, with one fix for them all.
    """
    alike: dict[tuple[str, ...], list[tuple[str, Finding]]] = defaultdict(list)
    for file in files:
        for finding in file.findings:
            if warnings or finding.blocking or finding.waived:
                fix = _fix_for(["FILE"], finding, file.name)
                alike[finding.code, finding.message, fix, "allowed" * finding.waived].append((file.name, finding))
    fixes: list[str] = []
    for same in alike.values():
        names, (name, finding) = [name for name, _ in same], same[0]
        fixes.append(_fix_for(names, finding, name))
        blocking = any(one.blocking for _, one in same)
        out_finding(listed(names, _NAMES_SHOWN), finding._replace(fix=fixes[-1], blocking=blocking))
    return fixes


def _fix_for(names: Sequence[str], finding: Finding, name: str) -> str:
    """Return the fix of `name`'s finding with `names` in its place, if that command takes several files."""
    if finding.fix == command("pull", name):
        return command("pull", *names) if len(names) == 1 else command("pull")
    if finding.fix == command("own", name, "OWNER"):
        return command("own", *names, "OWNER")
    return finding.fix


def out_check(workspace: Workspace, report: Report) -> None:
    """Print what blocks, the warnings that are new on this machine, and the verdict."""
    warnings = warnings_for(workspace, report, "check")
    out_findings(report.files, warnings=False)
    out_warnings(warnings.new)
    say_notes(report)
    out_verdict(report, known=len(warnings.known))
    note_heard(workspace, warnings, "check")


def out_warnings(warnings: Sequence[Warned]) -> None:
    """Print each warning with its fix. Where many have the same code, they share one line."""
    others: dict[str, list[str]] = defaultdict(list)
    codes = Counter(finding.code for _, finding in warnings)
    for file, finding in warnings:
        if codes[finding.code] <= _WARNINGS_SHOWN:
            out_finding(file.name, finding)
        else:
            others[finding.code].append(file.name)
    if others:
        by_code = "; ".join(f"{code}: {listed(names, _NAMES_SHOWN)}" for code, names in others.items())
        out(("warnings: ", "yellow"), by_code, (" (wikimem status has the fixes)", "dim"))


def out_finding(name: str, finding: Finding) -> None:
    label = f"{finding.code} (allowed)" if finding.waived else finding.code
    out((name, "bold"), ": ", (label, "red" if finding.blocking else "yellow"), ": ", finding.message)
    out(("  fix: ", "dim"), finding.fix)


def out_changes(report: Report, *, done: bool = True) -> None:
    for change in report.changes:
        action = {"restamped": "header updated"}.get(change.action, change.action)
        size = ""
        if change.before and change.before != change.after:
            from ..mirror.diffs import lines, opcodes

            steps = [step for step in opcodes(lines(change.before), lines(change.after)) if step[0] != "equal"]
            size = f" (+{sum(s[4] - s[3] for s in steps)} -{sum(s[2] - s[1] for s in steps)} lines)"
        out((change.name, "bold"), ": ", (action if done else f"would be {action}", "green"), size)
        for note in change.notes:
            out(("  note: ", "dim"), note)


def say_notes(report: Report, *, failed: bool = False) -> None:
    """Print the report's errors and notes, except those that a blocking finding has already shown."""
    shown = {f.cause for file in report.files for f in file.findings if f.blocking or f.waived}
    for error in report.errors:
        if failed or error.message not in shown:
            (say_error if failed else say_note)(*error)
    shown |= {error.message for error in report.errors}
    for note in (*(error for error in report.source_errors if error.message not in shown), *report.notes):
        say_note(*note)


def out_verdict(report: Report, *, known: int = 0) -> None:
    """`known` is the number of warnings that were left out."""
    size = f"{report.tokens} of {report.budget} tokens"
    rest = (f" {count(known, 'known finding')}: wikimem status" if known else "", "dim")
    if report.ok:
        doubtful = [file.name for file in report.files if any(finding.waived for finding in file.findings)]
        allowed = f" Allowed although doubtful: {listed(doubtful, _NAMES_SHOWN)}." if doubtful else ""
        out(("The agent may start.", "green"), f" {count(len(report.files), 'file')}, {size}.{allowed}", rest)
    else:
        blocked = [file.name for file in report.files if file.blocked]
        out(("Blocked", "red"), f" by {listed(blocked, _NAMES_SHOWN)}.", rest)
