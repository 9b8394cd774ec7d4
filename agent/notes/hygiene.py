"""Lists what clutters the notes, and moves to the archive what a person accepts."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from ...config.errors import UsageError, WikimemError, command
from ...config.text import decode, one_line
from ...memory.disk import write_whole
from ...memory.notes import identity, write
from ...memory.notes.fields import stamp
from ...memory.notes.model import KINDS, Entry, FormatProblem, derived_id, is_archived
from ...memory.notes.read import parse, role_of
from ...memory.secrets import find_secrets, redact
from ...mirror.workspace import Workspace
from . import dead_links, store
from .alerts import PATIENCE, gist, last_tidy, told_from
from .presence import TIDY_RESULT

_CLOSED_FOR = 90
_LASTING = ("facts", *KINDS)
_STATEMENT = re.compile(r"(.{3,80}?)(?::\s|\s(?:=|—|is|are)\s)(.+)")


class Clutter(NamedTuple):
    id: str
    """What to accept. It stays the same while the finding does, however the file's lines move."""
    kind: str
    """`duplicate`, `expired`, `two-values`, `secret`, `dead-link` or `unreadable`."""
    message: str
    path: str
    line: int
    entry: Entry | None = None
    """What accepting moves to the archive. Without one, it is mended by hand."""

    def as_text(self) -> str:
        return one_line(f"{self.id if self.entry else 'by hand'} {self.kind}: {self.message} [{self.path}:{self.line}]")


class Tidying(NamedTuple):
    findings: list[Clutter]
    unanswered: int = 0
    """Addresses that were asked and gave no answer."""

    def as_text(self) -> str:
        return "\n".join(finding.as_text() for finding in self.findings) or "Nothing to tidy."

    def as_json(self) -> dict[str, object]:
        keys = ("id", "kind", "message", "path", "line")
        rows = [{key: getattr(f, key) for key in keys} | {"archivable": bool(f.entry)} for f in self.findings]
        return {"version": 1, "findings": rows, "unanswered": self.unanswered}


def tidy(workspace: Workspace, *, online: bool = False) -> Tidying:
    """List duplicates, expired entries, secrets and dead links, without changing anything."""
    entries, problems = store.load(workspace)
    texts = dict(store.texts(workspace, sorted(store.listing(workspace)), problems))
    ours = [
        e
        for e in entries
        if not (is_archived(e.path) or e.teammate) and role_of(e.path)[0] not in ("summary", "tracker")
    ]
    live = {path: text for path, text in texts.items() if not is_archived(path)}
    addresses = [(path, *found) for path, text in live.items() for found in dead_links.urls(text)] if online else []
    gone, unanswered = dead_links.ask(url for _, _, url in addresses) if addresses else ({}, 0)
    dead = [(path, line, f"{url} answers {gone[url]}") for path, line, url in addresses if url in gone]
    for path, text in live.items():
        dead += [(path, n, f"{to} does not exist") for n, to in dead_links.missing_files(workspace, path, text)]
    at_line = {(entry.path, line): entry for entry in ours for line in range(entry.line, entry.end + 1)}
    found = [
        *_secrets(texts),
        *_repeats(ours, entries),
        *_expired(ours, store.now().date()),
        *_contradictions(entries, {entry.id for entry in ours}),
        *(_clutter("dead-link", what, at_line.get((path, n)) or FormatProblem(path, n, "")) for path, n, what in dead),
        *_dangling(entries),
        *(_clutter("unreadable", problem.message, problem) for problem in dict.fromkeys(problems)),
    ]
    return Tidying([finding._replace(path=store.shown(workspace, finding.path)) for finding in found], unanswered)


def monthly_tidy(workspace: Workspace) -> None:
    """For the scheduler. The brief then mentions the result for a week, or until somebody runs `tidy`."""
    _remember(workspace, store.now().timestamp(), len(tidy(workspace).findings))


def tidy_seen(workspace: Workspace) -> None:
    at, unseen = last_tidy(workspace)
    if unseen:
        _remember(workspace, at, 0)


def _remember(workspace: Workspace, at: float, unseen: int) -> None:
    write_whole(workspace.make_state() / TIDY_RESULT, json.dumps({"at": at, "unseen": unseen}).encode())


def archive(workspace: Workspace, tidying: Tidying, accepted: Sequence[str]) -> list[str]:
    """Move the entries of the accepted findings to `archive/`. Returns where each went, from the root."""
    offered = {finding.id: finding for finding in tidying.findings if finding.entry}
    wanted = [word.upper() for word in accepted]
    if unknown := [word for word in wanted if word not in offered]:
        raise UsageError(f"The listing has nothing to archive as {', '.join(unknown)}.", fix=command("tidy"))
    chosen = {(e.path, e.line): (e, offered[word].kind) for word in wanted if (e := offered[word].entry)}
    with store.writing(workspace):
        # From the bottom up, since entries typed alike are told apart by their order.
        return [_move(workspace, *chosen[place]) for place in sorted(chosen, reverse=True)]


