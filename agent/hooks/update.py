"""The message that tells a running agent how its memory has changed."""

from collections.abc import Mapping
from typing import TypeAlias

from ...config.text import text_hash
from ...mirror.diffs import unified
from ...mirror.report import Report
from ..brief import compose
from ..brief.compose import Attached, Brief
from ..brief.text import fenced

Told: TypeAlias = Mapping[str, tuple[str, str, bool]]


def told_by(report: Report) -> Told:
    return {
        file.path: (
            compose.text_of(file) if file.loaded else text_hash(file.body),
            " ".join(finding.code for finding in compose.doubts(file)),
            file.loaded,
        )
        for file in report.files
    }


def since(told: Told, report: Report, digests: list[str]) -> Brief | None:
    """Return the changes since `told`, or None if there are none."""
    now = told_by(report)
    lines = [f"- {path} is no longer part of the memory. Disregard it." for path in told if path not in now]
    attached: list[Attached] = []
    new_doubts = False
    for file in report.files:
        old_text, old_doubts, had_text = told.get(file.path, ("", "", False))
        text, doubts, _ = now[file.path]
        new_doubts |= bool(doubts) and doubts != old_doubts
        if old_doubts and not doubts:
            lines.append(f"- {file.path} can be trusted again.")
        if text == old_text:
            continue
        lines.append(f"- {'Changed' if file.path in told else 'New'}: {compose.entry(file, report.at)}")
        if file.loaded:
            whole = compose.attach(file)
            diff = fenced(unified(old_text, text, context=1), "diff") if had_text else whole.text
            changes = f"===== {file.path}: lines with - no longer hold, lines with + do =====\n{diff}"
            attached.append(Attached(file.path, changes) if len(changes) < len(whole.text) else whole)
    if not (lines or new_doubts or digests):
        return None
    sections = [
        "# Project memory has changed (wikimem)\n\nThis replaces what you were told earlier in this conversation.",
        compose.distrust(report) if new_doubts else "",
        "\n".join(lines),
        "\n".join(["## Digests owed", *digests]) if digests else "",
    ]
    return Brief("\n\n".join(filter(None, sections)), tuple(attached))
