"""Helpers that need no Django: the caller, paths, settings, git, text and redaction."""
