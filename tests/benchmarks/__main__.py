"""`make bench`, or `make bench ARGS=hooks` for one part. Exits 1 if a target is missed."""

import importlib
import subprocess
import sys

PARTS = (
    *("hooks", "waking", "boards", "polls", "admin", "distilling", "recall", "quality"),
    *("snapshots", "staleness", "rules", "advice", "transcripts", "wiki", "importing", "exports"),
    *("past_work", "team", "syncing", "redaction", "dashboard", "merging", "commands"),
)


def run(parts):
    if unknown := set(parts) - set(PARTS):
        sys.exit(f"There is no part {unknown.pop()!r}. Use one of {', '.join(PARTS)}.")
    if len(parts) == 1:
        # A part that has no target gives None.
        return int(importlib.import_module(f"tests.benchmarks.{parts[0]}").main() is False)
    # Some parts load Django, which a process can do for one home only.
    return max(subprocess.call([sys.executable, "-m", "tests.benchmarks", part]) for part in parts)


if __name__ == "__main__":
    sys.exit(run(sys.argv[1:] or PARTS))
