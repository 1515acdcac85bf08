"""Recognises shared places: file systems of another machine, and the folders for anyone's files."""

import os
import re
from pathlib import Path

MOUNTS = Path("/proc/mounts")
_ON_A_NETWORK = "nfs cifs smb sshfs afs lustre ceph glusterfs gpfs beegfs rclone s3fs gcsfuse"
# A host's folder as a virtual machine sees it: Docker Desktop, OrbStack, Podman, WSL and the like.
_FROM_A_HOST = "virtiofs fakeowner grpcfuse osxfs 9p v9fs drvfs vboxsf vmhgfs prl_fs"
_SHARED = (*_ON_A_NETWORK.split(), *_FROM_A_HOST.split())
# On macOS the first two are links into /private, and each user has a TMPDIR in /var/folders.
_TEMPORARY = re.compile(r"/private|(/private)?(/tmp|/var(/tmp|/folders(/[^/]+){0,3})?)")


def unsafe_for_wal(folder: Path) -> str | None:
    """Return the folder's file system type if it is a network or shared one. Linux only.

    SQLite's WAL mode needs memory that all its users share, which these cannot give.
    """
    try:
        rows = [line.split() for line in MOUNTS.read_text("utf-8", "replace").splitlines()]
    except OSError:
        return None
    mounted = [(row[1], row[2].removeprefix("fuse.")) for row in rows if len(row) >= 3]
    if not any(kind.startswith(_SHARED) for _, kind in mounted):
        return None
    target, depth, found = Path(os.path.realpath(folder)), -1, ""
    for escaped, kind in mounted:
        point = Path(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), escaped))
        if target.is_relative_to(point) and len(point.parts) >= depth:
            depth, found = len(point.parts), kind
    return found if found.startswith(_SHARED) else None


def holds_temporary_files(folder: Path) -> bool:
    """Return whether this is a system's folder for temporary files, or a parent of one."""
    return bool(_TEMPORARY.fullmatch(folder.as_posix()))
