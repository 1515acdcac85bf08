"""Helpers for the bus's commands, and the board as it is printed in a terminal."""
