"""Turns a team's events into memory entries, and into pages for the optional gbrain tool."""
