"""The wiki's text behind a mirror, as far as an agent may see it."""

from collections.abc import Iterable
from typing import NamedTuple

from ...config.errors import WikimemError
from ...config.settings import FileSpec
from ..plan.base import joined
from ..plan.model import FileState
from ..sync import Examination
from ..sync.snapshot import Snapshot
from ..workspace import Workspace


class AgentView(NamedTuple):
    """A file with its base and the wiki's text. Both leave out held changes, and are None unless it is a mirror."""

    body: str
    base: str | None
    wiki: str | None
    edited: bool
    held: bool
    has_git_conflict: bool
    may_be_rejected: bool
    error: WikimemError | None


def views(workspace: Workspace, specs: Iterable[FileSpec], known: Examination | None = None) -> dict[str, AgentView]:
    """Return each file's view, by its name. The files in `known` are not read again."""
    snapshot = known.snapshot if known else Snapshot(workspace)
    cases = {case.spec.name: case for case in known.states} if known else {}
    return {spec.name: _view(cases.get(spec.name) or snapshot.case(spec)) for spec in specs}


def _view(case: FileState) -> AgentView:
    plan, found = case.plan, case.found
    base = wiki = None
    if case.spec.mode == "mirror":
        base = wiki = joined(plan.base, case.evidence) if plan.base else None
        if case.behind:
            wiki = joined(plan.marks, case.evidence) if plan.marks else None
    held, rejected = bool(plan.held), may_be_rejected(case)
    return AgentView(case.document.body, base, wiki, plan.edited, held, bool(found.sides), rejected, found.error)


def may_be_rejected(case: FileState) -> bool:
    """Return whether the base may be text that a person rejected: rejecting a held change makes it the base."""
    if not case.plan.edited:
        return False
    from ..plan.holds import reasons_to_hold  # Slow to import, and a search seldom needs it.

    return case.spec.review or bool(reasons_to_hold(case.document.body, joined(case.plan.base, case.evidence) or ""))
