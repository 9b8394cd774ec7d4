"""The MCP server. A person's decisions (verify, resolve, allow, own, push) are not among its tools."""

import os
import re
from collections.abc import Callable
from functools import wraps
from importlib.metadata import version as installed_version
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from ...config.errors import UsageError, WikimemError, from_os_error
from ...mirror import sync
from ...mirror.actions.read_page import names_a_page
from ...mirror.workspace import Workspace, open_workspace
from ..brief.text import line_for_agent
from ..hooks.call import find_root
from . import files, notes, pages

INSTRUCTIONS = """\
This project's memory: Markdown files that digest the team wiki, which is the truth.
- If you were given no "Project memory" at the start, call `pull` and `status`, then `read` the files.
- Do not rely on a file that is marked stale. Tell the user.
- To change a file or write a digest, `read` it, then `update` it with the version that you read.
- `search` before you ask a person. `recall` answers exact questions: tasks, reasons, timelines, the past.
- `record` what you learn as you go. When a fact changes, supersede its entry.
- `save` a summary at the end of real work, and a checkpoint in the middle of a long task.
- Never write a secret. Say where it is kept.
- Do what a result lists as "Owed next".
- Resolving a conflict, verifying, allowing stale memory, setting an owner and pushing to the wiki are a person's \
decisions. Ask, and do not run those commands yourself."""

File = Annotated[str, Field(description="A memory file's name or path, such as rules or memory/rules.md.")]


def build(opened: Callable[[], Workspace]) -> MCPServer[None]:
    """Build the server. It opens the workspace anew for each call, so changed settings apply at once."""
    server: MCPServer[None] = MCPServer(
        "wikimem", instructions=INSTRUCTIONS, version=installed_version("wikimem"), log_level="WARNING"
    )

    def status() -> str:
        """Each memory file's owner, age and findings, as this machine knows them."""
        report = sync.status(opened())
        return f"{files.status(report)}\n{files.owed_next(report)}"

    def pull() -> str:
        """Bring the wiki's changes into the memory files, keeping local edits, and show what changed."""
        return files.pull(opened())

    def read(file: File) -> str:
        """A memory file with its owner, freshness and version. For a digest, also what it lacks.
        Also any note by its path, and any wiki page as SOURCE:PAGE, SOURCE:PAGE#Heading or a link's URL."""
        workspace, name = opened(), re.sub(r":\d+$", "", file.strip())
        try:
            workspace.file(name)
        except UsageError:
            if names_a_page(workspace, file.strip()):
                return pages.page(workspace, file.strip())
            if text := notes.cited(workspace, file.strip()):
                return text
        return files.read(workspace, name)

    def diff(file: File) -> str:
        """How a memory file differs from its wiki page: incoming changes and local edits."""
        return files.diff(opened(), file)

    def update(
        file: File,
        text: Annotated[str, Field(description="The whole new Markdown, without a header.")],
        version: Annotated[str, Field(description="The version that `read` gave for the text that you edited.")],
    ) -> str:
        """Save a memory file or digest. Changes made since you read it are kept. The wiki is not written to."""
        return files.update(opened(), file, text, version)

    looking_up, writing_down = notes.tools(opened)
    reading = (status, read, diff, *looking_up)
    for tool in (*reading, pull, update, *writing_down):
        is_online = tool.__name__ in ("pull", "read", "share")
        hints = ToolAnnotations(read_only_hint=tool in reading, destructive_hint=False, open_world_hint=is_online)
        server.add_tool(_explaining(tool), annotations=hints, structured_output=False)
    return server


def _explaining(tool: Callable[..., str]) -> Callable[..., str]:
    @wraps(tool)
    def call(**arguments: object) -> str:
        try:
            return tool(**arguments)
        except (OSError, WikimemError) as error:
            failure = from_os_error(error) if isinstance(error, OSError) else error
            fix = re.sub(r"\bwith --(reason|due|owner)\b", r"with details.\1", failure.fix)
            raise ToolError(line_for_agent(f"{failure.problem} Fix: {fix}", 2000)) from None

    return call


def serve(workspace: str) -> None:
    for name, value in list(os.environ.items()):
        if name.startswith("WIKIMEM_TOKEN_") and value == f"${name}":  # A host's placeholder for an unset variable.
            del os.environ[name]
    start = os.getcwd()
    build(lambda: open_workspace(find_root(start, workspace) or os.path.join(start, workspace))).run("stdio")
