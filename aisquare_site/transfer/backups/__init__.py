"""Backs up the store and settings to one file, and restores them, while agents keep running."""
