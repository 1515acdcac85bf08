"""Reads a repository's history from git, for background jobs."""

import os
import tempfile
from pathlib import Path

from memory.core import gitcommand, limits

WAIT_S = 60
# A repository's config could otherwise have git start other programs, or change what is printed.
PLAIN_LOG = (
    *("--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-notes"),
    *("--no-color", "--encoding=UTF-8", "--root", "--no-merges", "--name-only", "-z"),
)


def run(top: Path, *words: str, stdin: str = "") -> str:
    """Run git in `top` and return its output. Raise GitFailed if it fails or prints too much."""
    with tempfile.TemporaryFile() as out:
        gitcommand.output(top, *words, stdin=stdin.encode(), stdout=out, timeout=WAIT_S)
        if os.fstat(out.fileno()).st_size > limits.IMPORT_BYTES:
            raise gitcommand.GitFailed(f"The log of {top} is over {limits.IMPORT_BYTES >> 20} MB.")
        out.seek(0)
        return out.read().decode(errors="replace")
