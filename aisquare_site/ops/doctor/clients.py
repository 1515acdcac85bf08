"""Checks of the agents' connections and of their hooks."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from aisquare_site.agents.adapters import connections, inspection, registry, versions
from aisquare_site.agents.adapters.base import Agent, Target
from aisquare_site.agents.adapters.config import commandlines
from aisquare_site.agents.hooks import faults
from aisquare_site.ops.doctor.results import FAIL, OK, WARN, CheckResult
from aisquare_site.ops.install import footprint
from memory.core.errors import AisquareError


def agents() -> Iterator[CheckResult]:
    yield from _connections()
    for name, version in versions.installed(registry.AGENTS.values()).items():
        if versions.shortfalls(name, version):
            yield CheckResult(
                f"{name} version", WARN, *versions.advice(registry.get(name), version)
            )


def _connections() -> Iterator[CheckResult]:
    for agent in registry.AGENTS.values():
        report = inspection.report_on(agent)
        if not (agent.has_hooks or report.connected or report.problems):
            continue
        connect = " and ".join(_connect(agent, one) for one in report.faulty or [agent.target()])
        fix = f"Run {connect}."
        if report.problems:
            repair = partial(_refresh, mendable) if (mendable := _mendable(agent)) else None
            fix = fix if repair else f"Correct that, then run {connect}."
            yield CheckResult(agent.name, FAIL, "; ".join(report.problems), fix, repair)
        elif report.obstacles:
            detail = f"{agent.title} is connected, but needs something from you"
            yield CheckResult(agent.name, WARN, detail, " ".join(report.obstacles))
        elif report.connected:
            how = "hooks" if agent.has_hooks else "connected"
            yield CheckResult(agent.name, OK, f"{how} in {', '.join(report.config_dirs)}")
        elif report.detected:
            yield CheckResult(agent.name, WARN, f"{agent.title} is here but not connected", fix)
        elif agent.name == registry.DEFAULT:
            yield CheckResult(agent.name, OK, f"{agent.title} is not installed")


def _connect(agent: Agent, target: Target) -> str:
    """Return the command that connects the agent in this place, as part of a sentence."""
    command = f"aisquare agents connect {agent.name}"
    if target == agent.target():
        return f"`{command}`"
    if target.project:
        return f"`{command} --project` in {target.project}"
    return f"`{command} --config-dir {shlex.quote(str(target.folder))}`"


def _mendable(agent: Agent) -> list[footprint.Connection]:
    """Return the broken connections that `--fix` may rewrite.

    Hooks that run another installation may be meant to, and a teammate's are not ours to edit.
    """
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


def hooks() -> Iterator[CheckResult]:
    if fault := faults.latest():
        fix = f"If that is put right, delete {faults.log_file()}."
        yield CheckResult("hooks", WARN, f"a hook failed at {fault}", fix)
    else:
        yield CheckResult("hooks", OK, "no hook failed in the last day")
