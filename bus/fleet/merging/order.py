"""Works out which done tasks may be merged now, in which order, and why the others wait."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, TypeVar

from bus.code import history, trees
from bus.code import selectors as code
from bus.fleet import git
from bus.fleet.merging import selectors
from bus.fleet.merging.selectors import commit_of
from bus.fleet.merging.targets import TargetBranch
from bus.fleet.models import MergeState
from bus.models import HUMAN, Bus, Task, TaskStatus
from memory.core import git as repositories

PINS = "refs/aisquare/tasks"
Node = TypeVar("Node")


@dataclass(frozen=True)
class MergeHold:
    """Why a task is not merged yet."""

    reason: str
    state: MergeState = MergeState.WAITING
    # The role that can do something about it, and is told.
    to: str = ""


class DroppedCommit(NamedTuple):
    """A commit that a task builds on, and that must not reach the target."""

    hash: str
    # It completes "which".
    why: str
    # Where the task's own work starts: at this commit, or at the merge that brought it in.
    start: str


class MergeOrder:
    """The tasks of a bus, set against one commit of the target.

    `landed` are the done ones that it holds already, `ready` may be merged in that order, and
    `held` wait. `stalled` gives those that were tried in vain.
    """

    def __init__(
        self, bus: Bus, target: TargetBranch, *, review: bool, stalled: Mapping[Task, MergeHold]
    ) -> None:
        self._target, self._review, self._stalled = target, review, stalled
        self._trusted = ("", *bus.trusted_sources)
        self.head = target.head()
        tasks = [task for task in selectors.pending(bus) if commit_of(task)]
        top = target.repository.top
        commits = set(map(commit_of, tasks))
        self._handed_in = _handed_in(top, tasks)
        self._missing = _missing(top, commits)
        self._parents = selectors.parents_beyond(top, self.head, commits)
        self._needs = _needs(bus)

        self._outside = {task.pk: task for task in tasks if not self._has_landed(task)}
        done = [task for task in tasks if task.status == TaskStatus.DONE]
        self.landed = [task for task in done if task.pk not in self._outside]
        self.held: dict[Task, MergeHold] = {}
        ranks = {}
        for task in (task for task in done if task.pk in self._outside):
            whole, outdated = self._carried(task)
            if hold := self._hold(task, whole, outdated):
                self.held[task] = hold
            else:
                # So that each is judged by itself, and not with a flaw that is mended by now.
                ranks[task] = (bool(outdated), bool(whole))
        self.ready = sorted(ranks, key=ranks.__getitem__)

    def _has_landed(self, task: Task) -> bool:
        if code.commit_to_merge(task):
            return commit_of(task) not in self._parents and commit_of(task) not in self._missing
        return _was_committed(task, self._target, self.head)

    def _carried(self, task: Task) -> tuple[list[Task], list[Task]]:
        """Return the other tasks that the task's commit holds: as they are, and as they were."""
        held = set(_reachable([commit_of(task)], self._parents))
        others = [
            one for one in self._outside.values() if one != task and held & self._handed_in[one.uid]
        ]
        whole = [one for one in others if commit_of(one) in held]
        return whole, [one for one in others if one not in whole]

    def _hold(self, task: Task, whole: list[Task], outdated: list[Task]) -> MergeHold | None:
        if hold := self._own_hold(task) or self._unmet_need(task, along=[]):
            return hold
        return self._hold_by(task, [*whole, *outdated], along=[task, *whole])

    def hold_for_copies(self, task: Task) -> MergeHold | None:
        """Return why a ready task waits, if a rebase has copied a held task's commits into it.

        This reads the commits' diffs, so it is asked only of the task whose turn it is.
        """
        held = [one for one in self._outside.values() if self._own_hold(one)]
        if not (held and task.code):
            return None
        arriving = history.commits(self._target.repository, commit_of(task), f"^{self.head}")
        patches = {commit.patch for commit in arriving}.difference(task.code["patches"])
        copied = [one for one in held if one.code and not patches.isdisjoint(one.code["patches"])]
        return self._hold_by(task, copied, along=[task])

    def dropped_below(self, task: Task) -> DroppedCommit | None:
        """Return the last commit under a task's work that the target or another task gave up."""
        assert task.code
        tip, name = commit_of(task), self._target.name
        below = self._parents.keys() & set(_reachable([tip], self._parents)) - {tip}
        dropped = dict.fromkeys(below & self._target.former_tips(), f"has been taken off {name}")
        replaced = self._replaced(task, below)
        if not (dropped := dropped | replaced):
            return None
        # Once no task has their patches, a hand-in takes these for its own.
        theirs = set(_reachable(replaced, self._parents))
        found, has_own = None, set[str]()
        for commit in history.commits(self._target.repository, tip, f"^{self.head}"):
            is_own = commit.patch in task.code["patches"] or has_own.intersection(commit.parents)
            if is_own and commit.hash not in theirs:
                has_own.add(commit.hash)
            elif commit.hash in dropped:
                found = DroppedCommit(commit.hash, dropped[commit.hash], commit.hash)
            elif found and found.start in commit.parents and len(commit.parents) > 1:
                found = found._replace(start=commit.hash)
        return found

    def _replaced(self, task: Task, commits: set[str]) -> dict[str, str]:
        """Return the commits that another task handed in and has since left out, with why."""
        handed_in = {uid: found for uid, own in self._handed_in.items() if (found := own & commits)}
        others = Task.objects.filter(uid__in=handed_in).exclude(status=TaskStatus.DROPPED)
        return {
            commit: f"task {other.short_id} has since replaced"
            for other in others.exclude(pk=task.pk)
            for commit in handed_in[other.uid]
            if commit_of(other)
            and not trees.is_ancestor(self._target.repository, commit, commit_of(other))
        }

    def _hold_by(self, task: Task, carried: list[Task], along: list[Task]) -> MergeHold | None:
        for other in carried:
            if other.status == TaskStatus.DROPPED:
                if not selectors.is_approved(task):
                    why = f"It holds the code of {other.short_id}, which was dropped."
                    return _unapproved(task, why)
            elif self._own_hold(other) or self._unmet_need(other, along):
                return MergeHold(f"It holds the code of {other.short_id}, {_standing(other)}.")
        return None

    def _own_hold(self, task: Task) -> MergeHold | None:
        assert task.code
        if task.status != TaskStatus.DONE:
            return MergeHold("It is not done.")
        if not code.commit_to_merge(task):
            where = task.checkout or "another machine's checkout"
            fix = f"Commit it there, and bring it to {self._target.name}"
            kept = f"If it is gone from there, commit {commit_of(task)[:12]} has a copy"
            return MergeHold(f"Its work was left uncommitted in {where}. {fix}. {kept}.")
        if commit_of(task) in self._missing:
            where = task.code["branch"] or "its branch"
            return MergeHold(f"Its commit {commit_of(task)[:8]} is not here. Fetch {where}.")
        if not selectors.is_approved(task):
            if task.untrusted_source or task.code["by"] not in self._trusted:
                why = (
                    "It comes from somebody whom you do not trust yet, and the check would run it."
                )
                return _unapproved(task, why)
            if self._review:
                return _unapproved(task, "It waits for a person's approval.")
        return self._stalled.get(task)

    def _unmet_need(self, task: Task, along: list[Task]) -> MergeHold | None:
        for key in _reachable(self._needs.get(task.pk, []), self._needs):
            if (need := self._outside.get(key)) and need not in along:
                return MergeHold(f"It needs {need.short_id}, {_standing(need)}.")
        return None


