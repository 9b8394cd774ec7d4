"""A work summary: what it must say, and its file."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .fields import cleaned, item
from .write import header_line

_EMPTY_WORDS = """a all an and as at bit bug bugs change changed changes code complete completed continue did do done
etc everything few file files fine finished fix fixed fixes for good got i implemented improved improvements in is issue
issues it made many minor misc more n na needed none nothing of ok okay on out progress requested see session several
small some stuff summary task tasks tbd the thing things this to todo up update updated updates various was we wip with
work worked working works всё все готово сделал сделано разное работа работал"""
_EMPTY = frozenset(_EMPTY_WORDS.split())
_BECAUSE = r"(?i)[,;]?\s+(?:\(|\| )?(?:(?:because|потому что|так как),?\s+|reason:\s*)"
_EXPLAINED = r"(?i)\b(?:since|so that|as|to avoid|due to|чтобы)\s+\S+\s+\S|:\s+\S+\s+\S|\s(?:—|--)\s+\S"


class Summary(NamedTuple):
    title: str
    done: Sequence[str] = ()
    decisions: Sequence[str] = ()
    """Each is `WHAT because WHY`."""
    pitfalls: Sequence[str] = ()
    files: Sequence[str] = ()
    state: str = ""
    next_steps: Sequence[str] = ()
    project: str | None = None

    def normalized(self) -> "Summary":
        done, decisions, pitfalls, files, steps = map(
            _texts, (self.done, self.decisions, self.pitfalls, self.files, self.next_steps)
        )
        steps = [step for step in steps if step.lower().strip(". ") not in ("none", "nothing", "n/a", "-")]
        title = " ".join(cleaned(self.title).split())
        return Summary(title, done, decisions, pitfalls, files, cleaned(self.state), steps, self.project)


def _texts(given: Sequence[str]) -> list[str]:
    return list(filter(None, map(cleaned, [given] if isinstance(given, str) else given)))


def lacks(summary: Summary, *, checkpoint: bool) -> list[str]:
    """Return the required parts that the summary lacks, as phrases for an error message."""
    missing: list[str] = []
    if not _substance(summary.title):
        missing.append("a title that names the work")
    if _substance(" ".join([*summary.done, summary.state] if checkpoint else summary.done)) < 2:
        missing.append("what was done, naming the things that changed (--done)")
    if not re.search(r"\w", summary.state):
        missing.append("the state that the work is in (--state)")
    if checkpoint and not _substance(" ".join(summary.next_steps)):
        missing.append("the next step, from which to resume (--next)")
    for decision in summary.decisions:
        if not (reasoned(decision)[1] or re.search(_EXPLAINED, decision)):
            missing.append(f"the reason for the decision {decision!r} (write WHAT because WHY)")
    return missing


def _substance(text: str) -> int:
    """Count the distinct words other than filler. In scripts without spaces, each character counts."""
    return len(set(re.findall(r"[\u0e00-\u0eff\u3040-\u9fff]|\w+", text.lower())) - _EMPTY)


def reasoned(decision: str) -> tuple[str, str | None]:
    what, *why = re.split(_BECAUSE, decision, maxsplit=1)
    return what, why[0] if why else None


def as_record(kind: str, text: str) -> tuple[str, str | None]:
    """Return a record's text and reason. A decision stays whole if its reason would not read well alone."""
    what, why = reasoned(text) if kind == "decision" else (text, None)
    return (text, None) if not why or why.count(")") > why.count("(") or why.startswith("of ") else (what, why)


def render(summary: Summary, header: Mapping[str, str | None], cited: Mapping[str, Sequence[str]]) -> str:
    """`cited` has the list items that cite its records, by the kinds `decision`, `pitfall` and `next`."""
    sections = {
        "Done": [item(text, {}) for text in summary.done],
        "Decisions": cited.get("decision"),
        "Pitfalls": cited.get("pitfall"),
        "Files touched": [item(text, {}) for text in summary.files],
        "State": [item(summary.state, {})],
        "Next steps": cited.get("next"),
    }
    lines = ["---", *(header_line(key, value) for key, value in header.items() if value), "---", f"# {summary.title}"]
    for title, items in sections.items():
        lines += ["", f"## {title}", "", *items] if items else ["", f"## {title}"]
    return "\n".join(lines) + "\n"
