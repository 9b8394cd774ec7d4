"""The commands status, check and pull."""

import sys

import click

from ...config.settings import CODES
from ...config.settings_file import choose
from ...mirror import sync
from ...mirror.report import FileReport, Report
from ...mirror.workspace import open_workspace
from .. import frequent, reports
from ..output import out, out_json, progress
from ..params import examples, file_argument, parse_seconds, parsed_by

_json = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
_strict = click.option("--strict", is_flag=True, help="Let every finding block, and ignore `allow`.")
_codes = parsed_by(lambda given: tuple(choose(code, CODES) for item in given for code in item.split(",")) or None)
_block_on = click.option(
    "--block-on", metavar="CODES", multiple=True, callback=_codes, help="Block on these findings only (a,b or repeat)."
)


@click.command(epilog=examples("wikimem status", "wikimem status --json | jq '.files[].owner'"))
@_json
@_strict
@_block_on
def status(as_json: bool = False, strict: bool = False, block_on: tuple[str, ...] | None = None) -> None:
    """Show each file's owner, age and findings.

    Uses what this machine knows now: no network and no writes. Exits 1 if the agent may not start.
    """
    frequent.status(as_json=as_json, strict=strict, block_on=block_on)


@click.command(epilog=examples("wikimem check && claude", "wikimem check --strict --no-pull    # in CI"))
@_json
@click.option("--offline", is_flag=True, help="Do not ask the wiki.")
@click.option("--no-pull", is_flag=True, help="Ask the wiki, but change no memory file.")
@_strict
@_block_on
@click.option("--timeout", metavar="S", default="10", callback=parsed_by(parse_seconds), help="Seconds in all (10).")
@click.argument("paths", nargs=-1, type=click.Path())
def check(
    paths: tuple[str, ...],
    as_json: bool,
    offline: bool,
    no_pull: bool,
    strict: bool,
    block_on: tuple[str, ...] | None,
    timeout: float,
) -> None:
    """Ask the wiki, pull what is safe, and say if the agent may start.

    Exits 0 if it may and 1 if not. A wiki that is down passes, with a note, until a file's max_age is over.
    With PATHS, as a pre-commit hook gets them, it checks each workspace that holds one of them.
    """
    frequent.check(
        paths, as_json=as_json, offline=offline, no_pull=no_pull, strict=strict, block_on=block_on, timeout=timeout
    )


@click.command(epilog=examples("wikimem pull", "wikimem pull rules --dry-run"))
@file_argument("files", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Say what would change, and write nothing.")
@click.option("--offline", is_flag=True, help="Use the pages as this machine last saw them.")
@click.option(
    "--believe", is_flag=True, help="Accept that the wiki was rolled back, or that all linked pages are gone."
)
@click.option("--yes", is_flag=True, help="Agree to offline copies that need your sign-in, without being asked.")
@_json
def pull(files: tuple[str, ...], dry_run: bool, offline: bool, believe: bool, yes: bool, as_json: bool) -> None:
    """Bring the wiki's changes in, merging them with local edits.

    Without FILES it also updates the offline copy of each source that has `search`. Exits 1 on a conflict or a
    failed source.
    """
    workspace = open_workspace()
    with progress() as show:
        report = sync.pull(workspace, files, dry_run=dry_run, offline=offline, believe=believe, progress=show)
    names = {workspace.file(name).name for name in files}
    if not (files or dry_run or offline) and any(source.search for source in workspace.settings.sources.values()):
        from ..copies import pull_copies

        report = pull_copies(workspace, report, yes=yes)
    if as_json:
        out_json(report.to_json())
    else:
        out_pulled(report, names, done=not dry_run)
    sys.exit(exit_code(report, names, done=not dry_run))


def out_pulled(report: Report, names: set[str], *, done: bool = True) -> None:
    """Print what a pull did, and what it had to leave to a person."""
    reports.out_changes(report, done=done)
    left = [
        (file, finding)
        for file in _chosen(report, names, done)
        for finding in file.findings
        if finding.code in ("conflict", "held", "gone", "behind")
    ]
    for file, finding in left:
        reports.out_finding(file.name, finding)
    reports.say_notes(report, failed=True)
    if not (report.changes or left or report.errors):
        out("Up to date.")


def exit_code(report: Report, names: set[str], *, done: bool = True) -> int:
    return int(bool(report.errors) or any(file.has("conflict") for file in _chosen(report, names, done)))


def _chosen(report: Report, names: set[str], done: bool) -> list[FileReport]:
    """Return the named files, or all if none is named, except those that a dry run would have changed."""
    mended = {change.name for change in report.changes if not done}
    return [file for file in report.files if (not names or file.name in names) and file.name not in mended]
