"""The resident: a background process that keeps Django loaded, so that commands start fast.

It is only a cache, and every command gives the same result without it. See docs/architecture.md.
"""
