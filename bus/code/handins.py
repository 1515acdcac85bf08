"""Works out the record of a task's code when its holder hands it in.

It runs git, so call it before taking the write lock.
"""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from django.utils import timezone

from bus import signals
from bus.code import checkouts, history, trees
from bus.context import BusContext
from bus.models import CheckRun, Task, TaskStatus
from bus.models.tasks import Code
from memory.core import frames, git
from memory.core.errors import AisquareError
from memory.models.projects import storable
from memory.signals import ask

HANDING_IN = ("review", "done")
PAUSING = ("block", "release")
OTHER_TASKS = 500
FILES_NAMED = 10
# What git keeps while a command of several steps has stopped half-way.
UNDER_WAY = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "REVERT_HEAD": "revert",
    "CHERRY_PICK_HEAD": "cherry-pick",
}


@dataclass(frozen=True)
class HandIn:
    """A task's code, and the checkout that has it if that is on this machine."""

    code: Code
    checkout: str = ""


def prepare(ctx: BusContext, task: Task, action: str, *, force: bool = False) -> HandIn | None:
    """Return what `action` should record of the task's code, and keep its commit reachable.

    Raise AisquareError if a worktree of its own has uncommitted work, unless that is overridden.
    """
    if task.status != TaskStatus.DOING or action not in (*HANDING_IN, *PAUSING):
        return None
    may_override = force or ctx.actor.is_person
    if not (task.claimed_by == ctx.holder or may_override):
        return None
    if (top := checkouts.of_work(ctx, task)) is None:
        return None
    is_shared = checkouts.is_shared(top, task.claimed_by)
    if action in PAUSING and is_shared:
        return None
    is_strict = action in HANDING_IN and not may_override
    if not is_shared and (command := _under_way(top)):
        if is_strict:
            raise _under_way_error(task, top, command)
        if task.code:
            # HEAD may have only some of the commits, and the last hand-in has them all.
            return None
    try:
        code = _describe_code(
            task, top, is_shared=is_shared, must_commit=is_strict and not is_shared
        )
    except AisquareError:
        if is_strict:
            raise
        return None
    return HandIn(code, storable(top)) if action in HANDING_IN or code["files"] else None


def own_series(task: Task, tree: trees.Tree, *, is_shared: bool) -> history.Series | None:
    """Return the commits that were made for a task in this checkout, if there are any."""
    repository = tree.repository
    if repository is None or not tree.head:
        return None
    start = task.start["commit"] if task.start else tree.head
    tip = tree.head
    if (earlier := task.code) and earlier["patches"] and start:
        # Whoever took it over may have started from the first attempt.
        is_resumed = trees.is_ancestor(repository, earlier["commit"], start)
        tip = earlier["commit"] if is_resumed and start == tree.head else tip
        start = earlier["base"] if is_resumed else start
    since_claim = [f"^{start}"] if start else []
    targets = ask(signals.targets_requested, bus_id=task.bus_id)
    not_merged_in = [f"^{commit}" for commit in history.upstream(repository, targets)]
    tries = []
    if start != tree.head:
        # The last is for work that is merged already. With nothing new, it ends where it did.
        tries = [[tree.head, *since_claim, *not_merged_in], [tip, *since_claim]]
    if not is_shared:
        # The work may have been committed just before the claim.
        tries.insert(
            1, [tree.head, f"--max-age={int(task.created_at.timestamp())}", *not_merged_in]
        )
    others = {patch for code in _codes_of_others(task) for patch in code["patches"]}
    others -= set(earlier["patches"] if earlier else ())
    found = (history.series(repository, end, others, *limits) for end, *limits in tries)
    return next((series for series in found if series.own), None)


def litter(session_id: str) -> set[str]:
    """Return the untracked files that a session's checks wrote."""
    runs = CheckRun.objects.filter(session_id=session_id).values_list("tree", flat=True)
    return {path for seen in runs if seen for path in seen["litter"]}


def started_at(task: Task) -> datetime:
    return datetime.fromtimestamp(task.start["at"], UTC) if task.start else task.created_at


