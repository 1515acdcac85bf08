"""Exports memory as a block in agents' instruction files, or as a folder of Markdown files."""
