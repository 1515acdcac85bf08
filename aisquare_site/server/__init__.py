"""The web server, which offers the pages, the admin, the REST API and MCP on one port."""
