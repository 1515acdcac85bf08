"""The same memory and bus for agents that speak MCP, over HTTP and stdio."""
