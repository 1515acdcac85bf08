"""Draws diaries, lessons and feedback on rules from stored sessions, without calling a model."""
