"""Runs the git commands that change branches and checkouts, in the caller's own environment."""

import os
import re
import subprocess
from pathlib import Path

from memory.core import caller, gitcommand, intake, text

TIMEOUT_S = 600
HASH = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
# A hook may be a file of the tree, which an agent wrote. Upkeep is left to the person's commands.
SETTINGS = ("-c", f"core.hooksPath={os.devnull}", "-c", "gc.auto=0", "-c", "maintenance.auto=false")
# These would point git at the repository, or the index, of whoever started us.
_REDIRECTS = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"),
    *("GIT_NAMESPACE", "GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES"),
)


class GitError(gitcommand.GitFailed):
    """Git ran, and refused or timed out."""

    def __init__(self, said: str, advice: str = "") -> None:
        super().__init__(f"{advice} git says: {text.one_line(intake.excerpt(said, 600))}".strip())


def environment() -> dict[str, str]:
    """Return the caller's environment, without what would send git elsewhere or make it ask."""
    given = caller.current().env
    return {name: given[name] for name in given if name not in _REDIRECTS} | {
        "GIT_TERMINAL_PROMPT": "0"
    }


def run(
    folder: Path, *words: str | Path, check: bool = True, stdin: str = ""
) -> subprocess.CompletedProcess[str]:
    """Run git in a folder. With `check`, raise GitError if it fails."""
    arguments = [*SETTINGS, "-C", folder, *words]
    try:
        done = gitcommand.run(
            arguments, environment(), timeout=TIMEOUT_S, stdin=os.fsencode(stdin), takes_locks=True
        )
    except FileNotFoundError:
        raise gitcommand.GitFailed("git was not found. Install it, and try again.") from None
    except subprocess.TimeoutExpired:
        raise GitError(f"nothing, after {text.span(TIMEOUT_S)}") from None
    out, err = os.fsdecode(done.stdout), os.fsdecode(done.stderr)
    if check and done.returncode:
        raise GitError(err or out)
    return subprocess.CompletedProcess(done.args, done.returncode, out, err)


def output(folder: Path, *words: str | Path) -> str:
    """Return what a git command prints, without the last newline."""
    return run(folder, *words).stdout.removesuffix("\n")


def paths(folder: Path, *words: str | Path) -> list[str]:
    """Return the paths that a git command prints with `-z`."""
    return run(folder, *words).stdout.split("\0")[:-1]
