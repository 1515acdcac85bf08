"""Finds and summarises stored sessions, for briefings and search. It only reads."""
