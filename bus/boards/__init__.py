"""Reads what the terminal, web and MCP boards show."""
