"""Stores and searches what is remembered. Its features are the apps in the folders below."""
