import click

from ...config.errors import UsageError
from ...mirror import sync
from ...mirror.actions.history import compare, text_of, version_named
from ...mirror.workspace import open_workspace
from ..difftext import last_edit, out_diff
from ..output import out, progress, say
from ..params import examples, file_argument
from ..reports import say_notes


@click.command(epilog=examples("wikimem diff", "wikimem diff rules --between 3fa85f6 b7e1c02"))
@file_argument(required=False)
@click.option("--offline", is_flag=True, help="Use the pages as this machine last saw them.")
@click.option("--between", nargs=2, metavar="OLD NEW", help="Compare two versions from `wikimem log`.")
def diff(file: str | None, offline: bool, between: tuple[str, str] | None) -> None:
    """Show incoming and local changes, word by word.

    Asks the wiki and changes no memory file.
    """
    workspace = open_workspace()
    if between:
        if file is None:
            raise UsageError("--between needs a file.", fix="wikimem diff FILE --between OLD NEW")
        out_diff(*(text_of(workspace, version_named(workspace, file, prefix)) for prefix in between))
        return
    names = [file] if file else []
    with progress() as show:
        report = sync.status(workspace) if offline else sync.refresh(workspace, names, progress=show)
    say_notes(report._replace(files=()))
    links = {file.name: file.links for file in report.files}
    differences: list[tuple[str, str, str, str]] = []
    for name, base, local, wiki in compare(workspace, names):
        if base is None:
            differences.append((name, f"from the file to the wiki ({last_edit(links[name])})", local or "", wiki))
        else:
            differences.append((name, f"incoming ({last_edit(links[name])})", base, wiki))
            differences.append((name, "local edits", base, local or base))
    differences = [difference for difference in differences if difference[2] != difference[3]]
    for name, title, old, new in differences:
        out((f"{name}: {title}", "bold"))
        out_diff(old, new)
        out()
    if not differences:
        say("No differences.")
