"""The `apply_patch` format of Codex and opencode, which hooks and transcripts both hold."""

import re

_FILE = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): ([^\r\n]+)", re.MULTILINE)


def files(patch: str) -> list[str]:
    return [name.strip() for name in _FILE.findall(patch)]