def _move(workspace: Workspace, entry: Entry, why: str) -> str:
    """Move an entry to the archive. The copy is written first, so a crash cannot lose it."""

    def parts(text: str) -> tuple[str, list[str]]:
        entries = parse(entry.path, text).entries
        same = [e for e in entries if (e.id, e.text, e.fields) == (entry.id, entry.text, entry.lines[0].fields)]
        if not same:
            raise WikimemError(f"{store.shown(workspace, entry.place)} has changed.", fix=command("tidy"))
        return write.cut(text, same[-1])

    target, block = f"archive/{entry.path}", parts(decode(store.raw(workspace, entry.path)))[1]
    label = f"<!-- archived {stamp(store.now())}: {why} -->"
    store.change(workspace, target, lambda old: write.appended(old, [label, "", *block]))

    def without(text: str) -> str:
        rest, taken = parts(text)
        return rest if taken == block else text

    store.change(workspace, entry.path, without)
    return store.shown(workspace, target)


def _clutter(kind: str, message: str, where: Entry | FormatProblem) -> Clutter:
    entry = where if isinstance(where, Entry) else None
    key = derived_id(kind, where.path, entry.id + entry.text if entry else f"{where.line}{message}")
    return Clutter(key, kind, redact(message), where.path, where.line, entry)


def _by_hand(entry: Entry) -> FormatProblem:
    return FormatProblem(entry.path, entry.line, "")


def _secrets(texts: dict[str, str]) -> Iterator[Clutter]:
    """Yield the secrets. They are not offered for archiving, since the archive is committed too."""
    for path, text in texts.items():
        for secret in find_secrets(text):
            yield _clutter(
                "secret", f"{secret.kind}. Delete it here, and revoke it", FormatProblem(path, secret.line, "")
            )


def _repeats(ours: Sequence[Entry], everything: Sequence[Entry]) -> Iterator[Clutter]:
    """Yield older entries that repeat a newer one, or give its subject another value."""
    linked = {link.target for entry in everything for link in entry.links}
    newest: dict[tuple[object, ...], Entry] = {}
    subjects: defaultdict[tuple[str | None, str], list[Entry]] = defaultdict(list)
    for entry in ours:
        if entry.kind not in _LASTING or not entry.holds:
            continue
        words = identity.words(entry.kind, entry.text)
        is_fact = entry.kind in ("facts", "observation", "decision")
        key = (entry.project, entry.kind, words, entry.due, entry.fields.get("owner"))
        if (first := newest.setdefault(key, entry)) is not entry:
            if entry.id not in linked:
                yield _clutter("duplicate", f'"{gist(entry.text)}" repeats {first.id}', entry)
        elif is_fact and (subject := _subject(words)):
            subjects[entry.project, subject].append(entry)
    for first, *older in subjects.values():
        for entry in older:
            message = f'"{gist(entry.text)}", but the newer {first.id} says "{gist(first.text)}"'
            yield _clutter("two-values", message, entry)


def _subject(words: str) -> str | None:
    """What a fact is about: its words with the value left out. `db 2 port: 80` is about `db 2 port`."""
    words = re.sub(r"\b(?:the|now|a|an)\s", "", words)
    if (statement := _STATEMENT.fullmatch(words)) and " " not in statement[2]:
        is_value = re.search(r"[\d./@_]", statement[2]) or not re.search(r" (?:is|are) ", words)
        if is_value and statement[1] not in ("note", "todo", "fact", "update", "fixed", "done"):
            return statement[1]
    tokens = words.split()
    numbers = [n for n, token in enumerate(tokens) if re.match(r"v?\d", token)]
    if not numbers or len(tokens) < 3 or re.match(r"[a-z]{3,}ed\b", words):
        return None  # `Merged PR 12` and `Merged PR 13` are two events.
    last = numbers[-1]
    names_a_thing = last <= 1 or tokens[last - 1] in ("pr", "issue", "ticket", "build", "step", "node")
    return None if names_a_thing else " ".join([*tokens[:last], "#", *tokens[last + 1 :]])


def _expired(ours: Sequence[Entry], today: date) -> Iterator[Clutter]:
    for entry in ours:
        late, closed = told_from(entry), entry.since and entry.since.date()
        if entry.expires and entry.expires < today:
            yield _clutter("expired", f"{gist(entry.text)} held until {entry.expires}", entry)
        elif entry.is_open and late and late < today - timedelta(PATIENCE):
            yield _clutter("expired", f"{entry.id} {gist(entry.text)} has been late since {late}", entry)
        elif not entry.holds and entry.kind in KINDS and closed and closed < today - timedelta(_CLOSED_FOR):
            yield _clutter("expired", f"{gist(entry.text)} has been {entry.status} since {closed}", entry)


def _contradictions(entries: Sequence[Entry], movable: set[str]) -> Iterator[Clutter]:
    holding = {entry.id: entry for entry in entries if entry.holds and not entry.teammate}
    for entry in holding.values():
        for link in entry.links:
            if link.type == "contradicts" and (other := holding.get(link.target)):
                message = f"{gist(other.text)}, but {entry.id} contradicts it: {gist(entry.text)}"
                yield _clutter("two-values", message, other if other.id in movable else _by_hand(other))


def _dangling(entries: Sequence[Entry]) -> Iterator[Clutter]:
    known = {entry_id for entry in entries for entry_id in entry.ids}
    for entry in entries:
        for link in entry.links:
            if link.target not in known and not (is_archived(entry.path) or entry.teammate):
                yield _clutter("dead-link", f"{link} names no entry", _by_hand(entry))
