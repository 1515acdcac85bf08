"""What the product said that it had done, kept where no mishap reaches it."""

import threading
from collections import Counter, defaultdict


class Ledger:
    def __init__(self):
        # For each kind of write, its texts and the home that each was written in.
        self.acknowledged = defaultdict(dict)
        # For each task, the sessions that were told that they hold it.
        self.holders = defaultdict(set)
        self.hook_seconds = []
        self.faults = []
        self.counts = defaultdict(Counter)
        self._lock = threading.Lock()

    def count(self, subject, what):
        with self._lock:
            self.counts[subject][what] += 1

    def progress(self):
        writes = sum(map(len, list(self.acknowledged.values())))
        return f"{len(self.hook_seconds):,} hooks, {writes:,} writes, {len(self.faults)} faults"
