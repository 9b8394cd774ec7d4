"""The agent hosts, and how they differ."""

from typing import NamedTuple


class Host(NamedTuple):
    name: str
    title: str
    hooks: str | None
    """The settings file for hooks, from the folder that the host is started in. Likewise `mcp` and `skills`."""
    mcp: str | None
    skills: str = ".agents/skills"
    start_cap: int | None = None
    """How much context one start hook may give."""
    prompt_cap: int | None = None
    approvals: tuple[str, ...] = ()
    """What the host still wants from each person. wikimem grants itself nothing."""


HOSTS = {
    host.name: host
    for host in (
        Host(
            "claude",
            "Claude Code",
            ".claude/settings.json",
            ".mcp.json",
            ".claude/skills",
            start_cap=10_000,
            prompt_cap=10_000,
            approvals=(
                "Trust the folder, and approve the wikimem MCP server (the default answer is no).",
                "For `claude -p`, the MCP tools need --allowedTools=mcp__wikimem.",
            ),
        ),
        Host(
            "codex",
            "Codex",
            ".codex/hooks.json",
            ".codex/config.toml",
            approvals=(
                "Trust the folder, and approve each hook. Until then it skips them without a word.",
                'For `codex exec`, MCP tools that write need default_tools_approval_mode = "approve".',
            ),
        ),
        Host(
            "gemini",
            "Gemini CLI",
            ".gemini/settings.json",
            ".gemini/settings.json",
            approvals=(
                "Trust the folder. With --skip-trust, no hook runs.",
                'For `gemini -p`, the MCP tools need "trust": true on the server.',
            ),
        ),
        Host(
            "cursor",
            "Cursor",
            ".cursor/hooks.json",
            ".cursor/mcp.json",
            prompt_cap=10_000,
            approvals=("Trust the workspace, and turn on the wikimem MCP server in Cursor's settings.",),
        ),
        Host("agents-md", "any agent that reads AGENTS.md", None, None),
    )
}
