import os
import sys
from pathlib import Path

import click

from ...config import credentials
from ...config.errors import UsageError
from ...config.refs import is_url
from ...config.settings_file import nearest
from ...mirror import sources
from ...mirror.actions.login import guard_of, host_of, sign_in, sign_out
from ...mirror.sources.base import Browsable, Deadline, Site
from ...mirror.sources.detect import detect
from ...mirror.sync.fetch import site_of
from ...mirror.workspace import open_workspace
from ..output import is_interactive, say, say_note
from ..params import examples


@click.command(
    epilog=examples(
        "wikimem login wiki", "wikimem login https://wiki.example.org", "pass show wiki | wikimem login wiki"
    )
)
@click.argument("source")
@click.option("--forget", is_flag=True, help="Remove the stored credential.")
def login(source: str, forget: bool) -> None:
    """Sign in to a wiki.

    SOURCE is a source's name or a wiki's URL. The credential is asked for, or read from standard input. It is proved,
    then kept in the system keyring for that site alone. Without a keyring, use ~/.netrc or WIKIMEM_TOKEN_<HOST>.
    """
    site = _site(source)
    if guard_of(site) is None:
        _try_own_credentials(site)
    elif forget:
        host = host_of(site)
        say(f"Forgot the credential for {host}." if sign_out(host) else f"None is stored for {host}.")
    else:
        ask_and_sign_in(site)


def ask_and_sign_in(site: Site) -> None:
    guard, host = guard_of(site), host_of(site)
    assert guard
    say(guard.login_help())
    if sys.stdin.isatty():
        credential = click.prompt(f"Credential for {host}", hide_input=True, err=True)
    else:
        credential = sys.stdin.readline()
    if not credential.strip() and (present := credentials.find(host)):
        say(f"{host} accepts the credential that is already set, as {guard.whoami(present, Deadline(30))}.")
        return
    say(f"Signed in to {host} as {sign_in(site, guard, credential)}.")
    if os.environ.get(credentials.variable(host)):
        say_note(f"{credentials.variable(host)} is set, and is used instead for as long as it is.")


def _site(source: str) -> Site:
    if is_url(source):
        located = detect(source, Deadline(30), root=Path.cwd())
        cache = credentials.user_folder() / "login"
        return Site(source, located.kind, located.url, Path.cwd(), cache, located.ref, is_interactive())
    workspace = open_workspace()
    known = workspace.settings.sources
    if source not in known:
        raise UsageError(
            f"There is no source named {source!r}.", fix=nearest(source, known) if known else "Give the wiki's URL."
        )
    workspace.make_state()
    return site_of(workspace, known[source], interactive=is_interactive())


def _try_own_credentials(site: Site) -> None:
    source = sources.connect(site)
    if site.kind == "git" and isinstance(source, Browsable):
        source.pages(Deadline(300), matching="*")
        say("git can read it. wikimem uses git's own credentials: an ssh key or a credential helper.")
    else:
        say(f"A {site.kind} source needs no sign-in.")
