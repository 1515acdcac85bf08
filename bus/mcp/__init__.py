"""Connects MCP callers to the bus. The tools themselves are in `bus.tools`."""
