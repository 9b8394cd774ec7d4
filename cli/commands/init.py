import os
import sys
from pathlib import Path
from typing import NoReturn

import click

from ...config.errors import UsageError, WikimemError, command
from ...config.presets import PRESETS
from ...config.refs import without_password
from ...config.settings import FILE_NAME
from ...config.text import count, one_line
from ...mirror import sync
from ...mirror.actions.extend import add_base, create_heir
from ...mirror.actions.init import Setup, next_step
from ...mirror.choose.fitting import Pick
from ...mirror.sources.base import Deadline, Located, SignInError, SourceError
from ...mirror.sources.detect import detect
from ...mirror.sources.tree.paths import local_path, repository_of
from ...mirror.workspace import Workspace, open_workspace
from .. import rollout
from ..copies import first_copy
from ..output import is_interactive, out, out_table, progress, say, say_note, shortened
from ..params import examples
from ..reports import out_status
from .gate import exit_code
from .login import ask_and_sign_in

_PATIENCE = 180
_WAYS = """\
A long page can be taken in these ways. Enter accepts the one in brackets.
  sections   Its best sections load at every start.
  digest     A summary loads instead. You or the agent write it.
  on-demand  The agent is told of the page, and reads it when it needs to.
  whole      All of it loads, and counts against the budget.
"""


@click.command(
    epilog=examples(
        "wikimem init https://wiki.example.org/wiki/Main_Page",
        "wikimem init git@example.org:team/handbook.git --yes",
        "wikimem init ../team-notes --untracked --for 'terraform, billing'",
        "wikimem init --extends git@example.org:platform/agent-memory.git",
        "wikimem init --untracked    # in a workspace: take its mirrors out of git",
        "wikimem init --preset cline",
    )
)
@click.argument("source", required=False)
@click.option("--yes", "-y", is_flag=True, help="Accept the proposal and the offline copy, and ask nothing.")
@click.option(
    "--for",
    "topics",
    metavar="WORDS",
    multiple=True,
    help="Also look for pages on these languages, tools or subjects.",
)
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS), case_sensitive=False),
    default="default",
    help="Adopt another tool's layout.",
)
@click.option("--untracked", is_flag=True, help="Keep the mirrored files out of git. Recommended for a team.")
@click.option("--extends", "base", metavar="URL", help="Inherit the settings and files of this repository or folder.")
def init(
    source: str | None, yes: bool, topics: tuple[str, ...], preset: str, untracked: bool, base: str | None
) -> None:
    """Set up a memory here, from a wiki or from starter files.

    SOURCE is the URL of a wiki or of one of its pages, a git remote, or a folder. The pages are chosen for the
    languages and tools of the files here. Memory files that are already there are adopted unchanged.
    --untracked and --extends also change an existing workspace.
    """
    if topics and not source:
        raise UsageError("--for chooses among a wiki's pages.", fix=command("init", "SOURCE", "--for", *topics[:1]))
    if source and base is not None:
        fix = f"{command('init', '--extends', without_password(base))}, then: {command('link', 'FILE', 'URL')}"
        raise UsageError("With --extends the wiki comes from the base, so no SOURCE can be given.", fix=fix)
    asks = not yes and is_interactive()
    if (Path.cwd() / FILE_NAME).is_file() and not source and (untracked or base is not None):
        _change(open_workspace(), base, untracked=untracked, asks=asks)
        return
    setup = Setup(Path.cwd(), preset, topics=topics)
    if base is not None:
        _pull_and_finish(create_heir(setup, base, untracked=untracked), yes=yes, untracked=untracked)
    if not yes:
        _ask_if_nested(setup.root)
    located, picks = None, []
    with setup.trying():
        if source:
            located = detect(source, Deadline(30), root=setup.root)
            say(f"Reading {located.kind} at {without_password(located.url)} ...")
            _note_if_a_clone(located, setup.root)
            if setup.stack.names:
                say(f"Choosing pages for {', '.join(setup.stack.names)}. To add to that, use --for.")
            picks = _proposal(setup, located, source)
            _out_picks(picks)
            if missing := setup.stack.unmet(f"{pick.title}, {pick.reason}" for pick in picks):
                say(f"No page was chosen for {', '.join(missing)}. To add one: {command('link', 'FILE', 'URL')}\n")
            if not yes:
                _require_terminal(source, topics, preset, untracked=untracked)
                picks = _agreed(picks)
                untracked = untracked or bool(setup.workspace.checkout and rollout.ask_untracked())
        workspace = setup.create(located, picks, untracked=untracked)
    _pull_and_finish(
        rollout.offer_publish(workspace) if asks and untracked else workspace, yes=yes, untracked=untracked
    )


