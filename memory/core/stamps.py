"""Makes and reads the stamp that names one version of an entry, for sync.

A stamp is `MOMENT-BOOT-UPTIME-RANDOM` in hex. The moment is wall-clock time in microseconds. The
rest is the mark, which stays the same on every machine. It also lets the machine that made the
version tell its age, even if the wall clock has been changed since.
"""

import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

# The stamp of an entry that was last saved before stamps existed.
UNKNOWN = "0-0-0-0"
PATTERN = r"^[0-9a-f]{1,14}-[0-9a-f]{1,8}-[0-9a-f]{1,14}-[0-9a-f]{1,8}$"
CHARS = 48
LONGEST_UPTIME = 10 * 365 * 86_400 * 1_000_000


def now() -> str:
    """Return a new stamp."""
    return f"{clock():x}-{_boot()}-{_uptime():x}-{os.urandom(3).hex()}"


def clock() -> int:
    """Return the wall-clock time in microseconds."""
    return time.time_ns() // 1_000


def moment(stamp: str) -> int:
    return int(stamp.partition("-")[0] or "0", 16)


def mark(stamp: str) -> str:
    return stamp.partition("-")[2]


def placed(stamp: str, at: int) -> str:
    """Return the same version's stamp with another moment, such as one by another clock."""
    return f"{max(at, 0):x}-{mark(stamp)}"


def age(stamp: str) -> int:
    """Return a stamp's age in microseconds.

    After a reboot the wall clock is used, whose error cancels out as long as it is steady.
    """
    _, boot, uptime, _ = stamp.split("-")
    if boot == _boot() != "0":
        return max(_uptime() - int(uptime, 16), 0)
    return max(clock() - moment(stamp), 0)


def _uptime() -> int:
    """Return microseconds since boot. Unlike the monotonic clock, this counts sleep too."""
    since_boot = getattr(time, "CLOCK_BOOTTIME", None)
    uptime = time.clock_gettime_ns(since_boot) // 1_000 if since_boot else 0
    if not 0 <= uptime < LONGEST_UPTIME:
        # A library that shifts this process's clocks, such as libfaketime, leaves the file alone.
        with suppress(OSError, ValueError, IndexError):
            return int(float(Path("/proc/uptime").read_bytes().split()[0]) * 1_000_000)
    return max(uptime, 0)


@cache
def _boot() -> str:
    with suppress(OSError, ValueError):
        return f"{int(Path('/proc/sys/kernel/random/boot_id').read_bytes()[:8], 16):x}"
    return "0"