def _describe_code(task: Task, top: Path, *, is_shared: bool, must_commit: bool) -> Code:
    edited = checkouts.edited_for(task, top)
    tree = trees.read(top, edited)
    repository, series = tree.repository, own_series(task, tree, is_shared=is_shared)
    paths = series.paths() if series else set()
    if is_shared:
        theirs = checkouts.edited_by_others(task, top, started_at(task))
        paths -= theirs
        loose = _uncommitted_in_shared(task, tree, paths | edited, theirs)
    else:
        loose = _uncommitted_in_own(task, tree, edited, has_commits=bool(series))
    if loose and must_commit:
        raise _uncommitted_error(task, top, loose)
    base = commit = tree.head
    if series:
        base, commit = (
            series.base(),
            series.own[-1].hash if is_shared or loose else series.tip(),
        )
    if loose:
        commit = ""
        # A sandbox may forbid writing to the repository. The files still identify the work.
        with suppress(AisquareError):
            message = f"Uncommitted work for task {task.short_id}"
            commit = history.snapshot(tree, loose, message) if tree.head else ""
    named = sorted(paths | loose)[: trees.MAX_FILES]
    if repository and commit and named:
        with suppress(AisquareError):
            repository.run("update-ref", history.ref_for(task.uid, commit), commit)
    return {
        "branch": checkouts.branch(repository),
        "commit": commit,
        "base": base,
        "head": tree.head,
        "uncommitted": bool(loose),
        "shared": is_shared,
        "files": tree.blobs(named) if loose else trees.blobs_at(repository, commit, named),
        "patches": series.patches if series else [],
        "by": "",
        "at": timezone.now().timestamp(),
    }


def _uncommitted_in_shared(
    task: Task, tree: trees.Tree, own: set[str], theirs: set[str]
) -> set[str]:
    """Return the task's uncommitted files in a shared checkout.

    No hook sees what a shell command changes, so all counts that is not known to be another's.
    """
    if not tree.changed:
        return set()
    own = own | set(task.code["files"] if task.code else ())
    handed_in = {pair for code in _codes_of_others(task) for pair in code["files"].items()}
    touched = tree.touched_since(started_at(task).timestamp()) - theirs
    unclaimed = {path for path in touched if (path, tree.changed[path]) not in handed_in}
    loose = unclaimed | (own & tree.changed.keys())
    return loose - {path for path in tree.untracked if trees.is_unhashable(tree.top / path)}


def _uncommitted_in_own(
    task: Task, tree: trees.Tree, edited: set[str], *, has_commits: bool
) -> set[str]:
    """Return a worktree's uncommitted files, but for a check's litter and other tasks' edits."""
    loose = set(tree.changed)
    if loose and has_commits:
        loose -= (litter(task.claimed_by) & tree.untracked) - edited
    if loose:
        unfinished = Task.objects.filter(status__in=(TaskStatus.DOING, TaskStatus.BLOCKED))
        others = unfinished.filter(edits__checkout=storable(tree.top)).exclude(pk=task.pk)
        for other in others.distinct():
            loose -= checkouts.edited_for(other, tree.top) - edited
    return loose


def _codes_of_others(task: Task) -> list[Code]:
    others = Task.objects.filter(bus_id=task.bus_id, code__isnull=False).exclude(pk=task.pk)
    latest = others.exclude(status=TaskStatus.DROPPED).order_by("-updated_at")
    return [code for code in latest.values_list("code", flat=True)[:OTHER_TASKS] if code]


def name_some(paths: set[str] | list[str]) -> str:
    """Return the first few paths, for a message."""
    named = ", ".join(frames.inline(path, 200) for path in sorted(paths)[:FILES_NAMED])
    return named + (f" and {len(paths) - FILES_NAMED} more" if len(paths) > FILES_NAMED else "")


def _under_way(top: Path) -> str:
    """Return the git command that has stopped half-way in a checkout, or ""."""
    found = git.find(top)
    return next((UNDER_WAY[f] for f in UNDER_WAY if found and (found.git_dir / f).exists()), "")


def _under_way_error(task: Task, top: Path, command: str) -> AisquareError:
    message = (
        f"Task {task.short_id} is in the middle of `git {command}` in {storable(top)}, so "
        "teammates would get only part of it. Settle the conflicts that `git status` names, "
        f"`git add` those files, run `GIT_EDITOR=true git {command} --continue`, then try again."
    )
    return AisquareError("uncommitted_work", message, task.uid)


def _uncommitted_error(task: Task, top: Path, loose: set[str]) -> AisquareError:
    message = (
        f"Task {task.short_id} has uncommitted work in {storable(top)}, which teammates would not "
        f"get: {name_some(loose)}. Delete or ignore what is not part of it, commit the rest with "
        '`git add -A && git commit -m "what it does"`, then try again.'
    )
    return AisquareError("uncommitted_work", message, task.uid)
