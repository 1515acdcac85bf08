"""The Markdown store: a folder with one file for each entry, to commit, merge and edit."""
