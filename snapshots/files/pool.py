"""Digests many files on several cores, in child processes that end when their pipe closes.

`ProcessPoolExecutor` is not safe here. With `spawn` or `forkserver` its children start with the
user's repository on their path, and run a `pickle.py` that lies there. Forked ones would keep the
cache's lock after a kill.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue

from memory.core.system import processes
from snapshots.files.digests import FileDigest, RawFile, digest_of

# Fewer files are done before a process has started.
MIN_FILES = 200
MAX_PROCESSES = 4
BATCH_BYTES, BATCH_FILES = 128 << 10, 64
# A syntax tree takes many times its file's size, so only one process builds the large ones.
LARGE_BYTES = 256 << 10

Batch = list[RawFile]
Digested = Iterable[tuple[str, FileDigest]]


def size_for(files: int) -> int:
    """Return how many child processes to use for this many files, which may be 0."""
    cores = (
        len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    )
    return min(cores, MAX_PROCESSES) if cores > 1 and files >= MIN_FILES else 0


def digests(
    files: Iterable[RawFile], level: str, size: int
) -> Generator[tuple[str, FileDigest], None, None]:
    """Yield each file's name and digest, in no fixed order. Closing it ends the processes."""
    if not size:
        yield from ((file.name, digest_of(file, level)) for file in files)
        return
    pool, waiting = _Pool(size, level), deque[Future[Digested]]()
    try:
        for batch in _batches(files):
            if len(batch[0].data) > LARGE_BYTES:
                yield from _digested(batch, level)
                continue
            waiting.append(pool.threads.submit(pool.digest, batch))
            while waiting and (waiting[0].done() or len(waiting) > 4 * size):
                yield from waiting.popleft().result()
        while waiting:
            yield from waiting.popleft().result()
    finally:
        pool.close()


class _Pool:
    """Child processes, each started for its first batch and waited on by a thread."""

    def __init__(self, size: int, level: str) -> None:
        from memory.background import environment  # Loads Django, which children do without.

        self.level, self.env = level, environment.basic(with_key=False)
        if (root := str(Path(__file__).parents[2])) not in sys.path[1:]:
            self.env["PYTHONPATH"] = root
        self.threads = ThreadPoolExecutor(size)
        self.idle = SimpleQueue[subprocess.Popen[bytes]]()

    def digest(self, batch: Batch) -> Digested:
        """Digest a batch in a child.

        If that fails, the thread that reads the result does the work. A fault can be seen there,
        and lazy imports are not safe in this one.
        """
        with suppress(OSError, EOFError, pickle.PickleError):
            child = self._child()
            assert child.stdin and child.stdout
            try:
                pickle.dump((batch, self.level), child.stdin)
                child.stdin.flush()
                digested: Digested = pickle.load(child.stdout)
            except BaseException:
                _end(child)
                raise
            self.idle.put(child)
            return digested
        return _digested(batch, self.level)

    def close(self) -> None:
        self.threads.shutdown(cancel_futures=True)
        while not self.idle.empty():
            _end(self.idle.get())

    def _child(self) -> "subprocess.Popen[bytes]":
        with suppress(Empty):
            return self.idle.get_nowait()
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            **processes.detached(),
        )


def _end(child: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), child:
        child.kill()


def _batches(files: Iterable[RawFile]) -> Iterator[Batch]:
    batch: Batch = []
    size = 0
    for file in files:
        if len(file.data) > LARGE_BYTES:
            yield [file]
            continue
        batch.append(file)
        size += len(file.data)
        if size >= BATCH_BYTES or len(batch) >= BATCH_FILES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _digested(batch: Batch, level: str) -> Digested:
    return ((file.name, digest_of(file, level)) for file in batch)


def _serve() -> None:
    with suppress(EOFError):
        while True:
            pickle.dump(list(_digested(*pickle.load(sys.stdin.buffer))), sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
