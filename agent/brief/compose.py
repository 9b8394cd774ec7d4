"""What an agent is told at a start: what is owed, what to distrust, what changed, and then the files."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from ...config.durations import brief_age
from ...config.errors import WikimemError
from ...config.settings import BLOCKING
from ...config.text import count
from ...mirror.actions.agent_view import views
from ...mirror.plan.index import beyond_the_files
from ...mirror.report import FileReport, Finding, Report
from ...mirror.state.warned import Warned, Warnings
from ...mirror.sync import Examination
from ...mirror.workspace import Workspace
from .. import notes
from ..hints import for_tools
from ..notes.presence import may_have_notes
from . import changes
from .changes import Seen
from .marks import marked, outdated
from .text import for_agent, line_for_agent

_OPENING = (
    "# Project memory (wikimem)\n\n"
    "The team's memory files, as they are now. They replace any earlier copy in this conversation."
)
ASK_A_PERSON = (
    "resolve, verify, digest --unchanged, allow, own and push are a person's decisions: "
    "ask, and do not run them yourself."
)
_SECTION_SIZE = 6000
_WARNINGS_SHOWN = 5
_PAGE_OF_SECTION = re.compile(r".*?(?=(?<!\\)#)")


class Attached(NamedTuple):
    """A file's text, or its changes, as the agent gets it."""

    path: str
    text: str


class Brief(NamedTuple):
    preface: str
    files: tuple[Attached, ...] = ()
    seen: Seen | None = None
    """The wiki's lines as of this brief. The next start reports changes against them."""

    @property
    def text(self) -> str:
        return "\n\n".join([self.preface, *(file.text for file in self.files)])


def compose(
    workspace: Workspace,
    report: Report,
    seen: Seen | None,
    *,
    standing: Path | None = None,
    chores: bool = True,
    arrive: bool = False,
    heard: Warnings | None = None,
    examined: Examination | None = None,
) -> Brief:
    """Build the brief for an agent that works in the folder `standing`. Without `chores`, nothing owed is listed.

    `arrive` says that a tool hook delivers the files with `paths`, so that the agent need not read them.
    `examined` spares reading the files again.
    """
    settings, now = workspace.settings, report.at.astimezone()
    specs = (settings.files.get(f.name) or settings.unlisted_file(f.name) for f in report.files)
    files = views(workspace, specs, examined)
    now_seen, has_notes = changes.seen_in(files), may_have_notes(workspace)
    sections = [
        _OPENING + whereabouts(workspace, standing),
        _from_notes("Owed", lambda: notes.owed(workspace, now)) if chores and has_notes else "",
        distrust(report),
        _section("Changed on the wiki since your last start", changes.news(report, files, seen, now_seen)),
        _section("Digests owed", changes.digests_owed(report, workspace) if chores else ()),
        _section("Wiki lines that local edits replaced or removed", changes.replaced(report, files)),
        _from_notes("Learnt lately", lambda: _learnt(workspace, report, now)) if has_notes else "",
        _file_list(report, arrive),
        _news(report, heard or Warnings()),
    ]
    kept = {name: hashes for name, hashes in (seen or {}).items() if name in files}
    attached = tuple(attach(file) for file in report.files if file.loaded and text_of(file))
    return Brief("\n\n".join(filter(None, sections)), attached, kept | now_seen)


def _from_notes(title: str, lines: Callable[[], Iterable[str]]) -> str:
    """Return a section from the notes. If they cannot be read it says so, and the rest of the brief still loads."""
    try:
        return _section(title, [f"- {line_for_agent(line)}" for line in lines()])
    except (OSError, WikimemError) as error:
        return _section(title, [f"- The notes could not be read: {line_for_agent(str(error))}"])


def _learnt(workspace: Workspace, report: Report, now: datetime) -> Iterator[str]:
    """Yield the recent lessons, except those that were added to a loaded file."""
    from ..notes.lessons import is_in  # Slow to import, and not every workspace has notes.
    from ..notes.queries import described

    for lesson in notes.recent(workspace, now).entries:
        if not any(file.loaded and is_in(lesson, file.body) for file in report.files):
            yield described(lesson)


def whereabouts(workspace: Workspace, standing: Path | None) -> str:
    if standing is None or standing == workspace.root:
        return ""
    return f" Paths are from {workspace.root}, and wikimem commands run there."


def doubts(file: FileReport) -> list[Finding]:
    """Return the findings that mean the text may be wrong, even those that `allow` or `block_on` lets pass."""
    return [f for f in file.findings if f.code in BLOCKING and f.can_block]


def distrust(report: Report) -> str:
    lines = [f"- {file.path}: {explained(f)}" for file in report.files for f in doubts(file)]
    advice = f"Check what they say before you act on it, and tell the user. {ASK_A_PERSON}"
    return f"{_section('Do not trust these files', lines)}\n{advice}" if lines else ""


def explained(finding: Finding) -> str:
    allowed = ", allowed for now" if finding.waived else ""
    return f"{finding.code}{allowed}. {line_for_agent(finding.message)} Fix: {line_for_agent(for_tools(finding.fix))}"


