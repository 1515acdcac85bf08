"""Ranks files and definitions by how much they matter, to the project or to one task."""
