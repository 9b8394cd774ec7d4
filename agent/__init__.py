"""What an agent sees and uses: the brief, host hooks, the MCP server, search and sharing."""
