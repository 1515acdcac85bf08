"""What an app builds its MCP tools from. The server is in `aisquare_site.server.mcp`."""
