"""The finding `code-drift`, for the files that have `check_code`."""

from collections.abc import Sequence

from ...config.errors import command
from ..plan.model import FileState
from ..references import LostReference
from ..report import Drift, FileReport, Finding
from ..workspace import Workspace

LONGEST_WAIT = 8
"""For git, in seconds. A history that takes longer is read over several checks."""
_SHOWN = 3


def drift_in(
    workspace: Workspace, states: Sequence[FileState], seconds: float = LONGEST_WAIT, *, save: bool = False
) -> Drift:
    """Compare the files with the code. Only with `save` is anything written, and then only caches."""
    chosen = (s for s in states if s.spec.check_code and s.spec.mode != "pointer" and not s.found.sides)
    documents = {state.spec.name: state.document for state in chosen if state.document.body}
    if not (documents and workspace.checkout):
        return Drift()
    from ..drift.cached import drift_of

    return drift_of(workspace, documents, seconds=min(seconds, LONGEST_WAIT), save=save)


def with_lost(file: FileReport, lost: Sequence[LostReference]) -> FileReport:
    if not lost:
        return file
    distinct = list({one.text: one for one in reversed(lost)}.values())[::-1]
    told = [f"Line {one.line}: {one.text} {one.fate}." for one in distinct[:_SHOWN]]
    more = [f"And {len(distinct) - _SHOWN} more."] if len(distinct) > _SHOWN else []
    key = " ".join(sorted(one.text for one in distinct))
    fix = command("drift", file.name, "--fix")
    finding = Finding("code-drift", " ".join([*told, *more]), fix, key=key, line=lost[0].line)
    return file._replace(findings=(*file.findings, finding), lost=tuple(lost))
