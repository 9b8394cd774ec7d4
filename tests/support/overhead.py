"""What wikimem costs an agent at every start, before any memory. Run it with the `wikimem` program to measure."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters


def overhead(command, root):
    """Return the texts of the tools, the server's instructions and the brief's frame, for a new workspace in `root`."""
    (root / "memory").mkdir(parents=True)
    (root / "wikimem.yaml").write_text("version: 1\n")
    (root / "memory/rules.md").write_text("---\nowner: dana\n---\nx\n")

    def run(*words):
        return subprocess.run([*command, *words], cwd=root, capture_output=True, text=True, check=True).stdout

    async def ask():
        server = StdioServerParameters(command=command[0], args=[*command[1:], "mcp"], cwd=root, env=dict(os.environ))
        async with Client(server) as client:
            return client.instructions, (await client.list_tools()).tools

    run("note", "x")
    run("record", "task", "x", "-p", "p", "--due", "today")
    instructions, tools = asyncio.run(ask())
    listed = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]
    return {"tools": json.dumps(listed), "instructions": instructions, "frame": run("brief")}


def tokens(text):
    return (len(text.encode()) + 3) // 4


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        costs = {part: tokens(text) for part, text in overhead(sys.argv[1:], Path(scratch)).items()}
    print(costs, "in all", sum(costs.values()))
