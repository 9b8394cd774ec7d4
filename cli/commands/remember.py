"""The commands save, note, record and mark."""

import json
from typing import Any, cast

import click

from ...agent import notes
from ...agent.share.background import share_soon
from ...config.errors import UsageError
from ...mirror.workspace import open_workspace
from ..output import out, out_json
from ..params import examples, read_text

_json = click.option("--json", "as_json", is_flag=True, help="Print the id and the path as JSON.")
_source = click.option("--source", metavar="TEXT", help="Where it comes from: a URL, a file, a person.")
_supersedes = click.option("--supersedes", metavar="ID", help="The entry that this replaces, which is then closed.")
_expires = click.option("--expires", metavar="DATE", help="The last day on which it holds.")
_links = click.option(
    "--link",
    "links",
    multiple=True,
    metavar="TYPE:ID[:WEIGHT]",
    help="supersedes, because-of, contradicts or blocks; the weight is up to 1. May be repeated.",
)
_LISTS = ("done", "decisions", "pitfalls", "files", "next_steps")


def _text(words: tuple[str, ...]) -> str:
    return read_text("-") if words == ("-",) else " ".join(words)


def _report(saved: notes.Saved, as_json: bool) -> None:
    share_soon(open_workspace())
    if as_json:
        out_json({"version": 1, **saved._asdict()})
    else:
        out(saved.as_text())


@click.command(
    epilog=examples(
        'wikimem save "Refactor auth" --done "Moved token checks to middleware" \\',
        '    --decision "Keep JWT because the app cannot change" --state "Tests pass" --next "Remove old_auth.py"',
        'wikimem save "Refactor auth" --checkpoint --done "Moved login" --state "2 tests fail" --next "Move logout"',
        "wikimem save --from summary.json",
    )
)
@click.argument("title", nargs=-1)
@click.option("--done", multiple=True, metavar="TEXT", help="Something that was done. Lists may be repeated.")
@click.option("--decision", "decisions", multiple=True, metavar="TEXT", help="WHAT because WHY.")
@click.option("--pitfall", "pitfalls", multiple=True, metavar="TEXT", help="Something that cost time.")
@click.option("--file", "files", multiple=True, metavar="PATH", help="A file that was touched.")
@click.option("--state", metavar="TEXT", help="Where the work stands.")
@click.option("--next", "next_steps", multiple=True, metavar="TEXT", help="A next step. It becomes a task.")
@click.option("-p", "--project", metavar="NAME")
@click.option("--checkpoint", is_flag=True, help="The work is not finished. The final summary replaces this.")
@click.option("--session", metavar="ID", help="Ties a checkpoint to its final summary, whatever their titles.")
@click.option("--resumes", metavar="ID", help="The checkpoint that this replaces.")
@click.option("--from", "path", metavar="PATH", help="Read the parts from a JSON object, or - for standard input.")
@_json
def save(
    title: tuple[str, ...],
    checkpoint: bool,
    session: str | None,
    resumes: str | None,
    path: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Save a summary of a piece of work.

    It needs a title, what was done and the state. A vague one is refused with what is missing.
    """
    workspace = open_workspace()
    given = {key: value for key, value in (options | {"title": " ".join(title)}).items() if value}
    summary = notes.Summary(**{"title": "", **(_parts_in(path) if path else {}), **given})
    _report(notes.save_summary(workspace, summary, checkpoint=checkpoint, session=session, resumes=resumes), as_json)


def _parts_in(path: str) -> dict[str, Any]:
    fix = f"Give a JSON object with the texts title, state and project, and the lists of texts {', '.join(_LISTS)}."
    try:
        found: object = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not JSON: {error}.", fix=fix) from None
    if not isinstance(found, dict):
        raise UsageError(f"{path} does not hold a JSON object.", fix=fix)
    parts = {key: value for key, value in cast("dict[str, Any]", found).items() if value is not None}
    for key, value in parts.items():
        texts = cast("list[object]", value) if key in _LISTS and isinstance(value, list) else [value]
        if key not in ("title", "state", "project", *_LISTS) or not all(isinstance(text, str) for text in texts):
            raise UsageError(f"{path}: {key!r} is unknown, or is not text.", fix=fix)
    return parts


@click.command(
    epilog=examples(
        'wikimem note "Staging listens on 8443" --source deploy/nginx.conf',
        'wikimem note "Staging listens on 9443" --supersedes A4F2K9',
        'wikimem note -s tomorrow "Renew the certificate"',
    )
)
@click.argument("text", nargs=-1, required=True)
@click.option(
    "-s", "--section", default="facts", metavar="S", help="plan, facts (the default), status, problems or tomorrow."
)
@click.option("-p", "--project", metavar="NAME", help="A status needs one.")
@_source
@_supersedes
@_links
@_expires
@_json
def note(text: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Add an entry to today's diary.

    TEXT may be - for standard input.
    """
    _report(notes.add_note(open_workspace(), _text(text), **options), as_json)


@click.command(
    epilog=examples(
        'wikimem record decision "Queue in Postgres" -p billing --reason "One system less" --link because-of:A4F2K9',
        'wikimem record task "Migrate invoices" -p billing --owner dana --due friday',
        'wikimem record waiting "Which port may we use?" -p billing --owner kim',
    )
)
@click.argument("kind")
@click.argument("text", nargs=-1, required=True)
@click.option("-p", "--project", metavar="NAME", help="By default, general.")
@click.option("--reason", metavar="TEXT", help="Why. A decision needs it.")
@click.option("--due", metavar="DATE", help="A date, a weekday, or 3d. A reminder needs it.")
@click.option("--owner", metavar="NAME", help="Who does it, or whose answer is awaited.")
@click.option("--status", metavar="S", help="As for `wikimem mark`.")
@click.option("--outcome", metavar="TEXT", help="What came of it.")
@_source
@_supersedes
@_links
@_expires
@_json
def record(kind: str, text: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Record a decision, a task or the like under a project.

    KIND is decision, pitfall, observation, hypothesis, task, reminder or waiting. TEXT may be - for standard input.
    """
    _report(notes.add_record(open_workspace(), kind, _text(text), **options), as_json)


@click.command(
    epilog=examples(
        "wikimem mark A4F2K9 done",
        'wikimem mark B7Q2M3 answered --outcome "Port 8443"',
        "wikimem mark C3X8T5 --due 1w",
        "wikimem mark D8MW4H --add-to pitfalls",
    )
)
@click.argument("id")
@click.argument("status", required=False)
@click.option("--outcome", metavar="TEXT", help="The answer, or what came of it.")
@click.option("--due", metavar="DATE", help="A new date.")
@click.option("--owner", metavar="NAME", help="A new owner.")
@click.option("--add-to", metavar="FILE[#Heading]", help="Add it to that memory file, ready for `wikimem push`.")
@_json
def mark(as_json: bool, **options: Any) -> None:
    """Close an entry, or change its status, date or owner.

    STATUS is open, todo, doing or blocked; or, to close it, done, dropped, answered, confirmed, refuted, dismissed or
    superseded.
    """
    _report(notes.mark(open_workspace(), **options), as_json)
