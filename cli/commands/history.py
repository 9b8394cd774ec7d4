"""The commands log, show and undo."""

from collections.abc import Collection
from datetime import datetime

import click

from ...config.dates import local
from ...config.errors import UsageError, WikimemError, command
from ...config.moments import parse_moment
from ...memory.history import Version
from ...mirror.actions import revert
from ...mirror.actions.history import present_texts, text_of, version_named, versions
from ...mirror.workspace import Workspace, open_workspace
from ..output import out, out_table, say, say_warning
from ..params import examples, file_argument, parsed_by


def _when(version: Version) -> str:
    return f"{datetime.fromtimestamp(version.at).astimezone():%Y-%m-%d %H:%M:%S}"


@click.command(epilog=examples("wikimem log", "wikimem log rules"))
@file_argument(required=False)
@click.option("-n", "--limit", type=click.IntRange(1), metavar="N", help="Only the newest N.")
def log(file: str | None, limit: int | None) -> None:
    """List the versions that wikimem saw or wrote, newest first.

    `found` is a version that somebody else wrote. Times are local.
    """
    found = versions(open_workspace(), file)[::-1][:limit]
    if not found:
        say("No versions yet: the first pull or check records them.")
        return
    rows = [(_when(v), v.file, (v.hash[:7], "cyan"), f"{v.why} {v.note}") for v in found]
    out_table(("WHEN", "FILE", "VERSION", "WHAT"), rows)


@click.command(
    epilog=examples(
        "wikimem show 'wiki:Deploy#Rollback'",
        "wikimem show rules --at 2026-03-05",
        "wikimem show --at wednesday",
        "wikimem show rules --version 3fa85f6",
    )
)
@file_argument(required=False)
@click.option(
    "--at", metavar="DATE", callback=parsed_by(parse_moment), help="A date, a time, a weekday, or 3d for 3 days ago."
)
@click.option("--version", "prefix", metavar="V", help="A version from `wikimem log`.")
@click.option("--header", is_flag=True, help="With the file's header.")
def show(file: str | None, at: datetime | None, prefix: str | None, header: bool) -> None:
    """Print a wiki page, or a file or the whole memory as it was.

    FILE may be any page, as SOURCE:PAGE, SOURCE:PAGE#HEADING or a URL. The wiki is asked first, and the offline copy
    answers if it is silent.

    A day without a time means the end of that day, in local time. The whole memory includes the diary, the
    summaries and the records. The past comes from this machine's history, from git and from the entries' dates.
    """
    workspace = open_workspace()
    if file and (":" in file or file.startswith("../")) and _shown_as_page(workspace, file, bool(at or prefix)):
        return
    if prefix and (at or not file):
        raise UsageError("--version needs a file, and no --at.", fix="wikimem show FILE --version V")
    if prefix and file:
        texts = {file: text_of(workspace, version_named(workspace, file, prefix), header=header)}
    else:
        texts = _texts_at(workspace, file, at, header=header)
    for path, text in texts.items():
        if not file:
            out((f"==> {path} <==", "bold"))
        out(text, end="" if file else "\n")
    if not (at or prefix):
        _say_doubts(workspace, texts)


def _say_doubts(workspace: Workspace, paths: Collection[str]) -> None:
    from ...agent.brief.compose import doubts
    from ...mirror.sync import status

    for file in status(workspace).files:
        for finding in doubts(file) if file.path in paths else ():
            say_warning(f"{file.name}: {finding.code}: {finding.message}", finding.fix)


def _shown_as_page(workspace: Workspace, address: str, wants_past: bool) -> bool:
    """Print the page at `address`, or return False if that names a file."""
    from ...agent.brief.text import for_agent
    from ...agent.pages import byline
    from ...agent.search.passages import readable
    from ...mirror.actions.read_page import names_a_page, read_page

    if not names_a_page(workspace, address):
        return False
    if wants_past:
        raise UsageError("Only a memory file has earlier versions here.", fix=command("show", address))
    page = read_page(workspace, address)
    out((byline(page), "dim"), end="\n\n")
    out(for_agent("\n".join(readable(page.text, has_header=False).lines)))
    return True


def _texts_at(workspace: Workspace, file: str | None, at: datetime | None, *, header: bool) -> dict[str, str]:
    """Return the texts by their path from the root: as they were at `at`, or else as they are."""
    from ...agent.notes.past import memory_at, notes_at, path_of

    if at:
        texts, problems = memory_at(workspace, at, file=file, header=header)
    else:
        texts, problems = notes_at(workspace, None, file and path_of(workspace, file))
        if not (file and (texts or problems)):
            texts = present_texts(workspace, file, header=header) | texts
    for problem in problems:
        say_warning(str(problem))
    if file and not texts and not (workspace.root / path_of(workspace, file)).exists():
        versions(workspace, file)  # Refuses a name that no file ever had.
    if not texts:
        since = f" from before {local(at):%Y-%m-%d %H:%M}" if at else ""
        raise WikimemError(
            f"This machine has no version of {file or 'any file'}{since}.", fix=command("log", *filter(None, [file]))
        )
    return texts


@click.command(epilog=examples("wikimem undo rules", "wikimem undo rules --to 3fa85f6"))
@file_argument()
@click.option("--to", "prefix", metavar="V", help="A version from `wikimem log`, instead of the previous one.")
def undo(file: str, prefix: str | None) -> None:
    """Bring back the previous text of a file.

    It then counts as a local edit, which the next pull leaves alone. Undoing again goes further back.
    """
    workspace = open_workspace()
    version = revert.undo(workspace, file, version_named(workspace, file, prefix) if prefix else None)
    say(f"{version.file} has its text of {_when(version)} again (version {version.hash[:7]}).")
