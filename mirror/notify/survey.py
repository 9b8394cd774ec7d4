"""Judge several workspaces, in folders or behind git URLs. They share each answer, and no checkout changes."""

import shutil
import tempfile
import time
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from ...config.bases import KIND, Place, is_remote, locate
from ...config.durations import brief_age
from ...config.errors import UsageError, WikimemError, as_wikimem_error, command
from ...config.settings import FILE_NAME, BaseSpec
from ...config.text import listed
from ...memory.checkout import Checkout
from ...memory.disk import SCRATCH
from .. import sync
from ..report import FileReport, Finding, Notice, Report
from ..sources.base import Deadline, SourceError
from ..sources.git.clone import clone_tip
from ..sources.git.remote import public
from ..sources.tree.paths import local_path
from ..sync.bases import ask_bases
from ..sync.connection import Connection
from ..workspace import STATE_FOLDER, Workspace, open_workspace
from .fleet_report import Judged

_TIMEOUT = 120
"""For each step of each place, in seconds."""
_CLONES_AT_ONCE = 4
_T = TypeVar("_T")


def survey(places: Iterable[str], *, strict: bool = False) -> list[Judged]:
    """Return the outcome for each place, in order. A place that cannot be read stops no other."""
    answers: dict[Hashable, Any] = {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        pool = ThreadPoolExecutor(_CLONES_AT_ONCE)
        try:
            folders = {place: Path(scratch, str(n)).resolve() for n, place in enumerate(dict.fromkeys(places))}
            roots = {place: pool.submit(_root_of, place, folder) for place, folder in folders.items()}
            return [_judged(place, roots[place], folder, answers, strict=strict) for place, folder in folders.items()]
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


class _Visit(Workspace):
    """A workspace whose state is a temporary copy, and which shares the `answers` of the others."""

    def __init__(self, workspace: Workspace, folder: Path, answers: dict[Hashable, Any]) -> None:
        vars(self).update(vars(workspace))
        own = workspace.state if workspace.state.is_dir() else workspace.borrowed_state
        self.state, self._stamp, self.borrowed_state = folder / STATE_FOLDER, None, own
        self.scratch = self.state / SCRATCH
        self.is_visited, self.asks_wikis, self._answers = True, True, answers
        self.make_state()
        if (records := workspace.state / "records.json").is_file():
            shutil.copy(records, self.state)
        if (history := workspace.state / "history").is_dir():
            shutil.copytree(history, self.state / "history")

    def once(self, key: Hashable, ask: Callable[[], _T]) -> _T:
        if key not in self._answers:
            self._answers[key] = ask()
        found = self._answers[key]
        if isinstance(found, Connection) and found.site.kind != KIND and not self.asks_wikis:
            raise SourceError("it was not asked.", fix=command("publish"))
        return self._answers[key]

    def ignore_inherited(self) -> None:
        """Nothing is written into the checkout."""


def _root_of(typed: str, folder: Path) -> Path:
    """Return the place's own folder, or a clone of it in `folder`."""
    folder.mkdir()
    place = locate(BaseSpec(typed), Place(str(Path.cwd())))
    root = clone_tip(place.url, folder / "clone", Deadline(_TIMEOUT)) if place.is_git else Path(place.folder)
    if not root.is_dir():
        raise UsageError("There is no such folder.", fix="Name a workspace's folder, or a git URL.")
    if not (root / FILE_NAME).is_file():
        raise UsageError(
            f"It has no {FILE_NAME} at its top.", fix="Name the folder that has one, or set it up: wikimem init"
        )
    return root


def _judged(place: str, root: Future[Path], folder: Path, answers: dict[Hashable, Any], *, strict: bool) -> Judged:
    name = public(place)
    try:
        visit = _Visit(open_workspace(root.result()), folder, answers)
        if visit.root.is_relative_to(folder):
            basis, report = _of_clone(visit, remote=is_remote(place), strict=strict)
        else:
            basis, report = "folder", sync.check(visit, pull=False, strict=strict, timeout=_TIMEOUT)
    except (OSError, WikimemError) as error:
        failure = as_wikimem_error(error)
        problem = Notice(failure.problem[:1].upper() + failure.problem[1:], failure.fix)
        return Judged(name, Report(datetime.now(UTC), (), (), 0, errors=(problem,)), "unread")
    files = tuple(file._replace(place=name) for file in report.files)
    return Judged(name, report._replace(files=files), basis, _prefix(visit))


def _of_clone(visit: _Visit, *, remote: bool, strict: bool) -> tuple[str, Report]:
    """Judge the committed files. The others get their published text or, failing that, the wiki's."""
    if visit.is_heir:
        ask_bases(visit, time.monotonic() + _TIMEOUT)
    if remote:
        _refuse_local_paths(visit)
    linked = [name for name, spec in visit.files().items() if spec.refs]
    absent = [name for name in linked if not visit.path(name).is_file()]
    has_commits = not linked or len(absent) < len(linked)
    published: dict[str, FileReport] = {}
    if absent and visit.has_publisher:
        visit.asks_wikis = False
        files = sync.pull(visit, absent).files
        visit.asks_wikis = True
        from_wikis = [name for name in absent if visit.settings.sources[visit.file(name).refs[0].source].kind != KIND]
        published = {file.name: file for file in files if file.name in from_wikis and file.body}
    notes: list[Notice] = []
    if neither := [name for name in absent if name not in published]:
        sync.pull(visit, neither)
        if not (has_commits or published):
            notes.append(Notice("Nothing is committed or published, so only the pages and their owners are judged."))
        elif own := [name for name in neither if visit.settings.sources[visit.file(name).refs[0].source].kind != KIND]:
            notes.append(Notice(f"Nothing is committed or published of {listed(own)}, so only the pages are judged."))
    report = sync.check(visit, pull=False, strict=strict, timeout=_TIMEOUT)
    files = tuple(
        _as_published(file, published.get(file.name), visit, report.at, strict=strict) for file in report.files
    )
    basis = "committed" if has_commits else "published" if published else "pages"
    return basis, report._replace(files=files, notes=(*notes, *report.notes))


def _as_published(
    file: FileReport, published: FileReport | None, visit: _Visit, now: datetime, *, strict: bool
) -> FileReport:
    """Return the report with the publisher's time, which is all that a reader of the branch has."""
    if not (published and published.checked_at):
        return file
    file, age = file._replace(checked_at=published.checked_at), now - published.checked_at
    if age <= file.max_age or file.has("unconfirmed"):
        return file
    message = f"Its publisher last confirmed it {brief_age(age)} ago; max_age is {brief_age(file.max_age)}."
    blocks = strict or "unconfirmed" in visit.settings.blocking(visit.file(file.name))
    return file._replace(findings=(*file.findings, Finding("unconfirmed", message, command("publish"), blocks)))


def _refuse_local_paths(visit: _Visit) -> None:
    """Settings that come over the network may not lead to this machine's files."""
    for source in visit.settings.sources.values():
        is_local = source.kind == "folder" or (source.kind in ("git", KIND) and not is_remote(source.url))
        if is_local and not local_path(source.url, visit.root).resolve().is_relative_to(visit.root):
            raise UsageError(
                f"It comes over the network, so its source {source.name} may not be a path on this machine.",
                fix="Clone it, and name that folder.",
            )


def _prefix(workspace: Workspace) -> str | None:
    here = Checkout.around(Path.cwd().resolve())
    if not (here and workspace.checkout and here.top == workspace.checkout.top):
        return None
    return here.prefix(workspace.root)
