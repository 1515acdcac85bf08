"""Upgrades and uninstalls aisquare. Both must work on a store that cannot be opened."""