def _unapproved(task: Task, why: str) -> MergeHold:
    fix = f"Read it, then run `aisquare team approve {task.short_id}`."
    return MergeHold(f"{why} {selectors.outdated(task) or fix}", MergeState.UNAPPROVED, HUMAN)


def _standing(task: Task) -> str:
    states = {TaskStatus.DONE: "is not merged", TaskStatus.DROPPED: "was dropped"}
    return f"which {states.get(TaskStatus(task.status), 'is not done')}"


def _handed_in(top: Path, tasks: list[Task]) -> dict[str, set[str]]:
    """Return every commit that each task was handed in with, by the task's id."""
    commits = {task.uid: {commit_of(task)} for task in tasks}
    listed = git.output(top, "for-each-ref", "--format=%(objectname)/%(refname:lstrip=3)", PINS)
    for commit, uid, *_ in (line.split("/") for line in listed.splitlines()):
        commits.setdefault(uid, set()).add(commit)
    return commits


def _missing(top: Path, commits: set[str]) -> set[str]:
    asked = "".join(f"{commit}\n" for commit in commits)
    found = git.run(top, "cat-file", "--batch-check", stdin=asked).stdout.splitlines()
    return commits - {line.split()[0] for line in found if line.split()[1] == "commit"}


def _needs(bus: Bus) -> dict[int, list[int]]:
    edges = Task.needs.through.objects.filter(from_task__bus_id=bus.pk).order_by("pk")
    needs: dict[int, list[int]] = {}
    for task, need in edges.values_list("from_task_id", "to_task_id"):
        needs.setdefault(task, []).append(need)
    return needs


def _reachable(starts: Iterable[Node], edges: Mapping[Node, list[Node]]) -> Iterator[Node]:
    """Yield the starts, and then all that they lead to, nearest first."""
    found = list(starts)
    seen = set(found)
    for node in found:
        yield node
        found += (fresh := [one for one in edges.get(node, ()) if one not in seen])
        seen.update(fresh)


def _was_committed(task: Task, target: TargetBranch, head: str) -> bool:
    """Return whether work that was handed in uncommitted has since been committed to the target."""
    assert task.code
    checkout = repositories.find(Path(task.checkout)) if task.checkout else None
    if checkout is None:
        return False
    status = ("--no-optional-locks", "status", "--porcelain", "-z", "-uall", "--no-renames")
    if task.code["files"].keys() & {line[3:] for line in git.paths(checkout.top, *status)}:
        return False
    # Work that was stashed or thrown away leaves a clean checkout too.
    if not trees.has_commit(checkout, base := task.code["base"]):
        base = ""
    if task.code["files"].keys().isdisjoint(trees.paths_between(checkout, base, checkout.head())):
        return False
    is_held = ("merge-base", "--is-ancestor", checkout.head(), head)
    return git.run(target.repository.top, *is_held, check=False).returncode == 0
