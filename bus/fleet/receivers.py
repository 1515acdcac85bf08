"""Answers what the bus asks of the fleet.

Every hook loads this module, so what only a team needs is imported where it is used.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from django.dispatch import receiver

from bus import signals
from bus.fleet.models import Fleet, FleetAgent, Merge
from bus.fleet.teams import succession
from bus.models import Bus, Session, Task
from memory.core import caller
from memory.core.errors import AisquareError


@receiver(signals.unmerged_requested)
def queued_tasks(bus: Bus, **kwargs: Any) -> list[int]:
    # Every hook loads this module, and few need git.
    from bus.fleet.merging import selectors

    return selectors.queued(bus)


@receiver(signals.targets_requested)
def target_branches(bus_id: str, **kwargs: Any) -> list[str]:
    of_teams = Fleet.objects.filter(bus_id=bus_id).values_list("into", flat=True)
    merges = Merge.objects.filter(task__bus_id=bus_id).exclude(target="")
    return [*of_teams.distinct(), *merges.values_list("target", flat=True).distinct()]


@receiver(signals.session_starting)
def join_team(session: Session, **kwargs: Any) -> list[Session]:
    if not (agent_id := caller.current().env.get("AISQUARE_FLEET_AGENT")):
        return []
    former = succession.join(session, agent_id)
    return [former] if former else []


@receiver(signals.successor_expected)
def is_restarted(session: Session, **kwargs: Any) -> list[bool]:
    return [True] if _agent_of(session) else []


@receiver(signals.hold_requested)
def token_budget(session: Session, **kwargs: Any) -> list[str]:
    agent = _agent_of(session)
    return [agent.fleet.held_because] if agent and agent.fleet.held_because else []


@receiver(signals.duties_requested)
def describe_place(session: Session, **kwargs: Any) -> list[str]:
    if not (agent := _agent_of(session)):
        return []
    from bus.fleet.teams import prompts

    return [prompts.briefing(agent)]


@receiver(signals.task_claimed)
def switch_worktree(ctx: Any, task: Task, folder: Path, **kwargs: Any) -> list[str]:
    agent = _agent_of(ctx.session)
    if not (agent and agent.has_worktree and Path(agent.folder) == folder):
        return []
    caller.current().require_own_process()
    from bus.fleet.teams import branches

    # If git fails, as in a sandbox, the claim says what to run.
    with suppress(AisquareError):
        return [said] if (said := branches.switch_to(agent, task)) else []
    return []


def _agent_of(session: Session | None) -> FleetAgent | None:
    # A team's sessions have names, and most others are spared the query.
    return succession.agent_of(session) if session and session.label else None
