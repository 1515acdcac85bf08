"""Merges done tasks one by one, and moves the target only to a commit that passed the check.

Git is the record of what has been merged, so a queue that was killed needs no journal: the next
finds the task either in the target or still to do.
"""

import os
import shlex
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from bus import backends, context
from bus.context import BusContext
from bus.fleet import git, guards, shell
from bus.fleet.merging import scratch, selectors, services, targets
from bus.fleet.merging.order import DroppedCommit, MergeHold, MergeOrder
from bus.fleet.merging.selectors import commit_of
from bus.fleet.models import Merge, MergeState
from bus.models import HUMAN, Task, TaskStatus
from memory.access.actors import JOB, Actor
from memory.core import git as repositories
from memory.core import intake, limits
from memory.core.errors import AisquareError

POLL_S = 1.0
SERVER_POLL_S = 5.0
# How long a failure that is not the task's own stands, unless the target moves.
RETRY_S = 300
# How often one task is tried in one pass, if the target keeps moving under it.
MAX_TRIES = 5

Report = Callable[[str], None]


@dataclass
class MergeTrial:
    """What is known of merging one commit into one commit of the target."""

    result: str = ""
    has_passed: bool = False
    hold: MergeHold | None = None
    held_until: float = 0


class MergeQueue:
    """One person's queue for one branch. Making it checks the arguments, and changes nothing."""

    def __init__(
        self,
        ctx: BusContext,
        check: str,
        *,
        into: str = "",
        review: bool = False,
        setup: str = "",
        timeout: float = limits.CHECK_SECONDS,
    ) -> None:
        guards.require_own_user(ctx, "start merges")
        if not check.strip():
            message = 'The check is empty. Give a command, such as --check "make test".'
            raise AisquareError("invalid_value", message)
        repository = repositories.find(ctx.place.top)
        if repository is None:
            message = f"{ctx.place.top} is not in a git repository, so there is nothing to merge."
            raise AisquareError("not_a_project", message)
        self.target = targets.find(repository, into)
        self.check, self.setup, self.timeout, self.review = check, setup, timeout, review
        self.ctx = replace(ctx, session=None)
        self._report: Report = lambda line: None
        self._head = ""
        self._trials: dict[str, MergeTrial] = {}
        self._broken_until = 0.0
        self._broken = ""
        self._told: dict[Task, str] = {}

    def run(self, report: Report = lambda line: None) -> list[Merge]:
        """Merge all that can be merged now. Return what was merged, sent back, or has to wait."""
        self._report = report
        with scratch.only_queue(self.target.repository):
            return self._drain()

    def watch(self, report: Report) -> NoReturn:
        """Merge tasks as they are finished, until this process is stopped."""
        self._report, last = report, ""
        with scratch.only_queue(self.target.repository):
            while True:
                try:
                    is_waiting, last = bool(self._drain(SERVER_POLL_S)), ""
                except AisquareError as problem:
                    if problem.message != last:
                        report(f"{problem.message} Trying again.")
                    is_waiting, last = True, problem.message
                # A look at waiting tasks runs git.
                time.sleep(POLL_S * (3 if is_waiting else 1))

    def _drain(self, max_age: float = 0) -> list[Merge]:
        outcomes: list[Merge] = []
        stalled: dict[Task, MergeHold] = {}
        tries: Counter[Task] = Counter()
        while order := self._order(stalled, max_age):
            outcomes += (self._merged(task, order.head, is_new=False) for task in order.landed)
            if not order.ready:
                return outcomes + [self._wait(task, hold) for task, hold in order.held.items()]
            task = order.ready[0]
            tries[task] += 1
            if tries[task] > MAX_TRIES:
                stalled[task] = MergeHold(f"{self.target.name} kept moving during the check.")
            elif isinstance(outcome := self._attempt(task, order), MergeHold):
                stalled[task] = outcome
            elif outcome:
                outcomes.append(outcome)
                # What was merged may have mended the target.
                if outcome.state == MergeState.MERGED:
                    stalled.clear()
                    tries.clear()
        return outcomes

    def _order(self, stalled: dict[Task, MergeHold], max_age: float = 0) -> MergeOrder | None:
        """Read the bus and the target afresh. Return None, and run no git, if nothing waits."""
        bus = self.ctx.bus = context.bus_of(self.ctx.bus_place)
        backend = backends.current(bus)
        # Never the person, since a check's output must not count as their word.
        self.ctx.actor = Actor(backend.unattended_actor, JOB.surface)
        backend.refresh(unless_within=max_age)
        if not any(map(commit_of, selectors.pending(bus).filter(status=TaskStatus.DONE))):
            return None
        # A stale copy of a server's bus may show as done what has been reopened.
        backend.require_writable()
        return MergeOrder(bus, self.target, review=self.review, stalled=stalled)

    def _attempt(self, task: Task, order: MergeOrder) -> Merge | MergeHold | None:
        """Try one task. Return None if the task or the target changed meanwhile."""
        if hold := order.hold_for_copies(task):
            return hold
        if (head := order.head) != self._head:
            self._head, self._trials, self._broken_until = head, {}, 0
        trial = self._trials.setdefault(commit_of(task), MergeTrial())
        if trial.held_until > time.monotonic():
            return trial.hold
        try:
            if trial.result:
                self.target.require_movable(head, trial.result)
            if trial.has_passed:
                return self._land(task, trial)
            return self._try(task, trial, order.dropped_below(task))
        except targets.TargetBusy as problem:
            return MergeHold(problem.message, to=HUMAN)
        except git.GitError as problem:
            hold = MergeHold(problem.message, to=HUMAN)
            # After the check it is a lock or a file in the way, and looking again costs little.
            return hold if trial.has_passed else self._shelve(trial, hold)
        except OSError as problem:
            said = f"Its scratch worktree could not be prepared: {problem}"
            return self._shelve(trial, MergeHold(said, to=HUMAN))

    def _try(
        self, task: Task, trial: MergeTrial, dropped: DroppedCommit | None
    ) -> Merge | MergeHold | None:
        name, commit = self.target.name, commit_of(task)
        with scratch.worktree(self.target.repository, self._head) as folder:
            try:
                trial.result = scratch.merge(folder, commit, f"Merge task {task}")
                if not trial.result:
                    return self._merged(task, self._head, is_new=False)
            except scratch.MergeConflict as conflict:
                if not dropped:
                    said = f"It conflicts with {name} in {targets.named(conflict.files)}."
                    return self._send_back(task, MergeState.CONFLICT, said, "settle that")
            if dropped:
                said = f"It would bring back {dropped.hash[:8]}, which {dropped.why}."
                fix, step = "settle any conflict", ["rebase", "--onto", name, dropped.start]
                return self._send_back(task, MergeState.CONFLICT, said, fix, step=step)
            self.target.require_movable(self._head, trial.result)
            self._report(f"Checking {task}")
            failure = self._failure(folder)
        if failure is None:
            trial.has_passed = True
            return self._land(task, trial)
        if broken := self._failure_of_target():
            # The planner can have it mended: a task that makes the check pass is still merged.
            return self._shelve(trial, MergeHold(broken, to="planner"))
        said = f"Merged with {name}, it fails the check, which {name} alone passes."
        return self._send_back(task, MergeState.FAILED, said, "mend it", failure)

    def _land(self, task: Task, trial: MergeTrial) -> Merge | None:
        """Move the target, unless the task was reopened, or lost its approval, during the check."""
        order = self._order({})
        if not order or commit_of(task) not in (commit_of(t) for t in order.ready if t == task):
            return None
        if not self.target.advance(self._head, trial.result, f"aisquare: merge {task.short_id}"):
            return None
        return self._merged(task, trial.result, is_new=True)

    def _failure(self, folder: Path) -> str | None:
        """Run the setup and the check. Return how one of them failed, or None."""
        scratch.complete_checkout(self.target.repository, folder)
        for command in filter(None, (self.setup, self.check)):
            ran = shell.run(command, folder, self.timeout, {guards.AGENT_VARIABLE: "check"})
            if not ran.passed:
                # The folder will be gone, and the author has the same files in a worktree.
                output = ran.output.replace(f"{folder}{os.sep}", "")
                end = f"\nIts output ends:\n{output}" if output else ""
                return f"`{intake.excerpt(command, 300)}` {ran.ending}.{end}"
        return None

    def _failure_of_target(self) -> str:
        """Return how the check fails on the target alone, or "" if it passes.

        A pass is not remembered: a database that has gone away would get every task blamed.
        """
        if self._broken_until < time.monotonic():
            self._report(f"It failed. Checking {self.target.name} alone")
            with scratch.worktree(self.target.repository, self._head) as folder:
                if (failure := self._failure(folder)) is None:
                    return ""
            self._broken = (
                f"The check fails on {self.target.name} itself, at {self._head[:8]}, so only a "
                f"task that mends that can be merged. {failure}"
            )
            self._broken_until = time.monotonic() + RETRY_S
        return self._broken

    def _shelve(self, trial: MergeTrial, hold: MergeHold) -> MergeHold:
        trial.hold, trial.held_until = hold, time.monotonic() + RETRY_S
        return hold

    def _merged(self, task: Task, result: str, *, is_new: bool) -> Merge:
        name = self.target.name
        reason = "" if is_new else f"{name} had it already."
        said = reason or f"{name} is at {result[:8]}."
        if is_new and (reason := selectors.outdated(task)):
            said += f" {reason}"
        merge = services.record_merged(self.ctx, task, name, result, reason)
        self._report(f"Merged {task}: {said}")
        return merge

    def _send_back(
        self,
        task: Task,
        state: MergeState,
        said: str,
        fix: str,
        output: str = "",
        step: Sequence[str] = (),
    ) -> Merge | None:
        command = shlex.join(["git", *(step or ("merge", self.target.name))])
        reason = f"{said} Run `{command}`, {fix}, commit, and hand it in again. {output}"
        merge = services.send_back(self.ctx, task, self.target.name, state, reason)
        if merge:
            self._report(f"Reopened {task}: {said} {output}".rstrip())
        return merge

    def _wait(self, task: Task, hold: MergeHold) -> Merge:
        """Record why the task waits. Each new cause is reported once, to whoever can remove it."""
        cause = intake.prose(hold.reason.partition("\n")[0], "reason")
        waiting = Merge.objects.filter(task__bus_id=self.ctx.bus.pk, task__status=TaskStatus.DONE)
        is_known = waiting.filter(state=hold.state, reason__startswith=cause).exists()
        merge = services.record(task, self.target.name, hold.state, hold.reason)
        if hold.to and not is_known:
            note = f"It is done, but not merged. {hold.reason}"
            backends.of(self.ctx.bus).send_note(self.ctx, note, to=hold.to, task=task)
        if self._told.get(task) != cause:
            is_repeat = cause in self._told.values()
            self._told[task] = cause
            self._report(f"Waiting {task}: {cause if is_repeat else merge.reason}")
        return merge
