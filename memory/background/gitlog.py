"""Reads a repository's history from git, for background jobs."""

import os
import subprocess
import tempfile
from pathlib import Path

from memory.background import environment
from memory.core import limits
from memory.core.errors import AisquareError

WAIT_S = 60
# Its own config could otherwise have git start other programs, or change what is printed.
PLAIN_LOG = (
    *("--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-notes"),
    *("--no-color", "--encoding=UTF-8", "--root", "--no-merges", "--name-only", "-z"),
)


class GitFailed(AisquareError):
    def __init__(self, message: str) -> None:
        super().__init__("io_error", message)


def run(top: Path, *words: str, given: str = "") -> str:
    """Run git in `top` with `given` as its input, and return its output."""
    command = ["git", "-C", str(top), "-c", "core.fsmonitor=false", *words]
    with tempfile.TemporaryFile() as out:
        try:
            done = subprocess.run(
                command,
                env=environment.for_git(),
                input=given.encode(),
                stdout=out,
                stderr=subprocess.PIPE,
                timeout=WAIT_S,
            )
        except OSError as problem:
            raise GitFailed(f"git cannot be run ({problem.strerror}). Put it on PATH.") from None
        except subprocess.TimeoutExpired:
            raise GitFailed(f"git took over {WAIT_S} s in {top}.") from None
        if done.returncode:
            said = os.fsdecode(done.stderr[:300]).strip()
            raise GitFailed(f"git failed in {top} ({said}). Check the repository and the branch.")
        if os.fstat(out.fileno()).st_size > limits.IMPORT_BYTES:
            raise GitFailed(f"The log of {top} is over {limits.IMPORT_BYTES >> 20} MB.")
        out.seek(0)
        return out.read().decode(errors="replace")
