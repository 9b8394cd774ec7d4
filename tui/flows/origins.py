"""Where a file's text comes from: the base that hands it down, and the parts of its pages that it lacks."""

from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

from ...config.refs import is_url
from ...config.text import one_line
from ...mirror.convert.links import is_page
from ...mirror.report import FileReport
from ...mirror.workspace import Workspace
from ..base_app import BaseApp
from ..editing import with_terminal
from ..inheritance import abilities
from ..screens.dialogs import Choose, TextDialog
from ..widgets.table import Column, Row
from ..wording import Piece, fix_of


def open_in_browser(app: BaseApp, addresses: Iterable[str | None], otherwise: str) -> None:
    """Open the web addresses and the pages of a folder. Anything else might be a program, and is passed over."""
    import webbrowser

    urls: list[str] = []
    for url in dict.fromkeys(filter(None, addresses)):
        path = _path_of(app.workspace, url).resolve()
        urls += [url] if is_url(url) else [path.as_uri()] if is_page(path.name) and path.is_file() else []
    if not urls:
        app.tell(otherwise)
        return
    opened: list[bool] = []
    with_terminal(app, lambda: opened.extend(map(webbrowser.open, urls)))  # It may be a text browser.
    app.tell(("Opened " if all(opened) else "No browser was found for ") + " ".join(urls))


def _path_of(workspace: Workspace, address: str) -> Path:
    """A folder's page is linked from the memory folder, or as `SOURCE:PAGE` if it lies outside the workspace."""
    name, _, page = unquote(address).partition(":")
    source = workspace.settings.sources.get(name)
    if source and source.kind == "folder":
        return workspace.root / Path(source.url).expanduser() / page
    return workspace.memory / unquote(address)


async def show_gaps(app: BaseApp, file: FileReport) -> None:
    if not file.gaps:
        app.tell(f"{file.name} has no gaps." if file.links else f"{file.name} has no page, so it has no gaps.")
        return
    columns = (Column("Line", right=True), Column("Not mirrored", 20), Column("Can be seen at", 16))
    rows = [Row(str(n), (str(gap.line), gap.what, (gap.url or "-", "dim"))) for n, gap in enumerate(file.gaps)]
    dialog = Choose(f"What {file.name} lacks of its page", columns, rows, go="Open in a browser")
    if chosen := await app.push_screen_wait(dialog):
        url = file.gaps[int(chosen)].url
        open_in_browser(app, [url] if url else (link.url for link in file.links), "This gap has no address.")


def show_base(app: BaseApp, file: FileReport) -> None:
    if not file.base:
        app.tell(f"{file.name} is not inherited.")
        return
    pieces: list[Piece] = ["From ", (file.base_url or "", "code"), ", which requires it." if file.required else "."]
    for finding in file.findings:
        if finding.is_for_base:
            pieces += [f"\n\n{one_line(finding.message)}\nIn the base, run: ", (fix_of(file, finding), "code")]
    here, there = abilities(file)
    for heading, lines in (("Only in the base", there), ("Here", here)):
        pieces += [(f"\n\n{heading}", "strong"), *(f"\n• {line}" for line in lines)] if lines else []
    app.push_screen(TextDialog(f"{file.name} is inherited", pieces))
