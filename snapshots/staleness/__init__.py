"""Marks entries as stale when the code that they describe has changed.

`recorder` ties an entry to code when it is saved, `checker` compares a tie with the code as it is
now, and `marks` puts the result on the entry.
"""
