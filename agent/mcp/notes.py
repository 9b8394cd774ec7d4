"""The MCP tools for what the agent learns: write it down, look it up, share it."""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping
from typing import Annotated, Literal

from pydantic import Field

from ...config.errors import UsageError, WikimemError, command
from ...mirror.workspace import Workspace
from .. import notes
from ..brief.text import fenced, for_agent, line_for_agent, without_markers
from ..notes.given import moment_named
from ..notes.past import memory_at
from ..notes.store import now
from ..search import search as search_memory
from ..search.corpus import Corpus
from ..search.passages import readable
from ..share import consent
from ..share.delivery import deliver

Kind = Literal[
    "facts", "plan", "status", "problems", "tomorrow",
    "decision", "pitfall", "observation", "hypothesis", "task", "reminder", "waiting",
    "change",
]  # fmt: skip
Question = Literal["owed", "tasks", "records", "why", "timeline", "memory-at", "tidy"]
Project = Annotated[str, Field(description="The project's short name. Empty for none.")]

_DIARY = ("facts", "plan", "status", "problems", "tomorrow")
_LINKING = ("source", "supersedes", "links", "expires")
_CHANGING = ("status", "outcome", "due", "owner")
_MOST = 20_000
"""Characters in one result."""


def tools(opened: Callable[[], Workspace]) -> tuple[list[Callable[..., str]], list[Callable[..., str]]]:
    """Return the tools that only read, and the tools that write."""

    def search(query: str) -> str:
        """Search the memory, the notes, teammates' entries and the wiki pages. Do so before you ask a person."""
        return _search(opened(), query)

    def recall(
        what: Question,
        about: Annotated[
            str,
            Field(
                description="tasks, records: filters such as 'project=billing; status=doing; owner=dana; kind=decision'"
                ". why: an id or words. timeline: the project. memory-at: one file. Empty for all."
            ),
        ],
        when: Annotated[
            str,
            Field(
                description="A date, weekday or 3d. tasks: due by. records, timeline: since. memory-at: the moment. "
                "Empty for any."
            ),
        ],
    ) -> str:
        """Exact questions: what is owed, tasks, records, an entry's chain of reasons (why), a project's cited timeline
        with its blockers, the memory as it was (memory-at), or what could be tidied."""
        return _bounded(_recall(opened(), what, about.strip(), when.strip() or None))

    def record(
        kind: Annotated[Kind, Field(description="A diary section (the first five), a kind of record, or change.")],
        text: Annotated[str, Field(description="One thing, in a sentence or two. For change, the entry's id.")],
        project: Project,
        details: Annotated[
            dict[str, str],
            Field(
                description="{} or any of: supersedes (the id of the entry that this replaces), source, expires, links "
                "('because-of ID, blocks ID, contradicts ID 0.5'). Records also: reason, due, owner, status, outcome. "
                "For change: status (done, answered, confirmed, refuted, dropped...), outcome, due, owner."
            ),
        ],
    ) -> str:
        """Write a diary note or a record, or change an entry's status. A record needs a project, a decision its reason,
        a reminder its due date, and waiting its owner. When a fact has changed, supersede the old entry."""
        return for_agent(_record(opened(), kind, text, project.strip(), details).as_text())

    def save(
        title: str,
        project: Project,
        done: list[str],
        decisions: Annotated[list[str], Field(description="Each as WHAT because WHY.")],
        pitfalls: list[str],
        files: Annotated[list[str], Field(description="The files touched.")],
        state: Annotated[str, Field(description="Where the work stands.")],
        next_steps: Annotated[list[str], Field(description="The next session is shown these.")],
        checkpoint: Annotated[bool, Field(description="True if unfinished. Saving under the same title replaces it.")],
    ) -> str:
        """Save a summary of your work, for a reader who was not there. Lists may be empty."""
        summary = notes.Summary(title, done, decisions, pitfalls, files, state, next_steps, project.strip() or None)
        return for_agent(notes.save_summary(opened(), summary, checkpoint=checkpoint).as_text())

    def share() -> str:
        """Send waiting notes to the team's git server and fetch the teammates', if a person has agreed to sharing."""
        return _share(opened())

    return [search, recall], [record, save, share]


