"""Finds session files, commits and clients' notes, and brings them into the store."""
