"""The MCP server. A person's decisions (verify, resolve, allow, own, push) are not among its tools."""

import asyncio
import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from importlib.metadata import version as installed_version
from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsResult, TextContent

from ...config.errors import UsageError, WikimemError, from_os_error
from ...mirror import sync
from ...mirror.actions.read_page import names_a_page
from ...mirror.workspace import Workspace, open_workspace
from ..brief.text import line_for_agent
from ..hints import for_tools
from ..hooks.call import find_root
from ..hosts import HOSTS
from . import files, notes, pages
from .arguments import checked
from .tools import INSTRUCTIONS, TOOLS


def _status(workspace: Workspace) -> str:
    report = sync.status(workspace)
    return f"{files.status(report)}\n{files.owed_next(report)}"


def _read(workspace: Workspace, file: str) -> str:
    address = file.strip()
    name = re.sub(r":\d+$", "", address)
    with suppress(UsageError):
        workspace.file(name)
        return files.read(workspace, name)
    if names_a_page(workspace, address):
        return pages.page(workspace, address)
    return notes.entry(workspace, address) or notes.cited(workspace, address) or files.read(workspace, name)


_RUN: dict[str, Callable[..., str]] = {
    "status": _status,
    "read": _read,
    "diff": files.diff,
    "search": notes.search,
    "recall": notes.recall,
    "pull": files.pull,
    "update": files.update,
    "record": notes.record,
    "save": notes.save,
    "share": notes.share,
}


def build(opened: Callable[[], Workspace]) -> Server[Any]:
    """Build the server. It opens the workspace anew for each call, so changed settings apply at once."""

    async def list_tools(*_: object) -> ListToolsResult:
        return ListToolsResult(tools=list(TOOLS))

    async def call_tool(_: object, call: CallToolRequestParams) -> CallToolResult:
        try:
            text, failed = await asyncio.to_thread(_run, opened, call.name, call.arguments or {}), False
        except (OSError, WikimemError) as error:
            failure = from_os_error(error) if isinstance(error, OSError) else error
            text, failed = line_for_agent(f"{failure.problem} Fix: {for_tools(failure.fix)}", 2000), True
        return CallToolResult(content=[TextContent(type="text", text=text)], is_error=failed)

    return Server(
        "wikimem",
        instructions=INSTRUCTIONS,
        version=installed_version("wikimem"),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _run(opened: Callable[[], Workspace], name: str, given: Mapping[str, Any]) -> str:
    tool = next((tool for tool in TOOLS if tool.name == name), None)
    if tool is None:
        raise UsageError(f"There is no tool `{name}`.", fix=f"Use one of: {', '.join(_RUN)}.")
    return _RUN[name](opened(), **checked(name, tool.input_schema, given))


def serve(workspace: str) -> None:
    withheld = {name for host in HOSTS.values() for name in host.withheld}
    for name, value in list(os.environ.items()):
        # A host's placeholder for a variable that the entry names and that is not set.
        if (name in withheld or name.startswith("WIKIMEM_TOKEN_")) and value in ("", f"${name}"):
            del os.environ[name]
    start = os.getcwd()
    server = build(lambda: open_workspace(find_root(start, workspace) or os.path.join(start, workspace)))

    async def run() -> None:
        async with stdio_server() as streams:
            await server.run(*streams, server.create_initialization_options())

    asyncio.run(run())
