"""Compare a file with its base and the wiki, and read its earlier versions."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from ...config.errors import InputError, UsageError, WikimemError, command
from ...config.text import decode
from ...memory.blobs import Blobs
from ...memory.header import parse
from ...memory.history import History, Version
from ..plan.base import joined
from ..sync.snapshot import Snapshot
from ..workspace import Workspace


class Comparison(NamedTuple):
    name: str
    base: str | None
    """None if the file's base is unknown."""
    local: str | None
    """None unless the file is a mirror, since no other body is an edit of the base."""
    wiki: str
    """With held changes, which a person may see and an agent may not."""


def compare(workspace: Workspace, names: Iterable[str] = ()) -> list[Comparison]:
    """Return a comparison for each linked file whose pages this machine has read. Uses no network."""
    snapshot = Snapshot(workspace)
    comparisons: list[Comparison] = []
    for spec in [workspace.file(name) for name in names] or workspace.files().values():
        case = snapshot.case(spec)
        if case.plan.wiki and (wiki := joined(case.plan.wiki, case.evidence)):
            base = joined(case.plan.base, case.evidence) if case.plan.base else None
            comparisons.append(Comparison(spec.name, base, case.document.body if spec.mode == "mirror" else None, wiki))
    return comparisons


def present_texts(workspace: Workspace, file: str | None, *, header: bool) -> dict[str, str]:
    """Return the text of `file`, or of every readable memory file, by its path from the root."""
    snapshot = Snapshot(workspace)
    present = {s.name: snapshot.read(s) for s in ([workspace.file(file)] if file else workspace.files().values())}
    if file and (error := next(iter(present.values())).error):
        raise error
    return {
        workspace.shown(name): decode(f.raw) if header or f.sides else f.document.body
        for name, f in present.items()
        if f.raw and not f.error
    }


def history_of(workspace: Workspace) -> History:
    return History(workspace.state / "history", Blobs(workspace.state / "texts"))


def versions(workspace: Workspace, name: str | None = None) -> list[Version]:
    """Return the versions, oldest first. A file that has since been removed still has its versions."""
    history = history_of(workspace)
    if name is None:
        return history.everything()
    return history.versions(workspace.name_of(name)) or history.versions(workspace.file(name).name)


def version_named(workspace: Workspace, name: str, prefix: str) -> Version:
    found = [version for version in versions(workspace, name) if len(prefix) >= 4 and version.hash.startswith(prefix)]
    if not found:
        raise UsageError(f"{name} has no version {prefix!r}.", fix=command("log", name))
    return found[-1]


def versions_at(workspace: Workspace, name: str | None, moment: datetime) -> list[Version]:
    """Return the version that each file had at that time."""
    return list({v.file: v for v in versions(workspace, name) if v.at <= moment.timestamp()}.values())


def text_of(workspace: Workspace, version: Version, *, header: bool = False) -> str:
    """Return the version's body or, if its header is broken or asked for, the whole file."""
    data = history_of(workspace).data(version)
    if data is None:
        raise WikimemError(f"Version {version.hash[:7]} is damaged or was deleted.", fix=command("log", version.file))
    try:
        text = decode(data)
    except InputError:
        return data.decode("utf-8", "replace")
    try:
        return text if header else parse(text).body
    except InputError:
        return text
