"""Runs a sandboxed session's `aisquare` commands with the rights that its hooks have.

Claude Code's sandbox lets a command neither write the home nor reach the resident. So the hook
before a shell call starts a relay, which serves only the harmless commands in that call, and only
while it lasts. `cli.relayed` is the command's side.
"""
