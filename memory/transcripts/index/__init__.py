"""Indexes past sessions: `fulltext` their turns, and `postings` their episodes."""
