"""A member's side of a bus on a team server: the local copy, and carrying writes there.

Only `calls` and `outbox` are loaded on a machine that is not logged in.
"""
