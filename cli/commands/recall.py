"""The commands owed, tasks, records, why and timeline."""

from typing import Any

import click

from ...agent import notes
from ...agent.notes import store
from ...mirror.workspace import open_workspace
from ..output import out, out_json, say_warning
from ..params import examples

_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_project = click.option("-p", "--project", metavar="NAME")
_status = click.option("--status", metavar="S", help="One, several with commas, or all. By default, what still holds.")
_owner = click.option("--owner", metavar="NAME")
_due_before = click.option("--due-before", metavar="DATE", help="Due by the end of that day.")
_since = click.option("--since", metavar="DATE", help="A date, a weekday, or 3d for 3 days ago.")


def _answer(result: notes.Chain | notes.Listing | notes.Timeline, as_json: bool) -> None:
    if as_json:
        out_json(result.as_json())
        return
    out(result.as_text())
    for problem in result.problems:
        say_warning(str(problem))


@click.command(epilog=examples("wikimem owed"))
@_json
def owed(as_json: bool) -> None:
    """List what is due, missed, awaited or unfinished.

    The brief opens with the first few. Each line ends with what closes it.
    """
    found = notes.debts(open_workspace(), store.now())
    if as_json:
        out_json({"version": 1, "owed": [debt._asdict() for debt in found]})
    else:
        out("\n".join(debt.as_text() for debt in found) or "Nothing is owed.")


@click.command(epilog=examples("wikimem tasks", "wikimem tasks --status doing --due-before friday"))
@_project
@_status
@_owner
@_due_before
@_json
def tasks(as_json: bool, **options: Any) -> None:
    """List tasks and deadlines, the soonest first."""
    _answer(notes.tasks(open_workspace(), **options), as_json)


@click.command(epilog=examples("wikimem records --since monday", "wikimem records --kind decision -p billing"))
@click.option("--kind", metavar="K", help="A kind of record, a diary's section, summary, checkpoint or next.")
@_project
@_status
@_owner
@_due_before
@_since
@click.option("-n", "--limit", type=click.IntRange(1), metavar="N", help="Only the newest N.")
@_json
def records(as_json: bool, **options: Any) -> None:
    """List records, diary entries and summaries, newest first."""
    _answer(notes.records(open_workspace(), **options), as_json)


@click.command(epilog=examples("wikimem why A4F2K9", "wikimem why postgres queue"))
@click.argument("words", nargs=-1, required=True, metavar="ID|WORDS...")
@_json
def why(words: tuple[str, ...], as_json: bool) -> None:
    """Follow an entry's reasons, versions and blockers."""
    _answer(notes.why(open_workspace(), " ".join(words)), as_json)


@click.command(epilog=examples("wikimem timeline billing --since monday > handover.md"))
@click.argument("project")
@_since
@click.option("--until", metavar="DATE")
@_json
def timeline(as_json: bool, **options: Any) -> None:
    """Tell a project's story, cited, with its blockers."""
    _answer(notes.timeline(open_workspace(), **options), as_json)
