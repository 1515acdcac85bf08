"""Imports other tools' memory. A source reads a path into items, and `services` saves them."""
