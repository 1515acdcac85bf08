"""Tracks which sessions are on a bus: their start, state and end."""
