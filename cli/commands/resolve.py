"""The commands resolve and reset."""

import sys

import click

from ...config.errors import UsageError, WikimemError, command
from ...mirror import sync
from ...mirror.actions import conflicts, revert
from ...mirror.actions.conflicts import PendingMerge, Side
from ...mirror.workspace import open_workspace
from ..difftext import out_diff
from ..editor import edited_text
from ..output import out, progress, say
from ..params import examples, file_argument, read_text
from ..reports import out_findings, say_notes
from ..screen import has_screen, open_app


@click.command(
    epilog=examples("wikimem resolve rules", "wikimem resolve rules --take wiki", "wikimem resolve rules --edit")
)
@file_argument(required=False, metavar="FILE")
@click.option(
    "--take",
    type=click.Choice(["wiki", "local", "both"]),
    help="Decide the contested parts; the rest merges. For a held change, wiki accepts and local rejects.",
)
@click.option("--edit", is_flag=True, help="Settle it in $EDITOR, starting from --take if that is given.")
@click.option("--from", "path", metavar="PATH", help="Use this file's text (- for standard input).")
def resolve(file: str | None, take: Side | None, edit: bool, path: str | None) -> None:
    """Settle a conflict, or accept or reject a held change.

    Without an option it opens the resolver or, with no terminal, shows what there is to decide.
    The replaced text stays in `wikimem log`.
    """
    if path and (take or edit):
        raise UsageError("--from gives the whole text.", fix="Leave out --take and --edit.")
    workspace = open_workspace()
    if file is None:
        report = sync.status(workspace)
        waiting = [one.name for one in report.files if one.has("conflict", "held")]
        if not waiting:
            raise UsageError("No file was named, and none has a conflict or a held change.", fix=command("check"))
        if len(waiting) > 1 or take or path:  # Nothing is decided for a file that the person has not named or seen.
            problem = f"Name the file. Waiting for a decision: {', '.join(waiting)}."
            raise UsageError(problem, fix=command("resolve", waiting[0]))
        file = waiting[0]
    name = workspace.file(file).name
    pending = conflicts.pending_merge(workspace, name)
    if pending is None:
        if path:
            raise WikimemError(f"{name} has nothing to settle, so {path} was not used.", fix="Edit the file itself.")
        report = sync.pull(workspace, [name], offline=True)
        say(f"{name} has no conflict and no held change{' left' if report.changes else ''}.")
        return
    if edit:
        with edited_text(workspace, name, pending.take(take) if take else _with_markers(pending)) as text:
            conflicts.resolve(workspace, pending, text)
    elif path or take:
        conflicts.resolve(workspace, pending, pending.take(take) if take else read_text(path or "-"))
    elif has_screen():
        open_app(workspace, sync.status(workspace), resolve=name)
        if conflicts.pending_merge(workspace.reopened(), name):
            say(f"{name} is not settled yet.")
            sys.exit(1)
    else:
        _show(pending)
        sys.exit(1)
    after = next(one for one in sync.status(workspace.reopened()).files if one.name == name)
    if pending.kind != "git" and after.body == pending.local:  # An undo would go to an older text, without the edits.
        say(f"Settled {name}. It keeps its text. To take the wiki's after all: {command('reset', name)}")
    else:
        say(f"Settled {name}. To take it back: {command('undo', name)}")
    out_findings([after] if after.blocked else [], warnings=False)


def _with_markers(pending: PendingMerge) -> str:
    """Return the merge with git-style conflict markers, for a draft. The memory file never holds markers."""
    blocks = [f"<<<<<<< local\n{c.local}=======\n{c.wiki}>>>>>>> wiki\n" for c in pending.merge.conflicts]
    return pending.merge.settle(blocks)


def _show(pending: PendingMerge) -> None:
    take = command("resolve", pending.name, "--take")
    if pending.kind == "held":
        out((f"{pending.name}: held, because {'; '.join(pending.reasons)}", "bold"))
        out_diff(pending.base or "", pending.wiki)
        say(f"\nAccept it: {take} wiki\nReject it: {take} local")
        return
    for number, conflict in enumerate(pending.merge.conflicts, 1):
        out((f"{pending.name}: conflict {number} of {len(pending.merge.conflicts)}: {conflict.reason}", "bold"))
        for side, text in (("base", conflict.base), ("wiki", conflict.wiki), ("local", conflict.local)):
            for n, line in enumerate(text.strip("\n").split("\n") if text.strip() else ["(nothing)"]):
                out((f"  {side if n == 0 else '':<6}| ", "cyan"), line)
    say(f"\nDecide: {take} wiki|local|both, or {command('resolve', pending.name, '--edit')}")


@click.command(epilog=examples("wikimem reset rules"))
@file_argument()
def reset(file: str) -> None:
    """Drop local edits for the wiki's text.

    The edits stay in `wikimem log`, and `wikimem undo` brings them back.
    """
    workspace = open_workspace()
    name = workspace.file(file).name
    with progress() as show:
        report = sync.refresh(workspace, [name], timeout=10, progress=show)
    changed = revert.reset(workspace, name)
    say_notes(report._replace(files=(), errors=()))
    say(f"Reset {name}. To take it back: {command('undo', name)}" if changed else f"{name} has no local edits.")
