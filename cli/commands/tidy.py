import click

from ...agent import notes
from ...agent.share.background import share_soon
from ...config.errors import UsageError
from ...mirror.workspace import open_workspace
from ..output import is_interactive, out, out_json, say
from ..params import examples


@click.command(epilog=examples("wikimem tidy", "wikimem tidy --accept A4F2K9 --accept B7Q2M3", "wikimem tidy --online"))
@click.option(
    "--accept", "accepted", multiple=True, metavar="ID", help="Archive this finding's entry. May be repeated."
)
@click.option("--accept-all", is_flag=True, help="Archive every entry that the listing offers.")
@click.option("--online", is_flag=True, help="Also ask web addresses whether they still exist.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, and ask nothing.")
def tidy(accepted: tuple[str, ...], accept_all: bool, online: bool, as_json: bool) -> None:
    """List duplicates, expired entries, secrets and dead links.

    On a terminal it asks about each entry. What you accept moves to the notes' archive folder; nothing is deleted.
    """
    if accepted and accept_all:
        raise UsageError("--accept and --accept-all do not go together.", fix="Give one of them.")
    workspace = open_workspace()
    listing = notes.tidy(workspace, online=online)
    notes.tidy_seen(workspace)
    offered = [finding for finding in listing.findings if finding.entry]
    chosen = [finding.id for finding in offered] if accept_all else list(accepted)
    if not as_json and not accepted:
        out(listing.as_text())
    if offered and not chosen and not as_json:
        if is_interactive():
            chosen = [f.id for f in offered if click.confirm(f"Archive {f.as_text()}?", err=True)]
        else:
            say("To archive an entry: wikimem tidy --accept ID")
    archived = notes.archive(workspace, listing, chosen) if chosen else []
    if archived:
        share_soon(workspace)
    if as_json:
        out_json(listing.as_json() | {"archived": archived})
        return
    if listing.unanswered:
        say(f"Addresses that gave no answer, and were not judged: {listing.unanswered}.")
    if archived:
        say(f"Archived {len(archived)} to {', '.join(sorted(set(archived)))}.")
