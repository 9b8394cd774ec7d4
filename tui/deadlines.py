"""The time that a file has left, in words."""

from datetime import datetime, timedelta

from ..config.dates import local
from ..config.durations import brief_age
from ..config.text import count
from ..mirror.report import Deadline, FileReport, Report

_MARKS = ((timedelta(hours=6), "!!! ", "bad"), (timedelta(days=1), "!! ", "warn"), (timedelta(days=3), "! ", "warn"))
_LATELY = timedelta(days=30)
_UNLESS = {
    "behind": "unless its digest is updated",
    "unconfirmed": "unless its source answers",
    "review-due": "unless it is reviewed",
}


def pressing(file: FileReport, report: Report) -> Deadline | None:
    """Return the first deadline that needs a person. While its sources answer, each start renews `max_age`."""
    failing = {source.name for source in report.sources if source.error}
    is_recent = bool(file.checked_at and report.at - file.checked_at < file.max_age / 2)
    unheard = (link for link in file.links if not (link.publisher and is_recent))  # A publisher renews it too.
    is_silent = file.base in failing or any(link.source in failing for link in unheard)
    return next((one for one in file.deadlines if is_silent or one.code != "unconfirmed"), None)


def time_left(at: datetime, now: datetime) -> str:
    return brief_age(at - now + timedelta(seconds=59)) if at - now > timedelta(minutes=1) else brief_age(at - now)


def blocks_in(file: FileReport, report: Report) -> tuple[str, str]:
    """The table's cell. It gains a `!` as a deadline that needs a person comes closer."""
    if file.blocked:
        return "✗ now", "bad"
    if not file.blocks_at:
        return "-", "dim"
    deadline = pressing(file, report)
    for within, mark, tone in _MARKS:
        if deadline and deadline.at - report.at <= within:
            return mark + time_left(deadline.at, report.at), tone
    return time_left(file.blocks_at, report.at), "dim"


def _sentence(file: FileReport, deadline: Deadline, report: Report) -> str:
    if deadline != pressing(file, report):
        why = "if its source falls silent"
    elif any(finding.waived and finding.code == deadline.code for finding in file.findings):
        why = "when its waiver ends"
    else:
        why = _UNLESS.get(deadline.code, f"as {deadline.code}")
    return f"in {time_left(deadline.at, report.at)} {why}"


def next_deadline(report: Report) -> tuple[str, str] | None:
    """For the verdict: the first deadline that needs a person, or else the first of all."""
    coming = [(deadline, file) for file in report.files if (deadline := pressing(file, report))]
    if near := [item for item in coming if item[0].at - report.at <= _LATELY]:
        coming = near
    else:
        coming = [(file.deadlines[0], file) for file in report.files if file.deadlines]
    if not coming:
        return None
    deadline, file = min(coming, key=lambda item: item[0])
    return f"{file.name} blocks {_sentence(file, deadline, report)}", blocks_in(file, report)[1]


def facts(file: FileReport, report: Report) -> list[tuple[str, str]]:
    """The rows about time in a file's details."""
    deadline = pressing(file, report) or next(iter(file.deadlines), None)
    rows = [("Blocks", _sentence(file, deadline, report) if deadline else "now" if file.blocked else "never")]
    if file.links:
        lately = sum(report.at - at <= _LATELY for at in file.page_changes)
        changes = f"{count(lately, 'time')} in {_LATELY.days} days" if lately else f"not in {_LATELY.days} days"
        rows += [("max_age", brief_age(file.max_age)), ("Changed", changes if file.page_changes else "")]
    if file.review_at:
        day = f"{local(file.review_at):%Y-%m-%d}"
        is_due = file.review_at <= report.at
        rows.append(
            ("Review", f"due since {day}" if is_due else f"in {time_left(file.review_at, report.at)}, on {day}")
        )
    return rows
