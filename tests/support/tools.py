"""The official MCP client, for tests that are not async."""

import asyncio
from typing import NamedTuple

from mcp import Client

from wikimem.agent.mcp.server import build


class Reply(NamedTuple):
    text: str
    failed: bool


def call(project, tool, /, **arguments):
    async def talk():
        async with Client(build(project.open)) as client:
            return await client.call_tool(tool, arguments)

    result = asyncio.run(talk())
    return Reply(result.content[0].text, result.is_error)


def ok(project, tool, /, **arguments):
    reply = call(project, tool, **arguments)
    assert not reply.failed, reply.text
    return reply.text
