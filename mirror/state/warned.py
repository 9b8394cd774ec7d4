"""Which warnings a listener has heard, so that each is spelt out once and afterwards only counted."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from ...config.errors import WikimemError
from ...config.stored import read_json
from ...config.text import text_hash
from ...memory.disk import inside, write_whole
from ..report import FileReport, Finding, Report
from ..workspace import Workspace

Listener: TypeAlias = Literal["check", "start"]
"""Whoever reads the output of `check`; and the agent and its user, at a start."""
Warned: TypeAlias = tuple[FileReport, Finding]


class Warnings(NamedTuple):
    """The findings that neither block nor are waived."""

    new: tuple[Warned, ...] = ()
    known: tuple[Warned, ...] = ()


def warnings_for(workspace: Workspace, report: Report, listener: Listener) -> Warnings:
    heard = _heard(workspace, listener)
    found = [(file, f) for file in report.files for f in file.findings if not (f.blocking or f.waived)]
    return Warnings(*(tuple(each for each in found if (_key(*each) in heard) is known) for known in (False, True)))


def note_heard(workspace: Workspace, warnings: Warnings, listener: Listener) -> None:
    """Remember just these, so that a warning that ends and comes back is new again."""
    keys = {_key(*each) for each in (*warnings.new, *warnings.known)}
    if keys != _heard(workspace, listener):
        with suppress(OSError, WikimemError):  # In a read-only checkout they are repeated.
            workspace.make_state()
            write_whole(inside(workspace.root, _path(workspace, listener)), json.dumps(sorted(keys)).encode())


def _heard(workspace: Workspace, listener: Listener) -> set[str]:
    return read_json(_path(workspace, listener), set[str]) or set()


def _path(workspace: Workspace, listener: Listener) -> Path:
    return workspace.state / f"warned-{listener}.json"


def _key(file: FileReport, finding: Finding) -> str:
    """Name the occurrence. One more edit, or one more change of a digest's page, does not make it a new one."""
    since = {"behind": (file.as_of, finding.can_block), "review-due": file.verified_at, "edited": None}
    return text_hash(f"{file.name} {finding.code} {since.get(finding.code, finding.key)}")
