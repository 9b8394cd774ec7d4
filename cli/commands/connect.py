import re
from pathlib import Path

import click

from ...agent.hosts import HOSTS
from ...agent.hosts.connect import apply, plan
from ...mirror import sync
from ...mirror.diffs import unified
from ...mirror.workspace import open_workspace
from ..output import out, say
from ..params import examples

_LINES_SHOWN = 20
"""The longest diff that is printed without --dry-run. A longer one would bury what the person must do next."""


class _HostName(click.Choice[str]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        """Also takes the products' own names: Claude Code, gemini-cli, AGENTS.md."""
        return (
            re.sub(r"[ .]", "-", str(choice).lower()).removeprefix("github-").removesuffix("-code").removesuffix("-cli")
        )


@click.command(
    epilog=examples("wikimem connect claude", "wikimem connect codex --remember", "wikimem connect gemini --remove")
)
@click.argument("host", metavar="HOST", type=_HostName(list(HOSTS)))
@click.option(
    "--remember/--no-remember",
    default=None,
    help="Also ask the agent for a summary after real work, and search before it asks a person.",
)
@click.option("--remove", is_flag=True, help="Take wikimem out of the host's settings.")
@click.option(
    "--in",
    "folder",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The folder in which the agent is started, if that is not the workspace's.",
)
@click.option("--dry-run", is_flag=True, help="Show the changes, and write nothing.")
def connect(host: str, remember: bool | None, remove: bool, folder: Path | None, dry_run: bool) -> None:
    """Give an agent fresh memory at every start.

    Adds hooks, the MCP server and a skill to the host's project settings, and keeps all else there. Commit what it
    writes. HOST is claude, codex, gemini, cursor, copilot or opencode. For any other, agents-md adds a short block to
    AGENTS.md. In a monorepo it also connects the workspaces below that have `extends`.
    """
    if remove and remember is not None:
        raise click.UsageError("--remove takes everything out. To drop only the stop hook, use --no-remember alone.")
    chosen = HOSTS[host]
    workspace = open_workspace()
    if not (remove or workspace.knows_its_bases):  # Its budget and its files decide which hooks it needs.
        sync.refresh(workspace)
    connection = plan(workspace, chosen, folder=folder, remember=remember, remove=remove)
    if not dry_run:
        apply(connection)
    for path, before, after in connection.edits:
        action = "created" if before is None else "deleted" if after is None else "changed"
        out((path, "bold"), ": ", (f"would be {action}" if dry_run else action, "green"))
        if after is not None and not path.endswith(("SKILL.md", ".js")) and (before is not None or dry_run):
            lines = unified(before or "", after, context=1).splitlines()
            for line in lines if dry_run or len(lines) <= _LINES_SHOWN else ():
                out((f"  {line}", {"+": "green", "-": "red"}.get(line[:1], "dim")))
    if not connection.edits:
        out(f"Nothing to change: {chosen.title} is {'not' if remove else 'already'} connected.")
    for note in connection.notes:
        say(("note: ", "yellow"), note)
    if not (remove or dry_run):
        say(
            f"Start {chosen.title} in {connection.folder}.",
            " Each person must also do this:" * bool(chosen.approvals),
        )
        for approval in chosen.approvals:
            say(f"  - {approval}")
