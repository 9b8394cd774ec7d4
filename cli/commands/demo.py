import tempfile
from pathlib import Path

import click

from ...config.errors import shell_line
from ...mirror import sync
from ...mirror.actions.demo import build_demo
from ..output import say
from ..params import examples
from ..reports import out_status
from ..screen import has_screen, open_app


@click.command(epilog=examples("wikimem demo", "wikimem demo ./playground"))
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
def demo(folder: Path | None) -> None:
    """Try wikimem on a small wiki that has drifted from its memory.

    Builds both in DIR, or in a new temporary folder, and on a terminal opens them. Needs no network.
    """
    workspace = build_demo(folder or Path(tempfile.mkdtemp(prefix="wikimem-demo-")))
    if has_screen():
        open_app(workspace)
    else:
        out_status(sync.status(workspace))
        say()
    say(f"The demo is in {workspace.root}, with the wiki's pages in wiki/. Next:")
    say("  ", shell_line(["wikimem", "-C", str(workspace.root), *([] if has_screen() else ["diff"])]))
