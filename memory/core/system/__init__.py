"""Helpers for the operating system: file locks, processes, pid files and file systems."""
