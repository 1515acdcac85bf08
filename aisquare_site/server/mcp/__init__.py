"""The MCP server, which offers the installed apps' tools over HTTP and stdio."""
