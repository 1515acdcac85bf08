"""Reads and writes the Markdown store, a folder with one file for each entry, kept in git."""
