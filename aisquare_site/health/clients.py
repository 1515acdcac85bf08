"""Checks of the agents' connections and of their hooks."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from aisquare_site.agents import commandlines, connections, inspection, registry
from aisquare_site.agents.base import Agent
from aisquare_site.health.finding import FAIL, OK, WARN, Finding
from aisquare_site.hooks import faults
from aisquare_site.lifecycle import footprint
from memory.core.errors import AisquareError


def agents() -> Iterator[Finding]:
    for agent in registry.AGENTS.values():
        standing = inspection.standing(agent)
        if not (agent.has_hooks or standing.connected or standing.problems):
            continue
        connect = f"`aisquare agents connect {agent.name}`"
        fix = f"Run {connect}."
        if standing.problems:
            repair = partial(_refresh, mendable) if (mendable := _mendable(agent)) else None
            fix = fix if repair else f"Correct that, then run {connect}."
            yield Finding(agent.name, FAIL, "; ".join(standing.problems), fix, repair)
        elif standing.obstacles:
            detail = f"{agent.title} is connected, but needs something from you"
            yield Finding(agent.name, WARN, detail, " ".join(standing.obstacles))
        elif standing.connected:
            how = "hooks" if agent.has_hooks else "connected"
            yield Finding(agent.name, OK, f"{how} in {', '.join(standing.config_dirs)}")
        elif standing.detected:
            yield Finding(agent.name, WARN, f"{agent.title} is here but not connected", fix)
        elif agent.name == registry.DEFAULT:
            yield Finding(agent.name, OK, f"{agent.title} is not installed")


def _mendable(agent: Agent) -> list[footprint.Connection]:
    """Hooks that run another installation may be meant to, and a team's are not ours to edit."""
    found = []
    for one in footprint.possible_connections(footprint.checkouts()):
        if one.agent is agent and not one.is_teams:
            with suppress(AisquareError):
                problems = " ".join(connections.status(agent, one.target).problems)
                is_broken = problems and commandlines.OTHER_INSTALLATION not in problems
                if is_broken and connections.refresh(agent, one.target, dry_run=True).changed:
                    found.append(one)
    return found


def _refresh(broken: list[footprint.Connection]) -> str:
    changed = (
        path for one in broken for path in connections.refresh(one.agent, one.target).changed
    )
    return f"Wrote our entries again in {', '.join(changed)}."


def hooks() -> Iterator[Finding]:
    if fault := faults.latest():
        fix = f"If that is put right, delete {faults.log_file()}."
        yield Finding("hooks", WARN, f"a hook failed at {fault}", fix)
    else:
        yield Finding("hooks", OK, "no hook failed in the last day")
