"""The questions and messages of `init` about git: what it tracks, and whether the memory is published there."""

import click

from ..config.errors import command
from ..config.text import listed
from ..mirror.actions.untrack import untrack
from ..mirror.sources.published import publisher_in
from ..mirror.workspace import Workspace
from .output import say, say_note

_BRANCH = "memory"


def ask_untracked() -> bool:
    say("Recommended for a team: keep the pages out of git. Every branch then has fresh files, and nothing to commit.")
    return click.confirm("Keep the wiki's pages out of git?", default=True, err=True)


def offer_publish(workspace: Workspace) -> Workspace:
    """Write `publish` if the person agrees. Ask only if there are linked pages, and a remote to push them to."""
    is_linked = any(spec.refs and not spec.inherited for spec in workspace.settings.files.values())
    if workspace.settings.publish or not is_linked or not (publisher := publisher_in(workspace.root, _BRANCH)):
        return workspace
    say(f"`wikimem publish` can keep these pages on {publisher}, for agents without the wiki's credentials.")
    say("Everybody who can read this repository could then read them, and git's history would keep them.")
    if not click.confirm("Allow publishing?", err=True):
        return workspace
    say("Run `wikimem publish` on a schedule, where the wiki's credentials are.")
    return workspace.change_settings([(("publish",), _BRANCH)])


def convert(workspace: Workspace) -> Workspace:
    done, workspace = untrack(workspace), workspace.reopened()
    if not done.names:
        say("git ignores the mirrors, and tracks none of them.")
        return workspace
    say(f"git no longer tracks {listed(done.names)}. The files stay here, and in its history.")
    for name in done.edited:
        say_note(f"Teammates no longer get the local edits of {name}: {command('push', name)}")
    say("Teammates get the files back at their next check. If a host is connected, run `wikimem connect HOST` again.")
    return workspace