def cited(workspace: Workspace, place: str) -> str | None:
    """Return the note or page at `PATH` or `PATH:LINE`, or None unless search may show it (never a held change)."""
    corpus = Corpus(workspace)
    name, _, line = (place, "", "") if place in corpus.stamps else place.rpartition(":")
    if name not in corpus.stamps or not re.fullmatch(r"\d{0,9}", line):
        return None
    source, standing = readable(corpus.read(name), has_header=not corpus.is_page(name)), corpus.standing(name)
    start = (
        0 if sum(map(len, source.lines)) + len(source.lines) <= _MOST else bisect_left(source.numbers, int(line or 0))
    )
    rest = "\n".join(source.lines[start:])
    text = rest if len(rest) <= _MOST else rest[:_MOST].rpartition("\n")[0] or rest[:_MOST]
    after = start + text.count("\n") + 1
    owner = standing.owner or source.owner
    marks = [name, owner and f"owner {owner}", standing.url, "STALE" * standing.stale, "not for `update`"]
    lines = [" | ".join(map(line_for_agent, filter(None, marks))), fenced(for_agent(text), "markdown")]
    if after < len(source.lines):
        lines.append(line_for_agent(f"For the rest, read {name}:{source.numbers[after]}"))
    return "\n".join(lines)


def _search(workspace: Workspace, query: str) -> str:
    lines: list[str] = []
    remarks: list[str] = []
    for hit in search_memory(workspace, query, limit=8, tell=remarks.append):
        marks = [f"{hit.path}:{hit.line}", hit.place, hit.owner and f"owner {hit.owner}", hit.url]
        marks += ["STALE or superseded"] if hit.stale else []
        lines += " | ".join(map(line_for_agent, filter(None, marks))), f"  {line_for_agent(hit.text, 1500)}"
    found = "\n".join(lines) or "Nothing found. Try other words, and then ask a person."
    return "\n".join([found, *(f"Note: {line_for_agent(remark)}" for remark in remarks[-2:])])


def _recall(workspace: Workspace, what: Question, about: str, when: str | None) -> str:
    answer: notes.Listing | notes.Chain | notes.Timeline
    match what:
        case "owed":
            return "\n".join(debt.as_text() for debt in notes.debts(workspace, now())) or "Nothing is owed."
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
        case "timeline":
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


def _record(workspace: Workspace, kind: Kind, text: str, project: str, details: Mapping[str, str]) -> notes.Saved:
    if kind == "change":
        return notes.mark(workspace, text, **_only(details, _CHANGING))
    given = _only(details, _LINKING if kind in _DIARY else (*_LINKING, *_CHANGING, "reason"))
    links = [given.pop("links")] if "links" in given else []
    if kind in _DIARY:
        return notes.add_note(workspace, text, section=kind, project=project or None, links=links, **given)
    project = _needed(project, "project", "the project's short name, such as billing")
    return notes.add_record(workspace, kind, text, project=project, links=links, **given)


def _share(workspace: Workspace) -> str:
    if not consent.is_given(consent.destination(workspace)):
        problem = "Nobody on this machine has agreed to share notes. They are saved here."
        raise WikimemError(problem, fix=f"Ask a person to run `{command('share')}`. Do not agree for them.")
    done = deliver(workspace)
    lines = [f"Files sent: {len(done.sent)}. Files received: {len(done.received)}."]
    return "\n".join(lines + [line_for_agent(f"{n.message} Fix: {n.fix}") for n in (*done.held, *done.skipped)])


def _bounded(text: str) -> str:
    text = for_agent(without_markers(text))
    if len(text) <= _MOST:
        return text
    kept = text[:_MOST].rpartition("\n")[0]
    return (
        f"{kept}\n{text.count(chr(10), len(kept))} more lines did not fit. Narrow the question with `about` or `when`."
    )
