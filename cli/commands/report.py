import json
import sys
from pathlib import Path

import click

from ...mirror import sync
from ...mirror.notify import team_report
from ...mirror.workspace import open_workspace
from ..params import examples

_SUFFIXES = {".html": "html", ".htm": "html", ".json": "json"}


@click.command(
    epilog=examples(
        "wikimem report", "wikimem report --refresh -o memory.html", "wikimem report --format github    # in CI"
    )
)
@click.option(
    "--format",
    "form",
    type=click.Choice(["markdown", "html", "json", "github"]),
    help="By default Markdown, or what the name of FILE suggests. github prints annotations for GitHub Actions.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("-o", "--output", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path), help="Write it there.")
@click.option("--refresh", is_flag=True, help="Ask the wiki first. No memory file changes.")
@click.option("--strict", is_flag=True, help="Let every finding block, and ignore `allow`.")
def report(form: str | None, as_json: bool, output: Path | None, refresh: bool, strict: bool) -> None:
    """Write the state of the files, grouped by owner.

    It exits 0 whatever it reports; `wikimem check` is the gate.
    """
    workspace = open_workspace()
    if refresh:
        found = sync.check(workspace, pull=False, strict=strict, timeout=120)
    else:
        found = sync.status(workspace, strict=strict)
    form = "json" if as_json else form or (output and _SUFFIXES.get(output.suffix.lower()))
    if form == "json":
        text = json.dumps(team_report.as_json(found), indent=2) + "\n"
    elif form == "github":
        below = workspace.root.relative_to(workspace.checkout.top).parts if workspace.checkout else ()
        text = team_report.as_annotations(found, "".join(f"{part}/" for part in below))
    else:
        text = (team_report.as_html if form == "html" else team_report.as_markdown)(found, workspace.root.name)
    if output and str(output) != "-":
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(text.encode())
    else:
        sys.stdout.write(text)
