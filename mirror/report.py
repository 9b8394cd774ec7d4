"""The answer to "may the agent trust these files now?", as values. Front ends only present it."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ..config.dates import iso
from ..config.errors import Action, action_of
from ..config.settings import CODES, Code, Mode
from .references import LostReference


class Notice(NamedTuple):
    """A warning or a failure that is not a finding about one file."""

    message: str
    fix: str | None = None


class Drift(NamedTuple):
    """The outcome of comparing the files with the code."""

    lost: Mapping[str, Sequence[LostReference]] = {}
    """By the file's name."""
    notes: tuple[Notice, ...] = ()


class Finding(NamedTuple):
    """Something that is wrong with one file."""

    code: Code
    message: str
    fix: str
    """For display. To decide what to do, use `action`."""
    blocking: bool = False
    waived: bool = False
    """It would block, but `allow` lets it pass for now."""
    key: str = ""
    """Identifies this occurrence, so that a waiver does not cover a later finding with the same code."""
    can_block: bool = True
    """False for a digest that is behind but still within its grace."""
    cause: str | None = None
    """The failure of a source or a read that the message repeats, so that it need not be shown twice."""
    line: int = 1
    since: float = 0
    """If time alone brings it about, the moment from which it can block."""
    replaced: tuple[str, ...] = ()
    """For `edited`, the wiki's lines that the edits replace or remove, without secrets and hidden text."""
    is_for_base: bool = False
    """The file is inherited, and only its base can carry out the fix."""

    @property
    def action(self) -> Action | None:
        """The command that fixes it, if one does."""
        return action_of(self.fix)


class Deadline(NamedTuple):
    """When a finding will start to block, if nobody acts and no source answers again."""

    at: datetime
    code: Code


class PageLink(NamedTuple):
    """One reference of a file, and the page behind it."""

    ref: str
    source: str
    title: str | None = None
    url: str | None = None
    author: str | None = None
    as_of: datetime | None = None
    key: str = ""
    """The key of the page's record, which does not depend on the source's name."""
    publisher: str = ""
    """Who confirmed it in the wiki's place, if anybody did."""
    pinned: str | None = None
    """The tag or commit at which its source stays, such as `tag v1`."""


class Gap(NamedTuple):
    """A placeholder in a file, for something that a reader of the page sees."""

    line: int
    """In the file, counting its header."""
    what: str
    url: str | None
    """Where a person can see it."""


