import json
import sys
from pathlib import Path
from typing import Any

import click

from ...mirror import sync
from ...mirror.notify import team_report
from ...mirror.notify.document import Document
from ...mirror.workspace import open_workspace
from ..params import examples

_SUFFIXES = {".html": "html", ".htm": "html", ".json": "json"}


@click.command(
    epilog=examples(
        "wikimem report",
        "wikimem report --refresh -o memory.html",
        "wikimem report --format github    # in CI",
        "wikimem report ../api git@example.org:team/web.git -o company.html",
    )
)
@click.argument("places", metavar="[PLACE]...", nargs=-1)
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
def report(
    places: tuple[str, ...], form: str | None, as_json: bool, output: Path | None, refresh: bool, strict: bool
) -> None:
    """Write the state of the files, grouped by owner.

    Each PLACE is a workspace's folder or a git URL. With places it asks about each page once, changes no checkout,
    and also says which repositories are behind and which a page reaches.

    It exits 0 whatever it reports; `wikimem check` is the gate.
    """
    form = "json" if as_json else form or (output and _SUFFIXES.get(output.suffix.lower()))
    found = _of_places(places, form, strict=strict) if places else _of_this(form, refresh=refresh, strict=strict)
    if isinstance(found, Document):
        text = found.html() if form == "html" else found.markdown()
    else:
        text = found if isinstance(found, str) else json.dumps(found, indent=2) + "\n"
    if output and str(output) != "-":
        output.parent.mkdir(parents=True, exist_ok=True)
        output.write_bytes(text.encode())
    else:
        sys.stdout.write(text)


def _of_this(form: str | None, *, refresh: bool, strict: bool) -> Document | dict[str, Any] | str:
    workspace = open_workspace()
    if refresh:
        found = sync.check(workspace, pull=False, strict=strict, timeout=120)
    else:
        found = sync.status(workspace, strict=strict)
    if form == "github":
        return team_report.as_annotations(
            found, workspace.checkout.prefix(workspace.root) if workspace.checkout else ""
        )
    return team_report.as_json(found) if form == "json" else team_report.as_document(found, workspace.root.name)


def _of_places(places: tuple[str, ...], form: str | None, *, strict: bool) -> Document | dict[str, Any] | str:
    from ...mirror.notify import fleet_report
    from ...mirror.notify.survey import survey

    judged = survey(places, strict=strict)
    if form == "github":
        return fleet_report.as_annotations(judged)
    return fleet_report.as_json(judged) if form == "json" else fleet_report.as_document(judged)
