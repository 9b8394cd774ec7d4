import sys

import click

from ...config.errors import UsageError
from ...mirror.actions.new_page import create_page, prepare_page
from ...mirror.actions.propose import branchable, propose_edits, propose_page
from ...mirror.actions.push import SUMMARY, prepare, send_all
from ...mirror.sources.base import DEFAULT_BRANCH
from ...mirror.workspace import Workspace, open_workspace
from ..difftext import out_diff
from ..output import is_interactive, out, say, say_error
from ..params import examples, file_argument


@click.command(
    epilog=examples(
        "wikimem push rules",
        "wikimem push --dry-run",
        "wikimem push rules --branch agent-notes --yes",
        "wikimem push pitfalls --to 'wiki:Known pitfalls'",
    )
)
@file_argument("files", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Show and prove the edits, and send nothing.")
@click.option("--yes", "-y", is_flag=True, help="Send without asking.")
@click.option(
    "--branch",
    metavar="[NAME]",
    is_flag=False,
    flag_value=DEFAULT_BRANCH,
    help="Propose them on a git branch instead (wikimem-edits, with a number if that is taken).",
)
@click.option("--to", metavar="SOURCE:PAGE", help="Publish a local-only file as this new page.")
@click.option("--message", "-m", metavar="TEXT", default=SUMMARY, help="The edit's summary on the wiki.")
def push(files: tuple[str, ...], dry_run: bool, yes: bool, branch: str | None, to: str | None, message: str) -> None:
    """Send local edits to the wiki.

    Only the edited text changes on the page. An edit that cannot be put in with proof is refused and stays local.
    """
    workspace = open_workspace()
    if to:
        if len(files) != 1:
            raise UsageError("--to publishes one file.", fix="wikimem push FILE --to SOURCE:PAGE")
        _publish(workspace, files[0], to, branch, message, dry_run=dry_run, yes=yes)
        return
    prepared = prepare(workspace, files, dry_run=dry_run)
    failed = bool(prepared.refused) or any(edit.by_hand for _, edit in prepared.edits)
    for refusal in prepared.refused:
        say_error(*refusal)
    for name, edit in prepared.edits:
        out((f"{name} -> {edit.ref}", "bold"))
        out_diff(edit.page.text, edit.text)
        out(f"{edit.by_hand}\n" if edit.by_hand else "")
    if not (prepared.files or failed):
        say("Nothing to push.")
    if prepared.sendable and not dry_run:
        _ask(yes)
        if branch:
            say(propose_edits(workspace, prepared, branch, message))
        else:
            for name, error in send_all(workspace, prepared, message):
                if error:
                    failed = True
                    say_error(error.problem, error.fix)
                else:
                    say(f"Pushed {name}.")
    sys.exit(int(failed))


def _publish(
    workspace: Workspace, file: str, to: str, branch: str | None, message: str, *, dry_run: bool, yes: bool
) -> None:
    ref, body = prepare_page(workspace, file, to)
    if branch:
        branchable(workspace, ref.source)
    out((f"{file} -> {ref} (a new page)", "bold"))
    out(body)
    if dry_run:
        return
    _ask(yes)
    if branch:
        say(propose_page(workspace, file, ref, body, branch, message))
    else:
        spec = create_page(workspace, file, ref, body, message).file(file)
        say(f"Published {spec.name}. It now mirrors {spec.refs[0]}.")


def _ask(yes: bool) -> None:
    if yes:
        return
    if not is_interactive():
        raise UsageError("Nothing was sent, since there is no terminal to ask on.", fix="Add --yes.")
    click.confirm("Send this to the wiki?", abort=True, err=True)