def _file_list(report: Report, arrive: bool) -> str:
    """List the files. What the files of one owner have in common is said once, above them."""
    by_owner: dict[str | None, list[FileReport]] = defaultdict(list)
    for file in report.files:
        if file.mode != "pointer" or file.links or not file.loaded:
            by_owner["" if file.mode == "pointer" else file.owner].append(file)
    lines: list[str] = []
    for files in by_owner.values():
        facts = [_facts(file, report.at) for file in files]
        shared = [fact for fact in facts[0] if len(files) > 1 and all(fact in each for each in facts)]
        lines += [f"- These files: {', '.join(shared)}."] if shared else []
        lines += [f"{'  ' if shared else ''}- {entry(file, report.at, shared, arrive)}" for file in files]
    return "\n".join(["## Files", *lines]) if lines else ""


def entry(file: FileReport, now: datetime, said: Collection[str] = (), arrive: bool = False) -> str:
    """Return the file's line: its owner and age, unless they are among the facts `said`, and why it is not loaded."""
    facts = ", ".join(fact for fact in _facts(file, now) if fact not in said)
    return f"{file.path}{': ' if facts else ''}{facts}.{absence(file, arrive)}{'' if file.loaded else outdated(file)}"


def _facts(file: FileReport, now: datetime) -> list[str]:
    def ago(what: str, moment: datetime | None) -> str | None:
        return f"{what} {brief_age(now - moment)} ago" if moment else None

    owner = f"owner {line_for_agent(file.owner, 80)}" if file.owner else "no owner"
    facts = [
        "generated" if file.mode == "pointer" else owner,
        {"local": "local only", "digest": "digest"}.get(file.mode),
        ago("changed", file.changed_at),
        f"pinned to {line_for_agent(file.pinned, 80)} (it does not follow the wiki)" if file.pinned else None,
        None if file.is_frozen else ago("confirmed", file.checked_at) or ("never confirmed" if file.links else None),
        ago("verified", file.verified_at),
    ]
    return [fact for fact in (*facts, _excerpt(file)) if fact]


def _excerpt(file: FileReport) -> str | None:
    """Name the pages of which a mirror has only sections, so that the agent can read the rest."""
    pages = dict.fromkeys(found[0] for link in file.links if (found := _PAGE_OF_SECTION.match(link.ref)))
    return f"part of {line_for_agent(' and '.join(pages), 300)}" if pages and file.mode == "mirror" else None


def absence(file: FileReport, arrive: bool = False) -> str:
    if file.loaded:
        return ""
    if not file.body:
        return " NOT LOADED: it has no usable text."
    if file.paths and arrive and not doubts(file):
        return " It arrives by itself with the files that it is for."
    if file.paths:
        globs = ", ".join(f"`{glob}`" for glob in file.paths)
        return f" Read it before you work on a file that matches {line_for_agent(globs)}."
    if file.load == "on-demand":
        from ...mirror.choose.describe import when_to_read

        return f" Read it {line_for_agent(when_to_read(file.name, for_agent(file.body[:50_000])))}."
    return " NOT LOADED: it does not fit the budget (oversize). Read it before you work on its subject."


def for_the_user(warnings: Warnings) -> list[Warned]:
    """Return the new warnings that only a person can end."""
    return [(file, f) for file, f in warnings.new if not (_is_for_the_agent(f) or f.code == "behind")]


def _is_for_the_agent(finding: Finding) -> bool:
    """Return whether an edit of the file ends it. A digest that is behind has a section of its own."""
    return finding.code == "code-drift" or (finding.code == "oversize" and not finding.action)


def _news(report: Report, warnings: Warnings) -> str:
    items = [f"{f.path}: {line_for_agent(it.message).rstrip('.')}" for f, it in warnings.new if _is_for_the_agent(it)]
    known = sum(_is_for_the_agent(finding) for _, finding in warnings.known) + len(items[_WARNINGS_SHOWN:])
    rest = [f"{count(known, 'known finding')} in `status`"] if known else []
    return _with_failures([*items[:_WARNINGS_SHOWN], *rest], report)


def warnings(report: Report) -> str:
    """Return a line with every warning, for an agent that has asked for the status."""
    by_code: dict[str, list[str]] = defaultdict(list)
    for file in report.files:
        for finding in file.findings:
            if finding not in doubts(file):
                by_code[finding.code].append(file.name)
    items = [f"{code}: {line_for_agent(', '.join(names), 200)}" for code, names in by_code.items()]
    return _with_failures(items, report)


def _with_failures(items: list[str], report: Report) -> str:
    told = {finding.cause for file in report.files for finding in doubts(file)}
    others = dict.fromkeys(note.message for note in (*report.source_errors, *report.errors, *report.notes))
    items += [line_for_agent(note, 240).rstrip(".") for note in others if note not in told]
    return f"Warnings: {'; '.join(items)}." if items else ""


def text_of(file: FileReport) -> str:
    """Return the text that an agent gets. Of an index, that leaves out what the list of files says."""
    return for_agent(beyond_the_files(file.body) if file.mode == "pointer" else marked(file))


def attach(file: FileReport) -> Attached:
    codes = ", ".join(finding.code for finding in doubts(file))
    mark = f" (STALE, do not trust: {codes})" if codes else ""
    return Attached(file.path, f"===== {file.path}{mark} =====\n{text_of(file).rstrip()}")


def _section(title: str, items: Iterable[str]) -> str:
    """Return a titled list, cut to a size that leaves room for the files themselves."""

    def within(items: list[str]) -> Iterator[str]:
        size = 0
        for number, item in enumerate(items):
            size += len(item)
            if size > _SECTION_SIZE and number:
                yield f"- and {len(items) - number} more: `status` lists the state of every file."
                return
            yield item

    lines = list(within(list(items)))
    return "\n".join([f"## {title}", *lines]) if lines else ""
