"""The MCP tools for what the agent learns: write it down, look it up, share it."""

import re
from collections.abc import Mapping
from typing import Any

from ...config.errors import UsageError, WikimemError, command
from ...mirror import sync
from ...mirror.workspace import Workspace
from .. import notes
from ..brief.text import fenced, for_agent, line_for_agent, without_markers
from ..hooks.update import told_by
from ..notes.given import moment_named
from ..notes.past import memory_at
from ..notes.store import now
from ..search import search as search_memory
from ..search.corpus import Corpus
from ..search.passages import readable
from ..share import consent
from ..share.background import share_soon
from ..share.delivery import deliver
from .files import receipt
from .pages import MOST, excerpt
from .tools import DIARY

_LINKING = ("source", "supersedes", "links", "expires")
_CHANGING = ("status", "outcome", "due", "owner")


def recall(workspace: Workspace, what: str, about: str = "", when: str = "") -> str:
    return _bounded(_recall(workspace, what, about.strip(), when.strip() or None))


def record(workspace: Workspace, kind: str, text: str, details: Mapping[str, str], project: str = "") -> str:
    if kind == "change":
        said = _change(workspace, text, _only(details, (*_CHANGING, "add_to")))
    else:
        said = _record(workspace, kind, text, project.strip() or None, details).as_text()
    share_soon(workspace)
    return for_agent(said)


def save(workspace: Workspace, project: str = "", checkpoint: bool = False, **parts: Any) -> str:
    summary = notes.Summary(**parts, project=project.strip() or None)
    try:
        saved = notes.save_summary(workspace, summary, checkpoint=checkpoint)
    except WikimemError as error:  # It names what is missing by the command's options.
        problem = re.sub(r"\(--(\w+)\)", r"(\1)", error.problem.replace("(--next)", "(next_steps)"))
        raise WikimemError(problem, fix=error.fix) from None
    share_soon(workspace)
    return for_agent(saved.as_text())


def entry(workspace: Workspace, address: str) -> str | None:
    """Return the entry with this id, or None if the address is no id."""
    is_id = re.fullmatch(r"(?i)[A-Z]\d[0-9A-Z]{4}", address)
    return _bounded(notes.read_entry(workspace, address).as_text()) if is_id else None


def cited(workspace: Workspace, place: str) -> str | None:
    """Return the note or page at `PATH` or `PATH:LINE`, or None unless search may show it (never a held change)."""
    corpus = Corpus(workspace)
    name, _, line = (place, "", "") if place in corpus.stamps else place.rpartition(":")
    if name not in corpus.stamps or not re.fullmatch(r"\d{0,9}", line):
        return None
    source, standing = readable(corpus.read(name), has_header=not corpus.is_page(name)), corpus.standing(name)
    owner = standing.owner or source.owner
    marks = [name, owner and f"owner {owner}", standing.url, "STALE" * standing.stale, "not for `update`"]
    return f"{' | '.join(map(line_for_agent, filter(None, marks)))}\n{excerpt(name, source, int(line or 0))}"


def search(workspace: Workspace, query: str) -> str:
    lines: list[str] = []
    remarks: list[str] = []
    for hit in search_memory(workspace, query, limit=8, tell=remarks.append):
        marks = [f"{hit.path}:{hit.line}", hit.place, hit.owner and f"owner {hit.owner}", hit.link]
        marks += ["STALE or superseded"] if hit.stale else []
        lines += " | ".join(map(line_for_agent, filter(None, marks))), f"  {line_for_agent(hit.text, 1500)}"
    found = "\n".join(lines) or "Nothing found. Try other words, and then ask a person."
    return "\n".join([found, *(f"Note: {line_for_agent(remark)}" for remark in remarks[-2:])])


