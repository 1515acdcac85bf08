"""Caps on processor time, which a busy machine does not use up as it would a clock's."""

import math
import resource
import signal
import time
from contextlib import contextmanager
from pathlib import Path


class OverTime(BaseException):
    """Not an `Exception`, so that no handler in the product takes it for its own."""


@contextmanager
def cpu_cap(seconds):
    def stop(*_):
        raise OverTime(f"it took over {seconds} s of processor time")

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


@contextmanager
def capped(seconds, megabytes):
    """The system's own limits, on what this process uses from now on."""

    def stop(*_):
        raise OverTime(f"it took over {seconds} s of processor time")

    mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    wanted = {
        resource.RLIMIT_AS: mapped + (megabytes << 20),
        resource.RLIMIT_CPU: math.ceil(time.process_time()) + seconds,
    }
    before = {kind: resource.getrlimit(kind) for kind in wanted}
    handler = signal.signal(signal.SIGXCPU, stop)
    try:
        for kind, most in wanted.items():
            resource.setrlimit(kind, (most, before[kind][1]))
        yield
    finally:
        for kind, limit in before.items():
            resource.setrlimit(kind, limit)
        signal.signal(signal.SIGXCPU, handler)


def outgrows(work, text_of, size):
    """Whether `work` takes more than linear time on `text_of(size)` and its like.

    Sixteen times the text takes 16 times as long if the work is linear, and 256 times if it is
    quadratic. The cap lies between them, and must be passed three times running.
    """
    for _ in range(3):
        small = cost(work, text_of(size), cap=5)
        cap = max(64 * small, 0.01)
        if small < 5 and cost(work, text_of(16 * size), cap=cap) < cap:
            return False
    return True


def cost(work, *args, cap):
    """Processor seconds, or infinity past `cap`."""
    started = time.thread_time()
    try:
        with cpu_cap(cap):
            work(*args)
    except OverTime:
        return math.inf
    return time.thread_time() - started
