"""The commands that are run all the time. Given no option they need no parser, and start without loading click.

Their options and help are in `commands`, which calls the same functions. The defaults here are those of the options.
"""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ..config.errors import UsageError, command
from ..config.text import one_line
from ..mirror.workspace import NoWorkspace, Workspace, open_workspace
from .output import Cell, out, out_json, progress, say, say_note


def without_options(arguments: Sequence[str]) -> Callable[[], None] | None:
    """Return the command that the arguments stand for, or None if they need the parser."""
    match arguments:
        case ["status"]:
            return status
        case ["check"]:
            return check
        case ["search", *query] if query and not any(word.startswith("-") for word in query):
            return partial(search, query)
        case _:
            return None


def status(*, as_json: bool = False, strict: bool = False, block_on: Sequence[str] | None = None) -> None:
    from ..mirror import sync
    from . import reports

    report = sync.status(open_workspace(), strict=strict, block_on=block_on)
    if as_json:
        out_json(report.to_json())
    else:
        reports.out_status(report)
    sys.exit(0 if report.ok else 1)


def check(
    paths: Sequence[str] = (),
    *,
    as_json: bool = False,
    offline: bool = False,
    no_pull: bool = False,
    strict: bool = False,
    block_on: Sequence[str] | None = None,
    timeout: float = 10,
) -> None:
    from ..mirror import sync

    workspaces, is_ok = _holding(paths) if paths else [open_workspace()], True
    for workspace in workspaces:
        with progress() as show:
            report = sync.check(
                workspace,
                offline=offline,
                pull=not no_pull,
                strict=strict,
                block_on=block_on,
                timeout=timeout,
                progress=show,
            )
        if as_json:
            out_json(report.to_json())
        else:
            from . import reports  # Most of what it imports has by now been loaded while the wiki was waited for.

            if paths and workspace.root != Path.cwd().resolve():
                out((f"In {os.path.relpath(workspace.root)}:", "bold"))
            reports.out_changes(report)
            reports.out_check(workspace, report)
        is_ok = is_ok and report.ok
    sys.exit(0 if is_ok else 1)


def _holding(paths: Sequence[str]) -> list[Workspace]:
    """Return the workspaces of these files or folders. Each must exist, and one in no workspace is passed over."""
    found: dict[Path, Workspace] = {}
    for path in paths:
        if not os.path.lexists(path):
            raise UsageError(f"There is no file or folder {path!r}.", fix=command("check"))
        with suppress(NoWorkspace):
            workspace = open_workspace(path if os.path.isdir(path) else Path(path).parent)
            found.setdefault(workspace.root, workspace)
    if not found:
        say("None of these paths is in a workspace, so nothing was checked.")
    return list(found.values())


def search(query: Sequence[str], *, limit: int = 5, as_json: bool = False, meaning: bool | None = None) -> None:
    from ..agent import search as searching

    on_terminal = sys.stderr.isatty()

    def status_line(text: str = "") -> None:
        if on_terminal:
            sys.stderr.write(f"\r{text:<50}\r")
            sys.stderr.flush()

    def tell(text: str) -> None:
        status_line()
        say_note(text)

    try:
        hits = searching.search(
            open_workspace(),
            " ".join(query),
            limit=limit,
            meaning="prepare" if meaning is None else "insist" if meaning else "never",
            tell=tell,
            progress=lambda what, done, total: status_line(f"{what}: {done} of {total}"),
        )
    finally:
        status_line()
    if as_json:
        out_json(searching.hits_json(hits))
        return
    for hit in hits:
        cells: list[Cell] = [(f"{hit.path}:{hit.line}", "cyan")]
        cells += [("  stale", "yellow")] if hit.stale else []
        out(*cells, *((f"  {one_line(detail)}", "dim") for detail in (hit.owner, hit.place, hit.link) if detail))
        out("".join(f"  {line}\n" for line in hit.text.split("\n")))
    if not hits:
        say("Nothing found.")
