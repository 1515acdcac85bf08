"""Builds and recognises what we add to a client's settings: hooks, the MCP server, permissions."""
