"""Syncs memory with a team server.

`client` is what a logged-in home runs, and `server` is what answers it. The modules at this level
are used by both.
"""
