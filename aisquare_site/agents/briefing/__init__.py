"""Builds the text that a session is sent, ranked and fitted into a budget of bytes."""