def _recall(workspace: Workspace, what: str, about: str, when: str | None) -> str:
    answer: notes.Listing | notes.Chain | notes.Timeline
    match what:
        case "owed":
            return "\n".join(debt.for_agent() for debt in notes.debts(workspace, now())) or "Nothing is owed."
        case "tidy":
            listing = notes.tidy(workspace)
            return listing.as_text() + f"\nA person archives entries, with `{command('tidy')}`." * bool(
                listing.findings
            )
        case "memory-at":
            return _memory_at(workspace, about, when)
        case "tasks":
            answer = notes.tasks(workspace, due_before=when, **_filters(about, ("project", "status", "owner")))
        case "records":
            filters = _filters(about, ("project", "status", "owner", "kind"))
            answer = notes.records(workspace, since=when, limit=None, **filters)
        case "why":
            answer = notes.why(workspace, _needed(about, "about", "an entry's id, or words of it"))
        case _:
            answer = notes.timeline(workspace, _needed(about, "about", "the project"), since=when)
    return "\n".join([answer.as_text(), *(f"Warning: {problem}" for problem in answer.problems[:5])])


def _memory_at(workspace: Workspace, file: str, when: str | None) -> str:
    moment = moment_named(_needed(when, "when", "the date")) or now()
    texts, _ = memory_at(workspace, moment, file=file or None)
    blocks = [f"{path}\n{fenced(for_agent(without_markers(text)), 'markdown')}" for path, text in texts.items()]
    return "\n".join(
        [f"The memory as it was at {moment:%Y-%m-%d %H:%M}. It may no longer hold.", *(blocks or ["None."])]
    )


def _needed(value: str | None, argument: str, meaning: str) -> str:
    if not value:
        raise UsageError(f"This question needs `{argument}`.", fix=f"Give {meaning}.")
    return value


def _filters(about: str, known: tuple[str, ...]) -> dict[str, str]:
    """Parse `key=value; key=value`. A word without a key names the project."""
    pairs = [part.rpartition("=") for part in about.split(";") if part.strip()]
    return _only({key.strip() or "project": value for key, _, value in pairs}, known)


def _only(given: Mapping[str, str], known: tuple[str, ...]) -> dict[str, str]:
    filled = {key: value.strip() for key, value in given.items() if value.strip()}
    if unknown := [key for key in filled if key not in known]:
        raise UsageError(f"{unknown[0]!r} does not apply here.", fix=f"Use any of: {', '.join(known)}.")
    return filled


def _record(workspace: Workspace, kind: str, text: str, project: str | None, details: Mapping[str, str]) -> notes.Saved:
    given = _only(details, _LINKING if kind in DIARY else (*_LINKING, *_CHANGING, "reason"))
    links = [given.pop("links")] if "links" in given else []
    if kind in DIARY:
        return notes.add_note(workspace, text, section=kind, project=project, links=links, **given)
    return notes.add_record(workspace, kind, text, project=project, links=links, **given)


def _change(workspace: Workspace, entry_id: str, changes: Mapping[str, str]) -> str:
    if "add_to" not in changes:
        return notes.mark(workspace, entry_id, **changes).as_text()
    name = workspace.file(changes["add_to"].partition("#")[0].strip()).name
    before = told_by(sync.status(workspace)).get(workspace.shown(name), ("",))[0]
    return f"{notes.mark(workspace, entry_id, **changes).as_text()} {receipt(workspace, name, before=before)}"


def share(workspace: Workspace) -> str:
    if not consent.is_given(consent.destination(workspace)):
        problem = "Nobody on this machine has agreed to share notes. They are saved here."
        raise WikimemError(problem, fix=f"Ask a person to run `{command('share')}`. Do not agree for them.")
    done = deliver(workspace)
    lines = [f"Files sent: {len(done.sent)}. Files received: {len(done.received)}."]
    return "\n".join(lines + [line_for_agent(f"{n.message} Fix: {n.fix}") for n in (*done.held, *done.skipped)])


def _bounded(text: str) -> str:
    text = for_agent(without_markers(text))
    if len(text) <= MOST:
        return text
    kept = text[:MOST].rpartition("\n")[0]
    return (
        f"{kept}\n{text.count(chr(10), len(kept))} more lines did not fit. Narrow the question with `about` or `when`."
    )
