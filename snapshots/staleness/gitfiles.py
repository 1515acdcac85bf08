"""Runs git to list or search the files of a checkout."""

import os
from collections.abc import Sequence
from pathlib import Path

from memory.core import git, gitcommand


def output(top: Path, words: Sequence[str], wait_s: float) -> str:
    """Return what a git command prints, or "" outside git or if it fails or times out."""
    if not git.find(top):
        return ""
    # A user's settings, such as `submodule.recurse`, could change or break the search.
    env = gitcommand.environment(user_settings=False)
    try:
        return os.fsdecode(gitcommand.output(top, *words, env=env, timeout=wait_s))
    except gitcommand.GitFailed:
        return ""
