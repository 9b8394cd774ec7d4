"""The commands own, verify and allow."""

from datetime import timedelta

import click

from ...config.durations import brief_age, parse_duration
from ...config.errors import UsageError, command
from ...config.owners import owner_of
from ...config.text import listed
from ...mirror.actions import vouch
from ...mirror.actions.owners import set_owner
from ...mirror.workspace import open_workspace
from ..output import say
from ..params import examples, file_argument, parsed_by

_QUOTE = "Quote an owner that has a space or a #."


@click.command(
    epilog=examples("wikimem own rules @dana", "wikimem own rules pitfalls '#platform'", "wikimem own rules none")
)
@file_argument("words", nargs=-1, metavar="FILE... OWNER")
def own(words: tuple[str, ...]) -> None:
    """Name a file's owner.

    Writes the owner to wikimem.yaml, where it outranks the page's own. `none` removes it again.
    """
    if len(words) < 2:
        raise UsageError("Name a file and its owner.", fix=f"{command('own', *words or ['FILE'], 'OWNER')}. {_QUOTE}")
    *files, owner = words
    workspace = open_workspace()
    names = [workspace.file(files[0]).name]
    try:
        names += [workspace.file(file).name for file in files[1:]]
    except UsageError as error:
        raise UsageError(error.problem, fix=f"{_QUOTE} {error.fix}") from None
    set_owner(workspace, files, owner)
    if owner_of(owner):
        say(f"{owner_of(owner)} now owns {', '.join(names)}.")
    else:
        say(f"{owner!r} means nobody, so wikimem.yaml now names no owner for {', '.join(names)}.")


@click.command(epilog=examples("wikimem verify pitfalls"))
@file_argument("files", nargs=-1, required=True)
def verify(files: tuple[str, ...]) -> None:
    """Vouch that a file is still right.

    Clears review-due, for this very text, and code-drift, for its present references. It does not ask the wiki, so
    it does not confirm that the page is unchanged.
    """
    workspace = open_workspace()
    for name in [workspace.file(file).name for file in files]:
        dismissed = vouch.verify(workspace, name)
        spec = workspace.file(name)
        done = f"{name} is inherited, so its text is verified in its base." if spec.inherited else f"Verified {name}."
        say(done + (f" No longer reported in this repository: {listed(dismissed)}." if dismissed else ""))
        if workspace.is_untracked and spec.refs and not spec.inherited:
            say(f"Commit {workspace.settings.memory}/.verified.yaml, so that it counts for everybody.")


@click.command(epilog=examples("wikimem allow", "wikimem allow --for 30m", "wikimem allow --for 0    # block again"))
@click.option(
    "--for", "duration", metavar="TIME", default="8h", callback=parsed_by(parse_duration), help="How long (8h)."
)
def allow(duration: timedelta) -> None:
    """Let the agent start for a while, despite the present findings.

    Only on this machine. It is logged, the agent is told which files are doubtful, and new findings still block.
    """
    waived = vouch.allow(open_workspace(), duration)
    if not duration:
        say("Nothing is allowed any more.")
    elif waived:
        say(f"Allowed for {brief_age(duration)}: {', '.join(f'{name} ({finding.code})' for name, finding in waived)}.")
    else:
        say("Nothing blocks.")
