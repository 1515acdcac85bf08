"""Decides which commands a relay may run: harmless ones, as the model wrote them in its call."""

import glob
import re
from fnmatch import fnmatchcase
from itertools import dropwhile

from aisquare_site.agents.adapters.config import permissions
from aisquare_site.cli import catalog
from memory.core.parsers import shell, wrappers

PROGRAMS = ("aisquare", "asq")
_LEADING_FLAGS = ("--json", "-q", "--quiet", "-v", "--verbose", "--no-color")
# The shell may make any words of one that has these.
_EXPANDS = re.compile(r"[$`\\*{]|^~")


def in_line(line: str) -> list[str]:
    """Return a pattern for each harmless `aisquare` command in a shell line."""
    parsed = shell.parse(line)
    return [
        "".join("*" if _EXPANDS.search(word) else glob.escape(f"\0{word}") for word in argv)
        for command in (*parsed.commands, *parsed.substituted)
        for at in wrappers.starts(command.words)
        if command.words[at].rpartition("/")[2] in PROGRAMS
        and _is_harmless(argv := command.words[at + 1 :])
    ]


def allow(patterns: list[str], argv: list[str]) -> bool:
    """Return whether these arguments are what the shell may have made of one of the commands."""
    joined = "".join(f"\0{word}" for word in argv)
    return _is_harmless(argv) and any(fnmatchcase(joined, pattern) for pattern in patterns)


def _is_harmless(argv: list[str]) -> bool:
    name, *rest = [*dropwhile(lambda word: word in _LEADING_FLAGS, argv), ""]
    words = [catalog.ALIASES.get(name, name), *rest]
    return any(words[: len(one)] == one for one in map(str.split, permissions.COMMANDS))
