"""Keeps each named agent's own history: entries of kind `history`, tagged `agent:NAME`."""
