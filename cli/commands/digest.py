import click

from ...config.errors import UsageError, command, shell_line
from ...mirror import sync
from ...mirror.actions.digest import keep_digest, owed, save_digest
from ...mirror.actions.untrack import is_unshared
from ...mirror.drift.written import absent_paths
from ...mirror.plan.holds import safe_to_show
from ...mirror.workspace import open_workspace
from ..difftext import out_diff
from ..output import out, progress, say
from ..params import examples, file_argument, read_text
from ..reports import say_notes


@click.command(
    epilog=examples(
        "wikimem digest decisions",
        "wikimem digest decisions --from new.md --revision 3fa85f64",
        "wikimem digest decisions --unchanged",
    )
)
@file_argument()
@click.option("--from", "path", metavar="PATH", help="Save this file's text as the digest (- for standard input).")
@click.option("--unchanged", is_flag=True, help="Vouch that the digest still holds. It does not ask the wiki.")
@click.option("--revision", metavar="R", help="The revision of the page that it covers, as this command showed it.")
def digest(file: str, path: str | None, unchanged: bool, revision: str | None) -> None:
    """Show what a digest lacks, or save a new one.

    A saved digest is review-due until a person verifies it. With --unchanged a person says in one step that it still
    holds, for the page as this machine last saw it or at --revision.
    """
    workspace = open_workspace()
    name = workspace.file(file).name
    if unchanged and path:
        raise UsageError("--unchanged keeps the text, and --from replaces it.", fix="Give one of the two.")
    if unchanged:
        say(f"{name} holds for revision {keep_digest(workspace, name, revision)} of its page, and is verified.")
        if owed(workspace, name).is_due:
            say(f"The page has changed again since: {command('digest', name)}")
        return
    if path:
        text = read_text(path)
        save_digest(workspace, name, text, revision)
        saved = " ".join([f"Saved {name}.", *absent_paths(workspace, text)])
        say(f"{saved} Once a person has read it: {command('verify', name)}")
        if is_unshared(workspace, name):
            add = shell_line(["git", "add", "-f", workspace.shown(name)])
            say(f"git ignores it. For teammates and heirs to get it: {add}")
        return
    if revision:
        raise UsageError(
            "--revision goes with --from or --unchanged.",
            fix=command("digest", name, "--from", "PATH", "--revision", revision),
        )
    with progress() as show:
        say_notes(sync.refresh(workspace, [name], progress=show)._replace(files=()))
    work = owed(workspace, name)
    if not work.is_due:
        say(f"{name} covers the page as it is (revision {work.revision}).")
        return
    if work.base is None:
        out((f"{name} has yet to cover this page (revision {work.revision}):", "bold"))
        out(safe_to_show(work.wiki), end="")
    else:
        out((f"{name} lacks these changes (revision {work.revision}):", "bold"))
        out_diff(safe_to_show(work.base), safe_to_show(work.wiki))
    out("\nSave the new digest with: ", command("digest", name, "--from", "PATH", "--revision", work.revision))
    if work.base is not None:
        out(
            "A person who finds that it still holds: ",
            command("digest", name, "--unchanged", "--revision", work.revision),
        )
