"""The commands link and unlink."""

import sys

import click

from ...mirror.actions.link import link_file, namesake_warning, unlink_file
from ...mirror.workspace import open_workspace
from ..output import progress, say, say_warning
from ..params import examples, file_argument
from .gate import exit_code, out_pulled


@click.command(
    epilog=examples(
        "wikimem link rules 'wiki:Team rules'",
        "wikimem link cheatsheet 'wiki:Runbook#Deploy' handbook:ops/ports.md",
        "wikimem link board https://status.example.org/board",
        "wikimem link decisions --mode digest",
    )
)
@file_argument()
@click.argument("refs", metavar="REF...", nargs=-1)
@click.option("--mode", type=click.Choice(["mirror", "digest", "pointer"]), help="What the body is (mirror).")
@click.option("--load", type=click.Choice(["start", "on-demand"]), help="When the agent gets it (start).")
def link(file: str, refs: tuple[str, ...], mode: str | None, load: str | None) -> None:
    """Bind a file to wiki pages, and pull it.

    A REF is SOURCE:PAGE, SOURCE:PAGE#HEADING, or a page's URL or path, whose wiki is added as a source if it is new.
    The REFs replace the file's earlier ones. Text that is already in the file is never dropped.
    """
    workspace = open_workspace()
    warning = namesake_warning(workspace, file)
    with progress() as show:
        report = link_file(workspace, file, refs, mode=mode, load=load, progress=show)
    spec = workspace.reopened().file(file)
    linked = f"Linked {spec.name} to {', '.join(map(str, spec.refs))}" if spec.refs else f"Set {spec.name}"
    say(f"{linked} ({spec.mode}{', on demand' if spec.load == 'on-demand' else ''}).")
    if warning:
        say_warning(warning)
    out_pulled(report, {spec.name})
    sys.exit(exit_code(report, {spec.name}))


@click.command(epilog=examples("wikimem unlink rules"))
@file_argument()
def unlink(file: str) -> None:
    """Stop syncing a file.

    It keeps its text and its owner, and becomes local only. To be rid of it, delete it and unlink it again.
    """
    workspace = open_workspace()
    name = workspace.file(file).name
    kept = name in unlink_file(workspace, name).files()
    say(f"{name} is local only." if kept else f"{name} is no longer a memory file.")
