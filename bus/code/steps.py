"""Tells whoever takes a task the git commands that bring the right code into their checkout.

A command holds only hashes, ids and paths of this machine, never a name that a teammate chose.
"""

import shlex
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bus import backends, signals
from bus.code import checkouts, history, selectors, trees
from bus.context import BusContext
from bus.models import Task, TaskStatus
from memory.core import caller, git
from memory.core.errors import AisquareError
from memory.models.projects import storable
from memory.signals import ask
from memory.store.transactions import writing


@dataclass(frozen=True)
class Step:
    why: str
    command: str = ""

    def __str__(self) -> str:
        return f"{self.why}: `{self.command}`" if self.command else self.why

    def as_json(self) -> dict[str, str]:
        return {"why": self.why, "command": self.command}


def after_claim(ctx: BusContext, task: Task) -> list[Step]:
    """Return what the holder of a task must do before working on it or checking it."""
    if task.claimed_by != ctx.holder:
        return []
    top, found = checkouts.of_caller(ctx), list[Step]()
    if top:
        repository = git.find(top)
        head = repository and repository.head()
        found += map(Step, ask(signals.task_claimed, ctx=ctx, task=task, folder=top))
        if repository and repository.head() != head:
            save_start(ctx, task, anew=True)
    # The claim stands even if git fails.
    with suppress(AisquareError):
        if task.status == TaskStatus.DOING:
            found += _steps_before_work(ctx, task, top)
        elif task.code and task.code["files"]:
            tree = trees.read(top, task.code["files"]) if top else None
            if tree is None or selectors.lacking(task, tree):
                found.append(to_check(ctx, task, tree))
    return found


def save_start(ctx: BusContext, task: Task, *, anew: bool = False) -> None:
    """Save where the caller starts on a task that it has claimed."""
    if task.status == TaskStatus.DOING:
        task.start = checkouts.start(ctx, task, anew=anew)
        with writing():
            Task.objects.filter(pk=task.pk).update(start=task.start)


def after_review(ctx: BusContext, task: Task) -> list[Step]:
    """Return what an author must do for teammates to get the work."""
    code = task.code
    if task.checkout and code and not code["files"] and task.edits.exists():
        why = "No code was handed in, though files were edited. If it is stashed or elsewhere"
        return [Step(f"{why}, reopen the task, commit the work here, and hand it in again.")]
    if not (task.checkout and code and code["files"] and code["head"]):
        return []
    if not backends.of(ctx.bus).spans_machines:
        return []
    if code["uncommitted"]:
        return [Step("Teammates on other machines get this work only once it is pushed.")]
    why = "Teammates on other machines need its commit. If the user lets you push"
    return [Step(why, f"git push origin {code['commit']}:refs/heads/{_branch_for(task)}")]


def to_check(ctx: BusContext, task: Task, tree: trees.Tree | None) -> Step:
    """Return how to get a task's work, for someone whose tree lacks it."""
    assert task.code
    commit, why = task.code["commit"], "This checkout lacks the work that was handed in."
    if not commit or (tree and tree.repository is None):
        if tree and task.checkout not in ("", storable(tree.top)):
            return Step(f"{why} Check it where it is", f"cd {shlex.quote(task.checkout)}")
        return Step(f"{why} No commit has it: reopen the task, and ask for one.")
    fetch, caveat = _fetch(task, tree)
    if tree is None:
        return Step("Check the work at its commit", f"{fetch}git switch --detach {commit}")
    is_clean = tree.changed.keys() <= tree.untracked - task.code["files"].keys()
    if is_clean and not checkouts.is_shared(tree.top, ctx.holder):
        return Step(f"{why}{caveat} Get it first", f"{fetch}git switch --detach {commit}")
    # Switching would disturb whoever else works here.
    scratch = caller.current().env.get("TMPDIR") or tempfile.gettempdir()
    folder = Path(scratch, f"aisquare-{task.short_id}-{commit[:8]}")
    place = shlex.quote(storable(folder))
    is_there = git.are_worktrees(folder, tree.top)
    add = "" if is_there else f"{fetch}git worktree add -f --detach {place} {commit} && "
    why += f"{caveat} Get it in a scratch worktree, and run the check as `cd THERE && CHECK`"
    return Step(why, f"{add}cd {place}")


