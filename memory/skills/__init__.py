"""Skills: techniques that any agent can repeat.

Each is a folder with a SKILL.md, kept as an entry.
"""
