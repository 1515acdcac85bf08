"""Detects the file systems on which SQLite's WAL mode can lose data."""

import re
from pathlib import Path

_SHARED = ("nfs", "cifs", "smb", "9p", "drvfs", "v9fs", "vboxsf", "fuse.sshfs", "afs", "lustre")


def unsafe_for_wal(folder: Path, mounts: Path = Path("/proc/mounts")) -> str | None:
    """Return the folder's file system type if it is a network or shared one. Linux only."""
    try:
        rows = [line.split() for line in mounts.read_text("utf-8", "replace").splitlines()]
    except OSError:
        return None
    target, depth, found = folder.resolve(), -1, ""
    for _, escaped, kind, *_ in (row for row in rows if len(row) >= 3):
        point = Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), escaped))
        if target.is_relative_to(point) and len(point.parts) >= depth:
            depth, found = len(point.parts), kind
    return found if found.startswith(_SHARED) else None
