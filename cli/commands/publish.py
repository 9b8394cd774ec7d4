import sys

import click

from ...config.text import count, listed
from ...mirror.actions.publish import publish as push_publication
from ...mirror.workspace import open_workspace
from ..output import is_interactive, out, progress, say_error
from ..params import examples


@click.command(epilog=examples("wikimem publish    # in CI, or from cron", "wikimem publish --dry-run"))
@click.option("--dry-run", is_flag=True, help="Say what would change, and push nothing.")
@click.option(
    "--believe", is_flag=True, help="Accept that the wiki was rolled back, or that all linked pages are gone."
)
def publish(dry_run: bool, believe: bool) -> None:
    """Push fresh memory to a branch, for those who cannot reach the wiki.

    Asks the wiki, and pushes what a pull would give to the `publish` branch of the origin. Whoever reads the
    repository reads that branch. The checkout is not touched. Exits 1 if a page failed or is held; the others are
    published all the same.
    """
    workspace = open_workspace()
    with progress() as show:
        done = push_publication(
            workspace, dry_run=dry_run, believe=believe, interactive=is_interactive(), progress=show
        )
    for ref in done.gone:
        out((ref, "bold"), ": ", ("gone", "red"))
    for problem in done.problems:
        say_error(*problem)
    changes = f"Changed: {listed(done.changed)}." if done.changed else "No text changed."
    rest = " What is named above keeps its old text and time." if done.problems else ""
    action = "Would publish" if dry_run else "Published"
    out(f"{action} {count(done.files, 'file')} on {done.publisher}. {changes}{rest}")
    sys.exit(1 if done.problems else 0)
