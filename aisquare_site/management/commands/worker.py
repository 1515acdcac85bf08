"""The `worker` command, which runs background jobs in the foreground."""

import signal
from argparse import Namespace
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from memory.cli.arguments import action, flag
from memory.cli.base import AisquareCommand
from memory.core import pidfiles, text
from memory.transcripts import scans

if TYPE_CHECKING:
    from memory.background.runner import JobResult


class Command(AisquareCommand):
    @action(
        "Run background jobs here, until stopped.\n\n"
        "One starts by itself when there is work, so this is seldom needed.",
        "worker --drain",
        flag("--drain", help="Exit once no job is due, queued or running anywhere."),
    )
    def run(self, args: Namespace) -> None:
        # `aisquare --help` loads this module without django-q2.
        from memory.background.worker import Worker

        self.ran = 0
        self.failures: list[dict[str, str]] = []
        say_once = cache(self.out.hint)
        worker = Worker(self._note, lambda: say_once("Waiting for a job that another worker runs."))
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with pidfiles.announced(pidfiles.ATTACHED_WORKER):
            scans.request_all()
            if args.drain:
                worker.drain()
            else:
                self.out.hint("Running jobs as they fall due. Ctrl-C stops.")
                with suppress(KeyboardInterrupt):
                    worker.stay()
        failed = f", of which {len(self.failures)} failed" if self.failures else ""
        self.out.confirm(
            {"ran": self.ran, "failed": len(self.failures), "failures": self.failures},
            f"Ran {text.count(self.ran, 'job')}{failed}.",
        )

    def _note(self, ran: "JobResult") -> None:
        self.ran += 1
        if ran.error:
            self.failures.append({"job": ran.job, "error": ran.error})
            self.out.warn(f"{ran.job} failed: {ran.error}")
        else:
            self.out.hint(f"Done: {ran.job}")
