"""Reads and writes entries as Markdown and JSON, and parses front matter."""
