"""Build the demo: a small wiki, and a workspace that has drifted from it through ordinary edits and pulls."""

import os
import time
from pathlib import Path

from ...config import presets
from ...config.errors import UsageError
from ...config.settings import FILE_NAME
from ..sync.run import pull, refresh
from ..workspace import Workspace, open_workspace
from .digest import save_digest
from .transaction import transaction
from .vouch import verify

_SETTINGS = """\
version: 1
sources:
  wiki: {kind: folder, url: wiki}
files:
  index:      {mode: pointer}
  rules:      {from: "wiki:team-rules.md"}
  cheatsheet: {from: ["wiki:runbook.md#Deploy", "wiki:runbook.md#Ports"]}
  projects:   {from: "wiki:projects.md"}
  decisions:  {from: "wiki:decisions.md", mode: digest}
  pitfalls:   {}
  log-format: {from: "wiki:log-format.md"}
"""
_DAYS_OLD = {"team-rules": 23, "runbook": 9, "projects": 214, "decisions": 61, "log-format": 130}
_PITFALLS = """\
# Pitfalls

Mistakes that have cost us time.

- The staging certificate expires every 90 days, and the site then fails to open over https.
- `make test` needs the queue running: start it with `make up`.
"""
_DIGEST = """\
# Decisions

- New services use Postgres.
- Services talk through the queue, not by webhook.
"""


def build_demo(folder: Path) -> Workspace:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder.", fix="Name a new one, or none: wikimem demo")
    wiki, memory = folder / "wiki", folder / "memory"
    for part in (wiki, memory):
        part.mkdir(parents=True)
    for page in (Path(presets.__file__).parent / "demo").glob("*.md"):
        (wiki / page.name).write_bytes(page.read_bytes())
        _age(wiki / page.name, days=_DAYS_OLD[page.stem])
    (folder / FILE_NAME).write_bytes(_SETTINGS.encode())
    (memory / "pitfalls.md").write_bytes(_PITFALLS.encode())
    _age(memory / "pitfalls.md", days=12)
    workspace = open_workspace(folder)
    pull(workspace)
    save_digest(workspace, "decisions", _DIGEST, None)
    verify(workspace, "decisions")

    _replace(memory / "rules.md", "Tuesday and Thursday", "Monday and Thursday")
    _replace(memory / "rules.md", "are green.\n", "are green.\n- Squash fix-up commits before merging.\n")
    _replace(wiki / "team-rules.md", "Tuesday and Thursday", "Tuesday and Friday")
    _replace(wiki / "team-rules.md", "within two days", "within one day")
    _replace(wiki / "runbook.md", "| api | 8080 |", "| api | 8443 |")
    _replace(
        wiki / "decisions.md", "get lost.\n", "get lost.\n\n## No deploys in the freeze\n\nIt starts on 20 December.\n"
    )
    (wiki / "log-format.md").write_bytes(b"# Log format\n\nOwner: @platform-team\n\nBeing rewritten.\n")
    _age(wiki / "team-rules.md", hours=3)
    _age(wiki / "runbook.md", days=2)
    _age(wiki / "log-format.md", hours=20)
    _age(
        wiki / "decisions.md", days=workspace.settings.defaults.grace.days, hours=-5.5
    )  # Its digest is about to block.
    refresh(workspace)
    _date_changes(workspace)
    return workspace


def _age(path: Path, *, days: float = 0, hours: float = 0) -> None:
    """Date a file back. A folder's page is as old as its file."""
    os.utime(path, (then := time.time() - (days * 24 + hours) * 3600, then))


def _date_changes(workspace: Workspace) -> None:
    """Record each change as seen when its page was written, as a scheduler would have."""
    with transaction(workspace) as snapshot:
        pages = snapshot.records.pages
        for key, record in pages.items():
            if at := record.page and record.page.mtime:
                parts = [
                    part._replace(seen=(part.seen[0], *(one._replace(changed=at.timestamp()) for one in part.seen[1:])))
                    for part in record.parts
                ]
                pages[key] = record._replace(parts=tuple(parts))


def _replace(path: Path, old: str, new: str) -> None:
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
