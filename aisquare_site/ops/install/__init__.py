"""Upgrading and uninstalling. Both must work on a store that cannot be opened."""