def _steps_before_work(ctx: BusContext, task: Task, top: Path | None) -> Iterator[Step]:
    wanted = [one for one in (task, *_needs(task)) if one.code and one.code["files"]]
    is_own = bool(top and not checkouts.is_shared(top, ctx.holder))
    unfinished = _unfinished_in(top, task, wanted) if top and is_own else []
    if not (wanted or unfinished):
        return
    paths = [path for one in wanted if one.code for path in one.code["files"]]
    tree = trees.read(top, paths) if top else None
    if tree and (clean := _clean_start(tree, unfinished)) is not None:
        other, commit = clean
        why = f"This worktree has the unfinished work of task {other.short_id}. Start apart from it"
        yield Step(why, f"git switch -c {_branch_for(task)} {commit}")
        tree = trees.Tree(tree.top, tree.repository, commit)
    for one in wanted:
        code = one.code
        assert code
        is_merged = tree and code["commit"] and tree.descends_from(code["commit"])
        if is_merged or (tree and (not selectors.lacking(one, tree) or _has_copy(one, tree))):
            continue
        what = "the earlier work on it" if one == task else f"task {one.short_id}, which it needs"
        if not code["commit"]:
            where = f" in {one.checkout}" if tree and one.checkout else ""
            yield Step(f"This checkout lacks {what}. That is uncommitted{where}: ask for a commit.")
            continue
        if tree and one != task and history.has_replaced_work(tree, one.uid, code["commit"]):
            yield Step(
                f"This checkout has an older version of {what}, and a merge would keep that. "
                f"Rebase your own commits onto {code['commit'][:12]}, or a branch that has it."
            )
            continue
        fetch, caveat = _fetch(one, tree)
        why = f"This checkout lacks {what}.{caveat} Get it first" if tree else f"Start from {what}"
        yield Step(why, f"{fetch}git merge --no-edit {code['commit']}")


def _needs(task: Task) -> list[Task]:
    """Return a task's needs, and theirs too where one has no code that would bring them along."""
    found = [task]
    for one in found:
        if (one is task or not (one.code and one.code["files"])) and one.need_ids():
            found += [need for need in one.needs.order_by("pk") if need not in found]
    return found[1:]


def _has_copy(task: Task, tree: trees.Tree) -> bool:
    """Return whether a done task's commits were rebased, picked or squashed into the tree."""
    code = task.code
    if not (task.status == TaskStatus.DONE and code and code["patches"] and code["base"]):
        return False
    if code["uncommitted"] or not (tree.repository and tree.head):
        return False
    since = history.commits(tree.repository, tree.head, f"^{code['base']}")
    patches = {commit.patch for commit in since} - {""}
    return patches.issuperset(code["patches"]) or (
        trees.has_commit(tree.repository, code["commit"])
        and history.squashed_patch(tree.repository, code["base"], code["commit"]) in patches
    )


def _unfinished_in(top: Path, task: Task, wanted: list[Task]) -> list[Task]:
    """Return the other tasks that were handed in from this worktree, and are not done."""
    here = Task.objects.filter(bus_id=task.bus_id, checkout=storable(top))
    others = here.exclude(status=TaskStatus.DONE).exclude(pk__in=[one.pk for one in wanted])
    return [one for one in others.order_by("pk") if one.code and one.code["patches"]]


def _clean_start(tree: trees.Tree, others: list[Task]) -> tuple[Task, str] | None:
    """Return a task whose commits the tree has, and a commit from before those of all of them."""
    found, commit = None, tree.head
    for other in others:
        code = other.code
        assert code
        below = trees.Tree(tree.top, tree.repository, commit)
        tips = filter(None, [code["head"], code["commit"]])
        if code["base"] and any(map(below.descends_from, tips)):
            found, commit = other, code["base"]
    return (found, commit) if found else None


def _fetch(task: Task, tree: trees.Tree | None) -> tuple[str, str]:
    """Return the start of a command that fetches the task's commit if needed, and a caveat."""
    assert task.code
    commit = task.code["commit"]
    if tree is None or tree.repository is None or trees.has_commit(tree.repository, commit):
        return "", ""
    if source := selectors.repository(task):
        clone = shlex.quote(storable(source.principal))
        return f"git fetch {clone} {history.ref_for(task.uid, commit)} && ", ""
    what = "commit and push it" if task.code["uncommitted"] else "push it"
    return "git fetch --all && ", f" It is on another machine, and its author must {what}."


def _branch_for(task: Task) -> str:
    return f"aisquare/{task.short_id}-{task.round}"
