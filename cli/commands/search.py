import sys

import click

from ...agent import search as searching
from ...config.text import one_line
from ...mirror.workspace import open_workspace
from ..output import Cell, out, out_json, say, say_note
from ..params import examples


@click.command(
    epilog=examples("wikimem search staging port", 'wikimem search "why did we drop Redis" --limit 3 --json')
)
@click.argument("query", nargs=-1, required=True)
@click.option("-n", "--limit", type=click.IntRange(min=1), default=5, metavar="N", help="At most N hits (default 5).")
@click.option("--json", "as_json", is_flag=True, help="Print the hits as JSON.")
@click.option("--meaning/--words", default=None, help="Fetch the model now if it is missing, or do without it.")
def search(query: tuple[str, ...], limit: int, as_json: bool, meaning: bool | None) -> None:
    """Search the memory, the notes and the wiki.

    Works offline, on the linked pages and on the copy of each source that has `search`.
    With the `semantic` extra it also searches by meaning, and fetches a small model once for that.
    """
    on_terminal = sys.stderr.isatty()

    def status_line(text: str = "") -> None:
        if on_terminal:
            sys.stderr.write(f"\r{text:<50}\r")
            sys.stderr.flush()

    def tell(text: str) -> None:
        status_line()
        say_note(text)

    try:
        hits = searching.search(
            open_workspace(),
            " ".join(query),
            limit=limit,
            meaning="prepare" if meaning is None else "insist" if meaning else "never",
            tell=tell,
            progress=lambda what, done, total: status_line(f"{what}: {done} of {total}"),
        )
    finally:
        status_line()
    if as_json:
        out_json(searching.hits_json(hits))
        return
    for hit in hits:
        cells: list[Cell] = [(f"{hit.path}:{hit.line}", "cyan")]
        cells += [("  stale", "yellow")] if hit.stale else []
        out(*cells, *((f"  {one_line(detail)}", "dim") for detail in (hit.owner, hit.place, hit.link) if detail))
        out("".join(f"  {line}\n" for line in hit.text.split("\n")))
    if not hits:
        say("Nothing found.")
