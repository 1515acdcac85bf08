"""Helpers for the operating system: file locks, processes and file systems."""
