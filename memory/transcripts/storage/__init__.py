"""Saves a session's turns and episodes, leaving out what must not be kept."""
