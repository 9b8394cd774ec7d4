"""The sheets that show one memory file. They read the disk, so a viewer loads them off the UI's thread."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import lru_cache

from ...mirror.report import FileReport
from ...mirror.workspace import Workspace
from ..wording import last_edit, local_time
from . import Sheet


def content(text: str, *, with_addresses: bool = False) -> Sheet:
    from .page import MarkdownSheet

    return MarkdownSheet(text, with_addresses)


def lost(file: FileReport) -> Sheet:
    from .lost import lost_in

    return lost_in(file)


def fields(rows: Sequence[tuple[str, str]]) -> Sheet:
    from .rows import labelled

    return labelled(rows)


def wiki_title(what: str, file: FileReport) -> str:
    return " · ".join(filter(None, (what, last_edit(file.links))))


@lru_cache(maxsize=4)
def changes(workspace: Workspace, file: FileReport, folded: bool) -> Sheet:
    """Show incoming changes, then local ones. A new `workspace` is what makes a viewer load them again."""
    from ...mirror.actions.history import compare
    from .diff import Diff, Pair
    from .rows import message

    pairs: list[Pair] = []
    for _, base, local, wiki in compare(workspace, [file.name]):
        if base is None:
            pairs.append(Pair(wiki_title("From the file to the wiki", file), local or "", wiki))
        else:
            pairs += [Pair(wiki_title("Incoming from the wiki", file), base, wiki)]
            pairs += [Pair("Local edits", base, local or base)]
    if changed := [pair for pair in pairs if pair.old != pair.new]:
        return Diff(*changed, folded=folded)
    if not file.links:
        return message("It has no page to differ from. Its history shows how it changed.")
    return message("No incoming changes and no local edits." if pairs else "Its page has not been read yet.")


def log(workspace: Workspace, name: str) -> Sheet:
    from ...mirror.actions.history import versions
    from .rows import RowCell, Rows, message, shown_lines

    rows = [
        (RowCell(shown_lines(f"{v.why} {v.note}")[0], "", f"{local_time(datetime.fromtimestamp(v.at, UTC))}  "),)
        for v in versions(workspace, name)[::-1]
    ]
    return (
        Rows([*rows, (RowCell(),), (RowCell("Press h to compare or restore versions.", "dim"),)])
        if rows
        else message("No versions yet: the first pull records them.")
    )
