import sys

import click

from ...agent.notes.store import shown
from ...agent.share import consent
from ...agent.share.delivery import deliver
from ...agent.share.local import note_files
from ...config.errors import WikimemError, command
from ...config.text import count
from ...mirror.state import outbox
from ...mirror.workspace import Workspace, open_workspace
from ..output import is_interactive, out, say, say_error, say_note
from ..params import examples


@click.command(epilog=examples("wikimem share", "wikimem share --dry-run", "wikimem share --revoke"))
@click.option("--yes", is_flag=True, help="Agree, for this machine, without being asked.")
@click.option("--dry-run", is_flag=True, help="Say what would be sent, and send nothing.")
@click.option("--revoke", is_flag=True, help="Do not share from this machine. What was sent stays on the server.")
def share(yes: bool, dry_run: bool, revoke: bool) -> None:
    """Send your notes to the team's git server, and fetch your teammates'.

    It needs `share: SOURCE:path` in wikimem.yaml, and asks once on each machine. Exits 1 if anything stays behind.
    """
    workspace = open_workspace()
    to = consent.destination(workspace)
    if revoke:
        outbox.set_declined(workspace, True)
        say(f"This machine no longer shares with {to}." if consent.revoke(to) else "This machine had not agreed.")
        return
    if not consent.is_given(to):
        if dry_run:
            _list_files(workspace, to)
            return
        _ask(workspace, to, yes)
        consent.give(to)
    done = deliver(workspace, dry_run=dry_run, interactive=is_interactive())
    for name, added in done.sent.items():
        what = count(added, "new entry", "new entries") if added else "a change"
        out((name, "bold"), ": ", ("would send" if dry_run else "sent", "green"), f" {what}")
    if done.received:
        authors = ", ".join(sorted({path.partition("/")[0] for path in done.received}))
        out(f"Received {count(len(done.received), 'file')} from {authors}.")
    for note in done.skipped:
        say_note(*note)
    for note in done.held:
        say_error(*note)
    if not (done.sent or done.received or done.held):
        out("Nothing to send." if dry_run else "Up to date.")
    sys.exit(int(bool(done.held)))


def _list_files(workspace: Workspace, to: consent.Destination) -> None:
    say(f"Once this machine agrees, your entries in these files go to {to}:")
    for name, _ in sorted(note_files(workspace)):
        out(shown(workspace, name))


def _ask(workspace: Workspace, to: consent.Destination, yes: bool) -> None:
    if not (yes or is_interactive()):
        raise WikimemError(
            f"Nobody on this machine has agreed to share notes with {to}.",
            fix=f"If you do: {command('share', '--yes')}",
        )
    say(f"The summaries, diaries and records in {to.notes}/ go to {to}, as {workspace.author()}, from now on.")
    say("Everyone who can read that repository can read them.")
    if not yes:
        click.confirm("Agree, for this machine?", abort=True, err=True)
