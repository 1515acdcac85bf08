"""Runs a command line: the list of commands, Django's start-up, and the resident process."""
