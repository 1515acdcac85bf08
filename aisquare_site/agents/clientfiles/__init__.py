"""Reads the instruction files, such as AGENTS.md, that clients load by themselves."""
