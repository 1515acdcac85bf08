"""Moves an agent's worktree to the code of the task that it has just claimed.

With a branch for each task, one that is sent back never rides into the target with a later one.
"""

from pathlib import Path

from bus.code import handins, trees
from bus.code import selectors as code
from bus.fleet import git, worktrees
from bus.fleet.models import FleetAgent
from bus.models import Task, TaskStatus
from bus.tasks import selectors


def switch_to(agent: FleetAgent, task: Task) -> str:
    """Switch the worktree, unless that could disturb other work. Return a line for the agent."""
    folder, commit = Path(agent.folder), code.commit_to_merge(task)
    is_busy = any(one.pk != task.pk for one in selectors.held_by(task.claimed_by))
    is_anchored = git.output(folder, "for-each-ref", "--count=1", "--contains=HEAD")
    if is_busy or not is_anchored or _has_loose_work(folder, task):
        return ""
    if task.status == TaskStatus.REVIEW:
        if not commit:
            return ""
        git.run(folder, "switch", "-q", "--detach", commit)
        return f"Your worktree now has the work to review, at {commit[:8]}."
    target = f"refs/heads/{agent.fleet.into}"
    name = f"task-{task.short_id}"
    own = worktrees.BRANCH_PREFIX + name
    is_on_own = git.output(folder, "branch", "--show-current").partition(".")[0] == own
    is_merged = commit and _holds(folder, target, commit)
    if is_merged and (not is_on_own or _holds(folder, target, "HEAD")):
        # It was reopened after its merge, and the target may have changed or reverted it since.
        commit = ""
    elif is_on_own:
        return ""
    tip = git.run(folder, "rev-parse", "-q", "--verify", f"refs/heads/{own}", check=False).stdout
    # Git refuses a branch that another worktree is on.
    is_current = commit and tip.strip() == commit
    if is_current and not git.run(folder, "switch", "-q", own, check=False).returncode:
        return f"Your worktree is back on {own}, with the earlier work."
    branch = worktrees.new_branch(folder, name)
    git.run(folder, "switch", "-q", "--no-track", "-c", branch, commit or target)
    start = "with the earlier work" if commit else f"from {agent.fleet.into}"
    return f"Your worktree is now on the new branch {branch}, {start}."


def _has_loose_work(folder: Path, task: Task) -> bool:
    """Return whether anything is uncommitted, but for what tools and checks have left behind."""
    tree = trees.read(folder)
    is_reviewing = task.status == TaskStatus.REVIEW
    litter = tree.untracked if is_reviewing else tree.untracked & handins.litter(task.claimed_by)
    return bool(tree.changed.keys() - litter)


def _holds(folder: Path, ref: str, commit: str) -> bool:
    return not git.run(folder, "merge-base", "--is-ancestor", commit, ref, check=False).returncode
