"""Imports and exports a wiki as a vault: a folder of Markdown files, such as Obsidian keeps."""
