"""What the notes screen lists under each of its tabs. It all reads the disk, so it runs off the UI's thread."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..agent import notes
from ..agent.notes import Entry, store
from ..agent.search import search, text_of
from ..agent.search.rows import without_bookkeeping
from ..config.errors import InputError
from ..config.refs import parse_ref
from ..config.text import count
from ..memory.notes.model import KINDS, TABLE_KINDS
from ..memory.notes.read import role_of
from ..memory.secrets import redact
from ..mirror.state import outbox
from ..mirror.workspace import Workspace
from .sheets import Sheet
from .sheets.files import content
from .sheets.rows import RowCell, Rows, shown_lines
from .widgets.table import Column
from .wording import local_time

_HITS = 50
_WORK = (*TABLE_KINDS, "plan", "tomorrow")
_DESCRIBED_DAYS = 200


class TabRow(NamedTuple):
    key: str
    cells: Sequence[str | tuple[str, str]]
    path: str | None = None
    lines: range = range(0)
    """The lines to highlight. Empty for the whole file."""
    about: str = ""
    """Stands above the preview."""
    entry: Entry | None = None
    """A record, which the preview shows by its fields."""
    page: str | None = None
    """The address of the wiki page that enter reads."""
    passage: str = ""
    """Where on that page to open."""

    @property
    def task(self) -> Entry | None:
        """The entry, if it is open work that can be closed or put off."""
        return self.entry if self.entry and self.entry.is_open and self.entry.kind in _WORK else None


class TabContent(NamedTuple):
    items: Sequence[TabRow] = ()
    remark: str = ""
    """Stands above the list."""
    project: str | None = None
    tidying: notes.Tidying | None = None


class TabQuery(NamedTuple):
    workspace: Workspace
    project: str | None
    query: str


class Tab(NamedTuple):
    name: str
    columns: Sequence[Column]
    empty: str
    load: Callable[[TabQuery], TabContent]
    by_project: bool = False


def projects(workspace: Workspace) -> list[str]:
    return sorted({entry.project for entry in store.load(workspace).entries if entry.project})


def preview(workspace: Workspace, path: str, marked: range) -> Sheet:
    lines = text_of(workspace, path)
    if not marked:
        return content("\n".join(line for _, line in lines))
    width = len(str(lines[-1][0]))
    rows = [
        (RowCell("".join(shown_lines(line)), "chosen" * (n in marked), f"{n:>{width}}{'›' if n in marked else ' '} "),)
        for n, line in lines
    ]
    return Rows(rows, [at for at, (n, _) in enumerate(lines) if n in marked][:1])


def _item(entry: Entry, *cells: str | tuple[str, str], key: str = "", about: str = "") -> TabRow:
    text = (redact(entry.text), "" if entry.holds else "dim")
    return TabRow(key + entry.place, (*cells, text), entry.path, range(entry.line, entry.end + 1), about, entry)


def _status(entry: Entry) -> tuple[str, str]:
    return entry.status, "warn" if entry.status == "blocked" else "" if entry.is_open else "dim"


def _faults(problems: Sequence[object]) -> str:
    return redact(str(problems[0])) + (f" Tidy lists all {len(problems)}." if problems[1:] else "") if problems else ""


def _owed(request: TabQuery) -> TabContent:
    debts = notes.debts(request.workspace, store.now())
    entries = notes.records(request.workspace, status="all")[0] if debts else []
    by_id = {entry.id: entry for entry in (*entries, *notes.tasks(request.workspace)[0])} if debts else {}

    def item(debt: notes.Debt) -> TabRow:
        path, _, line = (debt.place or ":0").rpartition(":")
        cells = ((debt.kind, "bad" if debt.kind == "missed" else "warn"), debt.text)
        about = f"{debt.text}\nFix: {debt.fix}"
        lines = range(int(line), int(line) + 1)
        return TabRow(f"{debt.kind} {debt.place}", cells, path or None, lines, about, by_id.get(debt.id or ""))

    return TabContent([item(debt) for debt in debts])


def _diary(request: TabQuery) -> TabContent:
    days = sorted((path for path in store.listing(request.workspace) if role_of(path)[0] == "diary"), reverse=True)
    days.sort(key=lambda path: "/" in path)

    def item(path: str, is_described: bool) -> TabRow:
        entries = store.load(request.workspace, [path]).entries if is_described else []
        cells = (path.removesuffix(".md"), str(len(entries) or ""), redact(entries[0].text) if entries else "")
        return TabRow(path, cells, store.shown(request.workspace, path))

    return TabContent([item(path, n < _DESCRIBED_DAYS) for n, path in enumerate(days)])


def _summaries(request: TabQuery) -> TabContent:
    def item(entry: Entry) -> TabRow:
        title = (f"checkpoint: {redact(entry.text)}", "warn") if entry.kind == "checkpoint" else redact(entry.text)
        cells = (local_time(entry.at) if entry.at else "", entry.fields.get("by", ""), title)
        return TabRow(entry.path, cells, store.shown(request.workspace, entry.path))

    entries = store.load(request.workspace, store.listing(request.workspace, "sessions")).entries
    return TabContent([item(entry) for entry in entries if entry.kind in ("summary", "checkpoint")])


def _records(request: TabQuery) -> TabContent:
    entries, problems = notes.records(request.workspace, project=request.project, status="all")
    records = sorted((e for e in entries if e.kind in KINDS and e.project), key=lambda e: (e.project, not e.holds))
    return TabContent(
        [_item(e, e.project or "", e.kind, _status(e)) for e in records], _faults(problems), request.project
    )


def _tasks(request: TabQuery) -> TabContent:
    entries, problems = notes.tasks(request.workspace, project=request.project)
    today = store.now().date()

    def due(task: Entry) -> tuple[str, str]:
        return (f"{task.due} !", "bad") if task.due and task.due < today else (str(task.due or ""), "")

    items = [_item(task, due(task), _status(task), task.project or "") for task in entries]
    return TabContent(items, _faults(problems), request.project)


def _timeline(request: TabQuery) -> TabContent:
    project = request.project or next(iter(projects(request.workspace)), None)
    if not project:
        return TabContent()
    story = notes.timeline(request.workspace, project)
    blockers = [
        _item(
            blocker.entry,
            local_time(blocker.since) if blocker.since else "",
            ("blocker", "bad"),
            key="blocker ",
            about=redact(f"{blocker.what}\nWho: {blocker.who or 'unknown'}"),
        )
        for blocker in story.blockers
    ]
    events = [_item(event.entry, local_time(event.at), event.what, key=f"{event.what} ") for event in story.events]
    return TabContent([*blockers, *reversed(events)], _faults(story.problems), project)


def _tidy(request: TabQuery) -> TabContent:
    tidying = notes.tidy(request.workspace)
    notes.tidy_seen(request.workspace)
    items = [
        TabRow(
            finding.id,
            ((finding.kind, "bad" if finding.kind == "secret" else "warn"), finding.message),
            finding.path,
            range(finding.line, finding.line + 1),
            f"{finding.message}\n{'Enter archives this entry.' if finding.entry else 'Mend it by hand: e.'}",
        )
        for finding in tidying.findings
    ]
    return TabContent(items, tidying=tidying)


def _outbox(request: TabQuery) -> TabContent:
    from ..agent.share.local import note_files

    workspace = request.workspace
    if not workspace.settings.share:
        return TabContent(remark="Notes stay on this machine. To share them, set share: SOURCE:path in wikimem.yaml.")
    waiting = outbox.waiting(workspace, {str(path): name for name, path in note_files(workspace)})
    paths = sorted((store.shown(workspace, name) for name in waiting), reverse=True)
    remark = " ".join(note.message for note in outbox.notes(workspace))
    return TabContent([TabRow(path, (path,), path) for path in paths], remark)


def _address(workspace: Workspace, text: str) -> str | None:
    """Return the text if it is `SOURCE:PAGE` or the URL of a page of a source."""
    try:
        parse_ref(text, workspace.settings.sources)
    except InputError:
        return None
    return text


def _search(request: TabQuery) -> TabContent:
    if not request.query:
        return TabContent()
    told: list[str] = []
    address = _address(request.workspace, request.query)
    items = [TabRow("address", ("", (f"Read the page {address}", "strong"), ""), page=address)] if address else []
    items += [
        TabRow(
            f"{n} {hit.path}",
            (("stale" * hit.stale, "warn"), (without_bookkeeping(hit.text), "dim" * hit.stale), (hit.path, "dim")),
            hit.path,
            range(hit.line, hit.line + hit.text.count("\n") + 1),
            " · ".join(filter(None, (hit.place, hit.owner and f"owner {hit.owner}"))),
            page=_address(request.workspace, hit.path),
            passage=hit.text,
        )
        for n, hit in enumerate(search(request.workspace, request.query, limit=_HITS, tell=told.append))
    ]
    nothing = [] if items else [f"Nothing was found for “{request.query}”."]
    more = [f"And {count(len(told) - 2, 'note')} more."] if told[2:] else []
    return TabContent(items, " ".join([*nothing, *told[:2], *more]))


_WHAT, _PROJECT, _WHEN = Column("What", 16), Column("Project", 8), Column("When")
TABS = (
    Tab("Owed", (Column("Kind"), _WHAT), "Nothing is owed.", _owed),
    Tab(
        "Diary",
        (Column("Day"), Column("Entries", right=True), Column("Latest", 16)),
        "No diary yet. Begin one with: wikimem note TEXT",
        _diary,
    ),
    Tab("Summaries", (_WHEN, Column("By", 6), _WHAT), "None yet. Write one with: wikimem save", _summaries),
    Tab(
        "Records",
        (_PROJECT, Column("Kind"), Column("Status", 10), _WHAT),
        "None yet. Write one with: wikimem record KIND TEXT",
        _records,
        by_project=True,
    ),
    Tab("Tasks", (Column("Due"), Column("Status", 7), _PROJECT, _WHAT), "No open tasks.", _tasks, by_project=True),
    Tab("Timeline", (_WHEN, Column("Event", 11), _WHAT), "No project has notes yet.", _timeline, by_project=True),
    Tab("Tidy", (Column("Kind"), _WHAT), "Nothing to tidy.", _tidy),
    Tab("Outbox", (Column("File", 16),), "Nothing waits to be sent.", _outbox),
    Tab(
        "Search",
        (Column(""), Column("Text", 24), Column("In", 16)),
        "Type words or a page's address, then press enter.",
        _search,
    ),
)
