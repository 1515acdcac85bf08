"""Updates the file cache from a checkout, reading only the files that have changed."""

import hashlib
import math
import os
import stat
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path

from memory.core import caller, config
from memory.projects import places
from snapshots.files import cache, exclusions, listing, pool, sources
from snapshots.files.cache import FileCache
from snapshots.files.digests import FileDigest, RawFile
from snapshots.files.exclusions import ExclusionReason, FileExcluded
from snapshots.files.ignorefiles import OURS

MAX_TOTAL_BYTES = 1 << 30
# A file may change again within one tick of a coarse clock, so a fresh stamp proves nothing.
SETTLED_NS = 2 * 10**9
COMMIT_EVERY_S = 2
PROGRESS_FROM = 100

# A label, the number of steps, and from how many steps it is worth showing.
Progress = Callable[[str, int, int], AbstractContextManager[Callable[[int], None]]]


def unseen(*_: object) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda _: None)


class ScanUnfinished(Exception):
    """Raised when time runs out. What was read is kept, and the next scan goes on."""


@contextmanager
def current(
    place: places.Place, progress: Progress = unseen, seconds: float = math.inf
) -> Iterator[FileCache]:
    """Yield the cache, after bringing it up to date with the files of `place`."""
    top = Path(os.path.realpath(place.top))
    names = listing.files_in(top)
    with cache.opened(place.project.pk, top) as files:
        known = files.stamps()
        stamps = _stamps(
            top, [n for n in names if n in known or not exclusions.has_secret_in_name(n)]
        )
        changed = {n: s for n, s in stamps.items() if not s or known.get(n, ("",))[0] != s}
        if changed:
            # The resident lists files, but reads none: its caller may not be allowed to.
            caller.current().require_own_process()
        with progress("Reading files", len(changed), PROGRESS_FROM) as advance:
            _read_all(files, changed, advance, seconds)
        if (gone := known.keys() - stamps.keys()) or changed:
            files.forget(gone)
            files.commit()
        yield files


def _stamps(top: Path, names: list[str]) -> dict[str, str]:
    """Return for each file a stamp that changes when it does, or the reason to leave it out."""
    stamps, total, settled = {}, 0, time.time_ns() - SETTLED_NS
    links = sources.LinkedFolders(top)
    for name in names:
        try:
            found = os.lstat(f"{top}/{name}")
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            stamps[name] = ExclusionReason.UNREADABLE.value
            continue
        if stat.S_ISLNK(found.st_mode) or links.lead_to(name):
            stamps[name] = ExclusionReason.LINK.value
        elif reason := exclusions.by_name(name):
            stamps[name] = reason.value
        elif not stat.S_ISDIR(found.st_mode):
            times = (found.st_mtime_ns, found.st_ctime_ns)
            is_settled = times[1] < settled and not settled <= times[0] < settled + 2 * SETTLED_NS
            stamps[name] = f"{found.st_size} {found.st_ino} {times}" if is_settled else ""
            total += found.st_size if found.st_size <= exclusions.MAX_FILE_BYTES else 0
    if total > MAX_TOTAL_BYTES:
        raise listing.refusal(f"{top} has over 1 GB to pack. Leave some of it out in {OURS}.")
    return stamps


def _read_all(
    files: FileCache, changed: dict[str, str], advance: Callable[[int], None], seconds: float
) -> None:
    deadline, committed, left = time.monotonic() + seconds, time.monotonic(), len(changed)

    def note(name: str, key: str) -> None:
        nonlocal committed, left
        files.note(name, changed[name], key)
        advance(1)
        left -= 1
        if (now := time.monotonic()) > min(committed + COMMIT_EVERY_S, deadline):
            files.commit()
            committed = now
            if now > deadline and left:
                raise ScanUnfinished

    def unread() -> Iterator[RawFile]:
        for name, stamp in changed.items():
            key, data = _content(files, name, stamp)
            # Another checkout may have made its digest already.
            if files.has(key):
                note(name, key)
            else:
                yield RawFile(name, key, data)

    level = config.get("redaction.level")
    with closing(pool.digests(unread(), level, pool.size_for(len(changed)))) as digests:
        for name, digest in digests:
            files.add(digest)
            note(name, digest.key)


def _content(files: FileCache, name: str, stamp: str) -> tuple[str, bytes]:
    """Return a file's digest key and its bytes. Files left out for one reason share a key."""
    try:
        if stamp.isalpha():
            raise FileExcluded(ExclusionReason(stamp))
        data = sources.bytes_of(f"{files.top}/{name}")
    except FileExcluded as left:
        if not files.has(left.reason):
            files.add(FileDigest(left.reason, left_out=left.reason))
        return left.reason, b""
    return hashlib.sha256(os.fsencode(name) + b"\0" + data).hexdigest()[:32], data
