"""Checks of the agents' connections and of their hooks."""

from collections.abc import Iterator

from aisquare_site.agents import inspection, registry
from aisquare_site.health.finding import FAIL, OK, WARN, Finding
from aisquare_site.hooks import faults


def agents() -> Iterator[Finding]:
    for agent in registry.AGENTS.values():
        standing = inspection.standing(agent)
        if not (agent.has_hooks or standing.connected or standing.problems):
            continue
        fix = f"Run `aisquare agents connect {agent.name}`."
        if standing.problems:
            yield Finding(agent.name, FAIL, "; ".join(standing.problems), f"Correct that. {fix}")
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


def hooks() -> Iterator[Finding]:
    if fault := faults.latest():
        fix = f"If that is put right, delete {faults.log_file()}."
        yield Finding("hooks", WARN, f"a hook failed at {fault}", fix)
    else:
        yield Finding("hooks", OK, "no hook failed in the last day")
