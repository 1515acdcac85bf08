"""Chooses the entries for a briefing, and renders them as lines and sections."""
