"""The warm process behind the launcher. It is only ever a cache: see docs/contributing.md."""
