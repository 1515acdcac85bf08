"""Answers questions about a task's code: where it is, what to merge, and whether it has changed."""

from pathlib import Path

from bus.code import checkouts, handins, trees
from bus.models import Task, TaskStatus
from bus.models.tasks import Code
from memory.access import viewers
from memory.core.git import GitRepository
from memory.models.projects import storable

HASH_SHOWN = 8


def label(task: Task) -> str:
    """Say in a few words where the code is, such as "refunds at 3f9a1c2e", or return ""."""
    if task.status == TaskStatus.DOING and task.start:
        start = task.start
        return f"on {start['branch']}" if start["branch"] else ""
    if not ((code := task.code) and code["files"] and code["head"]):
        return ""
    if code["uncommitted"]:
        return f"uncommitted on {code['branch'] or code['head'][:HASH_SHOWN]}"
    return " at ".join(filter(None, [code["branch"], code["commit"][:HASH_SHOWN]]))


def location(task: Task) -> str:
    """Return the label, with the checkout's whole path if the viewer may see that."""
    if not shows_paths():
        return label(task)
    if task.status == TaskStatus.DOING and task.start:
        return f"in {task.start['checkout']}"
    said = label(task)
    return f"{said}, in {task.checkout}" if said and task.checkout else said


def shows_paths() -> bool:
    """Say whether the viewer may see this machine's paths. On a team server, only the host may."""
    viewer = viewers.current()
    return viewer is None or viewer.is_host


def commit_to_merge(task: Task) -> str:
    """Return the commit that was handed in, or "" if the work is uncommitted or changed no file."""
    return committed(task.code)


def committed(code: Code | None) -> str:
    return code["commit"] if code and code["files"] and not code["uncommitted"] else ""


def diff_arguments(task: Task) -> list[str]:
    """Return the arguments with which `git --literal-pathspecs diff` shows the task's own work."""
    if not ((code := task.code) and code["commit"] and code["files"]):
        return []
    paths = code["files"] if len(code["files"]) < trees.MAX_FILES else ()
    return [code["base"] or trees.empty_tree(code["commit"]), code["commit"], "--", *paths]


def diff_command(task: Task) -> str:
    """Return a command that shows the work, or "" if no commit has it."""
    ends = [commit[:12] for commit in diff_arguments(task)[:2]]
    return " ".join(["git diff", *ends]) if ends else ""


def repository(task: Task) -> GitRepository | None:
    """Return a repository on this machine that has the task's commit."""
    for top in filter(None, [task.checkout, task.bus.project.root]):
        found = trees.repository_at(Path(top))
        if found and task.code and trees.has_commit(found, task.code["commit"]):
            return found
    return None


def lacking(task: Task, tree: trees.Tree) -> list[str]:
    """Return the files of the work that was handed in which a tree does not hold."""
    if not ((code := task.code) and code["files"]):
        return []
    is_same_checkout = code["shared"] and task.checkout == storable(tree.top)
    if not (is_same_checkout and tree.descends_from(code["head"])):
        return tree.lacking(code)
    # Teammates go on editing the same files here, so only undoing the work takes it away.
    have = tree.blobs(code["files"])
    before = trees.blobs_at(tree.repository, code["base"], code["files"])
    changed = {path for path, blob in code["files"].items() if blob != before[path]}
    undone = {path for path in changed if have[path] == before[path]}
    return sorted(undone if undone == changed else undone & checkouts.edited_for(task, tree.top))


def has_changed(task: Task) -> bool:
    """Return whether the task's own worktree has other work for it than was handed in.

    A worktree that is gone, or has gone on to other work, leaves the hand-in as it was.
    """
    code, top = task.code, Path(task.checkout)
    if not (code and task.checkout) or code["shared"] or _has_moved_on(task):
        return False
    found = trees.repository_at(top)
    if found is None or checkouts.branch(found) != code["branch"]:
        return False
    tree = trees.read(top)
    if any(tree.changed.get(path, blob) != blob for path, blob in code["files"].items()):
        return True
    if tree.head == code["head"]:
        return False
    series = handins.own_series(task, tree, is_shared=False)
    if series is None or tree.blobs({*series.paths(), *code["files"]}) == code["files"]:
        return False
    return bool(set(series.patches) != set(code["patches"]) or tree.lacking(code))


def _has_moved_on(task: Task) -> bool:
    """Return whether another task was begun or handed in from the task's worktree since."""
    assert task.code
    others = Task.objects.filter(bus_id=task.bus_id).exclude(pk=task.pk)
    for other in others.filter(status=TaskStatus.DOING):
        began_in = other.start and other.start["checkout"]
        if began_in == task.checkout or other.claimed_by == task.last_worker:
            return True
    codes = others.filter(checkout=task.checkout).values_list("code", flat=True)
    return any(code and code["at"] > task.code["at"] for code in codes)
