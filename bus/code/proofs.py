"""Ties a run of a check to the content that it ran on, and says when that no longer holds."""

from collections.abc import Collection
from datetime import datetime
from pathlib import Path

from bus.code import checkouts, handins, selectors, steps, trees
from bus.context import BusContext
from bus.models import CheckRun, Task, TaskStatus
from bus.models.tasks import Code
from bus.models.traces import CheckedTree
from memory.models.projects import storable

RAN_WITHOUT_WORK = "it ran on a tree without this work"
REOPEN_IT = "Reopen it, so that its author hands it in again"


def read(top: Path, tasks: Collection[Task]) -> trees.Tree:
    """Return the state of a checkout, as far as it matters to these tasks."""
    # A generator, since only a project without git needs the query.
    return trees.read(top, (path for task in tasks for path in _known_files(task, top)))


def written_since(tree: trees.Tree, tasks: Collection[Task], moment: datetime) -> set[str]:
    """Return the files that may be the tasks' work, and have been written since then."""
    paths = tree.changed.keys() - tree.untracked
    for task in tasks:
        paths |= _known_files(task, tree.top)
        start = task.start["commit"] if task.start and task.status == TaskStatus.DOING else ""
        if tree.repository and trees.has_commit(tree.repository, start):
            paths.update(trees.paths_between(tree.repository, start, tree.head))
    files = {path: tree.top / path for path in paths if (tree.top / path).is_file()}
    return {path for path, file in files.items() if trees.changed_at(file) > moment.timestamp()}


def describe(
    tree: trees.Tree, since: datetime, earlier: CheckedTree | None, written: set[str]
) -> CheckedTree:
    """Return what to keep of the tree on which a check has run that began after `since`.

    A file that is `written` during two runs in a row is taken for the check's own output.
    """
    litter = tree.touched_since(since.timestamp()) | set(earlier["litter"] if earlier else ())
    return {
        "checkout": storable(tree.top),
        "changed": tree.changed,
        "litter": sorted(litter & tree.untracked),
        "written": sorted(written),
        "unsettled": sorted(written.difference(earlier["written"] if earlier else ())),
    }


def missing_work(ctx: BusContext, task: Task, tree: trees.Tree) -> str:
    """Return how to get the work that is in review, or "" if the tree holds it."""
    if task.status != TaskStatus.REVIEW or not selectors.lacking(task, tree):
        return ""
    return str(steps.to_check(ctx, task, tree))


def was_touched(task: Task, tree: trees.Tree, since: datetime) -> bool:
    """Return whether a file of the task's work has been written since then."""
    paths = _known_files(task, tree.top)
    if task.status != TaskStatus.REVIEW:
        paths |= tree.changed.keys() - tree.untracked
    return any(trees.changed_at(tree.top / path) >= since.timestamp() for path in paths)


def why_outdated(ctx: BusContext, task: Task, run: CheckRun, handin: handins.HandIn | None) -> str:
    """Return why a run that passed does not prove the task's work as it is now, or ""."""
    code = handin.code if handin else task.code if task.status == TaskStatus.REVIEW else None
    if code is None:
        return ""
    if run.tree is None:
        return "nothing is known of the code that it ran on"
    if handin is None and selectors.has_changed(task):
        return f"its work in {task.checkout} has changed since it was handed in. {REOPEN_IT}"
    top = Path(run.tree["checkout"])
    if not top.is_dir() or (handin and handin.checkout != run.tree["checkout"]):
        found = trees.repository_at(Path(handin.checkout) if handin else ctx.place.top)
        is_known = found and trees.has_commit(found, run.commit)
        then = trees.Tree(top, found, run.commit if is_known else "", run.tree["changed"])
        return RAN_WITHOUT_WORK if then.lacking(code) else _changed_during_run(run.tree, code)
    now = read(top, [task])
    then = trees.Tree(top, now.repository, run.commit, run.tree["changed"])
    changed = now.differences(then)
    changed = (
        _changes_to_own_work(task, changed, now, then, run.tree)
        if handin
        else changed & code["files"].keys()
    )
    if changed:
        return f"the work has changed since it passed: {handins.name_some(changed)}"
    return (
        RAN_WITHOUT_WORK
        if handin is None and selectors.lacking(task, now)
        else _changed_during_run(run.tree, code)
    )


def _changed_during_run(seen: CheckedTree, code: Code) -> str:
    paths = code["files"].keys() & seen["unsettled"]
    return f"the work changed while it ran: {handins.name_some(paths)}" if paths else ""


def _changes_to_own_work(
    task: Task, changed: set[str], now: trees.Tree, then: trees.Tree, seen: CheckedTree
) -> set[str]:
    """Return those of the changes since a run that are to the work of a task in progress."""
    edited, top = checkouts.edited_for(task, now.top), now.top
    if now.repository is None:
        return changed & edited
    changed = changed - checkouts.edited_by_others(task, top, handins.started_at(task))
    tidied = {path for path in seen["litter"] if not (top / path).exists()}
    strays = now.untracked - then.changed.keys()
    changed -= (tidied | strays) - edited
    if changed and checkouts.is_busy(top, task.claimed_by):
        # A file that the work had not touched is more likely the teammate's.
        start = task.start["commit"] if task.start else then.head
        committed = trees.paths_between(now.repository, start, then.head)
        changed &= {*edited, *then.changed, *committed}
    return changed


def _known_files(task: Task, top: Path) -> set[str]:
    return checkouts.edited_for(task, top) | set(task.code["files"] if task.code else ())
