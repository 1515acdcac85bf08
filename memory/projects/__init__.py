"""Finds the project of a folder, and records the prompts that are typed in it."""
