"""Words the first prompts of a team's agents, and what their briefings say of the team.

Only the person's request is a plain prompt. Ours are framed, so that hooks do not take them for
the person's words.
"""

from bus.fleet.models import Fleet, FleetAgent
from bus.models import Task, TaskStatus
from memory.core import frames


def _ours(*lines: str) -> str:
    return frames.frame(frames.TEAM_TAG, list(lines))


def request(fleet: Fleet) -> str:
    # With words before it, no client reads a request that starts with "/" or "!" as a command.
    return fleet.request and f"Plan this for the team:\n\n{fleet.request}"


def greeting() -> str:
    return _ours("You have joined a team. Say that you are ready; you will be woken for work.")


def carry_on(agent: FleetAgent) -> str:
    lines = [
        "You replace a session that was cut off. Your briefing says what it held, and its files "
        "are as it left them. Carry on from there."
    ]
    if agent.role == "planner" and agent.fleet.request:
        lines.append("Add only the tasks that `aisquare task list` lacks. The user had asked:")
        lines.append(frames.quote(agent.fleet.request))
    return _ours(*lines)


def wake(task: Task | None) -> str:
    if task is None:
        return _ours("There are messages for you.")
    what = "ready for review" if task.status == TaskStatus.REVIEW else "ready"
    return _ours(
        f"Task [{task.short_id}] is {what}. Take it: `aisquare task claim {task.short_id}`"
    )


def briefing(agent: FleetAgent) -> str:
    fleet = agent.fleet
    lands = f"A queue merges done tasks into {frames.inline(fleet.into)}"
    lands = lands if fleet.check_command else "The user merges done tasks"
    if not agent.has_worktree:
        return f"You are in the user's checkout: change no file here. {lands}."
    commit = " Commit before `task review`." if agent.role == "coder" else ""
    return (
        f"This worktree is yours alone, and so is port {agent.port} ($PORT).{commit} "
        f"{lands}: do not push, or move that branch."
    )
