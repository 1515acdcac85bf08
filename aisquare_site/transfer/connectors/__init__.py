"""Keeps memory up to date with outside sources: Markdown folders, git history and GitHub issues."""
