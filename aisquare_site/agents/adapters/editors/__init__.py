"""Editors for users' JSON, TOML and other files, which keep all that they do not change."""
