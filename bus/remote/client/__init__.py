"""A member's end of a bus on a team server: the local copy (the mirror), and the calls.

None of this is loaded on a machine that is not logged in.
"""
