"""The lost references of a workspace's files, for every check. While nothing has changed, git is not started."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...config.errors import WikimemError, as_wikimem_error
from ...config.stored import LOST_REFERENCE, read_json
from ...config.text import bytes_hash
from ...memory.checkout import Checkout
from ...memory.disk import write_whole
from ...memory.header import Document
from ..references import LostReference
from ..report import Drift, Notice
from ..workspace import Workspace

_FORMAT = 3
"""Raise it when the rules change, so that no earlier verdict is reused."""


def drift_of(workspace: Workspace, documents: Mapping[str, Document], *, seconds: float, save: bool) -> Drift:
    """Return each file's lost references, without the dismissed ones. A failure becomes a notice."""
    drift = Drift()
    if not workspace.checkout:
        return drift
    try:
        drift = _verdict(workspace, workspace.checkout, documents, seconds, save=save)
        if any(drift.lost.values()):
            from .dismissed import load

            right = load(workspace)
            kept = {name: [r for r in lost if r.text not in right.get(name, ())] for name, lost in drift.lost.items()}
            drift = drift._replace(lost=kept)
    except (OSError, WikimemError) as error:
        failure = as_wikimem_error(error)
        return drift._replace(notes=(*drift.notes, Notice(failure.problem, failure.fix)))
    return drift


def _verdict(
    workspace: Workspace, checkout: Checkout, documents: Mapping[str, Document], seconds: float, *, save: bool
) -> Drift:
    texts = [(workspace.shown(name), document.body_line, document.body) for name, document in documents.items()]
    key = bytes_hash(json.dumps([_FORMAT, str(workspace.root), _head(checkout), texts]).encode())
    path = workspace.state / "drift.json"

    def if_current(stored: Any) -> Drift | None:
        if stored["key"] != key or stored["signs"] != _signs(checkout, stored["paths"], stored["files"]):
            return None
        lost = {
            name: [LOST_REFERENCE.load_row(LostReference, r) for r in rows] for name, rows in stored["lost"].items()
        }
        return Drift(lost, tuple(Notice(message, fix) for message, fix in stored["notes"]))

    if known := read_json(path, if_current):
        return known
    from .scan import Scan  # Slow to import.

    scan = Scan(checkout, workspace, seconds, save=save)
    lost = {name: scan.lost(scan.text_of(workspace, name, document)) for name, document in documents.items()}
    drift = Drift(lost, tuple(scan.notes(always=False)))
    if save and scan.repository.is_complete:
        paths, files = scan.relied_on()
        stored = {
            "key": key,
            "paths": paths,
            "files": files,
            "signs": _signs(checkout, paths, files),
            "lost": {name: [LOST_REFERENCE.row(one) for one in found] for name, found in lost.items()},
            "notes": [[note.message, note.fix] for note in drift.notes],
        }
        with suppress(OSError):
            write_whole(path, json.dumps(stored).encode())
    return drift


def _head(checkout: Checkout) -> list[str]:
    """Return something that changes whenever HEAD names another commit, or the clone is deepened."""
    common = checkout.common_dir()
    head = os.fsdecode((checkout.git_dir / "HEAD").read_bytes()).strip()
    names = (head.removeprefix("ref: "), "packed-refs", "shallow", "reftable/tables.list")
    return [head, _changed(checkout.git_dir / names[-1]), *(_changed(common / name) for name in names)]


def _signs(checkout: Checkout, paths: list[str], files: list[str]) -> list[object]:
    """Return whether each of `paths` exists, and when each of `files` changed."""
    top = os.fspath(checkout.top)
    return [*(os.path.lexists(f"{top}/{path}") for path in paths), *(_changed(f"{top}/{path}") for path in files)]


def _changed(path: Path | str) -> str:
    try:
        stat = os.stat(path)
    except OSError:
        return ""
    return f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size} {stat.st_ino}"
