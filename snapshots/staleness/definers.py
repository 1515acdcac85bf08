"""Finds the files that may define a name, for an entry that gives no path."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from snapshots.staleness import gitfiles
from snapshots.symbols.languages import BY_ENDING, MARKDOWN

MAX_SOUGHT = 200
# With more candidates than this, the name is too common to mean one of them.
MAX_FILES = 8
# The search runs while an entry is being saved.
WAIT_S = 2
LINE_CHARS = 300

_SOURCES = [f"*.{ending}" for ending, language in BY_ENDING.items() if language != MARKDOWN]
_WORD = re.compile(r"\w+")
# What stands before a name that is only used: an operator, an opening bracket or such a keyword.
_USE = re.compile(r"[=.\"'#/]|\([^)]*+$|\b(?:return|await|new|import|from|if|in|assert|yield)\b")


def candidates(top: Path, names: Iterable[str]) -> dict[str, list[str]]:
    """Return for each name the files with a line that looks like its definition."""
    sought = list(dict.fromkeys(islice(names, MAX_SOUGHT)))
    if not sought:
        return {}
    patterns = [word for name in sought for word in ("-e", name)]
    grep = ["grep", "--untracked", "--no-color", "--no-line-number", "--no-column", "-IzwF"]
    wanted, found = set(sought), defaultdict[str, dict[str, None]](dict)
    for row in gitfiles.output(top, [*grep, *patterns, "--", *_SOURCES], WAIT_S).split("\n"):
        path, _, line = row.partition("\0")
        for word in _WORD.finditer(line := line[:LINE_CHARS]):
            if word[0] in wanted and _may_define(line[: word.start()], line[word.end() :]):
                found[word[0]][path] = None
    return {name: list(paths) for name, paths in found.items() if len(paths) <= MAX_FILES}


def _may_define(before: str, after: str) -> bool:
    if before.strip():
        return not _USE.search(before) or before.endswith(("exports.", "prototype.", "self."))
    # At the start of a line it is a constant, or a method whose body follows.
    return not before or after.lstrip().startswith("=") or after.rstrip().endswith(("{", "("))
