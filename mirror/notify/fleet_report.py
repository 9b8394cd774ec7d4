"""The report on several repositories: which are behind, what each owner owes, and which repositories a page reaches."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypeVar

from ...config.durations import ago
from ...config.text import count, listed
from ..report import FileReport, Notice, PageLink, Report
from . import team_report
from .document import Document, Item, Link, Row, Section, Tone
from .team_report import Group, annotation, general, groups, item_of, links_of, state_of, tone_of

_NAMED = 8
"""The most repositories that a table's cell or a problem names."""
_TONES: tuple[Tone, ...] = ("blocked", "warned", "ok")
_T = TypeVar("_T")


class Judged(NamedTuple):
    """The outcome for one place: a folder or a git URL."""

    place: str
    report: Report
    """Its files carry the place. It has none if the place could not be read."""
    basis: str
    """What was judged: `folder`, `committed`, `published`, `pages` if nothing is committed, or `unread`."""
    prefix: str | None = None
    """Leads from the top of the current repository to the workspace, if it lies there."""

    @property
    def ok(self) -> bool:
        return self.report.ok and self.basis != "unread"

    @property
    def tone(self) -> Tone:
        return tone_of(self.report.files) if self.ok else "blocked"


class _Reach(NamedTuple):
    link: PageLink
    files: Sequence[FileReport]


def as_json(places: Sequence[Judged]) -> dict[str, Any]:
    workspaces = [{"place": one.place, "basis": one.basis, **one.report.to_json(), "ok": one.ok} for one in places]
    pages = [
        {"page": link.ref, "url": link.url, "places": _places(files), "behind": _places(_behind(files))}
        for link, files in _reaches(places)
    ]
    whole = team_report.as_json(_together(places))
    return {**whole, "ok": all(one.ok for one in places), "workspaces": workspaces, "pages": pages}


def as_annotations(places: Sequence[Judged]) -> str:
    """GitHub Actions' workflow commands. Only a file of the current repository can be pointed at."""
    lines: list[str] = []
    for one in places:
        if one.prefix is not None and one.basis != "unread":
            lines.append(team_report.as_annotations(one.report, one.prefix))
            continue
        for file in one.report.files:
            for finding in file.findings:
                title = f"{finding.code} ({file.owner or 'no owner'})"
                message = f"{one.place}, {file.path}: {finding.message}"
                lines.append(annotation("error" if finding.blocking else "warning", title, message, finding.fix))
        level = "error" if one.basis == "unread" else "warning"
        lines += [annotation(level, "wikimem", f"{one.place}: {text}", fix) for text, fix in general(one.report)]
    return "".join(lines)


def as_document(places: Sequence[Judged]) -> Document:
    whole, names = _together(places), _short_names([one.place for one in places])

    def where(found: Sequence[str]) -> str:
        if len(found) == len(places) > 1:
            return f"all {len(places)} repositories"
        return listed([names[place] for place in found], _NAMED)

    def once(problems: Iterable[tuple[str, Item]]) -> list[Item]:
        """Say each problem once, with the repositories that have it."""
        return [
            same[0][1]._replace(text=f"In {where(list(dict.fromkeys(place for place, _ in same)))}: {same[0][1].text}")
            for same in _grouped(problems, lambda problem: problem[1])
        ]

    def of_owner(group: Group) -> Section:
        alike = _grouped(group.files, lambda file: (file.name, file.origin, state_of([file]), file.blocked))
        rows = [
            Row([same[0].name, state_of(same), links_of(same[0]), where(_places(same))], tone_of(same))
            for same in alike
        ]
        owed = once((file.place, item_of(file, finding)) for file in group.files for finding in file.findings)
        return Section(group.title, "", ("File", "State", "From", "Repositories"), rows, owed, level=3)

    def of_page(link: PageLink, files: Sequence[FileReport]) -> Row:
        behind, owners = _behind(files), ", ".join(dict.fromkeys(file.owner for file in files if file.owner))
        gone = [file for file in files if file.has("gone")]
        state = f"gone in {len(_places(gone))}" if gone else f"behind in {len(_places(behind))}" if behind else "ok"
        cells = [[Link(link.ref, link.url)], state, where(_places(files)), where(_places(behind)), owners]
        return Row(cells, tone_of([*gone, *behind]))

    worst_first = sorted(places, key=lambda one: _TONES.index(one.tone))
    repositories = Section(
        "Repositories",
        columns=("Repository", "State", "Files that need care", "Judged", "Confirmed"),
        rows=[_of_place(one, names[one.place], whole.at) for one in worst_first],
    )
    pages = Section(
        "Pages",
        "The repositories that an edit of each page reaches.",
        ("Page", "State", "Reaches", "Behind in", "Owner"),
        sorted((of_page(*reach) for reach in _reaches(places)), key=lambda row: _TONES.index(row.tone)),
    )
    owners = [
        Section("Owners", "Each owner's files and what to do about them, worst first."),
        *map(of_owner, groups(whole.files)),
    ]
    return Document(
        f"Agent memory of {count(len(places), 'repository', 'repositories')}",
        _summary(places, whole.at),
        worst_first[0].tone,
        once((one.place, Item(*notice)) for one in places for notice in general(one.report)),
        [repositories, *owners, pages] if whole.files else [repositories],
    )


