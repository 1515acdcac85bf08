"""Ties each task to its code: where the work is, what it holds, and how to get it."""
