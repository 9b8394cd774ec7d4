"""The hook command for `--help` and `-C`. A host's own call is handled in `main`, before click is imported."""

import sys

import click

from ..params import examples


@click.command(
    context_settings={"ignore_unknown_options": True},
    epilog=examples("""echo '{"hook_event_name": "SessionStart"}' | wikimem hook claude"""),
)
@click.argument("arguments", metavar="HOST [--workspace DIR] [--part N/M]", nargs=-1, type=click.UNPROCESSED)
def hook(arguments: tuple[str, ...]) -> None:
    """Answer an agent host's hook. `connect` sets this up.

    Reads the host's JSON from standard input. Always exits 0, and stops a prompt through the JSON that it prints.
    """
    from ...agent import hooks
    from ..output import say

    if not sys.stdin or sys.stdin.isatty():
        say("An agent host runs this command. To see what the agent gets: wikimem brief")
        return
    hooks.run(list(arguments))
