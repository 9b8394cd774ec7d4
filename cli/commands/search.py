import click

from .. import frequent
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
    frequent.search(query, limit=limit, as_json=as_json, meaning=meaning)
