"""Adapters, which connect each client and translate its hooks' payloads and output.

`clients` has one subclass of `base.Agent` for each client. `config` builds the hooks, MCP server
and permissions that we add to their settings, and `editors` changes settings files safely.
"""
