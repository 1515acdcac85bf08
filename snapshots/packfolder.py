"""Replaces a snapshot's folder, so that readers see all the new files at once."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

PREFIX = ".snapshot-"


@contextmanager
def replacing(public: Path) -> Iterator[Path]:
    """Yield a new folder to fill, and then link `public` to it. Hold the project's cache."""
    fresh = Path(tempfile.mkdtemp(prefix=PREFIX, dir=public.parent))
    try:
        yield fresh
        _switch(public, fresh)
    finally:
        _sweep(public)


def remove(public: Path) -> None:
    """Delete a snapshot's folder."""
    if os.path.lexists(public):
        public.rename(public.with_name(f"{PREFIX}{os.urandom(4).hex()}"))
    _sweep(public)


def _sweep(public: Path) -> None:
    """Delete the previous snapshot, and whatever a failed or killed run left behind."""
    for other in public.parent.glob(f"{PREFIX}*"):
        if other.is_symlink():
            other.unlink()
        elif other.name != public.resolve().name:
            shutil.rmtree(other, ignore_errors=True)


def _switch(public: Path, fresh: Path) -> None:
    # Without a link, the folder is missing for a moment, but never half written.
    pointer, link = fresh, fresh.with_name(f"{fresh.name}-link")
    # Windows cannot rename one link to a folder over another.
    if os.name != "nt":
        with suppress(OSError):
            link.symlink_to(fresh.name, target_is_directory=True)
            pointer = link
    if public.is_dir() and not public.is_symlink():
        public.rename(fresh.with_name(f"{fresh.name}-old"))
    os.replace(pointer, public)
