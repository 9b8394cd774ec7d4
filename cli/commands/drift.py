import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import click

from ...agent.drift import Doubtful, Survey, survey
from ...config.errors import UsageError, WikimemError, command
from ...config.settings import FILE_NAME
from ...config.text import count, printable
from ...memory.checkout import Checkout
from ...mirror.actions.drift import repaired, save_plain_repair, save_repair
from ...mirror.notify.team_report import annotation
from ...mirror.references import LostReference
from ...mirror.workspace import NoWorkspace, Workspace, open_workspace
from ..difftext import out_diff
from ..output import is_interactive, out, out_json, say, say_error, say_note
from ..params import examples


@click.command(
    epilog=examples(
        "wikimem drift",
        "wikimem drift README.md docs",
        "wikimem drift --since origin/main --format github    # in CI",
        "wikimem drift rules --fix",
    )
)
@click.argument("files", nargs=-1, type=click.Path())
@click.option("--since", metavar="REV", help="Only what broke after that commit, the working tree included.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="github prints annotations for GitHub Actions.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("--fix", is_flag=True, help="Show the edit that puts in the successors, and ask before saving it.")
@click.option("--yes", "-y", is_flag=True, help="With --fix, save without asking.")
def drift(files: tuple[str, ...], since: str | None, form: str, as_json: bool, fix: bool, yes: bool) -> None:
    """List the paths and scripts that a text names and the code has lost.

    It needs a git repository, but no workspace. Without FILES it reads the memory, the current notes, and instruction
    files such as AGENTS.md. It exits 1 if it finds any.
    """
    form = "json" if as_json else form
    if (fix and form != "text") or (yes and not fix):
        raise UsageError("--yes goes with --fix, and --fix prints only text.", fix=command("drift", *files, "--fix"))
    try:
        workspace = open_workspace()
    except NoWorkspace:
        workspace = None if files else _only_workspace_below()
    found = survey(workspace, files, since=since)
    if fix and found.documents:
        for document in found.documents:
            _repair(workspace, document, ask=not yes)
        found = survey(workspace, files, since=since)
    if form == "json":
        out_json(found.as_json())
    elif form == "github":
        for one in found.references:
            sys.stdout.write(annotation("error", "code-drift", f"{one.text} {one.fate}.", None, one.path, one.line))
        sys.stdout.writelines(annotation("warning", "wikimem", *note) for note in (*found.errors, *found.notes))
    else:
        _print(found, files, since, fixing=fix)
    sys.exit(1 if found.documents or found.errors else 0)


def _only_workspace_below() -> Workspace | None:
    """Return the repository's workspace if it has just one. A git hook runs at the top, wherever that one is."""
    checkout = Checkout.around(Path.cwd().resolve())
    names = checkout.git("ls-files", "-z", "--", f":(glob)**/{FILE_NAME}").split(b"\0")[:-1] if checkout else []
    with suppress(WikimemError):  # It may be a sample, or a test's.
        return open_workspace((checkout.top / os.fsdecode(names[0])).parent) if checkout and len(names) == 1 else None
    return None


def _print(found: Survey, files: Sequence[str], since: str | None, *, fixing: bool) -> None:
    for document in () if fixing else found.documents:
        _print_document(document)
    for error in found.errors:
        say_error(*error)
    for note in found.notes:
        say_note(*note)
    read = count(found.read, "file")
    if not found.read:
        say("There is no memory here, and no file such as AGENTS.md. Name the files to read: wikimem drift README.md")
    elif not found.documents:
        say(f"No lost references{f' since {since}' if since else ''} in {read}.")
    else:
        say(f"{count(len(found.references), 'lost reference')} {'left ' * fixing}in {read}.")
        if not fixing and any(one.now for it in found.documents if it.role != "note" for one in it.lost):
            say("To put in the successors: ", command("drift", *files, *(["--since", since] if since else ()), "--fix"))
        if names := [document.name for document in found.documents if document.role == "memory"]:
            say("If a memory file is right as it is: ", command("verify", *names[:1]))


def _shown(document: Doubtful) -> str:
    """Return the file's path from here. Both are real paths, or a mapped drive on Windows would have none."""
    return os.path.relpath(document.file, os.path.realpath(os.curdir))


def _print_document(document: Doubtful) -> None:
    for one in document.lost:
        note = f" (note {document.name})" if document.role == "note" else ""
        out((f"{_shown(document)}:{one.line}", "bold"), ": ", (one.text, "yellow"), f" {one.fate}{note}")


def _repair(workspace: Workspace | None, document: Doubtful, *, ask: bool) -> None:
    _print_document(document)
    if document.role == "note":
        say(f"A note is not edited. Write the right one: wikimem note --supersedes {document.name} TEXT")
        return
    references = _completed(document.lost) if ask and is_interactive() else document.lost
    repair = repaired(document.text.body, references, document.text.first_line)
    shown = _shown(document)
    if repair.after == repair.before:
        say(f"No successor is known, so edit {shown} yourself.")
        return
    out_diff(repair.before, repair.after)
    if ask and not is_interactive():
        say("Nothing was saved. To save it without a terminal, add --yes.")
    elif not ask or click.confirm(f"Save {printable(shown)}?", err=True):
        push = None
        if workspace and document.role == "memory":
            push = save_repair(workspace, document.name, repair)
        else:
            save_plain_repair(document.file, repair)
        say(f"Saved {shown}." + (f" To send it to the wiki: {push}" if push else ""))
        if workspace and document.role == "memory" and workspace.file(document.name).mode == "digest":
            say("A digest is not pushed. If its page says the same, correct that on the wiki.")


def _completed(references: Sequence[LostReference]) -> list[LostReference]:
    """Ask once for each reference that has no successor."""
    unknown = dict.fromkeys(one.text for one in references if not one.now)
    question = "What replaces {}? (Enter leaves it)"
    answers: dict[str, str] = {
        text: click.prompt(question.format(printable(text)), default="", show_default=False, err=True)
        for text in unknown
    }
    return [one if one.now else one._replace(now=answers[one.text].strip() or None) for one in references]
