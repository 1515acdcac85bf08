"""Counts the tokens that sessions use, and sees when one has hit its usage limit."""
