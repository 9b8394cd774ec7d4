import click

from ..params import examples


@click.command(epilog=examples("wikimem mcp", "wikimem mcp --workspace services/api"))
@click.option("--workspace", metavar="DIR", default="", help="The workspace, if it lies below the host's folder.")
def mcp(workspace: str) -> None:
    """Serve the memory to an agent over MCP. `connect` sets this up.

    Speaks the Model Context Protocol on standard input and output.
    """
    from ...agent.mcp.server import serve

    serve(workspace)