def _together(places: Sequence[Judged]) -> Report:
    """Return all places as one report. Its budget is the largest of theirs."""
    reports = [one.report for one in places]

    def named(kind: Callable[[Report], Sequence[Notice]]) -> tuple[Notice, ...]:
        return tuple(Notice(f"{one.place}: {text}", fix) for one in places for text, fix in kind(one.report))

    return Report(
        max(report.at for report in reports),
        tuple(file for report in reports for file in report.files),
        tuple({(source.name, source.url): source for report in reports for source in report.sources}.values()),
        max(report.budget for report in reports),
        notes=named(lambda report: report.notes),
        errors=named(lambda report: report.errors),
    )


def _summary(places: Sequence[Judged], at: datetime) -> str:
    counts = Counter("unread" if one.basis == "unread" else one.tone for one in places)
    unread = f", {counts['unread']} not read" if counts["unread"] else ""
    return (
        f"As of {at:%Y-%m-%d %H:%M} UTC: {counts['blocked']} blocked, {counts['warned']} with warnings, "
        f"{counts['ok']} in order{unread}."
    )


def _of_place(one: Judged, name: str, now: datetime) -> Row:
    files = sorted(one.report.files, key=lambda file: file.severity)
    care = "; ".join(f"{file.name} ({state_of([file])})" for file in files if file.findings)
    checked = [file.checked_at for file in files if file.links]
    confirmed = "-" if not checked else "never" if None in checked else ago(min(filter(None, checked)), now)
    if pinned := [f"{file.name} is pinned to {file.pinned}" for file in files if file.pinned]:
        is_frozen = all(file.is_frozen for file in files if file.links)
        confirmed = "; ".join(pinned if is_frozen else [confirmed, *pinned])
    state = "not read" if one.basis == "unread" else {"warned": "warnings"}.get(one.tone, one.tone)
    basis = {"folder": "the folder", "pages": "nothing is committed", "unread": "-"}.get(
        one.basis, f"{one.basis} files"
    )
    return Row([name, state, care, basis, confirmed], one.tone)


def _reaches(places: Sequence[Judged]) -> list[_Reach]:
    """Return each page with the files that come from it, whatever name a workspace gives to its source."""
    pairs = [(link, file) for one in places for file in one.report.files for link in file.links]
    return [
        _Reach(same[0][0]._replace(ref=same[0][0].ref.partition("#")[0]), [file for _, file in same])
        for same in _grouped(pairs, lambda pair: pair[0].key)
    ]


def _behind(files: Sequence[FileReport]) -> list[FileReport]:
    return [file for file in files if file.has("behind", "held", "conflict")]


def _places(files: Sequence[FileReport]) -> list[str]:
    return list(dict.fromkeys(file.place for file in files))


def _grouped(items: Iterable[_T], key: Callable[[_T], Hashable]) -> list[list[_T]]:
    found: dict[Hashable, list[_T]] = {}
    for item in items:
        found.setdefault(key(item), []).append(item)
    return list(found.values())


def _short_names(places: Sequence[str]) -> dict[str, str]:
    """Call each place by its last folder or its repository's name, unless another has the same."""
    last = {place: place.replace("\\", "/").replace(":", "/").rstrip("/").rpartition("/")[2] for place in places}
    names = {place: name.removesuffix(".git") for place, name in last.items()}
    counts = Counter(names.values())
    return {place: name if name.strip(".") and counts[name] == 1 else place for place, name in names.items()}