class FileReport(NamedTuple):
    name: str
    path: str
    mode: Mode
    load: str
    owner: str | None
    owner_origin: str | None
    suggested_owners: tuple[str, ...]
    links: tuple[PageLink, ...]
    as_of: datetime | None
    checked_at: datetime | None
    """When its least recently confirmed page was last confirmed."""
    changed_at: datetime | None
    verified_at: datetime | None
    body: str
    tokens: int
    is_outline: bool
    """A digest that nobody has written yet."""
    findings: tuple[Finding, ...]
    paths: tuple[str, ...] = ()
    """Globs of the project's files at which it arrives."""
    loaded: bool = False
    """Loaded at a start, and within the budget."""
    gaps: tuple[Gap, ...] = ()
    lost: tuple[LostReference, ...] = ()
    """The references behind its `code-drift` finding."""
    verified_by: str | None = None
    body_line: int = 1
    """The body's first line in the file."""
    base: str | None = None
    """For an inherited file, its base's name among the sources, such as `base/agent-memory`."""
    base_url: str | None = None
    required: bool = False
    is_kept_in_base: bool = False
    """It is an heir's copy of a digest or local-only file. Edits are pushed to the base."""
    deadlines: tuple[Deadline, ...] = ()
    """Soonest first. A file that blocks already has none."""
    max_age: timedelta = timedelta()
    review_at: datetime | None = None
    """When its review is due, or was."""
    page_changes: tuple[datetime, ...] = ()
    """When its pages got each of the texts that this machine has seen."""
    place: str = ""
    """In a report on several repositories, the folder or URL of its own."""

    def has(self, *codes: Code) -> bool:
        return any(finding.code in codes for finding in self.findings)

    @property
    def owes_digest(self) -> bool:
        """It is a digest that nobody has written, or that lacks changes to its page."""
        return self.mode == "digest" and not self.is_kept_in_base and (self.is_outline or self.has("behind"))

    @property
    def pinned(self) -> str | None:
        """The tags or commits at which its pages stay, whatever the wiki says later."""
        return " and ".join(dict.fromkeys(link.pinned for link in self.links if link.pinned)) or None

    @property
    def is_frozen(self) -> bool:
        """All of its pages are pinned and were read, so the time of the last check says nothing about its age."""
        return bool(self.checked_at and self.links) and all(link.pinned for link in self.links)

    @property
    def blocked(self) -> bool:
        return any(finding.blocking for finding in self.findings)

    @property
    def blocks_at(self) -> datetime | None:
        return self.deadlines[0].at if self.deadlines else None

    @property
    def touched_at(self) -> datetime | None:
        """When it was last changed or verified."""
        return max(filter(None, (self.changed_at, self.verified_at)), default=None)

    @property
    def origin(self) -> str:
        """Its first reference, or a few words if it has none."""
        return self.links[0].ref if self.links else "local only" if self.mode == "local" else "the other files"

    @property
    def severity(self) -> tuple[int, int]:
        """Sorts the worst file first."""
        return min(((not f.blocking, CODES.index(f.code)) for f in self.findings), default=(2, 0))

    def to_json(self) -> dict[str, Any]:
        plain = ("name", "path", "owner", "owner_origin", "verified_by", "mode", "load", "loaded", "tokens", "pinned")
        times = ("as_of", "checked_at", "changed_at", "verified_at", "blocks_at")
        finding_keys = ("code", "blocking", "waived", "message", "fix")
        return {
            **{key: getattr(self, key) for key in plain},
            **{key: _time(getattr(self, key)) for key in times},
            "from": [link.ref for link in self.links],
            "base": self.base_url,
            "gaps": [gap._asdict() for gap in self.gaps],
            "replaced": [line for finding in self.findings for line in finding.replaced],
            "suggested_owners": list(self.suggested_owners),
            "findings": [{key: getattr(finding, key) for key in finding_keys} for finding in self.findings],
            **({"place": self.place} if self.place else {}),
        }


class SourceReport(NamedTuple):
    name: str
    kind: str
    url: str
    reachable: bool
    """Whether it answered the last time that it was asked."""
    checked_at: datetime | None
    error: str | None
    fix: str | None
    pinned: str | None = None


class Change(NamedTuple):
    """What a pull did to a file, or would do."""

    name: str
    action: str
    """`created`, `pulled`, `merged`, `restored`, `removed`, or `restamped` if only the header changed."""
    before: str
    after: str
    notes: tuple[str, ...] = ()


class Report(NamedTuple):
    at: datetime
    files: tuple[FileReport, ...]
    sources: tuple[SourceReport, ...]
    budget: int
    changes: tuple[Change, ...] = ()
    notes: tuple[Notice, ...] = ()
    """Warnings that concern no single file."""
    errors: tuple[Notice, ...] = ()
    """What this run failed to do: a source that did not answer, a file that could not be written."""

    @property
    def ok(self) -> bool:
        """The agent may start."""
        return not any(file.blocked for file in self.files)

    @property
    def source_errors(self) -> list[Notice]:
        """Each source's recorded failure. Unlike `errors`, it lasts until some run reaches the source."""
        return [Notice(f"{source.name}: {source.error}", source.fix) for source in self.sources if source.error]

    @property
    def tokens(self) -> int:
        """The total size of the files that are meant to load at a start."""
        return sum(file.tokens for file in self.files if file.load == "start")

    def to_json(self) -> dict[str, Any]:
        return {
            "version": 1,
            "ok": self.ok,
            "files": [file.to_json() for file in self.files],
            "sources": [source._asdict() | {"checked_at": _time(source.checked_at)} for source in self.sources],
            "budget": self.budget,
            "tokens": self.tokens,
            "changes": [{"name": c.name, "action": c.action, "notes": list(c.notes)} for c in self.changes],
            "notes": [note._asdict() for note in self.notes],
            "errors": [error._asdict() for error in self.errors],
        }


def _time(moment: datetime | None) -> str | None:
    return iso(moment) if moment else None
