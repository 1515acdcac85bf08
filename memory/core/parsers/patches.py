"""Reads the `apply_patch` format of Codex and opencode, as found in hooks and transcripts."""

import re

_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)", re.MULTILINE)


def files(patch: str) -> list[str]:
    """Return the files that a patch adds, changes, moves or deletes."""
    return [name.strip() for name in _FILE.findall(patch)]
