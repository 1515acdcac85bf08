"""Runs git to list or search the files of a checkout."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from memory.core import caller, git


def output(top: Path, words: Sequence[str], wait_s: float) -> str:
    """Return what a git command prints, or "" outside git or if it fails or times out."""
    if not git.find(top):
        return ""
    env = {"PATH": caller.current().env.get("PATH", os.defpath), "GIT_NO_LAZY_FETCH": "1"}
    # A repository's config may name a program as its monitor.
    command = ["git", "-c", "core.fsmonitor=false", *words]
    try:
        done = subprocess.run(command, cwd=top, env=env, capture_output=True, timeout=wait_s)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(done.stdout)
