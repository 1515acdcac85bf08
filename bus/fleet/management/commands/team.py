"""Adds the merge queue to the `team` command."""

import signal
from argparse import Namespace
from collections import Counter

from bus import context
from bus.cli import lines
from bus.fleet import guards
from bus.fleet.merging import selectors, services
from bus.fleet.models import MergeState
from bus.management.commands import team
from bus.tasks import selectors as tasks
from memory.access import actors
from memory.cli.arguments import Arg, action, flag, positive
from memory.cli.output import indented
from memory.core import limits
from memory.projects import places


class Command(team.Command):
    @action(
        "Merge done tasks into a branch, each only if a check passes on the result.",
        'team merge --check "make test"',
        Arg("--check", required=True, metavar="COMMAND", help="Must pass on each merged tree."),
        Arg("--into", default="", metavar="BRANCH", help="Default: the main checkout's branch."),
        flag("--review", help="Merge only what a person has approved."),
        Arg("--setup", default="", metavar="COMMAND", help="Run before each check: `npm ci`."),
        Arg(
            "--timeout",
            type=positive,
            default=limits.CHECK_SECONDS,
            metavar="SECONDS",
            help=f"The time limit of the check, and of the setup (default {limits.CHECK_SECONDS}).",
        ),
        flag("-w", "--watch", help="Keep running, and merge tasks as they are finished."),
    )
    def merge(self, args: Namespace) -> int:
        self.out.caller.require_own_process()
        # It loads psutil, which the other verbs can do without.
        from bus.fleet.merging.queue import MergeQueue

        options = {name: vars(args)[name] for name in ("into", "review", "setup", "timeout")}
        queue = MergeQueue(self.job_context(), args.check, **options)
        if args.watch:
            # So that it removes its scratch worktree when it is stopped.
            signal.signal(signal.SIGTERM, signal.default_int_handler)
            self._report(f"Merging into {queue.target.name} as tasks are done. Ctrl-C stops it.")
            queue.watch(self._report)
        merges = queue.run() if self.out.json else queue.run(self._report)
        states = Counter(merge.state for merge in merges)
        merged, waiting = states[MergeState.MERGED], sum(map(states.__getitem__, selectors.WAITS))
        said = f"{merged} merged, {len(merges) - merged - waiting} reopened, {waiting} waiting."
        self.out.confirm(
            {"target": queue.target.name, "head": queue.target.head(), "merges": merges},
            f"{queue.target.name}: {said if merges else 'nothing to merge.'}",
        )
        return int(merged + states[MergeState.UNAPPROVED] < len(merges))

    @action(
        "Let the merge queue land a task's code as it now is.",
        "team approve 7f3a2c",
        lines.TASKS,
        Arg("--commit", metavar="HASH", help="The commit that you read. Refuse if it has changed."),
    )
    def approve(self, args: Namespace) -> None:
        ctx = lines.context_for()
        guards.require_own_user(ctx, "approve a merge")
        task = tasks.get(ctx.bus, args.ref)
        seen = selectors.commit_of(task) if args.commit is None else args.commit
        merge = services.approve(ctx, task, seen)
        self.out.confirm(merge, f"Approved {task} at {merge.commit[:8]}.")

    def job_context(self) -> context.BusContext:
        """Return the caller's context. A team's programs stay with it after `project switch`."""
        who = self.out.caller
        if guards.JOB_VARIABLE in who.env:
            return context.at(actors.from_environment(), places.locate(who.folder()))
        return lines.context_for()

    def _report(self, line: str) -> None:
        self.out.confirm({"message": line}, indented(line))
        self.out.caller.stdout.flush()
