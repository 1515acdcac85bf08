"""Parses agent clients' transcripts, with one module for each format.

A module's `Reader` reads whole sessions for the store. Its other public functions read the end of a
running session's file, for a hook or the terminal board. No other code knows these formats.
"""
