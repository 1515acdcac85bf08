"""Moves an agent's worktree to the code of the task that it has just claimed.

With a branch for each task, one that is sent back never rides into the target with a later one.
"""

from pathlib import Path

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
    if is_busy or not is_anchored or not worktrees.is_clean(folder):
        return ""
    if task.status == TaskStatus.REVIEW:
        if not commit:
            return ""
        git.run(folder, "switch", "-q", "--detach", commit)
        return f"Your worktree now has the work to review, at {commit[:8]}."
    name = f"task-{task.short_id}"
    own = worktrees.BRANCH_PREFIX + name
    if git.output(folder, "branch", "--show-current").partition(".")[0] == own:
        return ""
    tip = git.run(folder, "rev-parse", "-q", "--verify", f"refs/heads/{own}", check=False).stdout
    # Git refuses a branch that another worktree is on.
    is_current = commit and tip.strip() == commit
    if is_current and not git.run(folder, "switch", "-q", own, check=False).returncode:
        return f"Your worktree is back on {own}, with the earlier work."
    branch = worktrees.new_branch(folder, name)
    git.run(
        folder,
        "switch",
        "-q",
        "--no-track",
        "-c",
        branch,
        commit or f"refs/heads/{agent.fleet.into}",
    )
    start = "with the earlier work" if commit else f"from {agent.fleet.into}"
    return f"Your worktree is now on the new branch {branch}, {start}."
