"""Lists the checks, and runs them with or without their repairs."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from aisquare_site.ops.doctor import (
    background,
    clients,
    machine,
    processes,
    sandbox,
    store,
    sync_status,
    teams,
)
from aisquare_site.ops.doctor.results import FAIL, OK, CheckResult
from memory.store import failures

MAX_ROUNDS = 3

CHECKS: dict[str, Callable[[], Iterator[CheckResult]]] = {
    "python": machine.python,
    "install": machine.install,
    "home": machine.home_folder,
    "modes": machine.modes,
    "config": machine.configuration,
    "database": store.database,
    "migrations": store.migrations,
    "agents": clients.agents,
    "sandbox": sandbox.of_claude_code,
    "hooks": clients.hooks,
    "resident": processes.resident,
    "leftovers": processes.leftovers,
    "team": teams.teams,
    "model": store.model,
    "sync": sync_status.sync,
    "grammars": store.grammars,
    "snapshot": store.snapshots,
    "jobs": background.jobs,
    "connector": background.connectors,
    "brain": background.brains,
}


def findings(*, fix: bool = False) -> Iterator[CheckResult]:
    """Yield every check's results. A fault that fails several checks is reported only once."""
    if kept_out := sandbox.from_inside():
        yield kept_out
        return
    faults = set()
    for name in CHECKS:
        for finding in _after_repairs(name) if fix else _checked(name):
            if finding.detail not in faults or finding.repaired:
                yield finding
            if finding.status == FAIL:
                faults.add(finding.detail)


def _checked(name: str) -> Iterator[CheckResult]:
    try:
        yield from CHECKS[name]()
    except Exception as problem:
        cause, _, fix = failures.explain(problem).message.rpartition(". ")
        yield CheckResult(name, FAIL, cause or fix, fix)


def _after_repairs(name: str) -> Iterator[CheckResult]:
    """Repair and check again in rounds, since one repair may uncover the next fault."""
    found, tried = list(_checked(name)), set()
    done: dict[str, list[str]] = defaultdict(list)
    for _ in range(MAX_ROUNDS):
        due = [(one, one.repair) for one in found if one.repair and one.detail not in tried]
        if not due:
            break
        for finding, repair in due:
            tried.add(finding.detail)
            try:
                done[finding.name].append(repair())
            except Exception as problem:
                done[finding.name].append(f"The repair failed: {failures.explain(problem).message}")
        found = list(_checked(name))
    for finding in found:
        yield replace(finding, repaired=" ".join(done.pop(finding.name, [])) or None)
    for subject, repairs in done.items():
        yield CheckResult(subject, OK, "nothing is left to repair", repaired=" ".join(repairs))