def _change(workspace: Workspace, base: str | None, *, untracked: bool, asks: bool) -> None:
    report = None
    if base is not None:
        workspace = add_base(workspace, base)
        with progress() as show:
            report = sync.pull(workspace, timeout=_PATIENCE, progress=show)
        out_status(report)
    if untracked:
        workspace = rollout.convert(workspace)
        if asks:
            rollout.offer_publish(workspace)
    say("Commit what `git status` shows.")
    sys.exit(exit_code(report, set()) if report else 0)


def _pull_and_finish(workspace: Workspace, *, yes: bool, untracked: bool) -> NoReturn:
    with progress() as show:
        report = sync.pull(workspace, timeout=_PATIENCE, progress=show)
    first_copy(workspace, yes=yes)
    out_status(sync.status(workspace)._replace(changes=report.changes, errors=report.errors))
    say(f"\n{next_step(workspace, untracked=untracked)}")
    sys.exit(exit_code(report, set()))


def _ask_if_nested(root: Path) -> None:
    """Ask before nesting a workspace, since it hides the outer one from every command and hook run inside it."""
    if outer := next((folder for folder in root.parents if (folder / FILE_NAME).is_file()), None):
        problem = f"This folder belongs to the workspace in {outer}."
        if not is_interactive():
            fix = f"To add a page to it: {command('link', 'FILE', 'URL')}. For a separate memory here, add --yes."
            fix += f" To inherit from it: {command('init', '--extends', os.path.relpath(outer, root))}"
            raise UsageError(problem, fix=fix)
        click.confirm(f"{problem} Give it a separate memory?", abort=True, err=True)


def _note_if_a_clone(located: Located, root: Path) -> None:
    """A clone of the wiki counts as fresh however old it is, and teammates may not have it."""
    clone = repository_of(local_path(located.url, root)) if located.kind == "folder" else None
    if clone and clone != repository_of(root.resolve()):
        say_note(
            f"{clone} is a git checkout. wikimem reads it as it is on this disk, and never updates it.",
            "To follow its remote on every teammate's machine, give init the remote's URL instead.",
        )


def _proposal(setup: Setup, located: Located, address: str) -> list[Pick]:
    try:
        try:
            picks = setup.propose(located, Deadline(_PATIENCE), interactive=is_interactive())
        except SignInError as error:
            if not is_interactive() or located.kind == "git":
                raise
            say(error.problem)
            ask_and_sign_in(setup.site(located))
            picks = setup.propose(located, Deadline(_PATIENCE))
    except SourceError as error:  # Its own fix may name a source or a command that needs a workspace.
        fix = error.fix
        if error.action == "login":
            fix = f"{command('login', without_password(address))}, then run init again."
        elif error.action in ("doctor", "pull"):
            fix = "Check the address and the network, then run init again."
        raise WikimemError(f"{without_password(located.url)}: {error.problem}", fix=fix) from None
    if not picks:
        raise WikimemError(
            f"{without_password(address)} has no page with text to mirror.",
            fix="Give the address of one of its pages, or start without a wiki: wikimem init",
        )
    return picks


def _require_terminal(address: str, topics: tuple[str, ...], preset: str, *, untracked: bool) -> None:
    if is_interactive():
        return
    options = [f"--for={topic}" for topic in topics]
    options += [f"--preset={preset}"] if preset != "default" else []
    options += ["--untracked"] if untracked else []
    raise UsageError(
        "Nothing was written, since there is no terminal to ask on.",
        fix=command("init", without_password(address), *options, "--yes"),
    )


def _agreed(picks: list[Pick]) -> list[Pick]:
    too_long = [pick for pick in picks if pick.how != "whole" and not pick.arrives_by_path]
    if too_long:
        say(_WAYS)
    agreed = [choice for pick in picks if (choice := _ask_about(pick) if pick in too_long else pick)]
    if agreed != picks:
        _out_picks(agreed)
    if not click.confirm("Create these files?", default=True, err=True):
        raise WikimemError("Nothing was written.", fix="To search the wiki and pick the pages yourself, run: wikimem")
    return agreed


def _ask_about(pick: Pick) -> Pick | None:
    ways = [*(["sections"] if pick.sections else []), "digest", "on-demand", "whole", "skip"]
    best = f" Its best sections: {one_line('; '.join(pick.sections))}." if pick.sections else ""
    question = f"{one_line(pick.title)} is too long to load whole ({pick.tokens} tokens).{best} Take it as"
    how = click.prompt(question, type=click.Choice(ways), default=pick.how, err=True)
    return None if how == "skip" else pick._replace(how=how)


def _out_picks(picks: list[Pick]) -> None:
    def how(pick: Pick) -> str:
        if pick.how == "sections":
            return f"{count(len(pick.sections), 'section')}, {pick.section_tokens} tokens"
        return f"at {shortened(' '.join(pick.paths), 24)}" if pick.arrives_by_path else pick.how

    rows = [(pick.name, shortened(pick.title, 40), str(pick.tokens), how(pick), pick.reason) for pick in picks]
    out_table(("FILE", "PAGE", "TOKENS", "AS", "WHY"), rows, spare="FILE")
    out()
