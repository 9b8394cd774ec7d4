"""Bringing a digest up to date."""

from collections.abc import Sequence
from typing import NamedTuple

from ...config.errors import UsageError, WikimemError, command
from ...config.text import text_hash
from ...memory.header import BaseRef
from ..plan.base import joined
from ..plan.model import FileState
from ..sync.apply import header_for, write
from ..sync.snapshot import Snapshot
from ..workspace import Workspace
from .transaction import body_of, readable, require_own, transaction
from .vouch import vouch_for

_SHOWN = 8


class Owed(NamedTuple):
    """What a digest lacks."""

    name: str
    body: str
    base: str | None
    """The page as it was when the digest was written. None if nobody has written it, or that text is lost."""
    wiki: str
    revision: str
    """Identifies `wiki`. Pass it to `save_digest`, so that a change made meanwhile is still owed."""
    needs_review: bool
    """The page has changes that only a person may see, since review is on for the file."""

    @property
    def is_due(self) -> bool:
        return self.base != self.wiki


def owed(workspace: Workspace, name: str) -> Owed:
    case = _digest(Snapshot(workspace), name)
    plan, document = case.plan, case.document
    wiki = joined(plan.wiki, case.evidence)
    if not wiki or len(plan.wiki) < len(case.parts):
        raise _unread(case)
    is_written = document.body and plan.base and not document.is_outline
    base = joined(plan.base, case.evidence) if is_written else None
    return Owed(case.spec.name, document.body, base, wiki, _revision(plan.wiki), case.spec.review and case.behind)


def save_digest(workspace: Workspace, name: str, text: str, revision: str | None) -> None:
    """Save `text` as the digest of the page at `revision`. It is `review-due` until a person verifies it."""
    body = body_of(text)
    with transaction(workspace) as snapshot:
        case = _digest(snapshot, name)
        if revision is None and (case.behind or not case.plan.wiki):
            raise UsageError(
                f"The page has changed, so say which revision of it the new {name} covers.",
                fix=f"{command('digest', case.spec.name)} shows what changed, and the command that saves.",
            )
        header = header_for(case, body, _marks(case, revision) if revision else case.plan.wiki)
        stamp = header.stamp._replace(outline="", verified="", unverified="true", saved=text_hash(body))
        write(snapshot, case, header._replace(verified_at=None, stamp=stamp), body, "digested")


def keep_digest(workspace: Workspace, name: str, revision: str | None = None) -> str:
    """Record a person's word that the digest holds for the page at `revision`, by default as last seen here.

    Return that revision. The wiki is not asked, since the person has not seen what it might answer.
    """
    with transaction(workspace) as snapshot:
        case = _digest(snapshot, name)
        require_written(case)
        if len(case.plan.wiki) < len(case.parts) or not all(part.seen for part in case.parts):
            raise _unread(case)
        marks, body = _marks(case, revision) if revision else case.plan.wiki, case.document.body
        header = header_for(case, body, marks)
        vouch_for(snapshot, case, header._replace(stamp=header.stamp._replace(saved=text_hash(body))))
    return _revision(marks)


def require_written(case: FileState) -> None:
    """Raise unless the file holds a digest of which somebody can say that it still holds."""
    name = case.spec.name
    if case.spec.mode != "digest":
        raise UsageError(f"{name} is not a digest.", fix="Give its new text.")
    if case.found.sides or not case.document.body:
        raise WikimemError(f"{name} has no whole text to vouch for.", fix=command("pull", name))
    if case.document.is_outline:
        raise WikimemError(
            f"{name} is only a generated outline, and has yet to be written.", fix=command("digest", name)
        )


def _revision(marks: Sequence[BaseRef]) -> str:
    return "-".join(mark.hash[:_SHOWN] for mark in marks)


def _unread(case: FileState) -> WikimemError:
    name = case.spec.name
    return WikimemError(f"This machine has not read the page of {name} yet.", fix=command("pull", name))


def _digest(snapshot: Snapshot, name: str) -> FileState:
    case = readable(snapshot, name)
    if case.spec.mode != "digest":
        require_own(snapshot.workspace, case.spec, command("digest", case.spec.name))
        raise UsageError(f"{case.spec.name} is not a digest.", fix=command("link", case.spec.name, "--mode", "digest"))
    return case


def _marks(case: FileState, revision: str) -> Sequence[BaseRef]:
    """Return the base that `revision` names. If several texts share it (an include changed), take the oldest."""
    names = revision.strip().split("-") if len(case.parts) > 1 else [revision.strip()]
    marks: list[BaseRef] = []
    for part, name in zip(case.parts, names, strict=False):
        known = [*case.plan.wiki, *(seen.mark for seen in part.seen[::-1]), *case.plan.base]
        known = [mark for mark in known if mark.ref == str(part.ref)]
        by_hash = [mark for mark in known if mark.hash[:_SHOWN] == name]
        marks += by_hash[:1] or [mark for mark in known if mark.revision == name][-1:]
    if not len(marks) == len(names) == len(case.parts):
        raise UsageError(
            f"{revision!r} is not a revision of the page that this machine has seen.",
            fix=f"{command('digest', case.spec.name)} shows the present one.",
        )
    return marks
